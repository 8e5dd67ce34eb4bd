"""`minimize` beside Optuna's samplers, on mixed and constrained problems: pip install optuna cmaes

    python benchmarks/mixed.py CACHE.jsonl [tests|tuning] [SEEDS] [OPTIMISER]

All get the same information: every call gives the value and the constraints, and counts. Optuna's
runs are slow, so they are kept in CACHE.
"""

import json
import math
import sys
import warnings
from pathlib import Path

import mixed_problems
import numpy as np
import optuna
from scipy.stats import rankdata

import pushopt

BUDGETS = 100, 300, 1000
PEERS = "tpe", "tpe-multivariate", "cma-es"


def feasible_value(value, constraints):
    return value if min(constraints, default=0) >= 0 else math.inf


def by_pushopt(problem, budget, seed, optimiser):
    variables, function = problem()
    search = pushopt.AskTell(variables, budget=budget, seed=seed, optimiser=optimiser)
    while not search.done:
        value, constraints = function(search.ask())
        search.tell(value, constraints=constraints)
    return search.result.fun if search.result.success else math.inf


def suggested(trial, name, variable):
    if isinstance(variable, pushopt.Choice):
        return trial.suggest_categorical(name, variable.values)
    suggest = trial.suggest_int if isinstance(variable, pushopt.Integer) else trial.suggest_float
    return suggest(name, variable.low, variable.high, log=variable.log)


def by_optuna(problem, peer, seed):
    """Its samplers do not plan by a budget, so one run serves all three."""
    (variables, function), found = problem(), []
    if peer == "cma-es":
        discrete = any(isinstance(each, pushopt.Integer) for each in variables.values())
        choices = optuna.samplers.TPESampler(seed=seed)  # CMA-ES cannot sample those.
        sampler = optuna.samplers.CmaEsSampler(
            seed=seed, with_margin=discrete, independent_sampler=choices
        )
    else:
        sampler = optuna.samplers.TPESampler(
            seed=seed,
            multivariate=peer != "tpe",
            constraints_func=lambda trial: trial.user_attrs["outside"],
        )

    def objective(trial):
        value, constraints = function({n: suggested(trial, n, v) for n, v in variables.items()})
        found.append(feasible_value(value, constraints))
        trial.set_user_attr("outside", [-float(each) for each in constraints] or [0.0])
        violation = sum(max(0, -each) for each in constraints)
        # The CMA-ES sampler takes no constraints, so it gets Deb's rules as a penalty.
        return 1e9 * (1 + violation) if peer == "cma-es" and violation else value

    optuna.create_study(sampler=sampler).optimize(objective, n_trials=max(BUDGETS))
    return [float(min(found[:budget])) for budget in BUDGETS]


def cached(path, problem, peer, seed):
    key, lines = [problem.__name__, peer, seed], path.read_text().splitlines()
    for stored, values in map(json.loads, lines):
        if stored == key:
            return values
    values = by_optuna(problem, peer, seed)
    with path.open("a") as file:
        print(json.dumps([key, values]), file=file)
    return values


def main(cache, problems="tests", seeds=11, optimiser="general"):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    Path(cache).touch()
    seeds, found = range(int(seeds)), {budget: [] for budget in BUDGETS}
    print(f"| problem | calls | pushopt | {' | '.join(PEERS)} |\n|---|" + "---:|" * 5)
    for problem in getattr(mixed_problems, problems.upper()):
        peers = [[cached(Path(cache), problem, peer, seed) for seed in seeds] for peer in PEERS]
        for place, budget in enumerate(BUDGETS):
            ours = [by_pushopt(problem, budget, seed, optimiser) for seed in seeds]
            medians = np.median([ours, *np.array(peers)[:, :, place]], axis=1)
            found[budget].append(medians)
            cells = (f"**{m:.5g}**" if m == medians.min() else f"{m:.5g}" for m in medians)
            print(
                f"| {problem.__name__.replace('_', ' ')} | {budget} | {' | '.join(cells)} |",
                flush=True,
            )
    for budget, medians in found.items():
        wins = np.sum([each[0] < each[1:] for each in medians], axis=0)
        print(f"At {budget} calls, mean ranks: {rankdata(medians, axis=1).mean(axis=0).round(2)}")
        print(f"At {budget} calls, problems won against {', '.join(PEERS)}: {wins}")


if __name__ == "__main__":
    main(*sys.argv[1:])
