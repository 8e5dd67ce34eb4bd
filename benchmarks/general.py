"""Score optimisers on 3,780 fresh problems of `--preset general`: general.py [--stages] SOURCE...

None of the problems is in a test set. With --stages, the first is also run without each stage.
"""

import sys
from dataclasses import replace

from common import show

import pushopt
from pushopt.gp.units import flat
from pushopt.interpreter import stages
from pushopt.runs.workers import Workers
from pushopt.settings.training import Training
from pushopt.training.fitness import FitnessFunction, InstanceSet

RUNS = 20  # Of each family in each dimension.


def without_each_stage(optimiser):
    [routine] = optimiser.routines
    parts = stages.split(routine.program.tokens[1:-1])
    for place in range(len(parts)):
        program = flat(stages.join(parts[:place] + parts[place + 1 :]))
        routines = (routine._replace(program=program),)
        yield f"without stage {place + 1}", replace(optimiser, routines=routines)


sources = [word for word in sys.argv[1:] if word != "--stages"]
optimisers = {source: pushopt.Optimiser.load(source) for source in sources}
if "--stages" in sys.argv:
    optimisers.update(without_each_stage(optimisers[sources[0]]))
validation = InstanceSet(FitnessFunction(Training.of({"preset": "general"})), RUNS, "validation")
with Workers(None) as workers:
    scores = workers.map(validation.run_errors, list(optimisers.values()))
rows = []
for name, each in zip(optimisers, scores, strict=True):
    gaps = each - scores[0]
    error = gaps.std() / gaps.size**0.5
    rows.append([name, f"{each.mean():.3f}", f"{gaps.mean():+.3f} ± {error:.3f}"])
show("Validation", ["", "score", "less the first's"], rows)
