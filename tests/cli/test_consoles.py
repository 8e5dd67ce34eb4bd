import os
import subprocess

import pytest
from helpers import COMMAND


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
@pytest.mark.parametrize("words", ["list", "evolve --help", "qd --help", "show é−☃"])
def test_output_fits_any_console(encoding, words):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    result = subprocess.run([*COMMAND, *words.split()], env=environment, capture_output=True)
    text = (result.stdout + result.stderr).decode(encoding)
    assert result.returncode == (2 if "show" in words else 0), text
    assert "Traceback" not in text and ("show" not in words or r"-\u2603" in text)
