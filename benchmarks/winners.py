"""Write docs/winners.md and its figures: winners.py BATCH, from the text in winners.md.

BATCH is made by `pushopt evolve --function F9 --repeats 5`.
"""

import sys
import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import pushopt
from pushopt.report.explanation import STARTS, sentences
from pushopt.report.layout import Table, markdown, percent, shown
from pushopt.report.pseudocode import pseudocode

DOCS = Path(__file__).parents[1] / "docs"
FUNCTIONS = ("F1", "F9", "F12", "F13", "F14")
QUIET = {"workers": 1, "progress": False}


def explained(optimiser, function):
    return pushopt.explain(optimiser, function=function, dim=10, budget=1000, **QUIET)


def listing(optimiser):
    code = textwrap.fill(str(optimiser.routines[0].program), 100, break_on_hyphens=False)
    return textwrap.indent(f"{code}\n\n{pseudocode(optimiser, key=False)}", "    ")


def medians(optimiser):
    results = pushopt.evaluate(
        optimiser, functions=FUNCTIONS, dim=10, budget=1000, runs=25, **QUIET
    )
    names, errors = np.array(results["function"]), np.array(results["error"])
    return [float(np.median(errors[names == name])) for name in FUNCTIONS]


def behaviour(title, optimisers, function):
    rows = []
    for name, optimiser in optimisers.items():
        found = explained(optimiser, function)
        origin = max(found.origins, key=found.origins.get)
        first, *_, last = found.phases["step"].to_pylist()
        moves = STARTS[origin], found.axes[1], f"{shown(first)} → {shown(last)}"
        rows.append([name, optimiser.size, *moves, percent(found.leaves_box), *medians(optimiser)])
    columns = ["", "points", "mostly from", "axes", "step", "leaves the box", *FUNCTIONS]
    return markdown(Table(title, columns, rows))


def picture(name, optimisers, functions):
    with TemporaryDirectory() as folder:  # A panel is named after its optimiser's file.
        files = [Path(folder) / f"{label}.json" for label in optimisers]
        for file, optimiser in zip(files, optimisers.values(), strict=True):
            optimiser.save(file)
        out = DOCS / "pictures" / f"{name}.png"
        pushopt.plot("trajectories", files, functions=functions, out=out, overwrite=True)
    return f"![Trajectories in 2-D](pictures/{name}.png)\n"


winners = {f"paper-{name.lower()}": pushopt.Optimiser.load(f"paper-{name}") for name in FUNCTIONS}
parts = {"winners_picture": picture("winners-moving", winners, "F1,F9,F12")}
for function, optimiser in zip(FUNCTIONS, winners.values(), strict=True):
    words = " ".join(sentences(explained(optimiser, function)))
    parts[function] = f"{listing(optimiser)}\n\n{textwrap.fill(words, 120)}\n"

runs = pushopt.Run(sys.argv[1]).members()[:5]
fresh = {f"run {number}": run.optimiser for number, run in enumerate(runs, 1)}
parts["fresh"] = behaviour("Five runs on F9", fresh, "F9")
parts["fresh_picture"] = picture("runs-moving", fresh, "F9")
parts["fresh_programs"] = "\n\n".join(f"{n.title()}:\n\n{listing(o)}" for n, o in fresh.items())

pool = pushopt.Optimiser.load("paper-hybrid")
members = {f"program {place + 1}": pool.with_only([place]) for place in range(len(pool.routines))}
everyone = {"paper-hybrid": pool} | members
parts["members"] = behaviour("The pool and its programs, on F12", everyone, "F12")
parts["hybrid_picture"] = picture("hybrid-moving", everyone, "F12")
found = explained(pool, "F12")
rows = [
    [
        f"program {made['program']}",
        *(percent(made[name]) for name in ("moves", "new_best")),
        made["axes"],
        made["step"],
        f"×{shown(removed['error'] / found.error)}",
        f"{removed['p']:.2g}",
    ]
    for made, removed in zip(found.makers.to_pylist(), found.removals.to_pylist(), strict=True)
]
columns = ["", "of moves", "new best", "axes", "step", "mean error without it", "p"]
parts["shares"] = markdown(Table("Inside the pool, on F12", columns, rows))

template = Path(__file__).with_suffix(".md").read_text(encoding="utf-8")
(DOCS / "winners.md").write_text(template.format(**parts), encoding="utf-8")
