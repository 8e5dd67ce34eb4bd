"""What editors, type checkers and `help` see of the package."""

import doctest
import inspect
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT

import pushopt

REFERENCE = runpy.run_path(str(ROOT / "scripts/reference/calls.py"))
PUBLIC = REFERENCE["public"]()
CLIENT = """import pushopt
from pushopt.qd import Grid
run = pushopt.evolve(function="F9", dims=[10, 30], budget=1e4, population=3)
size: int = run.optimiser.swarm
result = pushopt.minimize(sum, {"a": pushopt.Real(0, 1)}, budget=5, workers=2, tol=1e-3)
pushopt.evaluate(["general", run], functions="F1", budget="100D", out="results.csv")
pushopt.evolve(popsize=3)
pushopt.evolv
pushopt.evolve(population="many")
pushopt.minimize(sum, [(0, 1)], bugdet=5)
Grid([5, 5], windw=1)
"""


def test_mypy_flags_a_clients_mistakes_and_nothing_else():
    Path("client.py").write_text(CLIENT)
    options = (
        "--follow-imports=silent",
        "--ignore-missing-imports",
        "--config-file",
        ROOT / "pyproject.toml",
    )
    cache = "--cache-dir", ROOT / ".mypy_cache" / "client"
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, *cache, "client.py"],
        env=os.environ | {"MYPYPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    errors = [line for line in done.stdout.splitlines() if ": error:" in line]
    assert [int(line.split(":")[1]) for line in errors] == [7, 8, 9, 10, 11], done.stdout
    assert '"popsize"' in errors[0] and '"evolv"' in errors[1]


def test_importing_the_package_or_asking_for_help_loads_nothing_heavy():
    script = "import sys, pushopt.cli; print({'numpy', 'numba', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "name", [name for name, value in PUBLIC.items() if inspect.isfunction(value)]
)
def test_a_public_call_documents_each_parameter_its_result_and_an_example(name):
    call = PUBLIC[name]
    text = inspect.getdoc(call)
    assert "Returns\n" in text and ">>> " in text
    assert [each for each in inspect.signature(call).parameters if each not in text] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_in_docstrings_hold(name):
    names = {"np": np, "pushopt": pushopt}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert PUBLIC[name].__doc__
    for test in doctest.DocTestFinder().find(PUBLIC[name], globs=names):
        assert not runner.run(test).failed


def test_help_gives_each_default_as_python_spells_it():
    lines = inspect.getdoc(pushopt.simplify).splitlines()
    assert {"overwrite : bool, default False", "dialect : str, default 'pushopt'"} <= set(lines)
    assert max(map(len, lines)) <= 100
