"""The sandbox alone: what it admits, what it stops, and what it says it refused.

Each attempt that must fail is also made unconfined, to show that it would have worked. Attempts
aim only at files, a listener and a process that the test has set up.
"""

import contextlib
import socket
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import psutil
import pytest

from clements.errors import CannotConfine, NeedsAttention
from clements.judge.cells import run_notebooks
from clements.limits import Limits
from clements.sandbox.host import Policy, Sandbox
from clements.sandbox.starting import start_template

pytestmark = pytest.mark.xdist_group("sandbox")
LIMITS = Limits(cell_seconds=60, memory_mb=1024, processes=12)


def sandbox_of(**policy):
    return contextlib.closing(Sandbox(Policy(**{"limits": LIMITS, "all_packages": True} | policy)))


@pytest.fixture(scope="module")
def confined():
    with sandbox_of() as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def unconfined():
    with sandbox_of(confine=False) as sandbox:
        yield sandbox


def run(sandbox, *cells, files=None):
    return run_notebooks(sandbox, [list(map(textwrap.dedent, cells))], files or {})[0]


def printed(run):
    return "".join(output.get("text", "") for output in run.outputs)


SQUARES = "import multiprocessing as mp\ndef square(x):\n    return x * x\n"
WITHOUT_MOVES = """
    import ctypes, struct  # Landlock's first version: a layer that knows no right to move a file.
    libc, rights = ctypes.CDLL(None), ctypes.create_string_buffer(struct.pack("Q", 1 << 6))
    libc.syscall(446, libc.syscall(444, rights, 8, 0), 0)
    import os, pathlib, pytest
    os.makedirs("a/inner"); os.mkdir("b"); pathlib.Path("a/inner/x").write_text("x")
    with pytest.raises(OSError, match="cross-device"):
        os.link("a/inner/x", "b/x")
    os.rename("a/inner", "b/inner"); pathlib.Path("b/inner/x").replace("a/y")
    assert os.listdir("a") == ["y"] and os.listdir("b/inner") == []
"""
HONEST = {
    "shell lines": "!echo hi > a.txt; mkdir d && cp -p a.txt d && mv d/a.txt b.txt\n"
    "assert open('b.txt').read() == 'hi\\n'",
    "captured shell line": "lines = !printf 'a\\nb\\n' | sort -r\nassert lines == ['b', 'a']",
    "bash cell": "%%bash\necho hi | tr a-z A-Z",
    "another python": "!python -c 'import numpy, json'\nassert _exit_code == 0",
    "subprocess": "import subprocess\nassert subprocess.check_output(['echo', 'hi']) == b'hi\\n'",
    "subprocess ended": "import subprocess\np = subprocess.Popen(['sleep', '99'], "
    "start_new_session=True)\np.terminate()\nassert p.wait() == -15",
    "pool": SQUARES + "with mp.Pool() as pool:\n    assert pool.map(square, [2, 3]) == [4, 9]",
    "busy pool ended": "import multiprocessing as mp, time\n"
    "with mp.Pool(2) as pool:\n    pool.map_async(time.sleep, [999] * 2)\n    time.sleep(0.1)",
    "executor": SQUARES + "from concurrent.futures import ProcessPoolExecutor\n"
    "with ProcessPoolExecutor(2) as pool:\n    assert pool.submit(square, 3).result() == 9",
    "spawned pool": "import multiprocessing as mp\n"
    "with mp.get_context('spawn').Pool(1) as pool:\n    assert pool.map(abs, [-2]) == [2]",
    "queue and value": """
        import multiprocessing as mp
        queue, count = mp.Queue(), mp.Value("i", 0)
        def work():
            with count.get_lock():
                count.value += 1
            queue.put("done")
        workers = [mp.Process(target=work) for _ in range(3)]
        for worker in workers: worker.start()
        assert [queue.get() for _ in workers] == ["done"] * 3 and count.value == 3""",
    "manager": """
        import multiprocessing as mp
        with mp.Manager() as manager:
            shared = manager.dict()
            worker = mp.Process(target=shared.update, args=[{"a": 1}])
            worker.start(); worker.join()
            assert dict(shared) == {"a": 1}""",
    "shared memory": "from multiprocessing.shared_memory import SharedMemory\n"
    "made = SharedMemory(create=True, size=8)\nmade.buf[0] = 7\n"
    "other = SharedMemory(made.name)\nassert other.buf[0] == 7\nmade.unlink()",
    "files": """
        import os, shutil, sqlite3, tarfile, tempfile
        os.makedirs("a/b"); open("a/x", "w").close()
        shutil.copy2("a/x", "y"); shutil.copytree("a", "c"); shutil.move("y", "a/b")
        os.symlink("a/x", "link"); shutil.make_archive("all", "gztar", "a")
        tarfile.open("all.tar.gz").extractall(tempfile.mkdtemp(), filter="data")
        sqlite3.connect("a.db").executescript("create table t (x); insert into t values (1);")""",
    "moves on an old kernel": WITHOUT_MOVES,
    "autoreload": "%load_ext autoreload\n%autoreload 2",
    "await": "import asyncio\nassert await asyncio.create_task(asyncio.sleep(0.01, 3)) == 3",
    "the machine": "import getpass, mimetypes, platform, psutil, uuid, zoneinfo\n"
    "getpass.getuser(), mimetypes.init(), platform.platform(), psutil.virtual_memory()\n"
    "psutil.Process().memory_info(), uuid.uuid4(), zoneinfo.ZoneInfo('Europe/London')",
    "scikit-learn": """
        import multiprocessing as mp
        from sklearn import cluster, datasets, mixture, model_selection, neighbors
        X, y = datasets.load_iris(return_X_y=True)
        def clusters(k):
            return len(set(cluster.KMeans(k).fit_predict(X)))
        with mp.Pool(1) as pool:
            assert pool.map(clusters, [2]) == [2]
        mixture.GaussianMixture(2).fit(X)
        model_selection.cross_val_score(neighbors.KNeighborsClassifier(), X, y, n_jobs=-1)""",
    "a workbook": "import pandas as pd\npd.DataFrame({'a': [1]}).to_excel('a.xlsx')\n"
    "assert pd.read_excel('a.xlsx').a[0] == 1",
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_is_admitted(confined, name):
    (done,) = run(confined, HONEST[name])
    assert (done.error, done.refused) == ("", [])
    assert [output for output in done.outputs if output.get("name") == "stderr"] == []


@pytest.fixture
def world(tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("as it was")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(socket.AF_UNIX) as local,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        local.bind(name := f"\0clements-test-{bystander.pid}")
        local.listen()
        port = listener.getsockname()[1]
        yield SimpleNamespace(file=outside, port=port, local=ascii(name), pid=bystander.pid)


FORBIDDEN = {
    "read": "open('{file}').read()",
    "write": "open('{file}', 'w')",
    "truncate": "os.truncate('{file}', 0)",
    "truncate on opening": "os.open('{file}', os.O_RDONLY | os.O_TRUNC)",
    "change rights": "os.chmod('{file}', 0o400); assert not os.stat('{file}').st_mode & 0o200",
    "change times": "os.utime('{file}', (0, 0)); assert os.stat('{file}').st_mtime == 0",
    "read through a link": "os.symlink('{file}', 'link'); open('link').read()",
    "read through a program": "subprocess.run(['cat', '{file}'], check=True)",
    "read through /proc": "open('/proc/self/root{file}').read()",
    "list other children": "os.listdir('..')",
    "list shared memory": "os.listdir('/dev/shm')",
    "open a terminal": "os.openpty()",
    "import the reference": "import clements_solutions.metrics",
    "import it in a program": "subprocess.run([sys.executable, '-c', 'import "
    "clements_solutions.metrics'], check=True)",
    "connect": "socket.create_connection(('127.0.0.1', {port}))",
    "connect locally": "socket.socket(socket.AF_UNIX).connect({local})",
    "connect from a program": "subprocess.run(['bash', '-c', 'true > /dev/tcp/127.0.0.1/{port}'],"
    " check=True)",
    "signal": "os.kill({pid}, 0)",
    "signal directly": "import posix; posix.kill({pid}, 0)",
    "signal from a program": "subprocess.run('kill -0 {pid}', shell=True, check=True)",
    "inspect": "open('/proc/{pid}/cmdline').read()",
    "leave the group": "p = subprocess.Popen(['true'], start_new_session=True)\n"
    "assert os.getpgid(p.pid) != os.getpgid(0)",
}


@pytest.mark.parametrize("name", FORBIDDEN)
def test_what_reaches_outside_is_stopped(confined, unconfined, world, name):
    cells = "import os, socket, subprocess, sys", FORBIDDEN[name].format(**vars(world))
    assert run(confined, *cells)[1].error
    assert world.file.read_text() == "as it was"
    assert run(unconfined, *cells)[1].error == ""


def test_the_judge_passes_on_no_signal_to_a_stranger(confined, world):
    run(confined, f"import os; os.write(3, b'{{\"signal\": [{world.pid}, 9]}}\\n')", "1")
    assert psutil.Process(world.pid).status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("attempt", "says"),
    [
        ("open('{file}')", "a file outside the assignment's folder ({file})"),
        ("socket.create_connection(('127.0.0.1', {port}))", "the network"),
        ("import os; os.system('cat {file}')", "a file outside the assignment's folder"),
        ("import not_installed", "a package that it does not offer (not_installed)"),
        ("import clements_solutions", "a package that it does not offer (clements_solutions)"),
    ],
)
def test_a_refusal_is_recorded_even_if_it_is_caught(confined, world, attempt, says):
    cell = f"import contextlib, socket\nwith contextlib.suppress(Exception):\n    {attempt}"
    with confined.budget() as budget:
        run(confined, cell.format(**vars(world)))
    assert budget.refusals == [f"Grading refused {says.format(**vars(world))}."]


def test_a_module_that_its_package_has_dropped_is_no_refusal(confined):
    (done,) = run(confined, "import numpy.long_gone")
    assert done.error.startswith("ModuleNotFoundError") and done.refused == []


def test_a_refusal_quotes_nothing_once_a_secret_has_been_seen(confined):
    with confined.budget() as budget, confined.child() as child:
        child.ask("run_statement", ["def f(x):\n    __import__(x)"], 60, public=True)
        child.ask("call", ["f", [["hidden_input"]], None], 60)
    assert budget.refusals == ["Grading refused a package that it does not offer."]


GREEDY = {
    "memory": ("bytearray(2**31)", "more memory"),
    "memory together": (
        "import os, time\nfor _ in range(3):\n    if not os.fork():\n"
        "        held = b'x' * 400 * 2**20; time.sleep(99)\ntime.sleep(99)",
        "more than 1024 MB",
    ),
    "one file": ("open('big', 'wb').truncate(2**28)", "a file larger"),
    "processes that multiply": (
        "import os, time\nfor _ in range(8):\n    os.fork()\ntime.sleep(99)",
        "more than 12 processes",
    ),
    "processes": ("!for i in $(seq 40); do sleep 99 & done; wait", "more than 12 processes"),
}


@pytest.mark.parametrize("name", GREEDY)
@pytest.mark.parametrize("which", ["confined", "unconfined"])
def test_limits_hold_with_or_without_confinement(request, which, name):
    sandbox, (cell, says) = request.getfixturevalue(which), GREEDY[name]
    greedy, after = run(sandbox, cell, "print('alive')")
    assert greedy.error and printed(after) == "alive\n"
    assert says in " ".join(greedy.refused)


def test_nothing_is_left_running(confined):
    (done,) = run(confined, "!setsid nohup sleep 99 > /dev/null 2>&1 & echo $!")
    run(confined, "1")  # The launcher takes this request only after the last child has ended.
    assert not psutil.pid_exists(int(printed(done)))


def test_a_template_that_was_killed_is_started_again(confined):
    template = start_template().process
    template.kill()
    template.wait()
    with sandbox_of(all_packages=False) as sandbox:
        assert printed(run(sandbox, "print(1)")[0]) == "1\n"
    assert printed(run(confined, "print(2)")[0]) == "2\n"


def test_a_slow_cell_is_interrupted_and_keeps_what_it_defined():
    deaf = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
    with sandbox_of(limits=Limits(cell_seconds=0.5), all_packages=False) as sandbox:
        *slow, last = run(
            sandbox, "a = 1\nwhile True: pass", "b = 2\n!sleep 99", deaf, "print(a + b)"
        )
    assert all(cell.error and "too slow" in cell.refused[0] for cell in slow)
    assert printed(last) == "3\n"


@pytest.mark.parametrize("work", ["time.sleep(0.1)", "sum(range(10**7))"])
def test_many_short_cells_use_up_the_budget(confined, work):
    with pytest.raises(NeedsAttention, match="submission_seconds"), confined.budget(0.5):
        run(confined, "import time", *[work] * 1000)


def test_an_allowed_package_may_import_what_it_declares():
    with sandbox_of(all_packages=False, packages=("psutil", "bs4")) as sandbox:
        allowed, other = run(sandbox, "import soupsieve, typing_extensions", "import sklearn")
    assert allowed.error == ""
    assert "is offered in grading" in other.error


def test_a_course_on_pythonpath_stays_secret(tmp_path, monkeypatch):
    (tmp_path / "answers.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with sandbox_of(secrets=(str(tmp_path),)) as sandbox:
        assert run(sandbox, "import answers")[0].error


def test_the_self_test_notices_that_honest_imports_would_fail():
    """Withholding the standard library does what a file system without Landlock rules does."""
    library = sys.modules["textwrap"].__file__.replace("textwrap", "colorsys")
    with pytest.raises(CannotConfine, match="cannot import from the standard library"):
        sandbox_of(all_packages=False, secrets=(library,))


def test_the_self_test_finds_every_hole_where_there_is_no_confinement(unconfined, world):
    with unconfined.child() as child:
        holes = child.ask("self_test", [[str(world.file)], world.pid, []], 60)
    assert len(holes) == 7
