"""Quality-diversity as a search for optimisers."""

import math
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from pushopt import swarm
from pushopt.benchmarks.suite import check_dimension
from pushopt.errors import InputError
from pushopt.gp.variation import Variator
from pushopt.gp.winner import crown
from pushopt.interpreter import Program, parse
from pushopt.interpreter.code import Routine, essence
from pushopt.qd.descriptors import (
    DESCRIPTORS,
    Evidence,
    column_name,
    descriptor_names,
    gains,
    performance,
)
from pushopt.qd.lineage import as_batch
from pushopt.qd.search import ArmSearch, Illuminator
from pushopt.runs.folder import Run
from pushopt.runs.launch import launch
from pushopt.runs.programs import ProgramSearch
from pushopt.runs.trial import Trainer, Trial
from pushopt.runs.workers import Workers
from pushopt.settings.declaration import spelled
from pushopt.settings.placement import RunPlacement
from pushopt.settings.qd import ArmIllumination, IlluminateOptions, ProgramIllumination
from pushopt.swarm import Optimiser
from pushopt.swarm.watching import BEHAVIOUR

INTERVALS = 10  # Of a run, after each of which its best error is noted.
RANDOM_SEARCH = "(vector.lrand)"
FINALISTS = 20


def illuminate(file: str | Path | None = None, /, **settings: Any) -> Run:
    """Run a quality-diversity search. The keywords are the flags of `pushopt qd`:

    run = illuminate(function="F12", container="grid", selector="curiosity", batches=50)
    """
    values = IlluminateOptions.gather(file, settings)
    task, out = values.pop("task", None), values.get("out")
    if task is None and out and Run(out).started:
        task = "arm" if Run(out).record.get("search") == ArmSearch.name else "programs"
    if task != "arm":
        return launch(ProgramIlluminator, values)
    if others := values.keys() - {*ArmIllumination().values(), *RunPlacement().values()}:
        raise InputError(f"{spelled(min(others))} has no meaning for the arm")
    return launch(ArmSearch, values)


class Observer:
    """Measures programs' quality and descriptors on one set of instances.

    Quality is the gain on the starting points, so it is never negative.
    """

    def __init__(self, trainer: Trainer, axes: list[str], runs: int, *identity: str | int) -> None:
        settings, self.axes = trainer.settings, axes
        # A function that is only a descriptor is run too.
        others = [name for name in axes if name not in DESCRIPTORS and name not in trainer.cases]
        self.trainer = trainer
        if others:
            self.trainer = Trainer(
                replace(settings, functions=(*(settings.functions or ()), *others))
            )
            self.trainer.home_box = trainer.home_box
        self.trial = Trial(self.trainer, runs, *identity)
        self.trained = np.concatenate([self.trainer.cases[name] for name in trainer.cases])
        self.marks = np.unique(
            np.linspace(settings.swarm, settings.budget, INTERVALS + 1).astype(int)
        ).tolist()
        self.worst = math.inf
        curves = self._observe(parse(RANDOM_SEARCH))[0]
        if not np.isfinite(curves).all():  # A run that has seen only NaN counts as the worst known.
            self.worst = curves[np.isfinite(curves)].max(initial=0)
        self.random_curves = np.minimum(curves, self.worst)

    def _observe(self, program: Program) -> tuple[np.ndarray, np.ndarray]:
        """Curves and behaviour, each by family and run."""
        optimiser, budget = self.trainer.optimiser(program), self.trainer.settings.budget
        outcomes = [
            swarm.run(optimiser, course, budget, marks=self.marks, watch=True)
            for course in self.trial.courses
        ]
        curves = np.array([outcome.curves for outcome in outcomes])
        if self.worst < math.inf:
            curves[curves == math.inf] = self.worst
        return curves, np.array([outcome.behaviour for outcome in outcomes])

    def measure(self, program: Program) -> list[float]:
        """Quality, and then each descriptor."""
        (curves, behaviour), errors = self._observe(program), self.trainer.known_minima
        means = behaviour[self.trained].mean(axis=(0, 1)).tolist()
        conduct = dict(zip(BEHAVIOUR.names or (), means, strict=True))
        evidence = Evidence(conduct, gains(curves[self.trained], errors))
        values = [float(evidence.gains[-1])]
        for name in self.axes:
            if name in DESCRIPTORS:
                values.append(DESCRIPTORS[name](evidence))
            else:
                rows = self.trainer.cases[name]
                values.append(
                    performance(
                        *(gains(each[rows], errors)[-1] for each in (curves, self.random_curves))
                    )
                )
        return [values[0], *(min(max(value, 0.0), 1.0) for value in values[1:])]

    def evaluate(self, programs: np.ndarray, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
        keys = [essence(Routine(program, self.trainer.language)) for program in programs]
        distinct = dict(zip(keys, programs, strict=True))
        known = dict(zip(distinct, workers.map(self.measure, list(distinct.values())), strict=True))
        values = np.array([known[key] for key in keys])
        return values[:, 0], values[:, 1:]


class ProgramIlluminator(Illuminator, ProgramSearch):
    name = "qd"
    settings_group = ProgramIllumination
    genome_column = "program"

    settings: ProgramIllumination

    def __init__(self, settings: ProgramIllumination) -> None:
        ProgramSearch.__init__(self, settings)
        self.variator = Variator(settings, self.trainer.language)
        self.names = descriptor_names(settings.descriptors, settings.swarm, self.trainer.cases)
        for function, dim in product(
            set(self.names) - DESCRIPTORS.keys() - self.trainer.cases.keys(), settings.dims
        ):
            check_dimension(function, dim)
        self.open(
            [column_name(name) for name in self.names],
            create=self._create,
            vary=self._vary,
            crossover=True,
        )
        self._fresh_quality: np.ndarray | None = None

    def _observer(self, runs: int, *identity: str | int) -> Observer:
        return Observer(self.trainer, self.names, runs, *identity)

    def _create(self, generator: np.random.Generator, count: int) -> list[Program]:
        random = Random(int(generator.integers(2**63)))
        return [self.variator.program(random) for _ in range(count)]

    def _vary(
        self, generator: np.random.Generator, parents: np.ndarray, mates: np.ndarray
    ) -> list[Program]:
        random = Random(int(generator.integers(2**63)))
        return [
            self.variator.vary(random, parent, partial(mates.item, index))
            for index, parent in enumerate(parents)
        ]

    def scorings_in_a_round(self) -> float:
        return self.settings.batch_size + self.settings.reassessments

    def advance(self, workers: Workers) -> str:
        settings, loop = self.settings, self.loop
        observer = self._observer(settings.runs, "batch", loop.batches)
        loop.tell(*observer.evaluate(loop.ask(), workers))
        observer = self._observer(settings.runs, "reassess", loop.batches)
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
        quality, _ = self._observer(self.settings.final_runs, "collection").evaluate(
            programs, workers
        )
        finalists = programs[np.argsort(-quality, kind="stable")[:FINALISTS]].tolist()
        winner = crown(finalists, self.trainer, self.settings, workers, self.provenance())
        self._fresh_quality = quality
        return winner
