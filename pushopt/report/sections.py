"""The sections of a report on results, and of one on a log of `minimize`."""

from collections.abc import Iterator, Sequence

from pushopt.experiments.comparison import compare_rows
from pushopt.experiments.merging import Results, merge
from pushopt.experiments.results import Row
from pushopt.report import averages, comparisons, markup
from pushopt.report.commands import evaluation_commands
from pushopt.report.figures import logs, rankings, results, style
from pushopt.report.logs import LoggedSearch
from pushopt.report.markup import element
from pushopt.settings.report import Formatting, ReportOptions, Statistics

# Of convergence. A figure is as wide as the page, and takes about a second for every ten panels.
PANELS_IN_A_FIGURE = 9
MOST_PANELS = 200


def reproduction(commands: list[str]) -> Iterator[str]:
    yield element("h2", "To reproduce it")
    yield element("pre", "\n".join(commands))


def results_sections(sources: Sequence[Results], options: ReportOptions) -> Iterator[str]:
    rows = merge(sources, options.only, curves=True)
    comparison = compare_rows(rows, Statistics(published=options.published, alpha=options.alpha))
    applies = comparisons.applicable(comparison)
    yield from reproduction(evaluation_commands(rows))
    if "targets" in applies:
        yield element("h2", "Targets and AOCC")
        yield markup.image(results.ecdf(rows), "The share of targets against evaluations")
        yield from map(markup.table, averages.target_tables(comparison))
        yield from map(markup.table, averages.aocc_tables(comparison))
    ranked = comparison.ranks.to_pylist()
    if "tests" in applies and any(row["functions"] for row in ranked):
        yield element("h2", "Ranks")
        if any(row["problems"] > 1 for row in _with_rivals(comparison.overall_ranks.to_pylist())):
            figure = rankings.critical_differences(rows, options.alpha)
            yield markup.image(figure, "Mean ranks, and which of them differ")
        elif len(comparisons.by_setting(ranked)) <= style.MOST_PANELS:
            yield markup.image(rankings.ranks(rows), "Mean ranks")
        yield from map(markup.table, averages.rank_tables(comparison))
    yield element("h2", f"Mean {comparisons.quantity(rows, 's')}")
    formatting = Formatting(spread=True, significance=True)
    yield from map(markup.table, comparisons.mean_tables(comparison, formatting))
    if "tests" in applies:
        yield element("h2", "Significance")
        yield from map(markup.table, comparisons.significance_tables(comparison))
    yield element("h2", "Convergence")
    yield from _convergence(rows)
    yield element("h2", "Order statistics")
    yield from map(markup.folded_table, comparisons.order_tables(comparison))


def _with_rivals(ranks: list[Row]) -> list[Row]:
    """The rows of the single budgets at which several optimisers are ranked."""
    budgets = comparisons.grouped(ranks, lambda row: (row["shifted"], row["budgets"]))
    return [row for (_, name), rows in budgets.items() if name != "all" for row in rows[1:]]


def _convergence(rows: list[Row]) -> Iterator[str]:
    problems, names = list(results.problems_of(rows).values()), results.optimisers_of(rows)
    if len(problems) > MOST_PANELS:
        text = f"These are the first {MOST_PANELS} of {len(problems):,} problems. "
        yield element("p", text + "Choose others with --functions or --dims.")
    problems = problems[:MOST_PANELS]
    for start in range(0, len(problems), PANELS_IN_A_FIGURE):
        some = [row for runs in problems[start : start + PANELS_IN_A_FIGURE] for row in runs]
        yield markup.image(results.convergence(some, names), "The best so far against evaluations")


def log_sections(search: LoggedSearch) -> Iterator[str]:
    yield markup.definitions(search.facts())
    if search.best is not None:
        yield element("h2", "The point with the lowest value" if search.noisy else "The best point")
        yield markup.table(search.point_table(search.best))
    yield element("h2", "Progress")
    yield markup.image(logs.convergence([search]), "Each evaluation, and the best so far")
    yield element("h2", "The value against each variable")
    if len(search.kinds) > logs.MOST_VARIABLES:
        yield element("p", f"These are the first {logs.MOST_VARIABLES} of {len(search.kinds):,}.")
    yield markup.image(logs.variables(search), "The value against each variable")
    if search.failed.any():
        yield element("h2", "Failures")
        yield markup.table(search.failure_table())
