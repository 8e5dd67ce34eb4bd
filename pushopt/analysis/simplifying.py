"""The shortest program found that is no worse."""

import math
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from pushopt.algorithms.sources import Source, read_optimiser
from pushopt.analysis.pruning import prune
from pushopt.analysis.subject import fitness_function_for
from pushopt.gp import simplification
from pushopt.gp.linear import shorten_flat
from pushopt.interpreter import Program
from pushopt.runs.progress import Progress
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.settings.analysis import SimplifyOptions
from pushopt.settings.gp import Variation
from pushopt.settings.keywords import SimplifyKeywords
from pushopt.settings.signatures import takes
from pushopt.settings.training import measure
from pushopt.storage.files import claimed_output
from pushopt.swarm import Optimiser
from pushopt.training.fitness import FitnessFunction, InstanceSet
from pushopt.training.tasks import trained_with

ROUNDS = 10  # Each has its own instances, so that luck on one set does not block all later tries.
JUDGING_FACTOR = 8


@takes(SimplifyOptions)
def simplify(source: Source, /, **settings: Unpack[SimplifyKeywords]) -> Optimiser:
    """The shortest version found of an optimiser that is no worse on fresh instances.

    The keywords are the flags of `pushopt simplify`. The result's provenance has `simplified`: the
    sizes before, after pruning and at the end, and both errors on instances that chose nothing.
    """
    options = SimplifyOptions.from_user(settings)
    with (
        Progress(options.execution.progress) as progress,
        Workers(options.execution.workers) as workers,
        ExitStack() as stack,
    ):
        original = read_optimiser(source, options.reading)
        fitness_function = fitness_function_for(
            original, options.measurement, workers.count, fallback=None
        )
        if options.output.out:
            stack.enter_context(claimed_output(options.output.out, options.output.overwrite))
        if not fitness_function.compiled:
            workers.use_processes()

        pruned = replace(original, routines=prune(original.routines))
        versions = [pruned]
        progress.begin("round", ROUNDS + 1)
        for number in range(ROUNDS + 1):
            versions.append(_round(versions[-1], number, fitness_function, options, workers))
            progress.update(number + 1, f"{versions[-1].size} points")

        runs = JUDGING_FACTOR * fitness_function.settings.runs
        errors = workers.map(
            InstanceSet(fitness_function, runs, "judge a simplification").mean_error, versions
        )
        shortest = min(
            (each for each, error in zip(versions, errors, strict=True) if error <= errors[0]),
            key=lambda each: each.size,
        )
        report = InstanceSet(fitness_function, runs, "report a simplification")
        facts = {
            "sizes": [original.size, pruned.size, shortest.size],
            "errors": workers.map(report.mean_error, [original, shortest]),
            "measure": measure(fitness_function.settings.fitness),
            "runs": runs * len(fitness_function.families),
            "from": original.hash,
        }
        provenance = {
            key: value for key, value in original.provenance.items() if "error" not in key
        }
        result = replace(shortest, provenance=provenance | {"simplified": facts})
        if options.output.out:
            result.save(options.output.out)
    return result


def _round(
    version: Optimiser,
    number: int,
    fitness_function: FitnessFunction,
    options: SimplifyOptions,
    workers: Workers,
) -> Optimiser:
    """Round 0 sweeps each program of the pool, and the others share out the random tries."""
    instance_set = InstanceSet(fitness_function, fitness_function.settings.runs, "simplify", number)
    linear = trained_with(version).get("genome") == "linear"
    for place, (program, _) in enumerate(version.routines):
        fitness = partial(_fitness, instance_set, version, place)
        if number == 0:
            shorter = _swept(program, fitness)
        else:
            seed = derive("simplify", options.measurement.seed, number, place)
            tries = len(range(number - 1, options.tries, ROUNDS))
            shorten: Any = partial(simplification.shorten, flatten=Variation.flatten)
            if linear and program.tokens.count("(") == 1:
                shorten = shorten_flat
            shorter = simplification.simplify(program, fitness, tries, shorten, seed, workers)
        version = version.with_program(place, shorter)
    return replace(version, routines=prune(version.routines))


def _fitness(
    instance_set: InstanceSet,
    pool: Optimiser,
    place: int,
    program: Program,
    ceiling: float = math.inf,
) -> float:
    return instance_set.mean_error(pool.with_program(place, program), ceiling)


def _swept(program: Program, fitness: simplification.Fitness) -> Program:
    """Delete or flatten each point in turn, where that leaves the error exactly as it was."""
    error, before = fitness(program), None
    while program != before:
        before = program
        for point in reversed(before.points):  # From the end, so that the others keep their places.
            subtree = program.subtree(point)
            for replacement in ((), subtree[1:-1]) if len(subtree) > 2 else ((),):
                if fitness(shorter := program.replace(point, replacement), error) == error:
                    program = shorter
                    break
    return program
