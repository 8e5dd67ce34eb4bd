"""The generations of PushGP."""

import math
from functools import partial
from random import Random
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pushopt.errors import InputError
from pushopt.gp.generation import HISTORY, Generation
from pushopt.gp.genomes import make_variator
from pushopt.gp.selection import Lexicase, OwnParents, Parents, Tournaments
from pushopt.gp.simplification import simplify
from pushopt.gp.winner import select_winner
from pushopt.interpreter import Program, parse
from pushopt.runs.search import Checkpoint, Winner
from pushopt.runs.workers import Workers
from pushopt.seeds import derive
from pushopt.settings.gp import Evolution
from pushopt.settings.supplied import Supplied
from pushopt.swarm import Optimiser
from pushopt.training.fitness import InstanceSet
from pushopt.training.racing import Race
from pushopt.training.scoring import Probe, Scorer
from pushopt.training.search import ProgramSearch

SHORTLIST = 4  # With racing, only this many candidates for the winner make all the final runs.
# Errors seldom tie, so lexicase picks at most one program for each case. With fewer functions than
# this, that would leave too few parents, and each run is a case.
FEWEST_CASES = 10


class Plan(NamedTuple):
    """How one child is to be made. Each has its own seed, so workers can make them in any order."""

    place: int
    # From 0 to 100. Below the percentage `simplification`, the child is simplified. In the next
    # `crossover + mutation` it is varied, and above that it is a copy.
    draw: float
    seed: int


