"""Whether a specialist was worth its training, as a table and in words."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from pushopt.gp.specialists.rivals import FACTORS, OWN_START, Result

SLACK = 0.05  # Digits. Without it, the last small gain of a run would set everyone's target.
SIGNIFICANCE = 0.05
SCHEMA = pa.schema(
    {"optimiser": pa.string(), "start": pa.string(), "evaluations": pa.int64()}
    | {f"digits_at_{factor}x": pa.float64() for factor in FACTORS}
)


class Verdict:
    """`results` are the specialist's, `general`'s, and then those of the baselines."""

    def __init__(self, results: list[Result], budget: int, training: int) -> None:
        self.budget, self.training = budget, training
        self.specialist, general, *baselines = results
        self.reached = float(self.specialist.digits[:, budget - 1].mean())
        baselines.sort(key=self._standing)
        self.rivals = [general, baselines[0]]
        if baselines[0].start_name != OWN_START:  # Add the best that owes nothing to the training.
            self.rivals += [each for each in baselines if each.start_name == OWN_START][:1]

    @property
    def score(self) -> float:
        """The specialist's, for which lower is better."""
        return -self.reached

    def needed(self, result: Result) -> int | None:
        """The evaluations after which its mean digits match the specialist's, if they ever do."""
        matching = np.flatnonzero(result.digits.mean(axis=0) >= self.reached - SLACK)
        return int(matching[0]) + 1 if len(matching) else None

    def _standing(self, result: Result) -> tuple[float, float]:
        return self.needed(result) or math.inf, -result.digits[:, -1].mean()

    @cached_property
    def table(self) -> pa.Table:
        return pa.Table.from_pylist([*map(self._row, [self.specialist, *self.rivals])], SCHEMA)

    def _row(self, result: Result) -> dict[str, Any]:
        factors = FACTORS[:1] if result is self.specialist else FACTORS
        means = [result.digits[:, factor * self.budget - 1].mean() for factor in factors]
        cells = result.name, result.start_name, self.needed(result), *means
        return dict(zip(SCHEMA.names, cells, strict=False))

    @property
    def sentences(self) -> list[str]:
        rival, count = min(self.rivals, key=self._standing), len(self.specialist.digits)
        own, theirs = self.needed(self.specialist) or self.budget, self.needed(rival)
        most, name = FACTORS[-1] * self.budget, rival.name
        if rival.start_name != OWN_START:
            name += ", given a learnt start,"
        said = [
            f"On {count:,} unseen instance{'s' * (count > 1)}, the specialist gets "
            f"{self.reached:.2f} digits nearer to the lowest value than a random point, in "
            f"{own:,} evaluation{'s' * (own > 1)}."
        ]
        # A mean of digits would hide these, and a user would meet them as failed solves.
        if failures := np.count_nonzero(self.specialist.digits[:, self.budget - 1] <= 0):
            said.append(f"On {failures:,}, it finds nothing feasible that beats a random point.")
        if theirs and theirs <= own:
            return [*said, f"The specialist is no better: {name} needs only {theirs:,}."]
        saving, more = (theirs or most) - own, "more than " * (not theirs)
        said.append(
            f"Of the others, {name} does best, and needs {more}{theirs or most:,}: "
            f"{more}{(theirs or most) / own:.1f} times as many."
        )
        if not self._is_clear(rival, own):
            return [*said, "That could be chance, so the specialist may be no better."]
        return [
            *said,
            f"Training took {self.training:,} evaluations, which "
            f"{'at most ' * (not theirs)}{math.ceil(self.training / saving):,} solves repay.",
        ]

    def _is_clear(self, rival: Result, evaluations: int) -> bool:
        """By a one-sided paired t-test of the digits, after the specialist's evaluations."""
        from scipy.stats import t  # It is slow to import.

        leads = (self.specialist.digits - rival.digits)[:, evaluations - 1]
        if len(leads) < 2:
            return False
        error = leads.std(ddof=1) / math.sqrt(len(leads))
        return bool(leads.mean() > t.isf(SIGNIFICANCE, len(leads) - 1) * error)
