import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import pushopt
from pushopt import InputError
from pushopt.experiments.results import as_table, write_results
from pushopt.experiments.significance import holm, signed_rank
from pushopt.report.layout import told_apart

PUBLISHED = (
    "dim,evaluations,function,min,q7th,median,q19th,max,mean,std\n10,1000,1,1,2,3,4,5,3.5,1\n"
)


def results(name, key=None, seed=1, known=True, **errors):
    cell = {
        "optimiser": name,
        "hash": key or name,
        "dim": 10,
        "budget": 1000,
        "seed": seed,
        "shifted": False,
    }
    cell |= {"known_minimum": known, "problem_hash": "p", "problem": "", "source": name, "swarm": 1}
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
    narrow = [results("a", F1=base), results("b", seed=2, F1=base + 4.5)]
    assert column(pushopt.compare(narrow).tests, "wins") == {"a": 1, "b": 0}
    more = [
        results("a", F2=base, F3=base + 99, F4=0 * base),
        results("b", seed=2, F2=base, F3=base, F4=0 * base),
    ]
    [row, _] = pushopt.compare(narrow + more).tests.to_pylist()
    assert (row["wins"], row["ties"], row["losses"], row["unpaired"]) == (0, 3, 1, 4)


def test_runs_are_paired_by_their_number_and_not_their_order():
    base = np.arange(25.0) * 100
    backwards = results("b", F1=base + 1).take(list(range(24, 9, -1)))
    [row, _] = pushopt.compare([results("a", F1=base), backwards]).verdicts.to_pylist()
    assert (row["paired"], row["outcome"], row["p_value"]) == (True, "win", 2 / 2**15)


@pytest.mark.parametrize(("count", "values"), [(8, 4), (9, 3), (25, 10**9), (300, 20)])
def test_the_signed_rank_test_is_scipys(count, values):
    first, second = np.random.default_rng(count).integers(0, values, (2, count)).astype(float)
    assert signed_rank(first, second).p_value == pytest.approx(stats.wilcoxon(first, second).pvalue)


@pytest.mark.parametrize(
    ("runs", "functions", "text"), [(5, 1, "too few"), (6, 1, "1/0/0"), (6, 2, "too few")]
)
def test_too_few_runs_are_not_called_a_tie(runs, functions, text):
    a, b = ({f"F{n + 1}": np.arange(runs) + gap for n in range(functions)} for gap in (1, 9))
    comparison = pushopt.compare([results("a", **a), results("b", **b)])
    assert pushopt.format_comparison(comparison, tables="tests").splitlines()[3].endswith(text)


@given(st.lists(st.sampled_from([0, 1, 999.6, 1e3, 1e6, -7e9]), min_size=1), st.integers(1, 16))
def test_different_numbers_never_print_alike(bases, digits):
    values = [base * (1 + place % 3 * 10.0**-digits) for place, base in enumerate(bases)]
    printed = [float(text.replace(",", "")) for text in told_apart(values)]
    assert len(set(printed)) == len(set(values)) and printed == pytest.approx(values, rel=0.006)


def test_means_can_have_spread_and_significance():
    base = np.arange(1.0, 12)
    tables = [results("a", F1=base), results("b", F1=base + 1e-4), results("c", F1=base[::-1] + 1)]
    text = pushopt.format_comparison(
        pushopt.compare(tables), "latex", "means", spread=True, significance=True
    )
    assert (
        r"F1 & \textbf{6 $\pm$ 3.32} & 6.0001 $\pm$ 3.32 $^\dagger$ & 7 $\pm$ 3.32 \\"
        in " ".join(text.split())
    )


def test_values_are_not_called_errors_and_a_failure_is_never_the_best():
    tables = [results(name, known=False, F1=[np.inf] * 9, F2=[-3] * 9) for name in "ab"]
    text = pushopt.format_comparison(comparison := pushopt.compare(tables))
    assert "error" not in text.lower() and "*inf" not in text and "nan" not in text
    assert column(comparison.tests, "wins") == {"a": 0, "b": 0}
    with pytest.raises(InputError, match="known minimum"):
        pushopt.format_comparison(comparison, tables="targets")


@pytest.mark.parametrize(
    "flags",
    [
        "--table means --alpha 0.1",
        "--table order --spread",
        "--format csv --significance",
        "--entrants slsqp",
        "--table tests --published paper.csv",
        "--overwrite",
    ],
)
def test_a_setting_that_cannot_apply_is_refused(flags, command):
    write_results(Path("r.csv"), results("a", F1=[1]))
    Path("paper.csv").write_text(PUBLISHED)
    assert "has no effect" in command("compare", "r.csv", *flags.split()).err


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_compiles_and_fits_the_page():
    errors = {f"F{n}": np.arange(9) * n for n in range(1, 10)}
    tables = [results(f"[a_{n}]*%", F25=np.arange(9) + n, **errors) for n in range(16)]
    text = 5 * pushopt.format_comparison(
        pushopt.compare(tables), "latex", spread=True, significance=True
    )
    Path("t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{text}\end{{document}}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], capture_output=True, text=True)
    assert done.returncode == 0 and not re.search("Overfull|too large", done.stdout), done.stdout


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
    markdown, latex = " ".join(markdown.split()), " ".join(latex.split())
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