class GPSearch(ProgramSearch[Evolution]):
    name = "evolve"
    settings_group = Evolution
    unit = "generation"
    length_setting = "generations"
    state_name = "population"

    latest: Generation
    scorer: Scorer  # On the latest generation's instances.

    def __init__(self, settings: Evolution) -> None:
        super().__init__(settings, settings.training)
        language, selection = settings.training.language, settings.breeding.selection
        self.variator = make_variator(settings.variation, language, self.operators)
        self.own_selection = (
            self.operators.add("selection", selection) if isinstance(selection, Supplied) else None
        )
        self.total_runs = len(self.fitness_function.families) * settings.training.runs
        self.racing = settings.breeding.heats > 1 and self.total_runs > 1
        self.history: list[dict[str, Any]] = []

    def check_new(self) -> None:
        super().check_new()
        if self.settings.breeding.selection == "lexicase" and self.total_runs == 1:
            raise InputError("lexicase with a single run would pick one parent; give more runs")

    @property
    def rounds(self) -> int:
        return len(self.history)

    def scorings_in_a_round(self) -> float:
        breeding = self.settings.breeding
        tries = breeding.simplification / 100 * breeding.simplification_tries
        return breeding.population * (1 + tries)

    def advance(self, workers: Workers) -> str:
        breeding, number = self.settings.breeding, self.rounds
        scorer = self._scorer(number)
        programs, probes = self._children(scorer, workers)
        if self.racing:
            scores = Race(scorer.instance_set, breeding.heats).scores(programs, workers)
        else:
            scores = scorer.population(programs, probes, workers)
        by_run = breeding.selection != "tournament" and scores.by_case.shape[1] < FEWEST_CASES
        generation = Generation(
            programs,
            errors=np.where(scores.measured[:, None], scores.by_case, np.nan),
            fitness=scores.fitness,
            cases=scores.by_run if by_run else scores.by_case,
        )
        row = generation.summary(number + 1)
        self.latest, self.scorer, self.history = generation, scorer, [*self.history, row]
        return f"best {self.measure} {row['best_error']:.4g}  median {row['median_error']:.4g}"

    def _scorer(self, number: int) -> Scorer:
        instance_set = InstanceSet(self.fitness_function, self.training.runs, "generation", number)
        return Scorer(instance_set, self.training.probe)

    def _children(self, scorer: Scorer, workers: Workers) -> tuple[list[Program], list[Probe]]:
        """The next programs and, unless they are to race, their probes on the next instances."""
        breeding, number = self.settings.breeding, self.rounds
        rng = Random(derive("breed", self.training.seed, number))
        plans = [
            Plan(place, rng.random() * 100, rng.getrandbits(63))
            for place in range(breeding.population)
        ]
        breed = partial(self._breed, self._parents() if number else None)
        # Built-in variation is left to the workers, where it overlaps with other children's runs.
        bred = [breed(plan) for plan in plans] if self.variator.serial else None

        def make_child(plan: Plan) -> tuple[int, Program, Probe | None]:
            child, seed = bred[plan.place] if bred else breed(plan)
            if number and plan.draw < breeding.simplification:
                # This uses the previous generation's instances, so that the child is not fitted to
                # those that will score it.
                old, tries = self.scorer, breeding.simplification_tries
                shorten = self.variator.shorten
                child = simplify(child, old.fitness, tries, shorten, seed, twins=old.twins)
            return plan.place, child, None if self.racing else scorer.probe(child)

        # The children with the lowest draws are simplified, which takes longest, so they go first.
        done = sorted(workers.map(make_child, sorted(plans, key=lambda plan: plan.draw)))
        return [child for _, child, _ in done], [probe for _, _, probe in done if probe]

    def _parents(self) -> Parents:
        breeding, latest = self.settings.breeding, self.latest
        if self.own_selection:
            seed = derive("select", self.training.seed, self.rounds)
            return OwnParents(self.own_selection, latest.cases, seed)
        if breeding.selection == "tournament":
            return Tournaments(breeding, latest.fitness)
        return Lexicase(latest.cases, epsilon=breeding.selection == "epsilon-lexicase")

    def _breed(self, parents: Parents | None, plan: Plan) -> tuple[Program, int]:
        """A child, and the seed for simplifying it."""
        breeding, variation = self.settings.breeding, self.settings.variation
        rng = Random(plan.seed)
        if parents is None:
            return self.variator.first(rng, self.starts, plan.place), 0
        programs, standard = self.latest.programs, breeding.reproduction == "standard"
        if standard and plan.place == 0:
            child = programs[int(self.latest.fitness.argmin())]
        else:
            child = programs[parents.parent(rng, plan.place)]
            varied = variation.crossover + variation.mutation
            if standard or 0 <= plan.draw - breeding.simplification < varied:
                child = self.variator.vary(
                    rng, child, lambda: programs[parents.mate(rng, plan.place)]
                )
        return child, rng.getrandbits(63)

    def history_table(self) -> pa.Table:
        return pa.Table.from_pylist(self.history, HISTORY)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.history_table(), self.latest.table())

    def restore(self, checkpoint: Checkpoint) -> None:
        self.history = checkpoint.history.to_pylist()
        self.latest = Generation.from_table(checkpoint.state)
        self.scorer = self._scorer(self.rounds - 1)

    def best_so_far(self) -> Optimiser:
        return self.provisional(parse(self.history[-1]["best_program"]))

    def finish(self, workers: Workers) -> Winner:
        candidates = partial(self._candidates, workers)
        return select_winner(self, candidates, self.settings.finishing, self.variator, workers)

    def _candidates(self, workers: Workers) -> list[Program]:
        """The best tenth of the last generation, the best of each, and the starting programs."""
        programs = self.latest.programs
        tenth = np.argsort(self.latest.fitness, kind="stable")[: math.ceil(len(programs) / 10)]
        candidates = [programs[index] for index in tenth]
        candidates += [parse(row["best_program"]) for row in reversed(self.history)]
        candidates += self.starts
        if self.racing:
            instance_set = InstanceSet(self.fitness_function, self.training.final_runs, "shortlist")
            race = Race(instance_set, len(candidates).bit_length())
            order = np.argsort(race.scores(candidates, workers).fitness, kind="stable")
            candidates = [*dict.fromkeys(candidates[index] for index in order)][:SHORTLIST]
            # One unlucky heat must not leave the winner worse than what the user already had.
            candidates += [each for each in self.starts[:SHORTLIST] if each not in candidates]
        return candidates
