"""The stacks after every step of chosen moves, from the real engine."""

from typing import Any, Unpack

import pyarrow as pa

from pushopt.algorithms.sources import Source, read_optimiser
from pushopt.analysis.subject import fitness_function_for
from pushopt.errors import InputError
from pushopt.interpreter import machine
from pushopt.interpreter.standalone import read_stacks
from pushopt.settings.analysis import TraceOptions
from pushopt.settings.keywords import TraceKeywords
from pushopt.settings.signatures import takes
from pushopt.swarm.recording import single_run
from pushopt.training.fitness import InstanceSet

STACKS = ("boolean", "integer", "float", "vector")
EVENTS = {machine.WENT_ROUND: "[go round]", machine.CHANGED_COMPONENT: "[next component]"}


@takes(TraceOptions)
def trace(source: Source, /, **settings: Unpack[TraceKeywords]) -> pa.Table:
    """A row for each step of the chosen moves of one run. Takes the flags of `pushopt trace`.

    A row has the move, the member, the `level` of bodies, the `item` that was run, and for each
    stack its top few items, bottom first, and its depth. A move's first row is "[start]", with the
    three integers that it is given, and its last is "[feedback]", after the point is evaluated.
    """
    options = TraceOptions.from_user(settings)
    optimiser = read_optimiser(source, options.reading)
    fitness_function = fitness_function_for(optimiser, options.measurement)
    instance = InstanceSet(fitness_function, 1, "trace").tables[0].instances[0]
    run = single_run(optimiser, instance, fitness_function.settings.budget)
    machines = run.memory.machines
    items = [token for program, _ in optimiser.routines for token in program.tokens if token != ")"]

    def row(move: int, step: int, item: str | None = None) -> dict[str, Any]:
        member = (move - 1) % optimiser.swarm
        record, stacks = machines.records[member], read_stacks(machines, member, options.items)
        latest = int(record["latest"])
        head = {"move": move, "member": member, "step": step, "level": int(record["level"])}
        depths = {f"{name}_depth": int(record[f"{name}s"]["depth"]) for name in STACKS}
        return head | {"item": item or EVENTS.get(latest) or items[latest]} | vars(stacks) | depths

    rows: list[dict[str, Any]] = []
    for move in range(1 - optimiser.swarm, max(options.moves) + 1):  # The first turns are starts.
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
