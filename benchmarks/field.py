"""Compare optimisers with the strongest baselines, on four test sets, by each one's own measure.

    python benchmarks/field.py FOLDER general [--published SHARES.csv] [--ma-bbob TABLES]

FOLDER keeps every run. So the command resumes, and a new optimiser costs only its own runs.
"""

import argparse
from pathlib import Path

import pushopt

STRONG = "slsqp", "cma-es", "arrde"


def experiments(options):
    """By name: the baselines, the grid, and the tables of `compare` that suit it."""
    mixtures = f"ma-bbob:{options.ma_bbob}" if options.ma_bbob else "ma-bbob"
    unseen = {"functions": "unseen", "shifted": True, "dims": (10, 30, 50), "runs": 10}
    return {
        # Published entrants stand in for the baselines that would take days here.
        "bbob": (
            ["slsqp"],
            {"functions": "bbob", "dims": (2, 5, 10, 20, 40), "budget": "10D,100D,1000D"},
            "targets",
        ),
        "ma-bbob": (
            [*STRONG, "bipop-cma-es", "bobyqa"],
            {"functions": mixtures, "dims": (2, 5), "budget": "2000D", "runs": 100},
            "aocc",
        ),
        "cec2011": (
            [
                *STRONG,
                "l-shade",
                "l-bfgs-b",
                "nelder-mead",
                "dual-annealing",
                "differential-evolution",
            ],
            {"functions": "cec2011", "budget": (1000, 20_000)},
            "ranks",
        ),
        "cec2005": ([*STRONG, "g-cma-es"], unseen | {"budget": (1000, 10_000)}, "ranks,tests"),
    }


def main(options):
    options.folder.mkdir(parents=True, exist_ok=True)
    for name, (baselines, grid, tables) in experiments(options).items():
        path = options.folder / f"{name}.parquet"
        pushopt.evaluate(
            [*options.optimisers, *baselines], out=path, resume=True, **{"runs": 5} | grid
        )
        comparison = pushopt.compare(path, published=options.published if name == "bbob" else None)
        print(
            f"# {name}\n\n{pushopt.format_comparison(comparison, tables=tables.split(','))}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("optimisers", nargs="+")
    parser.add_argument("--published", type=Path, help="a table of COCO's shares of targets")
    parser.add_argument(
        "--ma-bbob", type=Path, help="a folder of the competition's instance tables"
    )
    main(parser.parse_args())
