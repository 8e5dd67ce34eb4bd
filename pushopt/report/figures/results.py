"""Pictures of results against evaluations: convergence, and the share of targets."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pushopt.errors import InputError
from pushopt.experiments.averages import comparable, share_of_targets
from pushopt.experiments.measures import TARGETS, targets_reached
from pushopt.experiments.results import Row
from pushopt.experiments.statistics import cells_of, floored
from pushopt.report.figures import style

Functions = dict[str, list[Row]]  # One optimiser's runs in one setting, by function.


def optimisers_of(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(row["optimiser"] for row in rows))


def problems_of(rows: Sequence[Row]) -> dict[tuple[bool, int, str], list[Row]]:
    """The runs of each panel of a convergence plot, by shift, dimension and function."""
    problems = defaultdict(list)
    for row in rows:
        problems[row["shifted"], row["dim"], row["function"]].append(row)
    return dict(sorted(problems.items(), key=lambda item: item[0][:2]))


def convergence(rows: Sequence[Row], names: Sequence[str] = ()) -> Figure:
    """A panel for each function and dimension, with each optimiser's runs at its largest budget.

    `names` fixes the order of the colours, for several figures that belong together.
    """
    names, problems = names or optimisers_of(rows), problems_of(rows)
    crowded = len(names) > len(style.COLOURS)
    looks = [style.marked(index, len(names)) for index in range(len(names))]
    figure, axes = style.panels(len(problems), size=(4.6, 3.7) if crowded else (3.3, 2.6))
    for panel, ((shifted, dim, function), runs) in zip(axes, problems.items(), strict=True):
        known, curves = runs[0]["known_minimum"], {}
        for index, name in enumerate(names):
            if own := [run for run in runs if run["optimiser"] == name]:
                longest = max(own, key=lambda run: run["budget"])
                same = [run["convergence"] for run in own if run["budget"] == longest["budget"]]
                curves[index] = longest["checkpoints"], style.quartiles(floored(same, known))
        drawn = [found[1] if crowded else found.ravel() for _, found in curves.values()]
        floor = style.error_scale(panel, "y", np.concatenate(drawn), "error" if known else "value")
        for index, (checkpoints, quartiles) in curves.items():
            raised = np.maximum(quartiles, floor)
            if crowded:  # So many bands would only hide the lines.
                panel.plot(checkpoints, raised[1], **looks[index])
                end = {name: looks[index][name] for name in ("color", "marker")}
                panel.scatter(checkpoints[-1], raised[1, -1], 25, **end)
            else:
                style.band(panel, checkpoints, raised, looks[index])
        style.log_scale(panel, "x")
        panel.set_xlabel("evaluations")
        # With its height given, matplotlib need not measure everything in the panel to place it.
        title = f"{style.label(function)}, {dim}-D" + ", shifted" * shifted
        panel.set_title(title, fontsize=10, y=1)
    figure.suptitle(f"Median{' and quartiles' * (not crowded)} of the best so far", fontsize=11)
    style.legend(figure, names, looks)
    return figure


def ecdf(rows: Sequence[Row]) -> Figure:
    """COCO's runtime distribution: a panel for each dimension.

    A line is an optimiser's runs at its largest budget. A run at a smaller budget is a run of its
    own, which need not lie on that line, so its final share is a dot.
    """
    panels: dict[tuple[bool, int], dict[str, dict[int, Functions]]] = defaultdict(dict)
    for setting, functions in comparable(cells_of(rows)).items():
        for function, optimisers in functions.items():
            for name, runs in optimisers.items():
                budgets = panels[setting[:2]].setdefault(name, {})
                budgets.setdefault(setting.budget, {})[function] = runs
    if not panels:
        raise InputError(
            "targets need functions with a known minimum that all the optimisers have run; "
            "try critical-difference"
        )
    names = optimisers_of(rows)
    looks = {name: style.marked(index, len(names)) for index, name in enumerate(names)}
    figure, axes = style.panels(len(panels), min(len(panels), 2 + (len(panels) > 4)), (5.2, 3.9))
    notes = {}
    for panel, ((shifted, dim), by_name) in zip(axes, panels.items(), strict=True):
        # Lines in one panel must cover the same functions.
        shared = set.intersection(*(set(found[max(found)]) for found in by_name.values()))
        for name, budgets in by_name.items() if shared else ():
            *shorter, longest = budgets
            samples = [budgets[longest][function] for function in sorted(shared)]
            _draw_distribution(panel, samples, dim, looks[name])
            if any(run["hits"] is None for runs in samples for run in runs):
                notes["Some runs kept ten values a decade, so their lines may rise late"] = True
            for budget in (each for each in shorter if shared <= budgets[each].keys()):
                share = np.mean([share_of_targets(budgets[budget][f]).mean() for f in shared])
                dot = {"marker": looks[name].get("marker", "o"), "color": looks[name]["color"]}
                panel.plot(budget / dim, share, markerfacecolor="none", linestyle="none", **dot)
                notes["Hollow marks are runs with a smaller budget"] = True
        style.log_scale(panel, "x")
        panel.set(xlabel="evaluations / dimension", ylabel="share of targets", ylim=(0, 1.02))
        if panel.get_xlim()[1] > 2:
            panel.set_xlim(left=1)  # As in COCO. Little happens before that.
        panel.grid(alpha=0.25)
        count = f"{len(shared)} function{'s' * (len(shared) != 1)}"
        panel.set_title(f"{dim}-D, {count}" + ", shifted" * shifted, fontsize=10, y=1)
    figure.suptitle("\n".join(["Share of the 51 targets from 100 to 1e-8", *notes]), fontsize=10)
    style.legend(figure, names, list(looks.values()))
    return figure


def _draw_distribution(
    panel: Axes, samples: list[list[Row]], dim: int, look: dict[str, object]
) -> None:
    """Every function weighs the same, however many runs it has."""
    times, weights = [1, samples[0][0]["budget"]], [0.0, 0.0]
    for runs in samples:
        for run in runs:
            times += (hits := _hits(run))
            weights += [1 / (len(samples) * len(runs) * len(TARGETS))] * len(hits)
    steps, places = np.unique(times, return_inverse=True)
    shares = np.bincount(places, weights).cumsum()
    panel.plot(steps / dim, shares, drawstyle="steps-post", **look)


def _hits(run: Row) -> list[int]:
    """Without every improvement, the first checkpoint by which each target was reached."""
    if run["hits"] is not None:
        return list(run["hits"])
    newly = np.diff(targets_reached(run["convergence"]), prepend=0)
    return np.repeat(run["checkpoints"], newly).tolist()
