"""An optimiser's mean on each of several problems, and how such means are compared.

A problem here is one function in one dimension. The errors on F12 are thousands of times those on
F9, so a plain mean over both would be the mean on F12 alone. Nothing is chosen by such a mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pushopt.benchmarks.problem import TARGET
from pushopt.swarm import Optimiser
from pushopt.training.fitness import InstanceSet


@dataclass(frozen=True)
class Means:
    """Each field has an item for each problem. Lower is better."""

    problems: tuple[str, ...]  # Such as "F9 in 10-D".
    measures: tuple[str, ...]  # "error", "score", or "value" if the minimum is not known.
    values: tuple[float, ...]

    @property
    def measure(self) -> str:
        """The word for all of them together."""
        return next(word for word in ("value", "error", "score") if word in self.measures)

    @property
    def geometric(self) -> bool:
        """Whether `overall` is a geometric mean. Scores are already on one scale."""
        return len(self.values) > 1 and self.measure == "error"

    @property
    def has_overall(self) -> bool:
        """Whether `overall` weighs the problems alike, which it cannot without their minima."""
        return len(self.values) == 1 or self.measure != "value"

    @property
    def overall(self) -> float:
        """One figure for all the problems, which `label` names."""
        if self.geometric:
            return float(np.exp(np.log(np.add(self.values, TARGET)).mean()))
        return float(np.mean(self.values))

    @property
    def label(self) -> str:
        return f"{'geometric ' * self.geometric}mean {self.measure}"


def measure_means(instance_sets: Sequence[InstanceSet], optimiser: Optimiser) -> Means:
    """Run an optimiser on every instance, and take its mean on each problem."""
    budgets = {each.fitness_function.settings.budget for each in instance_sets}
    rows = []
    for instance_set in instance_sets:
        fitness_function = instance_set.fitness_function
        settings, means = fitness_function.settings, instance_set.run_errors(optimiser).mean(axis=1)
        budget = f", budget {settings.budget:,}" if len(budgets) > 1 else ""
        for family, mean in zip(fitness_function.families, means.tolist(), strict=True):
            word = "error" if family.known_minimum else "value"
            word = "score" if settings.fitness == "gain" else word
            rows.append((f"{family.name} in {family.dim}-D{budget}", word, mean))
    return Means(*zip(*rows, strict=True))


def best_first(rivals: Sequence[Means]) -> list[int]:
    """The indices of optimisers that were measured on the same problems, from best to worst.

    They are ordered by their overall figures. If a minimum is unknown, or every figure is infinite,
    they are ranked on each problem and ordered by their mean ranks. Ties keep their order.
    """
    figures = np.array([each.overall for each in rivals])
    if not rivals[0].has_overall or np.isinf(figures).all():
        from scipy.stats import rankdata  # It is slow to import, and seldom needed.

        figures = rankdata([each.values for each in rivals], axis=0).mean(axis=1)
    return np.argsort(figures, kind="stable").tolist()
