"""What each idea in `--preset general` is worth: ideas.py [SECONDS [VARIANT...]].

Every variant of the search gets the same processor time, with each of three seeds. The best of its
last programs is then scored on instances that no search sees.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product

import numpy as np

from pushopt.gp.search import GPSearch
from pushopt.gp.tuning import tune
from pushopt.qd.programs import ProgramIlluminator
from pushopt.runs.workers import Workers
from pushopt.settings.gp import Evolution
from pushopt.training.fitness import FitnessFunction, InstanceSet
from pushopt.training.racing import Race

# The preset, cut down so that it gets somewhere in under a minute.
SMALL = {"preset": "general", "budget": 1000, "budget_spread": 15}
SMALL |= {"functions": "generated", "dims": (5, 10, 20, 40), "runs": 1, "final_runs": 13}
BREEDING = {"population": 128, "heats": 4, "selection": "tournament"}
SEEDS = 11, 12, 13
TUNING_ROUNDS = 30
PLAIN, EVOLVED_SWARM, DIVERSITY = "the small search", "evolved swarm size", "quality-diversity"
VARIANTS = {
    PLAIN: {},
    "the paper's instructions": {"instructions": "paper", "offset_range": (-0.5, 0.5)},
    "extended and lean instructions": {"instructions": "extended,lean"},
    "tree genomes": {"genome": "tree"},
    "no perturbation of literals": {"perturbation": 0},
    "no racing": {"heats": 1},
    "mean error as fitness": {"fitness": "error"},
    "ε-lexicase": {"selection": "epsilon-lexicase"},
    "a population of 400": {"population": 400, "heats": 5},
    "neighbourhoods": {"geography_radius": 4},
    EVOLVED_SWARM: {"instructions": "extended,integer.erc,vector.best,vector.current"},
    DIVERSITY: {"batch_size": 40, "reassessments": 8},
}


class SwarmFitnessFunction(FitnessFunction):
    """A program's first integer is half its swarm size."""

    def optimiser(self, program):
        sizes = (abs(int(token)) for token in program.tokens if token.lstrip("-").isdigit())
        return replace(super().optimiser(program), swarm=max(1, 2 * next(sizes, 0)))


def general(**changes):
    return FitnessFunction(Evolution.of(SMALL | changes).training)


def score(optimiser):
    return InstanceSet(general(), 20, "validation").mean_error(optimiser)


def search(name, seed, seconds):
    kind = ProgramIlluminator if name == DIVERSITY else GPSearch
    settings = SMALL | (BREEDING if kind is GPSearch else {}) | VARIANTS[name] | {"seed": seed}
    run = kind(kind.settings_group.of(settings))
    if name == EVOLVED_SWARM:
        run.fitness_function = SwarmFitnessFunction(run.settings.training)
    with Workers(1) as workers:
        run.prepare(workers)
        end = time.process_time() + seconds
        while time.process_time() < end:
            run.advance(workers)
        if name == DIVERSITY:
            programs = list(run.loop.collection()["genome"][:16])
        else:
            order = np.argsort(run.latest.fitness)
            programs = [run.latest.programs[index] for index in order[:16]]
        scores = Race(InstanceSet(run.fitness_function, 4, "choose"), 4).scores(programs, workers)
    return run.fitness_function.optimiser(programs[scores.fitness.argmin()])


def tuned(optimiser, seed):
    with Workers(1) as workers:
        program = tune(optimiser.routines[0].program, general(seed=seed), TUNING_ROUNDS, workers)
    return optimiser.with_program(0, program)


def show(name, scores):
    each = ", ".join(f"{score:.3f}" for score in sorted(scores))
    print(f"| {name} | {np.mean(scores):.3f} | {each} |", flush=True)


if __name__ == "__main__":
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 40
    names = sys.argv[2:] or VARIANTS
    print("| Search | Mean score | Each seed |\n|---|---:|---|")
    with ProcessPoolExecutor() as pool:
        jobs = {job: pool.submit(search, *job, seconds) for job in product(names, SEEDS)}
        for name in names:
            winners = [jobs[name, seed].result() for seed in SEEDS]
            show(name, [score(winner) for winner in winners])
            if name == PLAIN:
                show("then tuned", [score(each) for each in map(tuned, winners, SEEDS)])
                routines = tuple(winner.routines[0] for winner in winners)
                show("a pool of the three", [score(replace(winners[0], routines=routines))])
