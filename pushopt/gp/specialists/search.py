"""The generations of a search for a specialist.

What a generation does depends only on its number. The clock decides just how many there are, and
the run records that, so a timed run can be repeated exactly.
"""

import math
from dataclasses import replace
from functools import partial
from itertools import chain
from random import Random
from time import monotonic
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from pushopt.algorithms.baselines import BASELINES
from pushopt.errors import InputError, error_context, quote, suggest
from pushopt.gp.genomes import make_variator
from pushopt.gp.specialists.instances import Draw, Instances
from pushopt.gp.specialists.priors import Optima, curvature_at, first_priors
from pushopt.gp.specialists.rivals import contest
from pushopt.gp.specialists.scoring import race
from pushopt.gp.specialists.solving import Start, repeatable_algebra, shares_of, solve
from pushopt.gp.specialists.tuning import tune
from pushopt.gp.specialists.verdict import Verdict
from pushopt.gp.units import flat
from pushopt.interpreter import Program, stages
from pushopt.interpreter.instruction_sets import instruction_set
from pushopt.runs.search import Checkpoint, Search, Winner, as_stored
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.settings.declaration import Settings, Values
from pushopt.settings.gp import Variation
from pushopt.settings.specialists import Specialising
from pushopt.settings.starts import listed_starts
from pushopt.swarm import Optimiser, prepare
from pushopt.swarm.prior import Prior
from pushopt.swarm.shipped import DEFAULT
from pushopt.swarm.task import TrainingTask
from pushopt.training.sources import read_starts
from pushopt.training.starts import starting_optimisers

SOLVED = 6  # Times `runs` instances are solved in the first generation,
LONG_BUDGET = 6  # each with this many times the budget.
RACED = 7  # Times `runs` instances make up the heats of a race.
BREEDING_INTERVAL = 8  # Generations. The others tune.
VARIATION = {"instructions": "extended,blocks", "edits": 1.5, "crossover": 25, "perturbation": 20}
HISTORY = pa.schema(
    {
        "generation": pa.int64(),
        "step": pa.string(),
        "evaluations": pa.int64(),
        "program": pa.string(),
    }
)


