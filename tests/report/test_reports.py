import html
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from helpers import CLIMBER

import pushopt
from pushopt import InputError, Optimiser
from pushopt.experiments.merging import merge
from pushopt.interpreter.instructions import INSTRUCTIONS
from pushopt.interpreter.outside import OUTSIDE
from pushopt.report import sections
from pushopt.report.commands import evaluation_commands

MINE = """
import numpy as np, pushopt
sizes = [pushopt.problem(np.linalg.norm, [(-1, 2)] * n, name=f"norm{n}") for n in (2, 3)]
suite = pushopt.Suite({"cone": lambda dim, run: pushopt.problem(np.linalg.norm, [(-1, run)] * dim)})
def search(fun, bounds, budget, rng):
    fun(rng.uniform(*bounds.T, (budget, len(bounds))))
"""
PLUGIN = """
import pushopt
@pushopt.instruction("vector.halved", "vector -> vector")
def halved(x):
    return x / 2
"""


def run(sources, **settings):
    return pushopt.evaluate(sources, **{"runs": 2, "budget": 20, "progress": False} | settings)


def errors(results):
    keys = "hash", "function", "dim", "budget", "seed", "run"
    return {tuple(row[key] for key in keys): row["error"] for row in merge(results)}


def test_the_commands_make_exactly_the_same_runs(command):
    Path("mine.py").write_text(MINE)
    Path("d.push").write_text(f"(true exec.if {CLIMBER} (vector.rand))")
    Optimiser.from_text(CLIMBER, swarm=25).save("s25.json")
    tables = [
        run(["s25.json", "centre"], function="F1", swarm=1),
        run("d.push", function="F1", swarm=2, dialect="optopsh"),
        run("general", function="F1", dims="2,10", budget="10D,30"),
        run("general", function="F9", dims=2, runs=3, budget=40),
        run("general", function="F9", dims=2, seed=0),
        run("mine.py:search", problem="mine.py:sizes", budget="10D,20"),
        run("general", functions="mine.py:suite", dims="2,4", seed=7),
    ]
    lines = html.unescape(re.search("<pre>(.*?)</pre>", pushopt.html_report(tables), re.S)[1])
    assert len(lines.splitlines()) == len(tables)
    for line in lines.splitlines():
        assert command(*shlex.split(line)[1:], workers=1).status == 0
    assert errors("again.parquet") == errors(tables)
    chosen = pushopt.compare(tables, functions="mine.py:suite").summary
    assert chosen["function"].to_pylist() == ["cone"] * 2


def test_a_command_loads_the_plugin_that_it_needs(command, monkeypatch):
    for registry in OUTSIDE, INSTRUCTIONS:
        monkeypatch.setitem(registry, "vector.halved", None)  # So that it is removed afterwards.
    Path("plugin.py").write_text(PLUGIN)
    Path("p.push").write_text("(-1 vector.best vector.halved)")
    command("evaluate", "p.push", plugin="plugin.py", swarm=1, function="F1", runs=1, out="r.csv")
    assert "--plugin plugin.py" in evaluation_commands(merge("r.csv"))[0]


def test_an_object_has_no_command():
    results = run(["centre", Optimiser.from_text(CLIMBER)], function="F1")
    command, comment = evaluation_commands(merge(results))
    assert command.startswith("pushopt evaluate centre --") and "Python object" in comment
    own = run("centre", problem=(np.linalg.norm, [(0, 1)]))
    assert evaluation_commands(merge(own))[0].startswith("# Given as a Python object")


@pytest.mark.parametrize("runs", [4, 6])
def test_the_plotted_quartiles_are_the_tables(runs):
    results = run("general", function="F12", runs=runs, budget=100)
    [row] = pushopt.compare(results).summary.to_pylist()
    panel = pushopt.plot("convergence", results).axes[0]
    edge = [y for x, y in panel.collections[0].get_paths()[0].vertices if x == 100]
    drawn = [min(edge), panel.lines[0].get_ydata()[-1], max(edge)]
    assert drawn == [row["q7th"], row["median"], row["q19th"]]
    assert drawn == pytest.approx(np.quantile(results["error"], [0.25, 0.5, 0.75]))


def test_a_report_chooses_among_more_problems_than_it_draws(monkeypatch):
    monkeypatch.setattr(sections, "MOST_PANELS", 1)
    results = run("centre", functions="F1,F9", dims="2,10")
    assert "first 1 of 4 problems" in pushopt.html_report(results)
    page = pushopt.html_report(results, functions="F9", dims=2, budget="10D")
    assert "first 1" not in page and '<td class="name">F1' not in page and "10-D" not in page


@pytest.mark.parametrize("words", ["report", "compare", "plot convergence"])
def test_no_command_replaces_its_input(words, command):
    results = run("centre", function="F1", out="r.csv")
    Path("alias.png").symlink_to("r.csv")
    assert "is the input" in command(*words.split(), "r.csv", out="alias.png", overwrite=True).err
    assert pushopt.read_results("r.csv") == results


@pytest.mark.parametrize(
    ("kind", "setting"),
    [("ranks", "runs"), ("ecdf", "alpha"), ("trajectories", "runs"), ("progress", "dims")],
)
def test_a_setting_that_cannot_apply_is_refused(kind, setting):
    with pytest.raises(InputError, match=f"{setting} has no effect on a plot of {kind}"):
        pushopt.plot(kind, "r.csv", **{setting: 1})
    with pytest.raises(InputError, match="seed has no effect on a report of results"):
        pushopt.html_report(pa.table({}), seed=2)


def test_a_log_is_drawn_in_order_and_only_feasible_values_count():
    variables = {"rate": pushopt.Real(1e-4, 1, log=True), "kind": pushopt.Choice(["<a>", None])}
    pushopt.minimize(lambda x: x["rate"], variables, budget=3, seed=1, log="tune.jsonl")
    header = Path("tune.jsonl").read_text().splitlines()[0]
    told = [(2, -9, 1), (0, 5, 0), (3, 2, 0), (1, float("nan"), 0)]
    entries = [
        {"x": {"rate": 0.125 * (n + 1), "kind": "<a>"}, "f": f, "violation": violation, "n": n}
        for n, f, violation in told
    ]
    Path("tune.log").write_text("\n".join([header, *map(json.dumps, entries)]))
    good, infeasible, failed, best = pushopt.plot("convergence", "tune.log").axes[0].lines
    assert best.get_ydata().tolist() == [5, 5, 5, 2]
    assert [list(line.get_xdata()) for line in (good, infeasible, failed)] == [[1, 4], [3], [2]]
    page = pushopt.html_report("tune.log")
    assert "2, at evaluation 4" in page and "<td>0.5</td>" in page and "<a>" not in page
    assert "1 gave no finite value" in page
    with pytest.raises(InputError, match="no effect on a log"):
        pushopt.plot("convergence", "tune.jsonl", dims=2)
