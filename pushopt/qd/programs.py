"""Quality-diversity as a search for optimisers."""

from functools import partial
from itertools import product
from random import Random
from typing import Any

import numpy as np

from pushopt.benchmarks.cec2005_suite import check_dimension
from pushopt.gp.linear import GENOMES
from pushopt.gp.winner import select_winner
from pushopt.interpreter import Program, parse
from pushopt.qd.descriptors import (
    DESCRIPTORS,
    column_name,
    descriptor_names,
)
from pushopt.qd.observer import Observer
from pushopt.qd.search import Illuminator
from pushopt.qd.store import as_batch
from pushopt.runs.workers import Workers
from pushopt.settings.qd import ProgramIllumination
from pushopt.swarm import Optimiser
from pushopt.training.search import ProgramSearch

FINALISTS = 20


class ProgramIlluminator(Illuminator, ProgramSearch):
    name = "qd"
    settings_group = ProgramIllumination
    genome_column = "program"

    settings: ProgramIllumination

    def __init__(self, settings: ProgramIllumination) -> None:
        ProgramSearch.__init__(self, settings)
        self.variator = GENOMES[settings.variation.genome](
            settings.variation, self.fitness_function.language
        )
        self.names = descriptor_names(
            settings.descriptors, settings.training.swarm, self.fitness_function.cases
        )
        for function, dim in product(
            set(self.names) - DESCRIPTORS.keys() - self.fitness_function.cases.keys(),
            settings.training.dims,
        ):
            check_dimension(function, dim)
        self.open(
            settings.diversity,
            settings.training.seed,
            [column_name(name) for name in self.names],
            create=self._create,
            vary=self._vary,
            crossover=True,
        )
        self._fresh_quality: np.ndarray | None = None

    def _observer(self, runs: int, *identity: str | int) -> Observer:
        return Observer(self.fitness_function, self.names, runs, *identity)

    def _create(self, generator: np.random.Generator, count: int) -> list[Program]:
        rng = Random(int(generator.integers(2**63)))
        return [self.variator.program(rng) for _ in range(count)]

    def _vary(
        self, generator: np.random.Generator, parents: np.ndarray, mates: np.ndarray
    ) -> list[Program]:
        rng = Random(int(generator.integers(2**63)))
        return [
            self.variator.vary(rng, parent, partial(mates.item, index))
            for index, parent in enumerate(parents)
        ]

    def scorings_in_a_round(self) -> float:
        return self.settings.diversity.batch_size + self.settings.reassessments

    def advance(self, workers: Workers) -> str:
        settings, loop = self.settings, self.loop
        observer = self._observer(settings.training.runs, "batch", loop.batches)
        loop.tell(*observer.evaluate(loop.ask(), workers))
        observer = self._observer(settings.training.runs, "reassess", loop.batches)
        loop.reassess(settings.reassessments, lambda programs: observer.evaluate(programs, workers))
        return self.note_batch()

    def encode(self, genomes: np.ndarray) -> list[Any]:
        return [str(program) for program in genomes]

    def decode(self, column: list[Any]) -> np.ndarray:
        return as_batch(map(parse, column))

    def collection(self) -> dict[str, Any]:
        columns = super().collection()
        columns["stored_quality"] = columns["quality"]
        if self._fresh_quality is None:
            return columns
        columns["quality"] = self._fresh_quality
        order = np.argsort(-self._fresh_quality, kind="stable")
        return {name: np.asarray(column)[order] for name, column in columns.items()}

    def summary(self, collection: dict[str, Any]) -> dict[str, Any]:
        gaps = collection["stored_quality"] - collection["quality"]
        return super().summary(collection) | {
            "quality_gap": None if self._fresh_quality is None else float(gaps.mean())
        }

    def best_so_far(self) -> Optimiser:
        return self.provisional(self.loop.collection()["genome"][0])

    def finish(self, workers: Workers) -> Optimiser:
        programs = self.loop.collection()["genome"]
        quality, _ = self._observer(self.settings.training.final_runs, "collection").evaluate(
            programs, workers
        )
        finalists = programs[np.argsort(-quality, kind="stable")[:FINALISTS]].tolist()
        winner = select_winner(
            finalists, self.fitness_function, self.variator, workers, self.provenance()
        )
        self._fresh_quality = quality
        return winner