class SpecialistSearch(Search[Specialising]):
    name = "specialist"
    settings_group = Specialising
    unit = "generation"
    length_setting = "generations"
    state_name = "optima"

    optima: Optima

    def __init__(self, settings: Specialising) -> None:
        super().__init__(settings)
        for name in set(settings.baselines) - BASELINES.keys():
            raise InputError(f"baselines: there is no {quote(name)}; {suggest(name, BASELINES)}")
        self.instances = Instances(settings.problem or (), settings.seed)
        self.starts = starting_optimisers(listed_starts(settings.start_from))
        self.programs = [each.routines[0].program for each in self.starts]
        variation = Variation.of(
            VARIATION
            | {"genome": "linear" if all(map(_is_flat, self.programs)) else "tree"}
            | {"max_points": math.ceil(1.5 * max(each.size for each in self.starts)) + 20}
        )
        language = self.starts[0].routines[0].language.changed(float_range=(0, 2))
        self.variator = make_variator(variation, language, self.operators)
        self.best, self.history = self.starts[0], list[dict[str, Any]]()
        self.seconds, self.is_timed = 0.0, settings.is_timed
        self.verdict: Verdict | None = None

    @classmethod
    def new_settings(cls, given: Values) -> Settings:
        settings = Specialising.from_user(given)
        with error_context("start-from"):
            if not (starts := listed_starts(settings.start_from)):
                raise InputError("a specialist needs some optimisers to start from")
            return settings.changed(start_from=read_starts(starts, 0))

    @property
    def rounds(self) -> int:
        return len(self.history)

    @property
    def measure(self) -> str:
        return "score"

    def standing(self) -> tuple[str, int, int]:
        if not self.is_timed:
            return super().standing()
        total = math.ceil(self.settings.time)
        return "second", total, min(math.ceil(self.seconds), total)

    def fingerprint(self) -> dict[str, str]:
        return {
            f"{each.name} in {each.dim}-D": each.fingerprint for each in self.instances.families
        }

    def prepare(self, workers: Workers) -> None:
        drawn = instruction_set(self.variator.settings.instructions)
        prepare(chain(drawn, *(each.tokens for each in self.starts)))
        workers.use_processes()  # Even with a compiled objective, much of the work is Python's.

    def advance(self, workers: Workers) -> str:
        settings, number, began = self.settings, self.rounds, monotonic()
        rng = Random(derive("breed", settings.seed, number))
        if number == 0:
            step, (best, evaluations) = "solve", self._solve(workers)
        elif number % BREEDING_INTERVAL == 1:
            candidates = self._first_candidates() if number == 1 else self._children(rng)
            draws = self.instances.training(RACED * settings.runs, "race", number)
            step, (best, evaluations) = "race", race(candidates, settings.budget, draws, workers)
        else:
            draws = self.instances.training(settings.runs, "tune", number)
            pairs, step = settings.population // 2, "tune"
            best, evaluations = tune(self.best, number, pairs, settings.budget, draws, workers)
        row = number + 1, step, evaluations, str(best.routines[0].program)
        self.best, self.verdict = best, None
        self.history = [*self.history, dict(zip(HISTORY.names, row, strict=True))]
        self.seconds += monotonic() - began
        if self.is_timed and self.seconds >= settings.time:
            self.stop()
        return f"generation {self.rounds:,}" if self.is_timed else step

    def _solve(self, workers: Workers) -> tuple[Optimiser, int]:
        draws = self.instances.training(SOLVED * self.settings.runs, "solve", distinct=True)
        found = workers.map(partial(_optimum, LONG_BUDGET * self.settings.budget), draws)
        if not (solved := [each for each, _ in found if each]):
            raise InputError("no run found a feasible point with a finite value")
        self._solved, self.optima = solved, _optima(solved)
        best = replace(self.best, prior=first_priors(self.optima)[0])
        return best, sum(evaluations for _, evaluations in found)

    def _first_candidates(self) -> list[Optimiser]:
        """Each starting program with each prior, and with each of its stages as the first."""
        candidates = []
        for start, program in zip(self.starts, self.programs, strict=True):
            candidates.append(start)
            if _is_flat(program):
                parts = stages.split(program.tokens[1:-1])
                orders = (parts[first:] + parts[:first] for first in range(1, len(parts)))
                candidates += [start.with_program(0, flat(stages.join(each))) for each in orders]
        priors = first_priors(self.optima)
        return [replace(each, prior=prior) for each in candidates for prior in priors]

    def _children(self, rng: Random) -> list[Optimiser]:
        """The best so far and variations of it, whose mates are the starting programs."""
        parent, mate = self.best.routines[0].program, partial(rng.choice, self.programs)
        children = (self.variator.vary(rng, parent, mate) for _ in range(self.settings.population))
        return [self.best.with_program(0, each) for each in dict.fromkeys([parent, *children])]

    def checkpoint(self) -> Checkpoint:
        best = self.best
        assert best.prior
        notes = {
            "seconds": self.seconds if self.is_timed else 0.0,  # Else only the seed fixes the file.
            "settings": best.swarm_settings | best.routines[0].language.values(),
            "prior": best.prior.values(),
        }
        views = {"verdict": self.verdict.table} if self.verdict else {}
        history = pa.Table.from_pylist(self.history, HISTORY)
        return Checkpoint(history, pa.Table.from_pylist(self._solved), notes, views)

    def restore(self, checkpoint: Checkpoint) -> None:
        notes, self._solved = checkpoint.notes, checkpoint.state.to_pylist()
        self.history, self.seconds = checkpoint.history.to_pylist(), notes["seconds"]
        best = Optimiser.from_text(self.history[-1]["program"], **notes["settings"])
        self.best = replace(best, prior=Prior.of(notes["prior"]))
        self.optima = _optima(self._solved)

    def best_so_far(self) -> Optimiser:
        return self._described({"settings": self.settings.values(), "finished": False})

    def _described(self, notes: dict[str, Any]) -> Optimiser:
        task = TrainingTask(
            own_problems=tuple(map(str, self.settings.problem or ())),
            budget=self.settings.budget,
            transform=False,
            genome=str(self.variator.settings.genome),
            measure="score",
        )
        provenance = {
            "search": self.name,
            "settings": self.settings_so_far(),
            "rounds": self.rounds,
        }
        return replace(self.best, trained_on=task, provenance=as_stored(provenance | notes))

    def finish(self, workers: Workers) -> Winner:
        settings, draws = self.settings, self.instances.held_back(self.settings.final_runs)
        progress, training = self.memo.progress, sum(row["evaluations"] for row in self.history)
        results = contest(self.best, self.optima, settings, draws, workers, progress)
        self.verdict = verdict = Verdict(results, settings.budget, training)
        measured = {"error": verdict.score, "error_runs": len(draws), "finished": True}
        winner = self._described(measured | {"verdict": " ".join(verdict.sentences)})
        return Winner(winner, verdict.score, len(draws))

    def rank(self, *_: object) -> NoReturn:
        raise InputError("repeats has no effect with preset specialist")


def _is_flat(program: Program) -> bool:
    return program.tokens.count("(") == 1


def _optimum(budget: int, draw: Draw) -> tuple[dict[str, Any] | None, int]:
    """A row of the table of optima, unless nothing was found; and the evaluations."""
    problem = draw.problem()
    with repeatable_algebra():
        bests, point, evaluations = solve(problem, DEFAULT, budget, draw.seed, Start())
    if not bests[-1] < math.inf:
        return None, evaluations
    curvature, probes = curvature_at(problem, point)
    row = {
        "optimum": point.tolist(),
        "x0": None if problem.x0 is None else shares_of(problem, problem.x0).tolist(),
        "curvature": None if curvature is None else curvature.tolist(),
    }
    return row, evaluations + probes


def _optima(rows: list[dict[str, Any]]) -> Optima:
    points = np.array([row["optimum"] for row in rows])
    starts = np.array([row["x0"] or np.median(points, axis=0) for row in rows])
    curvatures = [np.array(row["curvature"]) for row in rows if row["curvature"]]
    return Optima(points, points - starts, curvatures)
