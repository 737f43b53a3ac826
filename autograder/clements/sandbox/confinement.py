"""Landlock, seccomp and resource limits: prepared in the template, entered by each child."""

import ctypes
import errno
import fcntl
import os
import resource
import signal
import site
import socket
import sys
import sysconfig
import termios
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil
from landlockpy import AccessFS, Ruleset
from seccompy import Action, ArgCmp, CmpOp, Filter
from seccompy.syscalls import syscall_nr

from clements.limits import MB, Limits

STAFF_PACKAGES = ("clements", "clements_solutions")
SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/dev/urandom", "/dev/zero"),
)
READ = AccessFS.READ_FILE | AccessFS.READ_DIR
WRITE = (
    AccessFS.WRITE_FILE
    | AccessFS.TRUNCATE
    | AccessFS.MAKE_REG
    | AccessFS.MAKE_DIR
    | AccessFS.REMOVE_FILE
    | AccessFS.REMOVE_DIR
    | AccessFS.REFER
)
PR_SET_PDEATHSIG = 1
CLONE_THREAD = 0x10000

HARMLESS_CALLS = """
    read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 pipe pipe2 sendfile
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    ftruncate fsync fdatasync umask brk mmap munmap mremap mprotect madvise
    futex rseq set_robust_list sched_yield sched_getaffinity getcpu exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack alarm setitimer getitimer pause
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    getpid gettid getppid getuid geteuid getgid getegid getrandom uname sysinfo restart_syscall
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    sendto recvfrom getsockname getsockopt
"""
# Landlock does not govern these. They report success and do nothing, so that copying a file works.
IGNORED_CALLS = "chmod fchmod fchmodat utimensat"


class Confinement:
    def __init__(self, root: Path, limits: Limits, all_packages: bool, secrets: list[str]) -> None:
        self.limits = limits
        self.template = os.getpid()
        self.address_space = psutil.Process().memory_info().vms + limits.memory_mb * MB
        self.prctl = ctypes.CDLL(None).prctl
        self.calls = _system_calls()

        packages = None if all_packages else _loaded_packages()
        self.files = Ruleset()
        self.files.allow_path(root, READ | WRITE)
        self.files.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE)
        for path, access in _readable(packages, [Path(secret).resolve() for secret in secrets]):
            self.files.allow_path(path, access if path.is_dir() else AccessFS.READ_FILE)
        self.gate = _ImportGate(packages)

    def enter(self, scratch: Path) -> None:
        self.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != self.template:
            raise ProcessLookupError("the template has ended")
        for limit, value in (
            (resource.RLIMIT_AS, self.address_space),
            (resource.RLIMIT_FSIZE, self.limits.scratch_mb * MB),
            (resource.RLIMIT_NOFILE, 128),
            (resource.RLIMIT_CORE, 0),
        ):
            ceiling = resource.getrlimit(limit)[1]
            allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
            resource.setrlimit(limit, (allowed, allowed))
        self.files.restrict()
        with Ruleset(handled_fs=WRITE) as own_folder:
            own_folder.allow_path(scratch, WRITE)
            own_folder.allow_path(os.devnull, AccessFS.WRITE_FILE)
            own_folder.restrict()
        self.calls.load()
        sys.meta_path.insert(0, self.gate)


def _loaded_packages() -> set[str]:
    """The allowed packages are imported by now, and so is all that they depend on."""
    return {name.partition(".")[0] for name in sys.modules} - set(STAFF_PACKAGES)


class _ImportGate:
    """Landlock would refuse other packages anyway, but with an error that nobody catches."""

    def __init__(self, packages: set[str] | None) -> None:
        self.packages = packages and packages | sys.stdlib_module_names

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        top = name.partition(".")[0]
        unlisted = self.packages and top not in self.packages and not top.startswith("_")
        if unlisted or top in STAFF_PACKAGES:
            raise ModuleNotFoundError(f"No module named {top!r} is offered in grading", name=name)


