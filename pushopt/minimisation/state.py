"""One minimisation under way: what to evaluate next, and what to do with the result."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pushopt.interpreter.machine import ELITES
from pushopt.minimisation import noise
from pushopt.minimisation.constraints import Margins, violation
from pushopt.minimisation.history import Evaluation, History, find_from_python
from pushopt.minimisation.stopping import StoppingRules
from pushopt.minimisation.surrogate import Surrogate
from pushopt.minimisation.task import Task
from pushopt.seeds import derive
from pushopt.settings.minimisation import Stopping

MOST_REPEATS = 100  # Known points in a row from the algorithm, before random ones are tried too.
MOST_SKIPPED = 20_000  # Known or infeasible points in a row, before the search is given up.
STUCK = f"Stopped early: {MOST_SKIPPED:,} points in a row were known or infeasible."

# In place of a ticket, for a point that the algorithm did not propose. It learns the value of a
# FOREIGN point, and never hears of an UNTOLD one.
FOREIGN, UNTOLD = object(), object()


@dataclass(slots=True, eq=False)
class Candidate:
    """A point that awaits its value."""

    row: np.ndarray
    ticket: Any = None  # The algorithm's. None while this is the last point that it proposed.
    margins: Margins = ()  # Of the constraints that were given as functions.
    told: Margins = ()  # Of those whose values the user told.
    repeats: tuple[Any, ...] = ()  # Further tickets, if the algorithm proposes it again meanwhile.


class OptimisationState:
    """It never hands out a point that is known to be infeasible or, without noise, a known one.

    The algorithm is told what is known of such a point, at no cost, and is asked for another.
    """

    def __init__(
        self, task: Task, seed: int, budget: int, earlier: Sequence[Evaluation] = ()
    ) -> None:
        """`earlier` evaluations count as this search's own. It goes on from the best of them."""
        self.task, self.encoding, self.budget, self.earlier = (
            task,
            task.encoding,
            budget,
            len(earlier),
        )
        self.history = History(self.encoding.dim, max(budget, task.settings.budget), task.known)
        for evaluation in earlier:
            self.history.add(*evaluation)
        self.outstanding: dict[Candidate, bytes] = {}  # In the order of asking.
        self.asked, self.ending = 0, ""
        self._by_row: dict[bytes, Candidate] = {}
        self._latest: Candidate | None = None
        self._least_infeasible: Candidate | None = None
        self._unknown = self.encoding.size - len({each.row.tobytes() for each in task.known})
        self._surrogate: Surrogate | None = None  # Made once there is a use for it.
        self._discrete = bool(self.encoding.discrete.any())
        self._first = None if earlier else task.x0
        self._noisy, self._may_stop = task.settings.noisy, task.settings.stopping != Stopping()
        # Whether every new point of the algorithm is evaluated, and no other, up to the budget.
        self.unaided = not (self._noisy or self._may_stop or task.constraints or self._discrete)

        # A search that goes on from others must not draw their points again.
        seed = derive("minimize", seed, len(earlier)) if earlier else derive("minimize", seed)
        ranked = sorted([*task.known, *earlier], key=lambda each: each.standing)
        self._space = task.space(ranked, from_x0=not earlier)
        self._rng = np.random.default_rng(derive("own points", seed))
        self._noise = noise.NoisyAnswer(self.history, self.encoding, self._space)
        self._rules = StoppingRules(task.settings.stopping, self.encoding, self._space)
        self.proposer = task.algorithm.start(self._space, self._planned(), seed)
        for row, value, outside in reversed(ranked[:ELITES]):
            self.proposer.inform(self.encoding.encode(row), value, outside, free=True)

    def _planned(self) -> int:
        """The algorithm's share of the budget."""
        return max(1, self.budget - self.earlier - noise.reserved(self.budget) * self._noisy)

    def plan_for(self, budget: int) -> None:
        if budget != self.budget:
            self.budget = budget
            self.proposer.plan_for(self._planned())
            self._noise.forget_candidates()

    @property
    def done(self) -> bool:
        return bool(self.ending) or self.history.count >= self.budget

    def answer(self) -> Evaluation | None:
        """If nothing has been evaluated, it is the point that came nearest to being feasible."""
        if (nearest := self._least_infeasible) and self.done and not self.history.best:
            return Evaluation(nearest.row, math.nan, violation(nearest.margins))
        return self._noise.answer(final=self.done) if self._noisy else self.history.best

    def ask(self) -> Candidate | None:
        """A new point. None if the search is over, or can go on only once it has some values."""
        spent, repeats, skipped = self.history.count + len(self.outstanding), 0, 0
        if self.ending or spent >= self.budget:
            return None
        while skipped < MOST_SKIPPED:
            if self._latest:
                self._set_latest_aside()
            candidate = None
            if repeats or not self.unaided or self._first is not None:
                # Until some point is feasible, one that is not shows that the search is stuck.
                candidate = self._own_point(spent, repeats if self.history.best else skipped)
            if candidate is None:
                if (point := self.proposer.ask()) is None:
                    self._give_up(self.proposer.ending)
                    return None
                self._latest = candidate = Candidate(self.encoding.decode(point))
            if not self._noisy and self._is_repeat(candidate):
                if spent >= self._unknown:
                    self._give_up("Every point has been evaluated.")
                    return None
                repeats += 1
            elif not (self.task.constraints and self._is_infeasible(candidate)):
                return self._hand_out(candidate)
            skipped += 1
        self._give_up(STUCK)
        return None

    def _own_point(self, spent: int, repeats: int) -> Candidate | None:
        """A point to evaluate in place of the algorithm's next, if one is due."""
        encoding, best = self.encoding, self.history.best
        if self._first is not None:
            first, self._first = self._first, None
            return Candidate(first, UNTOLD)
        if self._noisy and spent >= self.budget - noise.reserved(self.budget):
            row = self._noise.next_row(self.budget)
            return None if row is None else Candidate(row, UNTOLD)
        if repeats >= MOST_REPEATS and self._rng.random() < 0.5:
            return Candidate(encoding.decode(self._rng.uniform(*self._space.start_box)), FOREIGN)
        if best and self._surrogate and (row := self._surrogate.next_row(best.row)) is not None:
            return Candidate(row, FOREIGN)
        return None

    def _is_repeat(self, candidate: Candidate) -> bool:
        if known := self.history.find(candidate.row):
            self._tell_for_free(candidate, *known)
            return True
        if self._by_row and (same := self._by_row.get(candidate.row.tobytes())):
            if candidate is self._latest:
                self._set_latest_aside()
                same.repeats += (candidate.ticket,)
            return True
        return False

    def _is_infeasible(self, candidate: Candidate) -> bool:
        candidate.margins = self.task.margins(candidate.row)
        if outside := violation(candidate.margins):
            self._tell_for_free(candidate, math.nan, outside)
            if outside <= violation((self._least_infeasible or candidate).margins):
                self._least_infeasible = candidate
        return bool(outside)

    def _tell_for_free(self, candidate: Candidate, value: float, outside: float) -> None:
        if candidate is self._latest:
            self._latest = None
            self.proposer.tell(value, None, outside, free=True)

    def _hand_out(self, candidate: Candidate) -> Candidate:
        self.outstanding[candidate] = key = candidate.row.tobytes()
        self._by_row[key] = candidate
        self.asked += 1
        return candidate

    def _give_up(self, ending: str) -> None:
        if not self.outstanding:  # Otherwise their values may yet let the search go on.
            self.ending = ending

    def _set_latest_aside(self) -> None:
        if self._latest:
            self._latest.ticket, self._latest = self.proposer.set_aside(), None

    def match(
        self, row: np.ndarray, tolerance: float, taken: Container[Candidate] = ()
    ) -> Candidate | None:
        """The outstanding point that a row stands for. Of several as near, it is the oldest.

        On each axis they may differ by `tolerance` of the start box or of 1% of the value.
        """
        if not self._noisy and (same := self._by_row.get(row.tobytes())):
            return None if same in taken else same
        if not (waiting := [each for each in self.outstanding if each not in taken]):
            return None
        encoding, point = self.encoding, self.encoding.encode(row)
        gaps = abs(encoding.encode(np.array([each.row for each in waiting])) - point)
        allowed = tolerance * np.maximum(self._space.widths, 0.01 * abs(point))
        distances = (gaps / np.where(encoding.discrete[encoding.free], 1e-12, allowed)).max(axis=1)
        return waiting[distances.argmin()] if distances.min() <= 1 else None

    def tell(self, candidate: Candidate, value: float) -> None:
        """The value of an outstanding point, or of a new Candidate with the ticket FOREIGN."""
        margins, former_best = candidate.margins + candidate.told, self.history.best
        outside = violation(margins)
        self.history.add(candidate.row, value, outside)
        key = self.outstanding.pop(candidate, b"")
        self._by_row.pop(key, None)
        if candidate is self._latest:
            self._latest = None
        else:
            self._set_latest_aside()
        if candidate.ticket is FOREIGN:
            self.proposer.inform(self.encoding.encode(candidate.row), value, outside)
        elif candidate.ticket is not UNTOLD:
            self.proposer.tell(value, candidate.ticket, outside)
        for ticket in candidate.repeats:
            self.proposer.tell(value, ticket, outside, free=True)
        if self._noisy:
            self._noise.note(Evaluation(candidate.row, value, outside))
        elif (margins or self._discrete) and self.task.algorithm.takes_foreign_points:
            self.unaided = False
            self._surrogate = self._surrogate or Surrogate(self.encoding, self._space, self._rng)
            best, own = self.history.best is not former_best, candidate.ticket is FOREIGN
            self._surrogate.note(candidate.row, value, margins, best, own and bool(key))
        if self._may_stop:
            self.check_stopping()

    def tell_and_ask(self, candidate: Candidate, value: float) -> bool:
        """`tell` and then `ask`, in fewer steps, for an unaided search with one point outstanding.

        `candidate` becomes the next point. False if `ask` is needed for that instead.
        """
        if candidate is not self._latest:
            self.tell(candidate, value)
            return False
        history, proposer = self.history, self.proposer
        history.add(candidate.row, value, 0.0)
        proposer.tell(value)
        if history.count < self.budget and (point := proposer.ask()) is not None:
            candidate.row = self.encoding.decode(point)
            if find_from_python(history.index, candidate.row) < 0:
                self._by_row.clear()
                self._hand_out(candidate)
                return True
        self._latest = None
        self._by_row.pop(self.outstanding.pop(candidate))
        return False

    def check_stopping(self) -> None:
        if not self.ending and (answer := self.answer()):
            value = math.inf if answer.violation else answer.value
            self.ending = self._rules.reason(self.history, value)
