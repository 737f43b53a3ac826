"""`clements collect`, on downloads that are named as each platform names them."""

import json
import random
import shutil
import unicodedata
import zipfile
import zlib
from datetime import datetime

import pytest
from lms_support import command, handout, snapshot, zipped

from clements.lms import archive, unpacking
from clements.lms.times import read_time
from support import NAME, RIGHT, code

NOTEBOOK = f"{NAME}.ipynb"
ROSTER = """id,first name,last name,email,lms user id
ada,Ada,Løvås-Núñez,ada@example.edu,101
li_2,明,李,li@example.edu,102
x_ada,Sam,Doe,sam1@example.edu,103
0042,Sam,Doe,sam2@example.edu,104
r2,Artoo,Unit_2,r2@example.edu,105
"""


@pytest.fixture
def course(course):
    (course / "class.csv").write_text(ROSTER)
    settings = course / "clements.toml"
    settings.write_text('timezone = "America/New_York"\n' + settings.read_text())
    command(course, "roster", "class.csv")
    return course


@pytest.fixture
def work(starter):
    """A notebook that says whose it is."""
    return lambda label: json.dumps(handout(starter, RIGHT | {"question-negative": label})).encode()


def collect(course, files, *options, code=0):
    download = zipped(course.parent / "download.zip", files)
    return command(course, "collect", NAME, download, *options, code=code)


def filed(course):
    found = snapshot(course / "submitted")
    return {path.replace(f"/{NAME}/", "/"): content for path, content in found.items()}


def stamp(text):
    return f"2027-03-{text}.000000 UTC".encode()


def test_canvas(course, work):
    said = collect(
        course,
        {
            unicodedata.normalize("NFD", "løvåsnúñezada_101_900_Übung_2_3.ipynb"): work("a"),
            "李明_LATE_102_901_作业.ipynb": work("b"),
            "doesam_104_902_103_7_x.ipynb": work("c"),
            "doesam_104_903_timestamp.txt": "2020-01-01 00:00:00 UTC",
            "doesam_104_904_..": "dots",
            "unit_2artoo_105_905_a.ipynb": work("d"),
            "stranger_999_906_101_1_a.ipynb": work("e"),
            "__MACOSX/._李明_LATE_102_901_作业.ipynb": "junk",
        },
        code=1,
    )
    assert filed(course) == {
        "ada/Übung_2_3.ipynb": work("a"),
        "li_2/作业.ipynb": work("b"),
        "0042/103_7_x.ipynb": work("c"),
        "0042/1-timestamp.txt": b"2020-01-01 00:00:00 UTC",
        "0042/_": b"dots",
        "r2/a.ipynb": work("d"),
    }
    assert "'999' 'stranger'" in said
    assert "LATE: li_2." in said and "--times" in said and "Leave lateness to Canvas" in said


@pytest.mark.parametrize("choice", ["waive_late", "waive_untimed"])
def test_canvas_asks_about_lateness_only_until_it_is_settled(course, work, choice):
    (course / "clements.toml").write_text(
        f'timezone = "UTC"\n[assignments.{NAME}]\n{choice} = true'
    )
    (course / "times.csv").write_text("li_2,2027-03-13 08:00\n")
    files = {"ada_101_900_a.ipynb": work("a"), "li_LATE_102_901_a.ipynb": work("b")}
    said = collect(course, files, "--times", "times.csv")
    assert "Without one, and marked LATE: nobody." in said and "waive_" not in said


def test_a_second_download_changes_only_what_is_new(course, work):
    first = {"ada_101_900_a.ipynb": work("a"), "li_102_901_a.ipynb": work("b")}
    (course / "times.csv").write_text("Student;Time\nada;2027-03-12 23:00\n102;2027-03-13 01:00\n")
    collect(course, first, "--times", "times.csv")
    kept = course / "submitted" / "ada" / NAME / "a.ipynb"
    kept.write_bytes(work("mended by the TA"))
    second = {"ada_101_900_a.ipynb": work("a"), "li_LATE_102_950_a-1.ipynb": work("c")}
    assert "0 new, 1 replaced, 1 unchanged" in collect(course, second)
    expected = {
        "ada/a.ipynb": work("mended by the TA"),
        "ada/timestamp.txt": stamp("13 04:00:00"),
        "li_2/a-1.ipynb": work("c"),  # The earlier attempt's time is not this one's.
    }
    assert filed(course) == expected
    earlier = snapshot(course / "collected" / NAME / "earlier")
    assert sorted(earlier.values()) == sorted([work("b"), stamp("13 06:00:00")])

    assert "Kept the later work that was already collected: li_2" in collect(course, first)
    assert filed(course) == expected
    assert snapshot(course / "collected" / NAME / "earlier") == earlier


