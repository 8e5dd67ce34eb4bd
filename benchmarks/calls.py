"""The calls that have no command, and their peers. Each is timed in a process of its own.

A case takes the size, and returns the work to time and how many units of it there are.
"""

import contextlib
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import measure, seconds, show

import pushopt

CASES = {}
AXES = 10, 100
EVALUATIONS = 1000, 10_000


def case(name, unit, sizes, needs="pushopt"):
    def register(function):
        if find_spec(needs):
            CASES[name] = function, unit, sizes
        return function

    return register


def bowl(x):
    return np.dot(x, x)


class Spent(Exception):
    pass


def minimiser(name, search):
    """`search(f, bounds, budget)` is run again until it has made the budget's calls."""

    def prepare(large):
        bounds, budget = [(-5, 4)] * AXES[large], EVALUATIONS[large]

        def work():
            left = iter(range(budget - 1))

            def counted(x):
                if next(left, None) is None:
                    raise Spent
                return bowl(x)

            with contextlib.suppress(Spent):
                while True:
                    search(counted, bounds, budget)

        return work, budget

    case(name, "evaluation", "10-D × 1,000; 100-D × 10,000")(prepare)


def alone(f, bounds, budget):
    point = np.ones(len(bounds))
    for _ in range(budget):
        f(point)


def ask_and_tell(f, bounds, budget):
    search = pushopt.AskTell(bounds, budget=budget, seed=1)
    while not search.done:
        search.tell(f(search.ask()))


def cma_es(f, bounds, budget):
    import cma

    options = {"bounds": list(bounds[0]), "verbose": -10}
    cma.CMAEvolutionStrategy(np.ones(len(bounds)), 2, options).optimize(f)


def scipy_method(name, f, bounds, budget):
    from scipy import optimize

    getattr(optimize, name)(f, bounds)


minimiser("the objective alone", alone)
minimiser("minimize", lambda f, bounds, budget: pushopt.minimize(f, bounds, budget=budget, seed=1))
minimiser("AskTell", ask_and_tell)
minimiser("peer: cma", cma_es)
for method in "dual_annealing", "differential_evolution":
    minimiser(f"peer: SciPy's {method}", partial(scipy_method, method))


@case("minimize, compiled objective", "evaluation", "10-D × 1,000; 100-D × 10,000")
def compiled(large):
    import numba

    f, bounds = numba.njit(lambda x: (x * x).sum()), [(-5, 4)] * AXES[large]
    return partial(pushopt.minimize, f, bounds, budget=EVALUATIONS[large]), EVALUATIONS[large]


def bumpy(x):
    """No optimiser finds all its minima, so every stage of `general` gets its share of the time."""
    return np.dot(x, x) - 3 * np.cos(5 * x[::-1] + x).sum()


def minimize_case(name, sizes, settings):
    """`settings(large)` gives the arguments of one call."""

    def prepare(large):
        given = {"fun": bumpy, "bounds": [(-5, 4)] * 10, "budget": (1000, 10_000)[large], "seed": 1}
        given |= settings(large)

        def work():
            with TemporaryDirectory() as folder:
                log = {"log": Path(folder, "log.jsonl")} if "log" in given else {}
                pushopt.minimize(**given | log)

        return work, given["budget"]

    case(f"minimize, {name}", "evaluation", sizes)(prepare)


def variables(large):
    kinds = (
        pushopt.Real(-5, 4),
        pushopt.Integer(0, 50),
        pushopt.Real(1e-4, 1, log=True),
        pushopt.Choice([1, 2, 5]),
    )
    bounds = {f"x{number}": kinds[number % 4] for number in range(8)}
    return {"fun": lambda x: bumpy(np.array([*x.values()], float)), "bounds": bounds}


LENGTHS = "1,000 calls; 10,000"
minimize_case(
    "bumpy", "2-D × 1,000; 1,000-D × 10,000", lambda n: {"bounds": [(-5, 4)] * (2, 1000)[n]}
)
minimize_case("bumpy, long", "10-D × 1e5; × 1e6", lambda large: {"budget": 10 ** (5 + large)})
minimize_case("with a log", LENGTHS, lambda _: {"log": True})
minimize_case("8 mixed variables", LENGTHS, variables)
minimize_case("a constraint", LENGTHS, lambda _: {"constraints": {"type": "ineq", "fun": np.sum}})
minimize_case("noisy", LENGTHS, lambda _: {"noisy": True})
minimize_case(
    "workers", "2; 64, at 10,000 calls", lambda n: {"workers": (2, 64)[n], "budget": 10_000}
)