def _folders_of(packages: Iterable[str]) -> Iterator[Path]:
    for name in packages:
        try:
            spec = find_spec(name)
        except ValueError:  # A module made at run time.
            continue
        if spec and spec.submodule_search_locations:
            yield from (Path(folder).resolve() for folder in spec.submodule_search_locations)
        elif spec and spec.has_location and spec.origin:
            yield Path(spec.origin).resolve()


def _readable(packages: set[str] | None, secrets: list[Path]) -> Iterator[tuple[Path, AccessFS]]:
    """Landlock can only allow, so a folder that holds a secret is allowed entry by entry."""
    staff = list(_folders_of(STAFF_PACKAGES))
    sites = [Path(folder).resolve() for folder in (*site.getsitepackages(), site.USER_SITE or "/x")]
    # Another Python on this machine may have the staff packages too.
    libraries = [Path(p).resolve() for p in (*SYSTEM, f"{sys.base_prefix}/lib")]
    sites += [found for folder in libraries for found in folder.glob("python3*/*-packages")]
    hidden = {*secrets, *staff, *sites}
    above_hidden = {parent for path in hidden for parent in path.parents}

    def around_secrets(path: Path) -> Iterator[tuple[Path, AccessFS]]:
        if path in above_hidden and path.is_dir():
            for entry in path.iterdir():
                if entry not in hidden and not entry.is_symlink():
                    yield from around_secrets(entry)
        elif path.exists():
            yield path, READ

    search_path = [folder for entry in sys.path if (folder := Path(entry).resolve()).is_dir()]
    search_path = [folder for folder in search_path if folder not in secrets]
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    roots = [*libraries, standard]
    for folder in search_path:
        yield folder, AccessFS.READ_DIR
        roots += [*folder.glob("*.libs"), *folder.glob("*.dist-info")]
        if packages is None:
            roots += [
                entry.resolve() for entry in folder.iterdir() if entry.resolve() not in hidden
            ]
    roots += _folders_of((packages or _loaded_packages()) - sys.stdlib_module_names)
    for root in dict.fromkeys(roots):
        yield from around_secrets(root)


def _system_calls() -> Filter:
    """An allow-list. It leaves no way to a new process, another process or the network."""
    calls = Filter(default=Action.ERRNO | errno.EPERM)

    def known(names: str) -> Iterator[int]:
        for name in names.split():
            try:
                yield syscall_nr(name)
            except (KeyError, ValueError):  # Newer architectures lack the older calls.
                continue

    def masked(argument: int, mask: int, value: int) -> list[ArgCmp]:
        return [ArgCmp(argument, CmpOp.MASKED_EQ, value, mask)]

    for number in known(HARMLESS_CALLS):
        calls.allow(number)
    for number in known(IGNORED_CALLS):
        calls.errno(number, 0)
    # Before Linux 6.2, Landlock lets O_TRUNC empty a file that is not opened for writing.
    for name, flags in (("open", 1), ("openat", 2)):
        for number in known(name):
            calls.allow(number, args=masked(flags, os.O_TRUNC, 0))
            for mode in (os.O_WRONLY, os.O_RDWR):
                calls.allow(number, args=masked(flags, os.O_ACCMODE, mode))
    calls.allow("clone", args=masked(0, CLONE_THREAD, CLONE_THREAD))
    calls.errno("clone3", errno.ENOSYS)  # Its flags cannot be inspected. libc falls back to clone.
    calls.allow("prlimit64", args={0: 0, 2: 0})
    calls.allow("socketpair", args=masked(1, 0xF, socket.SOCK_STREAM))  # asyncio needs one.
    for command in ("DUPFD", "DUPFD_CLOEXEC", "GETFD", "SETFD", "GETFL", "SETFL", "GETLK", "SETLK"):
        calls.allow("fcntl", args={1: getattr(fcntl, f"F_{command}")})
    for request in (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.FIONREAD):
        calls.allow("ioctl", args={1: request})
    calls.errno("ioctl", errno.ENOTTY)
    calls.program  # noqa: B018 - compiles the filter once, here, for all children
    return calls
