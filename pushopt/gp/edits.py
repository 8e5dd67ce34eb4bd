"""Evolving a long, tuned program by trying many insertions and deletions at once.

One edit seldom changes such a program's fitness by more than the noise of a thousand runs, so a
population would drift. Here each edit is a gene that is in one run of each mirrored pair, much as
in the compact genetic algorithm (Harik et al., 1999). It stays on trial until a sequential test
accepts or rejects it.
"""

import math
import operator
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress, takewhile
from random import Random
from typing import NamedTuple

import numpy as np

from pushopt.gp.pairs import SingleRun
from pushopt.gp.variation import Variator
from pushopt.interpreter import Program
from pushopt.runs.workers import Workers
from pushopt.swarm import Optimiser

# An edit passes when its z-score falls below this. Thousands are tried, so it must be strict.
PASSED = -3.3
REJECTED = 1.0  # The z-score that rejects a new edit. It falls to PASSED as the edit ages.
# An edit may pass only because it makes up for the harm that others on trial do, as a second copy
# of a stage does. So it is then tried alone for some rounds, and accepted at this z-score.
ROUNDS_ALONE, CONFIRMED = 16, -0.8
# Half of all mutations delete, but there are few different deletions, so most of those are skipped.
DELETIONS_TRIED = 0.12
SCREENING_RUNS, CHEAP = 12, 0.6  # They are drawn from this share of the runs, the cheapest.
SCREENED_OUT = 1.3  # The z-score of a sign test on those.
MOST_SCREENED = 12  # Mutations in a round, so that a program that cannot be edited costs little.


class Edit(NamedTuple):
    """It either deletes the tokens from `start` up to `stop`, or puts `inserted` at `start`."""

    start: int
    stop: int
    inserted: list[str]
    rounds: int = 0  # That it has been on trial.
    total: float = 0.0  # Of their z-scores.

    @property
    def growth(self) -> int:
        return len(self.inserted) - (self.stop - self.start)

    @property
    def z_score(self) -> float:
        return self.total / math.sqrt(self.rounds)

    def after(self, z_score: float) -> "Edit":
        """With one more round's evidence."""
        return self._replace(rounds=self.rounds + 1, total=self.total + z_score)

    def afresh(self) -> "Edit":
        return self._replace(rounds=0, total=0.0)

    def overlaps(self, other: "Edit") -> bool:
        return self.start < other.stop and other.start < self.stop


def edited(optimiser: Optimiser, edits: Iterable[Edit]) -> Optimiser:
    """With these edits to its one program. Of two that overlap, the later one is left out."""
    [(program, _)] = optimiser.routines
    tokens: list[str] = []
    position = 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        if edit.start >= position:
            tokens += *program.tokens[position : edit.start], *edit.inserted
            position = edit.stop
    return optimiser.with_program(0, Program((*tokens, *program.tokens[position:])))


class EditTrials(NamedTuple):
    """The rules of the trials. `variator` must make one change in a mutation."""

    variator: Variator
    places: int  # How many edits are on trial at once.

    def refilled(
        self,
        edits: list[Edit],
        optimiser: Optimiser,
        runs: Sequence[SingleRun],
        rng: Random,
        workers: Workers,
    ) -> list[Edit]:
        """With new edits in the free places. Each first makes a few quick runs alone.

        One that changes none of them would waste its place. One that spoils them would add so much
        noise that the other edits could not be measured.
        """
        known = {(*edit[:2], *edit.inserted) for edit in edits}
        wanted = min(2 * (self.places - len(edits)), MOST_SCREENED)
        drawn = (self._drawn(rng, optimiser.routines[0].program) for _ in range(3 * wanted))
        distinct = {(*edit[:2], *edit.inserted): edit for edit in drawn if edit}
        new = [edit for key, edit in distinct.items() if key not in known][:wanted]
        if not new:
            return edits
        cheaper = sorted(runs, key=lambda run: run.cost)[: math.ceil(CHEAP * len(runs))]
        chosen = rng.sample(cheaper, min(SCREENING_RUNS, len(cheaper)))
        rivals = [optimiser, *(edited(optimiser, [edit]) for edit in new)]
        before, *afters = np.array(workers.map(partial(_values, chosen), rivals))
        return [*edits, *compress(new, map(partial(_is_promising, before), afters))][: self.places]

    def _drawn(self, rng: Random, program: Program) -> Edit | None:
        old, new = program.tokens, self.variator.mutate(rng, program).tokens
        start = _common_length(old, new)
        tail = _common_length(old[start:][::-1], new[start:][::-1])
        edit = Edit(start, len(old) - tail, list(new[start : len(new) - tail]))
        deletes = edit.start < edit.stop
        if deletes == bool(edit.inserted) or (deletes and rng.random() > DELETIONS_TRIED):
            return None
        return edit

    def decided(
        self, edits: list[Edit], z_scores: Iterable[float], longest: int
    ) -> tuple[Edit | None, list[Edit]]:
        """After a round: an edit that has passed, if any, and the others that stay on trial.

        No trial lasts more than `longest` rounds.
        """
        edits = [edit.after(z_score) for edit, z_score in zip(edits, z_scores, strict=True)]
        best = min(edits, key=lambda edit: edit.z_score, default=None)
        passed = best if best and best.z_score <= PASSED else None
        return passed and passed.afresh(), [
            edit
            for edit in edits
            if edit is not passed
            and edit.z_score < REJECTED + (PASSED - REJECTED) * math.sqrt(edit.rounds / longest)
        ]

    def kept_beside(self, edits: list[Edit], accepted: Edit, size: int) -> list[Edit]:
        """The edits that can stay on trial once one has been made, and left `size` points."""
        room = self.variator.settings.max_points - size
        fitting = (edit for edit in edits if edit.growth <= room and not edit.overlaps(accepted))
        return [_moved(edit, accepted) for edit in fitting]


def _common_length(one: Sequence[str], other: Sequence[str]) -> int:
    """Of the longest beginning that they share."""
    return len(list(takewhile(bool, map(operator.eq, one, other))))


def _moved(edit: Edit, accepted: Edit) -> Edit:
    """An edit's place once another has been made."""
    shift = accepted.growth * (edit.start >= accepted.stop)
    edit = edit._replace(start=edit.start + shift, stop=edit.stop + shift)
    # If both insert the same instruction, the job may now be done, so its trial begins again.
    is_rival = edit.inserted and edit.inserted[-1:] == accepted.inserted[-1:]
    return edit.afresh() if is_rival else edit


def _values(runs: Sequence[SingleRun], optimiser: Optimiser) -> list[float]:
    return [run.measure(optimiser) for run in runs]


def _is_promising(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether it changed some run, and by a sign test is not clearly worse."""
    worse, better = np.count_nonzero(after > before), np.count_nonzero(after < before)
    return bool(worse + better and worse - better < SCREENED_OUT * math.sqrt(worse + better))
