"""The answer, when values are noisy.

The lowest value seen is mostly luck. So points are judged by the mean of their neighbours, and the
end of the budget is spent on evaluating two candidates again.
"""

import math

import numpy as np

from pushopt.algorithms.protocol import SearchSpace
from pushopt.minimisation.encoding import Encoding
from pushopt.minimisation.history import Evaluation, History

RESERVED_SHARE, MOST_RESERVED = 0.1, 200
CENTRES = 30  # The neighbourhoods of this many of the best points are compared.
MOST_COMPARED = 20_000  # Of the latest evaluations.
GROWTH = 1.05  # An estimate in mid-search is made again once the history has grown by this factor.


def reserved(budget: int) -> int:
    """How much of a budget is kept for evaluating the candidates again."""
    return min(int(RESERVED_SHARE * budget), MOST_RESERVED)


class NoisyAnswer:
    def __init__(self, history: History, encoding: Encoding, space: SearchSpace) -> None:
        self._history, self._encoding = history, encoding
        self._widths = space.widths
        self._estimate: Evaluation | None = None
        self._estimated_at = 0
        self.forget_candidates()

    def forget_candidates(self) -> None:
        self._candidates: list[np.ndarray] = []
        self._results: list[list[Evaluation]] = []
        self._asked = 0

    def next_row(self, budget: int) -> np.ndarray | None:
        """A candidate to evaluate again: each in turn for half of the reserve, then the better."""
        if not self._candidates and self._history.best:
            self._candidates = [self._history.best.row]
            if found := self._best_neighbourhood():
                self._candidates.insert(0, found[1])
            self._results = [[] for _ in self._candidates]
        if not self._candidates:
            return None
        self._asked += 1
        if self._asked <= reserved(budget) // 2 or not (leader := self._leader()):
            return self._candidates[(self._asked - 1) % len(self._candidates)]
        return leader.row

    def note(self, evaluation: Evaluation) -> None:
        for candidate, results in zip(self._candidates, self._results, strict=True):
            if np.array_equal(candidate, evaluation.row):
                results.append(evaluation)

    def _leader(self) -> Evaluation | None:
        means = [
            Evaluation(results[0].row, *np.mean([each[1:] for each in results], axis=0).tolist())
            for results in self._results
            if results
        ]
        return min(means, key=lambda mean: mean.standing, default=None)

    def answer(self, *, final: bool) -> Evaluation | None:
        leader = self._leader()
        if leader and not leader.violation and math.isfinite(leader.value):
            return leader
        if self._history.count > self._estimated_at * (1 if final else GROWTH):
            found = self._best_neighbourhood()
            self._estimate, self._estimated_at = found and found[0], self._history.count
        return self._estimate or self._history.best

    def _best_neighbourhood(self) -> tuple[Evaluation, np.ndarray] | None:
        """The point whose neighbours have the lowest mean, with that mean; and their middle."""
        lines = self._history.table()[-MOST_COMPARED:]
        lines = lines[(lines[:, -1] == 0) & np.isfinite(lines[:, -2])]
        if not len(lines):
            return None
        rows, values = lines[:, :-2], lines[:, -2]
        points, unordered = (
            self._encoding.encode(rows),
            self._encoding.unordered[self._encoding.free],
        )

        def neighbours(centre: int) -> np.ndarray:
            """Nearest first. Points with other choices are left out, as of another function."""
            alike = np.flatnonzero((points[:, unordered] == points[centre, unordered]).all(axis=1))
            distances = (((points[alike] - points[centre]) / self._widths) ** 2).sum(axis=1)
            order = np.lexsort((alike != centre, distances))
            return alike[order[: math.isqrt(4 * len(lines))]]

        groups = [neighbours(centre) for centre in np.argsort(values)[:CENTRES]]
        count = _best_count([values[neighbours(each)] for each in range(len(lines))[-CENTRES:]])
        group = min((group[:count] for group in groups), key=lambda group: values[group].mean())
        estimate = Evaluation(rows[group[0]], float(values[group].mean()))
        # The middle is the candidate for much noise, so it is taken from whole neighbourhoods.
        whole = min(groups, key=lambda group: values[group].mean())
        middle = np.where(unordered, points[whole[0]], points[whole].mean(axis=0))
        return estimate, self._encoding.decode(middle)


def _best_count(neighbourhoods: list[np.ndarray]) -> int:
    """How many neighbours to average: as many as best predict a point's value from the others'.

    With little noise, that is few. Each neighbourhood has the point's own value first.
    """
    known = [values for values in neighbourhoods if len(values) > 1]
    counts = [2**power for power in range(max(map(len, known), default=1).bit_length())]
    return min(
        counts, key=lambda n: sum((values[1 : n + 1].mean() - values[0]) ** 2 for values in known)
    )