def test_only_what_has_changed_is_unpacked_again(course, work, monkeypatch):
    download = {"ada_101_900_a.ipynb": work("a"), "li_102_901_a.ipynb": work("b")}
    collect(course, download)
    opened = []
    monkeypatch.setattr(
        unpacking, "_opened", lambda _, entry, *rest: opened.append(entry.path.name)
    )
    assert "0 new, 0 replaced, 2 unchanged" in collect(course, download)
    assert opened == []
    # One student's wrong notebook does not make it the wrong download.
    assert "1 new" in collect(course, download | {"unit_2artoo_105_902_a.ipynb": OTHER})
    shutil.rmtree(course / "submitted" / "ada")
    assert "1 new, 0 replaced, 1 unchanged" in collect(course, download)
    assert opened == ["unit_2artoo_105_902_a.ipynb", "ada_101_900_a.ipynb"]
    assert filed(course)["ada/a.ipynb"] == work("a")


def test_a_change_that_keeps_the_size_and_checksum_is_collected(course, work):
    first = work("@" * 5)
    # Adding CRC-32's own polynomial to some bytes leaves the checksum as it was.
    second = first.replace(b"@" * 5, bytes(ord("@") ^ byte for byte in b"\x41\x06\x71\xdb\x01"))
    assert (len(first), zlib.crc32(first)) == (len(second), zlib.crc32(second))
    collect(course, {"ada.ipynb": first, "r2.ipynb": first})
    assert "1 replaced, 1 unchanged" in collect(course, {"ada.ipynb": second, "r2.ipynb": first})
    assert filed(course)["ada/ada.ipynb"] == second


def test_a_download_seen_before_is_still_checked(course, work, tmp_path):
    download = {"ada_101_900_a.ipynb": work("a"), "li_102_901_a.zip": "no zip"}
    for _ in range(2):
        assert "li_2: their 'a.zip' is damaged" in collect(course, download, code=1)
    flip(path := zipped(tmp_path / "bad.zip", download), lambda data: 5000)
    assert "is damaged at 'ada_101" in command(course, "collect", NAME, path, code=1)


def test_a_record_without_packed_digests_still_knows_its_work(course, work):
    collect(course, download := {"ada_101_900_a.ipynb": work("a")})
    record = json.loads((path := course / "collected" / NAME / "canvas.json").read_text())
    del record["receipts"]["ada"]["packed_digest"]
    path.write_text(json.dumps(record))
    assert "0 replaced, 1 unchanged" in collect(course, download)


@pytest.mark.parametrize("level", [None, 0, 1, 9])
def test_entries_read_as_they_were_written(tmp_path, level):
    noise, chunk = random.Random(0).randbytes, archive.CHUNK
    sizes = [0, 1, chunk - 1, chunk, chunk + 1, 3 * chunk, 3 * chunk + 100]
    contents = [make(size) for size in sizes for make in (bytes, noise)]
    contents += [noise(chunk - 50) + bytes(40 * chunk) + noise(9)]
    method = zipfile.ZIP_STORED if level is None else zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", method, compresslevel=level) as written:
        for number, content in enumerate(contents):
            written.writestr(str(number), content)
    with archive.entries(path) as found:
        read = [list(entry.chunks()) for entry in found]
    assert list(map(b"".join, read)) == contents
    assert max(len(piece) for pieces in read for piece in pieces) <= chunk


def test_emailed_work_outlasts_the_next_download(course, work):
    download = {"ada_101_900_a.ipynb": work("a")}
    collect(course, download)
    collect(course, {"ada.ipynb": work("emailed")})
    collect(course, download)
    assert filed(course) == {"ada/ada.ipynb": work("emailed")}


