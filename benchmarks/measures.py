"""Do the share of targets and AOCC agree with the tools of COCO and IOHprofiler?

It needs `pip install ioh coco-experiment cocopp iohinspector`. One experiment is logged for both:
by `ioh_logs`, and by giving every point of every run to COCO's own functions and observer.
"""

import os
import urllib.error
import urllib.request
import warnings
from functools import partial
from tempfile import TemporaryDirectory
from unittest import mock

import cocoex
import ioh
import iohinspector
import numpy as np

import pushopt
from pushopt.report.layout import Table, markdown

OPTIMISERS = ["strategy", "slsqp", "random-search"]
DIM, RUNS, BUDGET = 5, 3, 500
GRID = {"dims": DIM, "runs": RUNS, "budget": BUDGET, "workers": 1, "progress": False}
TARGETS = 10.0 ** (np.arange(10, -41, -1) / 5)

# On import, cocopp fetches a list of its online archives, which this check has no use for.
offline = mock.patch.object(urllib.request, "urlretrieve", side_effect=urllib.error.URLError(""))
with offline, warnings.catch_warnings(action="ignore"):
    import cocopp


def points_of(optimiser, errors):
    """The points of each run, by function and instance. The same seed gives the same runs."""
    points = {}

    def make(number, dim, run):
        function, seen = ioh.get_problem(number, run, dim), []
        points[number, run] = seen

        def watched(x):
            seen.append(x.copy())
            return function(x)

        return pushopt.problem(watched, function.bounds, minimum=function.optimum.y)

    suite = pushopt.Suite({f"BBOB{number}": partial(make, number) for number in range(1, 25)})
    assert pushopt.evaluate(optimiser, functions=suite, **GRID)["error"] == errors
    return points


def cocopp_share(optimiser, points):
    observer = cocoex.Observer("bbob", f"result_folder: {optimiser}")
    for problem in cocoex.Suite("bbob", f"instances: 1-{RUNS}", f"dimensions: {DIM}"):
        problem.observe_with(observer)
        for point in points[problem.id_function, problem.id_instance]:
            problem(point)
    with offline, warnings.catch_warnings(action="ignore"):
        functions = cocopp.pproc.DataSetList(observer.result_folder)
    assert len(functions) == 24
    return np.mean([np.array(each.detEvals(TARGETS)) <= BUDGET for each in functions])


def iohinspector_aocc(folder):
    """Its AOCC, and the same moved from [0, budget] to the evaluations 1 to budget.

    It counts the first value twice and the last not at all, where the MA-BBOB competition and
    pushopt count each once.
    """
    manager = iohinspector.DataManager()
    manager.add_folder(folder)
    data = iohinspector.transform_fval(manager.load(include_meta_data=True), lb=1e-8, ub=1e2)
    [aocc] = iohinspector.get_aocc(data, BUDGET, free_vars=["algorithm_name"])["AOCC"]
    rises = [run["eaf"].max() - run["eaf"].min() for run in data.partition_by("data_id")]
    assert len(rises) == 24 * RUNS
    return aocc, aocc + np.mean(rises) / BUDGET


def row(optimiser):
    results = pushopt.evaluate(optimiser, functions="bbob", ioh_logs=optimiser, **GRID)
    ours = pushopt.compare(results)
    share, aocc = (table["mean"][0].as_py() for table in (ours.targets, ours.aocc))
    theirs = cocopp_share(optimiser, points_of(optimiser, results["error"]))
    figures = share, theirs, aocc, *iohinspector_aocc(optimiser)
    return [optimiser, *(f"{figure:.6f}" for figure in figures)]


with TemporaryDirectory() as scratch:
    os.chdir(scratch)
    cocoex.log_level("warning")
    columns = ["optimiser", "targets", "cocopp", "AOCC", "iohinspector", "the same, from 1"]
    title = f"BBOB in {DIM}-D, {RUNS} instances, {BUDGET} evaluations"
    print(markdown(Table(title, columns, [row(optimiser) for optimiser in OPTIMISERS])))
