"""What `hybrid` measured, as a table."""

from collections.abc import Sequence

from pushopt.experiments.pools import BuiltPool
from pushopt.report.layout import Table


def pools_table(pools: Sequence[BuiltPool], *, greedy: bool, tuned: bool) -> Table:
    """Each pool beside its rivals: a row for each problem, and one for all of them together."""
    rows: list[list[object]] = []
    for optimiser, means in pools:
        assert means
        rivals = [means.pool, *[means.untuned] * tuned, *[means.top] * greedy, means.single]
        size, own = len(optimiser.routines), means.pool
        for index, (problem, measure) in enumerate(zip(own.problems, own.measures, strict=True)):
            rows.append([size, problem, f"mean {measure}", *(one.values[index] for one in rivals)])
        if len(own.problems) > 1 and own.has_overall:
            rows.append([size, "all", own.label, *(one.overall for one in rivals)])
    others = [*["before tuning"] * tuned, *["top programs"] * greedy, "best single"]
    columns = ["programs", "problem", "measure", "pool", *others]
    return Table("On fresh instances", columns, rows, 3)
