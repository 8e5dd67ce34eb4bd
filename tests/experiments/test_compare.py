import csv
import io
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import pushopt
from pushopt import InputError
from pushopt.experiments.results import as_table, write_results
from pushopt.experiments.statistics import holm

PUBLISHED = (
    "dim,evaluations,function,min,q7th,median,q19th,max,mean,std\n10,1000,1,1,2,3,4,5,3.5,1\n"
)


def results(name, key=None, **errors):
    cell = {
        "optimiser": name,
        "hash": key or name,
        "dim": 10,
        "budget": 1000,
        "seed": 1,
        "shifted": False,
    }
    cell |= {"known_minimum": True, "problem_hash": "p", "problem": "", "source": name, "swarm": 1}
    cell |= {"version": "0", "evaluations": 1000, "checkpoints": [], "convergence": []}
    return as_table(
        cell | {"function": function, "run": run, "error": float(error)}
        for function, values in errors.items()
        for run, error in enumerate(values)
    )


def column(table, name):
    return dict(zip(table["optimiser"].to_pylist(), table[name].to_pylist(), strict=True))


def test_order_statistics_are_the_protocols():
    errors = np.random.default_rng(1).permutation(25) + 1.0
    [row] = pushopt.compare(results("a", F1=errors)).summary.to_pylist()
    assert [row[name] for name in ("min", "q7th", "median", "q19th", "max")] == [1, 7, 13, 19, 25]
    assert (row["mean"], row["std"]) == (13, pytest.approx(stats.tstd(errors)))


def test_ranks_tie_on_target_and_use_shared_functions():
    tables = [
        results("a", F1=[1e-9], F2=[3], F3=[1]),
        results("b", F1=[1e-12], F2=[2]),
        results("c", F1=[1], F2=[1]),
    ]
    expected = (stats.rankdata([0, 0, 1]) + stats.rankdata([3, 2, 1])) / 2
    assert list(column(pushopt.compare(tables).ranks, "mean_rank").values()) == expected.tolist()


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


def test_holms_correction_turns_a_narrow_win_into_a_tie():
    base = np.arange(25.0) + 1
    assert 0.025 < stats.mannwhitneyu(base, base + 4.5).pvalue < 0.05
    narrow = [results("a", F1=base), results("b", F1=base + 4.5)]
    assert column(pushopt.compare(narrow).tests, "wins") == {"a": 1, "b": 0}
    more = [
        results("a", F2=base, F3=base + 99, F4=0 * base),
        results("b", F2=base, F3=base, F4=0 * base),
    ]
    [row, _] = pushopt.compare(narrow + more).tests.to_pylist()
    assert (row["wins"], row["ties"], row["losses"]) == (0, 3, 1)


def test_repeated_rows_count_once_and_namesakes_stay_apart():
    one, other = results("a", "111111", F1=[1, 2]), results("a", "222222", F1=[5])
    write_results(Path("copy.csv"), one)
    assert column(pushopt.compare([one, "copy.csv", other]).summary, "runs") == {
        "a#111111": 2,
        "a#222222": 1,
    }
    with pytest.raises(InputError, match="different errors"):
        pushopt.compare([one, results("a", "111111", F1=[7])])


@pytest.mark.parametrize(
    "text",
    [
        PUBLISHED,
        "\ufeffTable 1\r\n\r\n" + PUBLISHED.upper().replace(",", "; ").replace("\n", "\r\n"),
    ],
)
def test_a_published_table_is_ranked_beside_the_results(text):
    Path("paper.csv").write_bytes(text.encode())
    comparison = pushopt.compare(results("a", F1=[4, 5]), published="paper.csv")
    assert column(comparison.summary, "median") == {"a": 4.5, "paper (published)": 3}
    assert column(comparison.ranks, "mean_rank") == {"a": 2, "paper (published)": 1}


def test_names_stay_text_in_every_format():
    comparison = pushopt.compare([results("=a_b|<i>&", F1=[1.5]), results("c", F1=[2])])
    markdown, latex, table = (
        pushopt.format_comparison(comparison, style) for style in ("markdown", "latex", "csv")
    )
    assert r"| function | =a\_b\|\<i\>\& | c |" in markdown and "| F1 | **1.5** | 2 |" in markdown
    assert (
        r"=a\_b\textbar{}\textless{}i\textgreater{}\&" in latex
        and r"F1 & \textbf{1.5} & 2 \\" in latex
    )
    assert [row["optimiser"] for row in csv.DictReader(io.StringIO(table))] == ["'=a_b|<i>&", "c"]


@pytest.mark.parametrize("name", ["results.parquet", "results.csv"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.97])
def test_a_truncated_results_file_is_named(name, kept):
    write_results(Path(name), results("a", F1=[1.25, 2.5]))
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=name):
        pushopt.compare(name)


def test_results_without_a_column_are_refused():
    with pytest.raises(InputError, match="column hash is missing"):
        pushopt.compare(results("a", F1=[1]).drop_columns("hash"))


def test_an_infinite_error_has_order_statistics():
    [row] = pushopt.compare(results("a", F1=[1, 2, np.inf])).summary.to_pylist()
    assert (row["min"], row["median"], row["max"]) == (1, 2, np.inf)


def test_tables_never_take_the_place_of_results(command):
    write_results(Path("results.csv"), results("a", F1=[1]))
    assert command("compare", "results.csv", out="results.csv", overwrite=True).status == 2
    assert len(pushopt.read_results("results.csv")) == 1
