"""Targets, AOCC and other tools' results, against slow references."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA
from scipy import stats

import pushopt
from pushopt import InputError
from pushopt.experiments.significance import critical_difference
from pushopt.report.figures.rankings import cliques

TARGETS = np.logspace(2, -8, 51)
PLAIN = """optimiser,function,dimension,run,evaluations,value
mine,bbob1,2,1,1,1000
mine,bbob1,2,1,11,0.009
mine,bbob1,2,1,6,1
mine,bbob1,2,1,15,nan
mine,bbob1,2,1,20,5
"""


def by_scope(table, name="mean"):
    return {(row["optimiser"], row["dim"], row["budgets"]): row[name] for row in table.to_pylist()}


@pytest.mark.parametrize("optimiser", ["general", "random-search", "slsqp", "centre"])
def test_hits_and_aocc_follow_from_every_value(optimiser):
    seen = []

    def sphere(x):
        seen.append(value := float("nan") if x[0] > 3 else 9 * np.sum((x - 1) ** 2))
        return value

    def logged(seed):
        seen.clear()
        return pushopt.problem(sphere, [(-5, 5)] * 2, minimum=0)

    settings = {"budget": 400, "runs": 1, "workers": 1, "progress": False}
    [row] = pushopt.evaluate(optimiser, problem=logged, **settings).to_pylist()
    values = seen[: row["evaluations"]]
    best = np.fmin.accumulate([np.inf, *values, *[np.inf] * (400 - len(values))])[1:]
    assert row["hits"] == [np.argmax(best <= each) + 1 for each in TARGETS if best[-1] <= each]
    assert row["aocc"] == pytest.approx(np.mean(1 - (np.log10(best.clip(1e-8, 100)) + 8) / 10))


def test_averages_and_their_standard_errors():
    grid = {"functions": "F1,F9", "dims": "2,10", "budget": "10D,50D", "runs": 6}
    results = pushopt.evaluate("general", **grid, progress=False)
    comparison = pushopt.compare(results)
    shares = (np.array(results["error"])[:, None] <= TARGETS).mean(axis=1)
    for table, values in (comparison.targets, shares), (comparison.aocc, np.array(results["aocc"])):
        values = values.reshape(2, 2, 2, 6)  # Dimension, function, budget and run.
        scopes = {(10, "50D"): values[1, :, 1], (None, "10D"): values[:, :, 0].reshape(4, 6)}
        scopes[None, "all"] = values.mean(axis=2).reshape(4, 6)
        for scope, strata in scopes.items():
            error = np.linalg.norm(stats.sem(strata, axis=1)) / len(strata)
            assert by_scope(table)["general", *scope] == pytest.approx(strata.mean())
            assert by_scope(table, "standard_error")["general", *scope] == pytest.approx(error)
    line = pushopt.plot("ecdf", results, dims=10, budget="50D").axes[0].lines[0]
    share = by_scope(comparison.targets)["general", 10, "50D"]
    assert line.get_xydata()[-1] == pytest.approx([50, share])


def test_results_of_format_1_have_exact_targets_and_no_aocc():
    shutil.copy(DATA / "format-1" / "results.csv", ".")
    comparison = pushopt.compare("results.csv")
    assert by_scope(comparison.targets)["batch", 2, "10D"] == pytest.approx(3 / 51)
    assert "unknown" in pushopt.format_comparison(comparison, tables="aocc")
    assert "may rise late" in pushopt.plot("ecdf", "results.csv").get_suptitle()


def test_a_plain_csv_file_is_cut_at_each_budget():
    Path("r.csv").write_text(PLAIN)
    comparison = pushopt.compare("r.csv", budget="5D,10D")
    assert comparison.summary.select(["function", "mean"]).to_pydict() == {
        "function": ["BBOB1"] * 2,
        "mean": [1, 0.009],
    }
    assert by_scope(comparison.targets)["mine", 2, "10D"] == pytest.approx(21 / 51)
    assert by_scope(comparison.aocc)["mine", 2, "5D"] == pytest.approx(0.1)
    assert pushopt.plot("convergence", "r.csv").axes[0].lines[0].get_ydata()[-1] == 0.009
    assert "Imported from other tools" in pushopt.html_report("r.csv")


def test_a_plain_csv_file_is_not_given_figures_that_it_cannot_support():
    Path("r.csv").write_text(PLAIN.replace("mine,bbob1,2,1,1,1000\n", ""))
    assert pushopt.compare("r.csv").aocc["mean"].null_count == 2
    Path("r.csv").write_text(PLAIN.replace("bbob1", "pump"))
    assert not len(pushopt.compare("r.csv").targets)
    Path("r.csv").write_text(PLAIN.replace("mine", "Mine", 1))
    with pytest.raises(InputError, match="line 3: 'mine' is 'Mine' spelt in another way"):
        pushopt.compare("r.csv")
    Path("r.csv").write_text(PLAIN.replace("1000", "-450"))
    with pytest.raises(InputError, match="line 2: -450 is below 0"):
        pushopt.compare("r.csv")


def test_ioh_logs_give_the_figures_of_the_runs_that_they_log():
    pytest.importorskip("ioh")
    grid = {"functions": "BBOB1,BBOB8", "dims": 2, "budget": "10D,100D", "runs": 3, "workers": 1}
    results = pushopt.evaluate(["general", "slsqp"], **grid, ioh_logs="logs", progress=False)
    ours, logged = pushopt.compare(results), pushopt.compare("logs")
    assert by_scope(logged.targets) == by_scope(ours.targets)
    assert by_scope(logged.aocc) == pytest.approx(by_scope(ours.aocc), abs=1e-5)
    assert set(logged.verdicts["paired"].to_pylist()) == {True}
    next(Path("logs").rglob("*.dat")).write_text("")
    with pytest.raises(InputError, match="fewer runs"):
        pushopt.compare("logs")


def test_the_names_of_iohs_functions_are_its_own():
    ioh = pytest.importorskip("ioh")
    from pushopt.experiments.imported import IOH_BBOB

    assert dict(enumerate(IOH_BBOB, 1)) == ioh.problem.BBOB.problems


def test_published_shares_stand_beside_the_whole_suite_alone():
    runs = [f"mine,BBOB{number},2,1,1,1" for number in range(1, 25)]
    Path("r.csv").write_text("\n".join([PLAIN.splitlines()[0], *runs]))
    entrants = [f"bbob,2,entrant{n},0.{n},0.{max(10 - n, 2)}" for n in range(1, 10)]
    others = ["bbob,2,best 2009,1,1", "bbob-largescale,2,large,1,1"]
    Path("coco.csv").write_text("\n".join(["suite,dim,algorithm,10D,100D", *entrants, *others]))
    comparison = pushopt.compare("r.csv", budget="10D,100D", published="coco.csv")
    assert by_scope(comparison.published)["entrant3", None, "all"] == 0.5
    text = pushopt.format_comparison(comparison, tables="targets", entrants="Entrant4")
    assert [line.split()[0] for line in text.splitlines()[3:8]] == [
        *("mine", "entrant9", "entrant1", "entrant4", "median")
    ]
    assert "without knowing the budget" in text and "of 9 published" in text
    with pytest.raises(InputError, match="all 24"):
        pushopt.compare("r.csv", budget="10D", function="BBOB1", published="coco.csv")


def published_beside_one_run(table):
    runs = [f"mine,BBOB{number},2,1,1,1" for number in range(1, 25)]
    Path("r.csv").write_text("\n".join([PLAIN.splitlines()[0], *runs]))
    Path("coco.csv").write_text(table, encoding="utf-8")
    return pushopt.compare("r.csv", budget="10D", published="coco.csv")


def test_every_entrant_that_ties_for_best_is_shown():
    entrants = [f"2,entrant{n},0.{min(n, 8)}" for n in range(1, 10)]
    comparison = published_beside_one_run("\n".join(["dim,algorithm,10D", *entrants]))
    text = pushopt.format_comparison(comparison, tables="targets")
    assert re.findall("entrant[0-9]", text) == ["entrant8", "entrant9"]


def test_published_shares_may_have_decimal_commas_and_no_break_spaces():
    table = "dim;algorithm;10D\n2;best\xa02009;0,9\n2;NELDER\xa0hansen;0,188"
    found = by_scope(published_beside_one_run(table).published)
    assert found == {("NELDER hansen", 2, "10D"): 0.188, ("NELDER hansen", None, "all"): 0.188}


@pytest.mark.parametrize("rows", ["", "bbob-noisy,2,other,0.5"])
def test_a_published_table_without_entrants_says_so(rows):
    with pytest.raises(InputError, match="no real entrant on the suite bbob"):
        published_beside_one_run(f"suite,dim,algorithm,10D\n{rows}")


@pytest.mark.parametrize(
    ("minimum", "column", "value", "complaint"),
    [(-9, "value", -3, "-3 is below 0"), (None, "error", 3, "hold errors, but pushopt's hold")],
)
def test_imported_values_and_errors_are_never_mixed(minimum, column, value, complaint):
    bowl = pushopt.problem(lambda x: x @ x - 9, [(-5, 5)] * 2, minimum=minimum, name="dish")
    own = pushopt.evaluate("centre", problem=bowl, budget=10, runs=1, progress=False)
    header = f"optimiser,function,dimension,run,evaluations,{column}"
    Path("r.csv").write_text(f"{header}\nmine,dish,2,1,1,{value}")
    with pytest.raises(InputError, match=complaint):
        pushopt.compare([own, "r.csv"])


def test_equal_runs_have_no_spread():
    runs = [f"mine,BBOB1,2,{run},1,29.974570699971032" for run in range(3)]
    Path("r.csv").write_text("\n".join([PLAIN.splitlines()[0], *runs]))
    assert pushopt.compare("r.csv").summary["std"].to_pylist() == [0]


def test_the_critical_difference_is_demsars():
    # Demšar (2006), section 3.2.2: four algorithms on 14 data sets.
    assert critical_difference(4, 14, 0.05) == pytest.approx(1.25, abs=0.005)
    assert cliques([1.0, 1.5, 2.2, 2.4, 4.0], 1.0) == [(0, 1), (1, 3)]
