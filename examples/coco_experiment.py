"""A COCO experiment. It needs `pip install coco-experiment`, and writes its data to exdata/."""

import cocoex

import pushopt

EVALUATIONS_PER_DIMENSION = 100

suite = cocoex.Suite("bbob", "instances: 1-3", "dimensions: 2,5")
observer = cocoex.Observer("bbob", "result_folder: pushopt")

for index, problem in enumerate(suite):
    problem.observe_with(observer)
    bounds = list(zip(problem.lower_bounds, problem.upper_bounds, strict=True))
    budget = EVALUATIONS_PER_DIMENSION * problem.dimension
    result = pushopt.minimize(problem, bounds, budget=budget, seed=index)
    print(problem.id, problem.evaluations, result.fun)