@case("evaluate, a problem in Python", "evaluation", "10-D × 1,000; 100-D × 10,000")
def own_problem(large):
    problem, budget = pushopt.problem(bowl, [(-5, 4)] * AXES[large]), EVALUATIONS[large]
    options = {"problem": problem, "budget": budget, "runs": 2, "progress": False}
    return partial(pushopt.evaluate, "general", **options), 2 * budget


def benchmark_function(peer, number, batch, large):
    dim = (10, 50)[large]
    points = np.random.default_rng(1).uniform(-3, 3, (10_000 if batch else 100, dim))
    if peer:
        from optproblems import cec2005

        f, points = getattr(cec2005, f"F{number}")(dim).objective_function, points.tolist()
    else:
        f = pushopt.benchmarks.cec2005(number, dim)
    return (partial(f, points) if batch else lambda: list(map(f, points))), len(points)


for number in 10, 22:
    for name, peer, batch in [
        (f"cec2005, F{number}, a batch", False, True),
        (f"cec2005, F{number}, a point", False, False),
        (f"peer: optproblems, F{number}", True, False),
    ]:
        register = case(name, "point", "10-D; 50-D", "optproblems" if peer else "pushopt")
        register(partial(benchmark_function, peer, number, batch))


@case("execute", "call", "100 points in 10-D; 1,000 in 100-D")
def execute(large):
    text = "(" + "vector.dup 0.5 vector.scale vector.+ " * (25, 250)[large] + ")"
    options = {"vector": [np.ones(AXES[large])], "step_limit": 2000}
    return partial(pushopt.interpreter.execute, text, **options), 1


def illumination(container, selector, large):
    from pushopt.qd import Archive, Grid, QualityDiversity, arm

    holder = Grid([(100, 330)[large]] * 2)
    if container == "archive":
        holder = Archive(2, distance=(0.01, 0.0025)[large])
    loop = QualityDiversity(holder, selector, create=arm.create, vary=arm.vary)
    loop.run(arm.evaluate, 3000)
    return partial(loop.run, arm.evaluate, 500), 500


COLLECTIONS = "about 6,000 members; 60,000"
for container, selector in ("grid", "random"), ("grid", "curiosity"), ("archive", "curiosity"):
    register = case(f"QualityDiversity, {container}, {selector}", "batch", COLLECTIONS)
    register(partial(illumination, container, selector))


@case("peer: pyribs, grid, random", "batch", COLLECTIONS, needs="ribs")
def pyribs(large):
    from ribs.archives import GridArchive
    from ribs.emitters import GaussianEmitter
    from ribs.schedulers import Scheduler

    from pushopt.qd import arm

    bins = [(100, 330)[large]] * 2
    archive = GridArchive(solution_dim=arm.GENES, dims=bins, ranges=[(0, 1)] * 2, seed=1)
    options = {"x0": np.full(arm.GENES, 0.5), "bounds": [(0, 1)] * arm.GENES, "seed": 1}
    scheduler = Scheduler(archive, [GaussianEmitter(archive, sigma=0.1, batch_size=200, **options)])

    def run(batches):
        for _ in range(batches):
            scheduler.tell(*arm.evaluate(scheduler.ask()))

    run(3000)
    return partial(run, 500), 500


def table():
    rows = []
    for name, (_, unit, sizes) in CASES.items():
        small, large = (measure([sys.executable, __file__, name, large]) for large in (0, 1))
        cells = float(small.last_word), small.megabytes, float(large.last_word), large.megabytes
        rows.append([name, unit, sizes, *cells])
    show(
        "Microseconds for each unit",
        ["call", "unit", "small; large", "small", "MB", "large", "MB"],
        rows,
        3,
    )


if __name__ == "__main__":
    work, units = CASES[sys.argv[1]][0](int(sys.argv[2]))
    print(seconds(work) / units * 1e6)