def test_a_match_is_remembered_and_can_be_corrected(course, work):
    download = {"anon_Ab3dE_900_a.ipynb": work("a"), "LATE_anon_Zz9yX_901_a.ipynb": work("b")}
    assert "anon_Ab3dE" in collect(course, download, code=1)
    assert "not on the roster" in collect(course, download, "--match", "anon_Ab3dE=bob", code=1)
    collect(course, download, "--match", "anon_Ab3dE=r2", "--match", "anon_Zz9yX=")
    collect(course, download, "--match", "anon_Ab3dE=ada")
    collect(course, download)
    assert filed(course) == {"ada/a.ipynb": work("a")}


GERMAN = """ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,\
Bewertung kann geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)
Teilnehmer/in7,Sam Doe,SAM1@example.edu,Abgegeben,Rot,,"10,00",Ja,"Freitag, 12. März 2027, 23:58",-
Teilnehmer/in8,Sam Doe,sam2@example.edu,Abgegeben,Rot,,"10,00",Ja,"Montag, 15. März 2027, 00:05",-
Teilnehmer/in9,Ada L.,ada@example.edu,Keine Abgabe,Blau,,"10,00",Ja,-,-
"""


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(course, work, joint):
    (course / "sheet.csv").write_text(GERMAN, encoding="utf-8-sig")
    names = (f"Sam Doe_{n}_assignsubmission_file{joint}a_1_2_b.ipynb" for n in (7, 8))
    download = dict(zip(names, [work("a"), work("b")], strict=True))
    assert "--worksheet" in collect(course, download, code=1)  # Namesakes are never guessed.
    collect(course, download, "--worksheet", "sheet.csv")
    assert filed(course) == {
        "x_ada/a_1_2_b.ipynb": work("a"),
        "x_ada/timestamp.txt": stamp("13 04:58:00"),
        "0042/a_1_2_b.ipynb": work("b"),
        "0042/timestamp.txt": stamp("15 04:05:00"),  # In summer time.
    }


def test_a_moodle_groups_number_is_not_a_participants(course, work):
    (course / "sheet.csv").write_text(GERMAN)
    collect(course, {"Rot_9_assignsubmission_file/a.ipynb": work("a")}, "--worksheet", "sheet.csv")
    assert {path for path in filed(course) if "ipynb" in path} == {"x_ada/a.ipynb", "0042/a.ipynb"}


def test_another_assignments_worksheet_is_refused(course, work):
    (course / "sheet.csv").write_text(GERMAN)
    download = {"Ada L._77_assignsubmission_file/a.ipynb": work("a")}
    assert "the same assignment's" in collect(course, download, "--worksheet", "sheet.csv", code=1)
    assert filed(course) == {}


def test_a_blackboard_login_that_reads_in_two_ways_is_not_guessed(course, work):
    """Both ada and x_ada are enrolled."""
    name = "HW_3_x_ada_attempt_2027-03-11-09-00-00"
    collect(course, {f"{name}_a.ipynb": work("a")}, code=1)
    assert filed(course) == {}
    collect(course, {f"{name}_a.ipynb": work("a"), f"{name}.txt": "Name: Sam Doe (x_ada)"})
    assert "x_ada/a.ipynb" in filed(course)


def test_blackboard(course, work):
    download = {
        "HW_3_x_ada_attempt_2027-03-12-22-00-00_a_b.ipynb": work("second"),
        "HW_3_x_ada_attempt_2027-03-11-09-00-00_a_b.ipynb": work("first"),
        "HW_3_x_ada_attempt_2027-03-11-09-00-00.txt": "Name: Sam Doe (x_ada)\r\nAssignment: HW_3",
        "HW_3_y_ada_attempt_2027-03-11-09-00-00_a.ipynb": work("not Ada"),
        "HW_3_li_2_attempt_2027-03-11-09-00-01_a.ipynb": work("b"),
    }
    assert "'y_ada'" in collect(course, download, code=1)
    assert filed(course) == {
        "x_ada/a_b.ipynb": work("second"),
        "x_ada/timestamp.txt": stamp("13 03:00:00"),
        "li_2/a.ipynb": work("b"),
        "li_2/timestamp.txt": stamp("11 14:00:01"),
    }
    assert work("first") in snapshot(course / "collected" / NAME / "earlier" / "x_ada").values()


