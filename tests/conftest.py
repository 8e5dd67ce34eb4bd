import signal
import sys
from types import SimpleNamespace

import pytest
from helpers import CLIMBER, flags
from hypothesis import settings

from pushopt.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command line in this process."""

    def run(*words, **settings):
        monkeypatch.setattr(sys, "argv", ["pushopt", *map(str, words), *flags(settings)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stopped.value.code or 0, out=out, err=err)

    return run


@pytest.fixture
def climber(tmp_path):
    """A file of program text: a hill climber that changes one axis at a time."""
    path = tmp_path / "climber.push"
    path.write_text(CLIMBER)
    return path
