import os
import stat
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

from pushopt import InputError
from pushopt.storage import files
from pushopt.storage.files import check_stamp, claimed_output, locked, replacing, stamp
from pushopt.storage.parquet import read_table, write_table


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    (tmp_path / "work" / "inner").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    Path("real").write_text("old")
    umask = os.umask(0o022)
    yield
    os.umask(umask)


@pytest.fixture(params=["same", "dots", "symlink", "linked folder", "hard link"])
def other_name(request):
    """Another way to name the file `real`."""
    if request.param == "symlink":
        Path("inner/link").symlink_to("../real")
    elif request.param == "hard link":
        os.link("real", "inner/link")
    elif request.param == "linked folder":
        Path("inner/up").symlink_to("..")
    names = {"same": "real", "dots": "inner/../real", "linked folder": "inner/up/real"}
    return Path(names.get(request.param, "inner/link"))


def write(name):
    with replacing(Path(name)) as file:
        file.write(b"new")


def mode(name):
    return stat.S_IMODE(Path(name).stat().st_mode)


@pytest.mark.parametrize("target", ["real", "absent"])
def test_a_write_goes_through_a_symbolic_link(target):
    Path("inner/link").symlink_to(f"../{target}")
    write("inner/link")
    assert Path("inner/link").is_symlink() and Path(target).read_text() == "new"


@pytest.mark.parametrize("permissions", [0o600, 0o640, 0o666, 0o444])
def test_a_file_keeps_its_mode_and_its_draft_is_private(permissions):
    Path("real").chmod(permissions)
    Path(".real.draft").write_text("left by a crash")
    with replacing(Path("real")) as file:
        assert mode(file.name) == 0o600
    assert mode("real") == permissions and sorted(map(str, Path().iterdir())) == ["inner", "real"]


def test_a_new_file_follows_the_umask():
    write("fresh")
    assert mode("fresh") == 0o644


def test_a_failed_write_leaves_the_old_file():
    with pytest.raises(KeyboardInterrupt), replacing(Path("real")) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert Path("real").read_text() == "old" and sorted(map(str, Path().iterdir())) == [
        "inner",
        "real",
    ]


@pytest.mark.parametrize("start", ["x" * 254, "é" * 127], ids=["ascii", "two bytes each"])
def test_the_longest_names_work_and_do_not_share_a_lock(start):
    with claimed_output(Path(start + "a"), False), claimed_output(Path(start + "b"), False):
        write(start + "a")
    assert Path(start + "a").read_text() == "new"


@pytest.mark.parametrize("name", ["x" * 300, "loop", "pipe", "inner", "real/below"])
def test_what_cannot_be_a_file_is_refused(name):
    Path("loop").symlink_to("loop")
    os.mkfifo("pipe")
    with pytest.raises(InputError, match=name), claimed_output(Path(name), True):
        pass


def test_every_name_of_a_file_shares_its_lock(other_name):
    with locked(Path("real")), pytest.raises(InputError, match="this process"), locked(other_name):
        pass
    with locked(other_name):
        pass
    assert not list(Path().glob("**/*.lock"))


def test_a_lock_keeps_another_process_away(other_name):
    script = (
        "from pathlib import Path; from pushopt.storage.files import locked\n"
        f"with locked(Path({str(other_name)!r})): pass"
    )
    with locked(Path("real")):
        child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "another process is working on" in child.stderr


def test_an_output_may_not_be_an_input(other_name):
    with (
        pytest.raises(InputError, match="is the input real"),
        claimed_output(other_name, True, inputs=["general", "real"]),
    ):
        pass
    with claimed_output(Path("fresh"), False, inputs=["general", other_name]):
        write("fresh")


def test_each_kind_has_its_own_version_and_earlier_ones_are_read(monkeypatch):
    old = stamp("sample")
    monkeypatch.setitem(files.FORMAT_VERSIONS, "sample", 2)
    assert [check_stamp(each, "sample") for each in (old, stamp("sample"))] == [1, 2]
    assert stamp("other")["format_version"] == 1
    with pytest.raises(InputError, match="upgrade pushopt"):
        check_stamp(old | {"format_version": 3}, "sample")
    for version in (0, None, "1", True, 1.5):
        with pytest.raises(InputError, match="not a version number"):
            check_stamp(old | {"format_version": version}, "sample")


def test_notes_longer_than_pyarrows_usual_limit_are_read_back():
    """A long run of NSLC keeps its novelty archive there."""
    notes = "0" * 76_000_000
    write_table(Path("long.parquet"), "checkpoint", pa.table({"a": [1]}), notes=notes)
    assert read_table(Path("long.parquet"), "checkpoint")[1]["notes"] == notes
