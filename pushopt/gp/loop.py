"""The generations of PushGP."""

import math
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, Unpack

import numpy as np
import pyarrow as pa

from pushopt.gp.linear import GENOMES
from pushopt.gp.selection import Selector
from pushopt.gp.simplification import simplify
from pushopt.gp.winner import select_winner
from pushopt.interpreter import Program, parse
from pushopt.runs.folder import Run
from pushopt.runs.launch import launch
from pushopt.runs.search import Checkpoint
from pushopt.runs.settings_files import gather
from pushopt.runs.study import launch_study
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.settings.gp import Evolution, EvolveOptions, StudyOptions
from pushopt.settings.keywords import EvolveKeywords, StudyKeywords
from pushopt.settings.signatures import takes
from pushopt.settings.training import measure
from pushopt.swarm import Optimiser
from pushopt.training.fitness import InstanceSet
from pushopt.training.racing import Race
from pushopt.training.scoring import Probe, Scorer
from pushopt.training.search import ProgramSearch

SHORTLIST = 4


@takes(EvolveOptions)
def evolve(file: str | Path | None = None, **settings: Unpack[EvolveKeywords]) -> Run:
    """Evolve an optimiser with PushGP, and return the run.

    The keywords are the flags of `pushopt evolve`, and override those of a TOML or OptoPsh `file`:

        run = evolve(function="F12", dim=10, budget=1000, seed=1, out="runs/f12")
    """
    return launch(PushGP, gather(EvolveOptions, file, settings))


@takes(StudyOptions)
def study(file: str | Path | None = None, **settings: Unpack[StudyKeywords]) -> Run:
    """Evolve a batch for each of `functions` at each of `swarms`, and rank the winners."""
    return launch_study(PushGP, gather(StudyOptions, file, settings))


class Plan(NamedTuple):
    """How one child is to be made. Each has its own seed, so workers can make them in any order."""

    place: int
    draw: float  # A percentage: simplification takes the lowest, then variation, then cloning.
    seed: int


class Generation(NamedTuple):
    programs: list[Program]
    errors: np.ndarray  # For each program, on each function.
    scorer: Scorer
    history: list[dict[str, Any]]  # A row for this generation and for each one before.


class PushGP(ProgramSearch):
    name = "evolve"
    settings_group = Evolution
    unit = "generation"
    length_setting = "generations"
    state_name = "population"

    settings: Evolution

    def __init__(self, settings: Evolution) -> None:
        super().__init__(settings)
        self.variator = GENOMES[settings.variation.genome](
            settings.variation, self.fitness_function.language
        )
        self._latest: Generation | None = None

    @property
    def latest(self) -> Generation:
        assert self._latest
        return self._latest

    @property
    def rounds(self) -> int:
        return len(self._latest.history) if self._latest else 0

    def scorings_in_a_round(self) -> float:
        settings = self.settings
        return settings.breeding.population * (
            1 + settings.breeding.simplification / 100 * settings.breeding.simplification_tries
        )

    def advance(self, workers: Workers) -> str:
        settings, number = self.settings, self.rounds
        scorer, racing = self._scorer(number), settings.breeding.heats > 1
        selector = Selector(settings.breeding, self.latest.errors) if number else None
        rng = Random(derive("breed", settings.training.seed, number))
        plans = [
            Plan(index, rng.random() * 100, rng.getrandbits(63))
            for index in range(settings.breeding.population)
        ]

        def develop(plan: Plan) -> tuple[int, Program, Probe | None]:
            program = (
                self._child(plan, selector)
                if selector
                else self.variator.program(Random(plan.seed))
            )
            return plan.place, program, None if racing else scorer.probe(program)

        # The lowest draws are simplified, which takes longest.
        done = workers.map(develop, sorted(plans, key=lambda plan: plan.draw))
        _, programs, probes = zip(*sorted(done), strict=True)
        if racing:
            errors = Race(scorer.instance_set, settings.breeding.heats).errors(programs, workers)
        else:
            errors = scorer.population(programs, probes, workers)
        row = _statistics(number + 1, list(programs), errors.mean(axis=1))
        history = [*self.latest.history, row] if number else [row]
        self._latest = Generation(list(programs), errors, scorer, history)
        word = measure(settings.training.fitness)
        return f"best {word} {row['best_error']:.4g}  median {row['median_error']:.4g}"

    def _scorer(self, number: int) -> Scorer:
        instance_set = InstanceSet(
            self.fitness_function, self.settings.training.runs, "generation", number
        )
        return Scorer(instance_set, self.settings.variation.probe)

    def _child(self, plan: Plan, selector: Selector) -> Program:
        settings, parents, rng = self.settings, self.latest.programs, Random(plan.seed)
        variation = settings.variation.crossover + settings.variation.mutation
        standard = settings.breeding.reproduction == "standard"

        def pick() -> Program:
            return parents[selector.pick(rng, plan.place)]

        if standard and plan.place == 0:
            child = parents[int(np.argmin(selector.fitness))]
        else:
            child = pick()
            if standard or 0 <= plan.draw - settings.breeding.simplification < variation:
                child = self.variator.vary(rng, child, pick)
        if plan.draw < settings.breeding.simplification:
            # On its parents' instances, so that it meets its own unrehearsed.
            tries, seed = settings.breeding.simplification_tries, rng.getrandbits(63)
            scorer, shorten = self.latest.scorer, self.variator.shorten
            child = simplify(child, scorer.fitness, tries, shorten, seed, twins=scorer.twins)
        return child

    def checkpoint(self) -> Checkpoint:
        programs, errors, _, history = self.latest
        population = {
            "program": [str(program) for program in programs],
            "size": [program.size for program in programs],
            "error": errors.mean(axis=1),
            "errors": errors.tolist(),
        }
        return Checkpoint(pa.Table.from_pylist(history), pa.table(population))

    def restore(self, checkpoint: Checkpoint) -> None:
        history, population = checkpoint.history.to_pylist(), checkpoint.state.to_pydict()
        programs = [parse(text) for text in population["program"]]
        scorer = self._scorer(len(history) - 1)
        self._latest = Generation(programs, np.array(population["errors"]), scorer, history)

    def best_so_far(self) -> Optimiser:
        return self.provisional(parse(self.latest.history[-1]["best_program"]))

    def finish(self, workers: Workers) -> Optimiser:
        programs, errors, _, history = self.latest
        tenth = np.argsort(errors.mean(axis=1), kind="stable")[: math.ceil(len(programs) / 10)]
        candidates = [programs[index] for index in tenth]
        candidates += [parse(row["best_program"]) for row in reversed(history)]
        if self.settings.breeding.heats > 1:  # Only the last few need all the final runs.
            instance_set = InstanceSet(
                self.fitness_function, self.settings.training.final_runs, "shortlist"
            )
            race = Race(instance_set, len(candidates).bit_length())
            order = np.argsort(race.errors(candidates, workers).mean(axis=1), kind="stable")
            candidates = [*dict.fromkeys(candidates[index] for index in order)][:SHORTLIST]
        return select_winner(
            candidates, self.fitness_function, self.variator, workers, self.provenance()
        )


def _statistics(generation: int, programs: list[Program], fitness: np.ndarray) -> dict[str, Any]:
    best = programs[int(fitness.argmin())]
    return {
        "generation": generation,
        "best_error": float(fitness.min()),
        "median_error": float(np.median(fitness)),
        "mean_error": float(fitness.mean()),
        "best_size": best.size,
        "mean_size": sum(program.size for program in programs) / len(programs),
        "distinct_programs": len(set(programs)),
        "best_program": str(best),
    }
