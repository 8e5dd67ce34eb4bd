"""Write docs/paper.md and its figures: paper.py STUDY PUBLISHED_CSV FOLDER.

STUDY is made by `pushopt study examples/paper.toml`. Pools and results are kept in FOLDER, so the
script resumes.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import gmean, rankdata, wilcoxon

import pushopt
from pushopt.experiments.merging import merge
from pushopt.experiments.significance import verdicts
from pushopt.experiments.statistics import Setting, group
from pushopt.report.comparisons import lowest_marked
from pushopt.report.layout import Table, markdown, shown
from pushopt.settings.functions import SUITES
from pushopt.settings.training import Training
from pushopt.training.fitness import FitnessFunction, InstanceSet

DOCS = Path(__file__).parents[1] / "docs"
FUNCTIONS, DIMS, BUDGETS, SIZES = SUITES["paper"], (10, 30, 50), (1000, 10_000), (1, 5, 10, 20)
RIVAL, PUBLISHED = "g-cma-es", "published"

study, published_file, folder = pushopt.Run(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3])
ranking = study.table("ranking").to_pylist()
winners = {row["function"]: row for row in ranking if row["rank"] == 1}
TRAINED, SWARMS = list(winners), study.record["settings"]["swarms"]


def saved(name, optimiser):
    (folder / "optimisers").mkdir(parents=True, exist_ok=True)
    optimiser.save(path := folder / "optimisers" / f"{name}.json")
    return path


def run(name, sources, shifted, **grid):
    """The errors by setting, function and optimiser, and the table that they come from."""
    out = folder / f"{name}{'shifted' if shifted else 'plain'}.parquet"
    table = pushopt.evaluate(
        sources, functions="paper", shifted=shifted, out=out, resume=True, **grid
    )
    return group(merge(table)), table


singles = [
    saved(f"paper-{name.lower()}", pushopt.Run(study.path / row["batch"]).optimiser)
    for name, row in winners.items()
]
BEST = [path.stem for path in singles]
pools = {}
for name in TRAINED:
    for size, pool in zip(SIZES, pushopt.hybrid(study, function=name, top=SIZES), strict=True):
        pools[f"{name}-{size}"] = pool
for swarm in SWARMS:
    pools[f"all-swarm{swarm}-20"] = pushopt.hybrid(study, swarm=swarm, top=20)[0]
# The best hybrid is chosen on fresh instances of the five training functions together.
instance_set = InstanceSet(
    FitnessFunction(Training.of({"functions": TRAINED})), 100, "choose a hybrid"
)
scores = {
    name: float(gmean(instance_set.run_errors(pool).mean(axis=1)))
    for name, pool in pools.items()
    if len(pool.routines) > 1
}
best_hybrid = min(scores, key=scores.get)
saved("paper-hybrid", pools[best_hybrid])
for name, pool in list(pools.items()):
    # Dealing needs a member for each program, so a smaller swarm is enlarged for both rivals.
    if name.endswith("-20"):
        crowd = replace(pool, swarm=max(pool.swarm, 20))
        pools[f"{name}-dealt"] = replace(crowd, assignment="member")
        if crowd != pool:
            pools[f"{name}-drawn"] = crowd
pool_files = {name: saved(name, pool) for name, pool in pools.items()}

errors, tables, hybrid_errors = {}, {}, {}
for shifted in (False, True):
    found, tables[shifted] = run("", [*singles, RIVAL], shifted, dims=DIMS, budget=BUDGETS)
    errors |= found
    hybrid_errors[shifted] = run("hybrids-", pool_files.values(), shifted, dims=50)[0][
        Setting(shifted, 50, 1000)
    ]
summary = pushopt.compare(tables[False], published=published_file).summary.to_pylist()
published = {
    (row["dim"], row["budget"], row["function"]): row for row in summary if row["runs"] is None
}


def sheet(title, columns, rows, labels=1):
    return markdown(Table(title, columns, rows, labels))


def mean(setting, function, name):
    if name == PUBLISHED:
        return published[setting.dim, setting.budget, function]["mean"]
    return float(errors[setting][function][name].mean())


def mean_ranks(setting, rival):
    means = [[mean(setting, function, name) for name in (*BEST, rival)] for function in FUNCTIONS]
    return rankdata(means, axis=1).mean(axis=0).tolist()


def words(pairs):
    """Of each pair of samples, whether the first wins. The pairs are one family of tests."""
    return [("loses", "ties", "wins")[verdict + 1] for verdict in verdicts(pairs, 0.05)]


def tally(pairs):
    found = words(pairs)
    return "/".join(str(found.count(word)) for word in ("wins", "ties", "loses"))


def training_sheet():
    rows = []
    for name in TRAINED:
        batches = [
            [row["error"] for row in ranking if (row["function"], row["swarm"]) == (name, swarm)]
            for swarm in SWARMS
        ]
        rows.append(
            [
                name,
                *(
                    f"{shown(min(each))} / {shown(float(np.median(each)))} ({len(each)})"
                    for each in batches
                ),
            ]
        )
    return sheet(
        "Best / median winner on fresh training instances (runs)",
        ["function", *(f"swarm {swarm}" for swarm in SWARMS)],
        rows,
    )


def means_sheets():
    names = (*BEST, RIVAL, PUBLISHED)
    return "\n".join(
        sheet(
            f"Mean error: {setting}",
            ["function", *names],
            [
                [function, *lowest_marked([mean(setting, function, name) for name in names])]
                for function in FUNCTIONS
            ],
        )
        for setting in errors
        if not setting.shifted
    )


def claim_1():
    rows = []
    for dim in (10, 30):
        settings = [Setting(shifted, dim, 1000) for shifted in (False, True)]
        plain, moved = (
            words(
                [
                    (errors[each][name][f"paper-{name.lower()}"], errors[each][name][RIVAL])
                    for name in TRAINED
                ]
            )
            for each in settings
        )
        for name, first, second in zip(TRAINED, plain, moved, strict=True):
            ours, theirs, paper = (
                mean(settings[0], name, who) for who in (f"paper-{name.lower()}", RIVAL, PUBLISHED)
            )
            rows.append(
                [
                    name,
                    dim,
                    ours,
                    theirs,
                    first,
                    paper,
                    "lower" if ours < paper else "higher",
                    second,
                ]
            )
    columns = [
        "function",
        "dim",
        "its optimiser",
        RIVAL,
        "test",
        PUBLISHED,
        "its mean is",
        "test, shifted",
    ]
    return sheet("Mean error on the training function, at 1,000 evaluations", columns, rows, 2)


def rank_sheet(budget):
    rows = []
    for dim in DIMS:
        for shifted, rival in ((False, PUBLISHED), (False, RIVAL), (True, RIVAL)):
            ranks = mean_ranks(Setting(shifted, dim, budget), rival)
            rows.append(
                [
                    dim,
                    ("shifted" if shifted else "as we run it")
                    if rival == RIVAL
                    else "as published",
                    *lowest_marked(ranks),
                ]
            )
    return sheet(
        f"Mean rank on nine functions at {budget:,} evaluations",
        ["dim", "G-CMA-ES", *BEST, "G-CMA-ES"],
        rows,
        2,
    )


def tests_sheet(budget):
    rows = [
        [
            setting.dim,
            "shifted" if setting.shifted else "plain",
            *(
                tally([(found[name], found[RIVAL]) for found in functions.values()])
                for name in BEST
            ),
        ]
        for setting, functions in sorted(errors.items(), key=lambda pair: pair[0].dim)
        if setting.budget == budget
    ]
    return sheet(
        f"Wins/ties/losses against g-cma-es at {budget:,} evaluations", ["dim", "", *BEST], rows, 2
    )


def claim_3():
    rows = []
    for function in ("F21", "F24"):
        for budget in BUDGETS:
            settings = [
                [Setting(shifted, dim, budget) for dim in DIMS] for shifted in (False, True)
            ]
            counts = [
                tally(
                    [
                        (errors[each][function][RIVAL], errors[each][function][name])
                        for each in kind
                        for name in BEST
                    ]
                )
                for kind in settings
            ]
            lower = sum(
                mean(each, function, PUBLISHED) < mean(each, function, name)
                for each in settings[0]
                for name in BEST
            )
            rows.append([function, budget, *counts, f"{lower} of 15"])
    columns = ["function", "budget", "as we run it", "shifted", "published mean is lower"]
    return sheet(
        "G-CMA-ES's wins/ties/losses against five optimisers in three dimensions", columns, rows, 2
    )


def hybrid_tally(shifted, first, second):
    found = hybrid_errors[shifted]
    return tally([(found[function][first], found[function][second]) for function in FUNCTIONS])


def claim_4():
    rows = [
        [
            name,
            *(
                hybrid_tally(shifted, f"{name}-{size}", f"{name}-1")
                for shifted in (False, True)
                for size in SIZES[1:]
            ),
        ]
        for name in TRAINED
    ]
    columns = ["batch", *(f"top {size}{note}" for note in ("", ", shifted") for size in SIZES[1:])]
    against_best = sheet(
        "Wins/ties/losses of a pool against its best member in training, in 50-D", columns, rows
    )

    specific = [f"{name}-20" for name in TRAINED]
    agnostic = [f"all-swarm{swarm}-20" for swarm in SWARMS]
    ranks, p_values = [], []
    for shifted in (False, True):
        means = [
            [hybrid_errors[shifted][function][name].mean() for name in specific + agnostic]
            for function in FUNCTIONS
        ]
        each = rankdata(means, axis=1)
        ranks.append(lowest_marked(each.mean(axis=0).tolist()))
        p_values.append(
            wilcoxon(
                each[:, : len(specific)].mean(axis=1) - each[:, len(specific) :].mean(axis=1)
            ).pvalue
        )
    rows = [
        [name.removesuffix("-20"), *row]
        for name, *row in zip(specific + agnostic, *ranks, strict=True)
    ]
    rows.append(
        ["p for the two kinds, by a signed-rank test over functions", *map(float, p_values)]
    )
    return (
        against_best
        + "\n"
        + sheet("Mean rank of the pools of 20, in 50-D", ["pool", "plain", "shifted"], rows)
    )


def best_member_in_50_dimensions(name, shifted):
    """The errors of the pool's member with the best mean rank there, chosen with hindsight."""
    pool = pools[f"{name}-20"]
    files = [
        saved(f"{name}-member{place}", replace(pool, routines=(routine,)))
        for place, routine in enumerate(pool.routines)
    ]
    found = run(f"members-{name}-", files, shifted, dims=50)[0][Setting(shifted, 50, 1000)]
    members = list(found["F1"])
    ranks = rankdata(
        [[found[function][member].mean() for member in members] for function in FUNCTIONS], axis=1
    )
    return [found[function][members[ranks.mean(axis=0).argmin()]] for function in FUNCTIONS]


