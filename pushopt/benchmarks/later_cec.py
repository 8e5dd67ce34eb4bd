"""CEC 2011's real problems (Das and Suganthan) and CEC 2017 (Awad et al.), through `minionpy`."""

from functools import partial
from typing import Any

import numpy as np

from pushopt.benchmarks.borrowed import Borrowed
from pushopt.benchmarks.custom import box_problem
from pushopt.benchmarks.problem import Problem
from pushopt.benchmarks.suites import Suite
from pushopt.errors import optional
from pushopt.settings.functions import SUITES


class _OnePointAtATime(Borrowed):
    def __call__(self, x: np.ndarray) -> float:
        return float(self.built([x.tolist()])[0])


def _build(kind: str, number: int, dim: int | None) -> Any:
    return getattr(optional("minionpy", "cec"), kind)(number, dim)


def _number(name: str) -> int:
    return int(name.rpartition("F")[2])


def _make(kind: str, name: str, dim: int | None, run: int) -> Problem:
    """Every run meets the same problem. Those of CEC 2011 have no stated minimum."""
    function = _OnePointAtATime(_build, kind, _number(name), dim)
    return box_problem(function, function.built.bounds, minimum=function.built.f_opt, name=name)


def _dimensions(number: int) -> list[int]:
    """The hybrid functions, and some that are composed of them, lack the small dimensions."""
    hybrid = 11 <= number <= 19 or number >= 29
    lacking = (2, 20) if hybrid else (2,) if 20 <= number <= 22 else ()
    return [dim for dim in (2, 10, 20, 30, 50, 100) if dim not in lacking]


CEC2011 = Suite(
    {name: partial(_make, "CEC2011Functions", name) for name in SUITES["cec2011"]}, own_dims=True
)
CEC2017 = Suite(
    {name: partial(_make, "CEC2017Functions", name) for name in SUITES["cec2017"]},
    dims={name: _dimensions(_number(name)) for name in SUITES["cec2017"]},
)