@pytest.mark.parametrize("downloads", [["both"], ["accepted", "refused"], ["refused", "accepted"]])
def test_work_after_the_last_day_replaces_none_that_was_accepted(course, work, downloads):
    with (course / "clements.toml").open("a") as file:
        file.write(f"\n[assignments.{NAME}]\nlast_day = 2027-03-11\n")
    for wanted in downloads:
        days = {"accepted": 11, "refused": 12}
        files = {
            f"HW_3_r2_attempt_2027-03-{day}-09-00-00_a.ipynb": work(label)
            for label, day in days.items()
            if wanted in (label, "both")
        }
        is_told = wanted == "both" or (wanted == "refused" and downloads[0] == "accepted")
        assert ("after the last day" in collect(course, files, code=int(is_told))) == is_told
    assert filed(course)["r2/a.ipynb"] == work("accepted")


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace(course, work, joint):
    download = {
        f"11-5 - Ada Løvås-Núñez - Mar 12, 2027 1035 AM{joint}a - b.ipynb": work("first"),
        f"11-5 - Ada Løvås-Núñez - Mar 12, 2027 135 PM{joint}a - b.ipynb": work("second"),
        f"12-5 - 0042 Sam Doe - Mar 12, 2027 1205 AM{joint}a.ipynb": work("b"),
        "index.html": "<html>",
    }
    collect(course, download)
    assert filed(course) == {
        "ada/a - b.ipynb": work("second"),
        "ada/timestamp.txt": stamp("12 18:35:00"),
        "0042/a.ipynb": work("b"),
        "0042/timestamp.txt": stamp("12 05:05:00"),
    }


def test_gradescope(course, work):
    metadata = """---
submission_1:
  :submitters:
  - :name: S. Doe
    :sid: 0042
    :email: private@example.org
  - :name: Ada
    :email: ada@example.edu
  :created_at: 2027-03-12 02:52:07.000000000 Z
  :history: []
"""
    top = "assignment_5_export"
    collect(
        course,
        {f"{top}/submission_metadata.yml": metadata, f"{top}/submission_1/a.ipynb": work("a")},
    )
    own = {"a.ipynb": work("a"), "timestamp.txt": stamp("12 02:52:07")}
    assert filed(course) == {f"{who}/{n}": own[n] for who in ("ada", "0042") for n in own}


def test_a_folder_and_students_own_zips(course, work, tmp_path):
    folder = tmp_path / "mail"
    (folder / "li_2" / NAME).mkdir(parents=True)
    (folder / "li_2" / NAME / NOTEBOOK).write_bytes(work("a"))
    (folder / f"{NAME}_0042.ipynb").write_bytes(work("b"))
    own = {"hw/a.ipynb": work("c"), "hw/TIMESTAMP.TXT/x": "", "__MACOSX/hw/._a.ipynb": ""}
    zipped(folder / "Ada Løvås-Núñez.zip", own)
    bad = zipped(folder / "r2@example.edu.zip", {"../a.ipynb": work("d")})
    said = command(course, "collect", NAME, folder, code=1)
    assert "r2: their 'r2@example.edu.zip' holds a path that leaves it" in said
    assert filed(course) == {
        f"li_2/{NOTEBOOK}": work("a"),
        f"0042/{NAME}_0042.ipynb": work("b"),
        "ada/a.ipynb": work("c"),
        "ada/1-TIMESTAMP.TXT/x": b"",
        "r2/r2@example.edu.zip": bad.read_bytes(),
    }


def test_names_in_utf8_that_the_zip_does_not_declare(course, work, tmp_path):
    path = zipped(tmp_path / "d.zip", {"XXXXXX.ipynb": work("a")})
    path.write_bytes(path.read_bytes().replace(b"XXXXXX", "李明".encode()))
    command(course, "collect", NAME, path)
    assert filed(course) == {"li_2/李明.ipynb": work("a")}


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at(data)] ^= 1
    path.write_bytes(data)