def claim_4_strictly():
    rows = []
    for name in TRAINED:
        pool, cells = f"{name}-20", []
        for shifted in (False, True):
            own = [hybrid_errors[shifted][function][pool] for function in FUNCTIONS]
            cells.append(
                tally(list(zip(own, best_member_in_50_dimensions(name, shifted), strict=True)))
            )
        agnostic = f"all-swarm{pools[pool].swarm}-20"
        rows.append(
            [name, *cells, *(hybrid_tally(shifted, pool, agnostic) for shifted in (False, True))]
        )
    columns = [
        "batch",
        "its best member in 50-D",
        "shifted",
        "the agnostic pool of its swarm size",
        "shifted",
    ]
    return sheet("Wins/ties/losses of each function-specific pool of 20 against", columns, rows)


def claim_5():
    rows = []
    for name in (name.removesuffix("-dealt") for name in pools if name.endswith("-dealt")):
        drawn = f"{name}-drawn" if f"{name}-drawn" in pools else name
        rows.append(
            [
                name.removesuffix("-20"),
                pools[drawn].swarm,
                *(hybrid_tally(shifted, drawn, f"{name}-dealt") for shifted in (False, True)),
            ]
        )
    return sheet(
        "Wins/ties/losses of drawing against dealing, in 50-D",
        ["pool of 20", "swarm", "plain", "shifted"],
        rows,
    )


