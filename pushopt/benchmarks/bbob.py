"""The 24 BBOB functions (Hansen et al., 2009), through `ioh`."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pushopt.benchmarks.custom import problem
from pushopt.benchmarks.problem import Problem
from pushopt.errors import InputError, optional

PREFIX = "BBOB"
MOST_DIMENSIONS = 640


def check_dimension(dim: int) -> None:
    optional("ioh", "bbob")
    if not 2 <= dim <= MOST_DIMENSIONS:
        raise InputError(
            f"the BBOB functions exist only in 2 to {MOST_DIMENSIONS} dimensions, not {dim}"
        )


def make(name: str, dim: int, seed: int, run: int) -> Problem:
    """Run number n of an evaluation meets the suite's instance n."""
    function = optional("ioh", "bbob").get_problem(int(name.removeprefix(PREFIX)), run, dim)
    made = problem(function, function.bounds, minimum=function.optimum.y, name=name)
    return replace(made, optimum=function.optimum.x)


def logged(instances: Sequence[Any], folder: Path, algorithm: str) -> Iterator[Any]:
    """Each instance in turn, with its evaluations logged for IOHanalyzer as one run.

    The folder appears only when all are done.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder.parent) as draft:
        names = {"folder_name": "logs", "algorithm_name": algorithm, "algorithm_info": "pushopt"}
        logger = optional("ioh", "bbob").logger.Analyzer(root=draft, **names)
        for instance in instances:
            function = instance.problem.objective.function
            function.attach_logger(logger)
            yield instance
            function.reset()
            function.detach_logger()
        logger.close()
        shutil.rmtree(folder, ignore_errors=True)
        Path(draft, "logs").rename(folder)
