"""A copy of the package, installed and changed as users' are."""

import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from helpers import ROOT

from pushopt.compiled.pipeline import KernelCompiler

# One small kernel, so that it compiles quickly. It calls a function in another file.
RASTRIGIN = """
import logging
logging.basicConfig(level="INFO")
from pushopt.benchmarks import cec2005
f = cec2005(9, 2)
print(round(f(f.optimum + 0.5) - f.bias, 6))
"""


@pytest.fixture
def package():
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(ROOT / "pushopt", Path("pushopt").resolve(), ignore=ignore)


def python(script, **variables):
    environment = {name: text for name, text in os.environ.items() if "NUMBA" not in name}
    words = [sys.executable, "-c", script]  # The working folder comes first on its path.
    result = subprocess.run(words, env=environment | variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]
    return result.stdout.strip(), "Compiling" in result.stderr


def test_the_cache_serves_until_a_source_changes_or_it_is_damaged(package):
    assert python(RASTRIGIN) == ("40.5", True)
    assert python(RASTRIGIN) == ("40.5", False)
    shapes = package / "benchmarks" / "shapes.py"
    before = shapes.stat()
    shapes.write_bytes(shapes.read_bytes().replace(b"+ 20.0 * _ripple", b"+ 30.0 * _ripple"))
    os.utime(shapes, ns=(before.st_atime_ns, before.st_mtime_ns))  # As an installer may leave it.
    assert python(RASTRIGIN) == ("60.5", True)
    for ending in "nbc", "nbi":
        for path in package.rglob(f"*.{ending}"):
            os.truncate(path, path.stat().st_size // 2)
        assert python(RASTRIGIN) == ("60.5", True)
    assert python(RASTRIGIN) == ("60.5", False)


def test_it_runs_where_nothing_can_be_written(package):
    """Permissions do not stop root, but a file in the place of each folder stops anyone."""
    for folder in [path.parent for path in package.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    Path("home").touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(Path("home").resolve()))
    before = sorted(Path().rglob("*"))
    assert python(RASTRIGIN, **homes)[0] == "40.5"
    assert sorted(Path().rglob("*")) == before


def test_importing_and_help_load_no_large_library():
    script = (
        "import sys, pushopt, pushopt.cli; print({'numpy', 'numba', 'pyarrow'} & {*sys.modules})"
    )
    assert python(script)[0] == "set()"


@pytest.mark.parametrize(
    ("module", "extra", "settings"),
    [
        ("ioh", "bbob", {"function": "BBOB1"}),
        ("distributed", "cluster", {"function": "F1", "scheduler": "unused"}),
    ],
)
def test_a_missing_extra_says_how_to_install_it(command, monkeypatch, module, extra, settings):
    monkeypatch.setitem(sys.modules, module, None)
    result = command("evaluate", "centre", **settings)
    assert result.status == 2 and f"pip install '.[{extra}]'" in result.err


@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_leaves_the_garbage_collector_as_it_was(collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        assert numba.njit(pipeline_class=KernelCompiler)(lambda x: x + 1)(1) == 2
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