def published_sheet():
    rows = []
    for function in FUNCTIONS:
        cells = []
        for dim, budget in ((dim, budget) for budget in BUDGETS for dim in DIMS):
            ours = float(np.median(errors[Setting(False, dim, budget)][function][RIVAL]))
            theirs = published[dim, budget, function]["median"]
            far = max(ours, theirs, 1e-8) > 5 * max(min(ours, theirs), 1e-8)
            cells.append(f"{shown(ours)} / {shown(theirs)}" + " (!)" * far)
        rows.append([function, *cells])
    columns = ["function", *(f"{dim}-D, {budget:,}" for budget in BUDGETS for dim in DIMS)]
    return sheet("Median error: g-cma-es / published", columns, rows)


def picture(name, kind, sources, **settings):
    pushopt.plot(kind, sources, out=DOCS / "pictures" / f"{name}.png", overwrite=True, **settings)
    return f"![{name}](pictures/{name}.png)\n"


parts = {
    "best_hybrid": best_hybrid,
    "training": training_sheet() + "\n" + picture("winners", "winners", study),
    "profiles": picture(
        "profiles", "profiles", [study.path / winners[name]["batch"] for name in ("F9", "F12")]
    ),
    "means": means_sheets(),
    "convergence": picture("convergence", "convergence", tables[False], dims=10, budget=1000),
    "claim_1": claim_1(),
    "claim_2": rank_sheet(1000) + "\n" + tests_sheet(1000),
    "claim_3": claim_3() + "\n" + rank_sheet(10_000) + "\n" + tests_sheet(10_000),
    "claim_4": claim_4()
    + "\n"
    + picture(
        "pools",
        "pools",
        [pool_files[f"{name}-{size}"] for name in TRAINED for size in SIZES],
        functions=TRAINED,
        dims=50,
        runs=25,
    ),
    "claim_4_strictly": claim_4_strictly(),
    "claim_5": claim_5(),
    "published": published_sheet(),
}
picture("trajectories", "trajectories", [singles[1], "everyday"], functions="F1,F9,F12,F13")
(DOCS / "paper.md").write_text(
    Path(__file__).with_suffix(".md").read_text(encoding="utf-8").format(**parts), encoding="utf-8"
)
