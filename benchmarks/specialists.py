"""Specialists for five families of problems, beside the best baselines.

    python benchmarks/specialists.py FOLDER [FAMILY ...]

The preset was settled on the first two families. A run that is already in the folder is reused.
"""

import sys
from pathlib import Path

from common import show

import pushopt
from pushopt.settings.gp import SpecialistOptions

HERE = Path(__file__).parent
FAMILIES = {
    "controller": HERE.parent / "examples" / "controller.py:plant",
    "kinetics": HERE / "specialist_families.py:kinetics",
    "spectrum": HERE / "specialist_families.py:spectrum",
    "arm": HERE / "specialist_families.py:arm",
    "coating": HERE / "specialist_families.py:coating",
}
# A count of generations, in place of a time, gives the same result on a slower machine.
SEARCH = {"preset": "specialist", "budget": 100, "generations": 60, "seed": 1}
SEARCH["baselines"] = *SpecialistOptions.baselines, "cma-es"

if __name__ == "__main__":
    folder, *names = sys.argv[1:]
    for name in names or FAMILIES:
        problem, out = str(FAMILIES[name]), Path(folder, name)
        run = pushopt.evolve(**SEARCH, problem=problem, out=out, resume=True, workers=1)
        verdict = run.table("verdict")
        show(name, verdict.column_names, [[*row.values()] for row in verdict.to_pylist()], 2)
        print(run.optimiser.provenance["verdict"], end="\n\n", flush=True)
