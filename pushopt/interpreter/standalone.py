"""Running a program once, outside a swarm."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pushopt import limits
from pushopt.compiled.jit import entry
from pushopt.compiled.memory import record_at, row, table
from pushopt.compiled.random import start_stream
from pushopt.errors import InputError, error_context
from pushopt.interpreter.code import Code, Routine
from pushopt.interpreter.history import forget
from pushopt.interpreter.machine import CAPACITY, MACHINE, Machines
from pushopt.interpreter.program import Program, parse
from pushopt.interpreter.steps import NO_END, begin_routine, run_steps
from pushopt.seeds import derive
from pushopt.settings.language import Language
from pushopt.settings.training import Training
from pushopt.settings.values import integer_in

Floats = Sequence[float]


@dataclass(frozen=True)
class Stacks:
    """The data stacks, each bottom first."""

    integer: list[int]
    float: list[float]
    boolean: list[bool]
    vector: "list[list[Any]]"


def execute(
    text: str | Program,
    *,
    integer: Sequence[int] = (),
    float: Floats = (),
    boolean: Sequence[bool] = (),
    vector: Sequence[Floats] = (),
    inputs: Floats = (),
    dim: int | None = None,
    seed: int = 1,
    **language: Any,
) -> Stacks:
    """Run a program once on the given stacks, each bottom first, and return the stacks after it.

    `dim` defaults to the length of the vectors given, or to 1. The first two inputs, if there are
    two, are the ends of the start box on every axis. The current and best points are the origin,
    and the history is that of a run that has yet to begin.
    `language` may set `step_limit`, `integer_range`, `integer_resolution` and `float_range`.
    """
    routine = Routine(parse(text) if isinstance(text, str) else text, Language.of(language))
    if not all(np.ndim(components) == 1 for components in vector):
        raise InputError("vector: expected a list of vectors, each a list of numbers")
    if dim is None:
        dim = len(vector[0]) if len(vector) else 1
    with error_context("dim"):
        dim = integer_in(1, limits.DIMENSIONS)(dim)
    if any(len(components) != dim for components in vector):
        raise InputError(f"vector: every vector must have {dim} components")

    machines, code, given = Machines(1, dim), Code([routine]), _saturated(inputs)
    machine, rows = machines.records[0], machines.rows[0]
    machine["routine"] = code.routines[0]
    machines.world["code"], machines.world["inputs"] = code.tables, table(given)
    if len(given) >= 2:
        machines.box[:, :dim] = given[:2, None]
    machines.world["bounded"], machines.history["budget"] = len(given) >= 2, Training.budget
    _fill(machine["integers"], np.clip(_saturated(integer), -limits.INTEGER - 1, limits.INTEGER))
    _fill(machine["floats"], _saturated(float))
    _fill(machine["booleans"], np.array(boolean, bool))
    _fill(machine["vectors"], np.arange(len(vector)) % CAPACITY)
    rows[_items(machine["vectors"]), :dim] = _saturated(vector).reshape(-1, dim)[-CAPACITY:]

    _run(machines.records.ctypes.data, derive("execute", seed))
    return read_stacks(machines, 0)


def read_stacks(machines: Machines, member: int, most: int = CAPACITY) -> Stacks:
    """Up to `most` items from the top of each of a member's stacks."""
    record, dim = machines.records[member], machines.world["dim"][0]
    integers, floats, booleans, rows = (
        _items(record[name])[-most:] for name in ("integers", "floats", "booleans", "vectors")
    )
    vectors = machines.rows[member, rows, :dim]
    return Stacks(
        integers.tolist(), floats.tolist(), booleans.astype(bool).tolist(), vectors.tolist()
    )


def _saturated(values: Any) -> np.ndarray:
    return np.nan_to_num(np.array(values, np.float64)).clip(-limits.FLOAT, limits.FLOAT)


def _slots(stack: np.void) -> np.ndarray:
    return np.arange(stack["floor"], stack["depth"]) % CAPACITY


def _items(stack: np.void) -> np.ndarray:
    return stack["items"][_slots(stack)]


def _fill(stack: np.void, values: np.ndarray) -> None:
    stack["depth"], stack["floor"] = len(values), max(0, len(values) - CAPACITY)
    stack["items"][_slots(stack)] = values[-CAPACITY:]


@entry
def _run(address: int, seed: int) -> None:
    machine = record_at(address, MACHINE)
    start_stream(machine.rng, seed, 0)
    forget(machine, row(machine.world.current_points, 0))
    begin_routine(machine)
    run_steps(machine, NO_END)
