import csv
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import DATA
from hypothesis import given
from hypothesis import strategies as st

import pushopt
from pushopt import InputError
from pushopt.experiments.results import write_results
from pushopt.storage.spreadsheets import csv_text, read_spreadsheet, text_of

BOX = [(0, 1)] * 3


def run(sources="centre", **settings):
    where = {} if "problem" in settings else {"function": "F1", "dim": 2}
    return pushopt.evaluate(
        sources, **where | {"runs": 2, "budget": 20, "progress": False} | settings
    )


def offset(amount):
    """A problem whose sampled values hide the offset."""
    return {"sim": pushopt.problem(lambda x: 1e15 + amount if x[0] == 0.5 else 1e15, BOX)}


def probe(place):
    def search(fun, bounds, budget, rng):
        fun(np.full(len(bounds), place))

    return {"mine": search}


@pytest.mark.parametrize("out", ["r.csv", "r.parquet"])
def test_an_edited_problem_is_refused_unless_the_edit_is_accepted(out):
    first = run(problem=offset(0), out=out)
    before = Path(out).read_bytes()
    with pytest.raises(InputError, match=r"another version of the problem 'sim'.*accept-changes"):
        run(problem=offset(8), out=out, resume=True)
    assert Path(out).read_bytes() == before
    kept = run(problem=offset(8), out=out, resume=True, accept_changes=True)
    assert kept["error"] == first["error"]
    assert run(problem=offset(8), out=out, resume=True) == kept == pushopt.read_results(out)


def test_a_partial_file_is_checked_and_does_not_survive_overwrite():
    rows = run(problem=offset(0))
    write_results(Path("r.csv.partial"), rows.set_column(5, "error", pa.array([7.0, 7.0])))
    with pytest.raises(InputError, match=r"r\.csv\.partial has runs on another version"):
        run(problem=offset(8), out="r.csv")
    assert run(problem=offset(0), out="r.csv", overwrite=True) == rows


def test_a_fingerprint_of_format_1_still_resumes():
    rows = run(problem=offset(0))
    halves = [text.split("-")[0] for text in rows["problem_hash"].to_pylist()]
    write_results(Path("r.csv"), rows.set_column(9, "problem_hash", pa.array(halves)))
    run(problem=offset(0), runs=3, out="r.csv", resume=True)
    assert pushopt.read_results("r.csv") == run(problem=offset(0), runs=3)


def test_an_edited_algorithm_is_run_afresh_beside_its_old_rows(caplog):
    old = run(probe(0.0), out="r.csv")
    new = run(probe(1.0), out="r.csv", resume=True)
    assert new == run(probe(1.0)) and "mine has changed" in caplog.text
    assert pushopt.read_results("r.csv") == pa.concat_tables([old, new])
    assert pushopt.compare("r.csv").summary["runs"].to_pylist() == [2, 2]
    accepted = run(probe(2.0), out="r.csv", resume=True, accept_changes=True)
    assert accepted["error"] == new["error"] and len(pushopt.read_results("r.csv")) == 4


def test_a_csv_file_keeps_what_its_user_added():
    run(out="r.csv")
    header, *rows = csv.reader(Path("r.csv").read_text().splitlines())
    with Path("r.csv").open("w", newline="") as file:
        file.write("My results\r\n")
        added = [
            ["=G3*2", *rows[1], "two\nlines"],
            ["-1", *rows[0], ""],
            ["total", "", "=SUM(G:G)"],
        ]
        csv.writer(file, delimiter=";").writerows([["Twice", *header, "Notes"], *added])
    more = run(runs=3, out="r.csv", resume=True)
    with Path("r.csv").open(newline="") as file:
        title, names, *rows, total = csv.reader(file, delimiter=";")
    assert (title, names, total) == (["My results"], ["Twice", *header, "Notes"], added[2])
    assert [(row[0], row[-1]) for row in rows] == [("-1", ""), ("=G3*2", "two\nlines"), ("", "")]
    assert pushopt.read_results("r.csv") == more == run(runs=3)


def test_a_parquet_file_keeps_what_its_user_added():
    edited = run().append_column("score", pa.array([0.5, 1.5]))
    note = pa.table({"optimiser": ["by hand"], "score": [9.0]})
    pq.write_table(pa.concat_tables([edited, note], promote_options="default"), "r.parquet")
    more = run(runs=3, out="r.parquet", resume=True)
    assert pq.read_table("r.parquet")["score"].to_pylist() == [0.5, 1.5, None, 9.0]
    assert pushopt.read_results("r.parquet") == more


@given(st.text(st.sampled_from("a '\"=\r\n\t,;\\\0\xa0\u2028")))
def test_any_name_survives_a_csv_file(name):
    Path("names.csv").write_text(csv_text(["n", "name"], [[1, name]]), "utf-8", newline="\r\n")
    [(_, cells)] = read_spreadsheet(Path("names.csv"), ["name"]).rows(["name"])
    assert text_of(cells["name"]) == name


@pytest.mark.parametrize("out", ["results.csv", "results.parquet"])
def test_results_of_format_1_resume(out):
    shutil.copytree(DATA / "format-1", ".", dirs_exist_ok=True)
    old = pushopt.read_results(out)
    more = run("batch", function="F9", runs=3, out=out, resume=True)
    assert more["error"][:2] == old["error"] and pushopt.read_results(out) == more
    assert [value is None for value in more["aocc"].to_pylist()] == [True, True, False]


def test_budgets_may_be_given_for_each_dimension():
    results = run(dim="2,10", budget="10d,1e2D,100", runs=1, problem=offset(0), function="F1")
    assert results["budget"].to_pylist() == [20, 200, 100, 100, 1000, 30, 300, 100]
    for wrong in ("D", "0D", "1.5D", "10DD", "1e9D"):
        with pytest.raises(InputError, match="budget"):
            run(budget=wrong)
