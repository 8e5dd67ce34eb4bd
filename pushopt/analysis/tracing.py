"""The stacks after every step of chosen moves, from the real engine."""

from typing import Any, Unpack

import pyarrow as pa

from pushopt.algorithms.loading import Source
from pushopt.analysis.subject import fitness_function_for, optimiser_of
from pushopt.errors import InputError
from pushopt.interpreter import machine
from pushopt.interpreter.standalone import read_stacks
from pushopt.interpreter.steps import NO_END
from pushopt.settings.analysis import TraceOptions
from pushopt.settings.keywords import TraceKeywords
from pushopt.settings.signatures import takes
from pushopt.swarm.recording import SlowRun
from pushopt.swarm.state import IN_MID_MOVE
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
    optimiser = optimiser_of(source, options.reading)
    fitness_function = fitness_function_for(optimiser, options.measurement)
    instance = InstanceSet(fitness_function, 1, "trace").tables[0].instances[0]
    run = SlowRun(optimiser, instance, fitness_function.settings.budget)
    configuration, machines = run.swarm.configuration, run.swarm.machines
    items = [token for program, _ in optimiser.routines for token in program.tokens if token != ")"]

    def row(move: int, step: int, item: str | None = None) -> dict[str, Any]:
        member = (move - 1) % optimiser.swarm
        record, stacks = machines.records[member], read_stacks(machines, member, options.items)
        latest = int(record["latest"])
        head = {"move": move, "member": member, "step": step, "level": int(record["level"])}
        depths = {f"{name}_depth": int(record[f"{name}s"]["depth"]) for name in STACKS}
        return head | {"item": item or EVENTS.get(latest) or items[latest]} | vars(stacks) | depths

    rows = []
    for move in range(1 - optimiser.swarm, max(options.moves) + 1):  # The first turns are starts.
        if run.over:
            why = "as it reaches the minimum or uses its budget"
            raise InputError(f"moves: this run has only {max(move - 1, 0):,}, {why}")
        configuration["fuel"] = 0 if move in options.moves else NO_END
        run.advance()
        step = 0
        while configuration["phase"] == IN_MID_MOVE:
            rows.append(row(move, step, None if step else "[start]"))
            configuration["fuel"], step = 1, step + 1
            run.advance()
        if step:
            rows.append(row(move, step, "[feedback]"))
    return pa.Table.from_pylist(rows)
