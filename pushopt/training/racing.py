"""Racing by successive halving (Karnin et al., 2013).

The runs of an instance set are divided into heats. All programs make the runs of the first heat,
and after each heat only the better half go on to the next.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pushopt.interpreter import Program
from pushopt.runs.workers import Workers
from pushopt.swarm import InstanceTable
from pushopt.training.fitness import InstanceSet
from pushopt.training.scoring import Scores


class Race:
    """The first heat, which every program runs, has the cheapest runs. There is a run in each."""

    def __init__(self, instance_set: InstanceSet, heats: int) -> None:
        self.instance_set = instance_set
        instances = [instance for table in instance_set.tables for instance in table.instances]
        costs = [instance.budget_factor * instance.problem.dim for instance in instances]
        order, heats = np.argsort(costs, kind="stable"), min(heats, len(costs))
        first, rest = np.split(order, [len(order) // heats])
        self.heats = [first, *(rest[heat :: heats - 1] for heat in range(heats - 1))]
        # Runs of one kind share a table, so that a swarm is set up once for all of them.
        self.tables: list[list[tuple[np.ndarray, InstanceTable]]] = []
        for heat in self.heats:
            kinds = defaultdict(list)
            for place, run in enumerate(heat):
                problem = instances[run].problem
                kinds[problem.dim, type(problem.objective), math.isnan(problem.target)].append(
                    place
                )
            self.tables.append(
                [
                    (np.array(places), InstanceTable([instances[run] for run in heat[places]]))
                    for places in kinds.values()
                ]
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Race, (self.instance_set, len(self.heats))

    def scores(self, programs: Sequence[Program], workers: Workers) -> Scores:
        """Only the programs that reach the last heat are measured.

        For each run that a program missed, it is given the worst error of those that made the run.
        That keeps it behind every program that stayed in the race for longer.
        """
        fitness_function = self.instance_set.fitness_function
        keys = [fitness_function.key(program) for program in programs]
        distinct = dict(zip(keys, programs, strict=True))
        racers, running = list(distinct.values()), np.arange(len(distinct))
        errors = np.zeros((len(racers), sum(map(len, self.heats))))
        for number, heat in enumerate(self.heats):
            if number:
                standings = np.argsort(errors[running].sum(axis=1), kind="stable")
                running = running[standings[: math.ceil(len(running) / 2)]]
            found = workers.map(partial(self._heat, number), [racers[each] for each in running])
            errors[:, heat] = np.max(found, axis=0)
            errors[np.ix_(running, heat)] = found
        by_family = list(errors.reshape(len(racers), len(fitness_function.families), -1))
        row_of = {key: row for row, key in enumerate(distinct)}
        rows = [row_of[key] for key in keys]
        return Scores.of(fitness_function, by_family, rows, np.isin(rows, running).tolist())

    def _heat(self, number: int, program: Program) -> np.ndarray:
        instance_set, runs = self.instance_set, self.instance_set.runs
        optimiser = instance_set.fitness_function.optimiser(program)
        errors = np.empty(len(heat := self.heats[number]))
        for places, table in self.tables[number]:
            errors[places] = instance_set.run_table(optimiser, table, heat[places[0]] // runs)[0]
        return errors