def add(path, name, content="", mode=0o100644, method=zipfile.ZIP_DEFLATED, times=1):
    with zipfile.ZipFile(path, "a") as download:
        for number in range(times):
            info = zipfile.ZipInfo(name.format(number))
            info.external_attr = mode << 16
            download.writestr(info, content, method)


def claim_size(path, size, content=""):
    """Only the listing is read before a refusal, so the bytes need not exist."""
    with zipfile.ZipFile(path, "a") as download:
        download.writestr("doesam_103_1_big.txt", content, zipfile.ZIP_DEFLATED)
        download.filelist[-1].file_size = size


OTHER = json.dumps({"cells": [code("def entropy(p):\n    return 0")]})
BAD = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-200]),
    "is damaged at 'li_102": lambda path: flip(path, lambda data: data.index(b"PK\1\2") - 500),
    "is encrypted": lambda path: flip(path, lambda data: data.index(b"PK\1\2") + 8),
    "holds a link": lambda path: add(path, "doesam_103_1_a.ipynb", "../../source", 0o120777),
    "leaves it, '../": lambda path: add(path, "..\\outside.txt"),
    "leaves it, 'C:": lambda path: add(path, "C:/outside.txt"),
    "Deflate": lambda path: add(path, "a.txt", method=zipfile.ZIP_BZIP2),
    "over 10,000 MB": lambda path: claim_size(path, archive.MAX_MB * 2**20),
    "size or checksum": lambda path: claim_size(path, 10, bytes(10**7)),
    "over 100,000 files": lambda path: add(path, "{}", method=0, times=archive.MAX_FILES),
    "is for another assignment": lambda path: zipped(path, {"ada_101_950_a.ipynb": OTHER}),
    "holds no notebook": lambda path: zipped(path, {"ada_101_950_a.pdf": "%PDF"}),
    "holds no submission": lambda path: zipped(path, {}),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_download_is_refused_and_changes_nothing(course, work, tmp_path, cause):
    collect(course, {"ada_101_900_a.ipynb": work("a")})
    download = {"ada_101_950_a.ipynb": work("b"), "li_102_951_a.ipynb": work("c")}
    BAD[cause](path := zipped(tmp_path / "bad.zip", download))
    before = snapshot(tmp_path)
    assert cause in command(course, "collect", NAME, path, code=1)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ada,03/04/2027 10:00", "year first"),
        ("ada,2027-03-04", "no date and hour"),
        ("Sam Doe,2027-03-04 10:00", "not one student"),
        ("ada,2027-03-04 10:00\nada,2027-03-05 10:00", "another time"),
    ],
)
def test_doubtful_times_are_refused(course, work, row, cause):
    (course / "times.csv").write_text(f"id,time\n{row}\n")
    assert cause in collect(course, {"ada.ipynb": work("a")}, "--times", "times.csv", code=1)
    assert filed(course) == {}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Friday, 12 March 2027, 11:58 PM", "2027-03-12 23:58"),
        ("Friday, March 12, 2027, 12:05 AM", "2027-03-12 00:05"),
        ("martes, 2 de noviembre de 2027, 13:05", "2027-11-02 13:05"),
        ("vendredi 12 février 2027, 09:00", "2027-02-12 09:00"),
        ("пятница, 12 марта 2027, 23:58", "2027-03-12 23:58"),
        ("2027年 03月 12日(金曜日) 23:58", "2027-03-12 23:58"),
        ("2027/3/12 1:05 pm", "2027-03-12 13:05"),
        ("2027-03-12 08:00:00 -0500", "2027-03-12 13:00Z"),
        ("2027-03-12 08:00:00 +0100", "2027-03-12 07:00Z"),
        ("2027-03-12T08:00:00Z", "2027-03-12 08:00Z"),
        ("12/03/2027 23:58", None),
        ("12 March 27, 23:58", None),
        ("2027-03-12 08:00 EST", None),
        ("2027년 3월 12일 오후 1:05", None),
        ("-", None),
    ],
)
def test_times(text, expected):
    assert read_time(text) == (expected and datetime.fromisoformat(expected))
