"""The stacks after every step of chosen moves, from the real engine."""

from typing import Unpack

import pyarrow as pa

from pushopt.algorithms.sources import Source, read_optimiser
from pushopt.analysis.measuring import fitness_function_for
from pushopt.errors import InputError
from pushopt.interpreter import machine
from pushopt.interpreter.standalone import read_stacks
from pushopt.settings.analysis import TraceOptions
from pushopt.settings.keywords import TraceKeywords
from pushopt.settings.signatures import takes
from pushopt.swarm.recording import single_run
from pushopt.training.fitness import InstanceSet

STACKS = ("boolean", "integer", "float", "vector")
EVENTS = {machine.BEGAN_PASS: "[next pass]", machine.CHANGED_COMPONENT: "[next component]"}


@takes(TraceOptions)
def trace(source: Source, /, **settings: Unpack[TraceKeywords]) -> pa.Table:
    """Give the stacks after every step of some moves of one run.

    Parameters
    ----------
    source : str, path, Run or Optimiser
        A name from `pushopt list`, a run's folder, or a file that holds an optimiser.

    Returns
    -------
    pyarrow.Table
        A row for each step: the `move`, `member` and `step`, the `item` that was run, and its
        `level` of nesting in `vector.apply` and `vector.zip`. The columns `boolean`, `integer`,
        `float` and `vector` have each stack's top items, with the topmost last, and `float_depth`
        and the like have its depth. A move's first row is "[start]", after its three integers are
        pushed. Its last is "[feedback]", after its point is evaluated.

    Examples
    --------
    >>> steps = pushopt.trace(pushopt.Optimiser.from_text("(2 3 integer.*)"), function="F1")
    >>> steps["item"].to_pylist()
    ['[start]', '(', '2', '3', 'integer.*', '[feedback]']
    >>> steps["integer"][4].as_py()[-1]
    6
    """
    options = TraceOptions.from_user(settings)
    optimiser = read_optimiser(source, options.reading)
    fitness_function = fitness_function_for(optimiser, options.measurement)
    instance = InstanceSet(fitness_function, 1, "trace").tables[0].instances[0]
    run = single_run(optimiser, instance, fitness_function.settings.usual_budget)
    machines = run.memory.machines
    items = [token for program, _ in optimiser.routines for token in program.tokens if token != ")"]

    def row(move: int, step: int, item: str | None = None) -> dict[str, object]:
        member = (move - 1) % optimiser.swarm
        record, stacks = machines.records[member], read_stacks(machines, member, options.items)
        latest = int(record["latest"])
        head = {"move": move, "member": member, "step": step, "level": int(record["level"])}
        depths = {f"{name}_depth": int(record[f"{name}s"]["depth"]) for name in STACKS}
        return head | {"item": item or EVENTS.get(latest) or items[latest]} | vars(stacks) | depths

    rows: list[dict[str, object]] = []
    # Each member's first turn evaluates its starting point. Those turns are numbered up to 0.
    for move in range(1 - optimiser.swarm, max(options.moves) + 1):
        if run.over:
            why = "as it reaches the minimum or uses its budget"
            raise InputError(f"moves: this run has only {max(move - 1, 0):,}, {why}")
        if move not in options.moves:
            run.turn()
            continue
        first = len(rows)
        rows += [row(move, step, None if step else "[start]") for step in run.steps()]
        rows.append(row(move, len(rows) - first, "[feedback]"))
    return pa.Table.from_pylist(rows)
