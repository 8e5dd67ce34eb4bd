"""Families of problems drawn at random from the basic shapes, to train general optimisers on.

Every run gets its own optimum, stretch and rotation, so a program cannot learn any of them by
heart. No constant of CEC 2005 or BBOB is used.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from pushopt.benchmarks.landscape import MOST_DIMENSIONS, Part, landscape
from pushopt.benchmarks.objectives import CompiledObjective
from pushopt.benchmarks.problem import Problem
from pushopt.benchmarks.shapes import Shape
from pushopt.benchmarks.suites import Suite
from pushopt.seeds import derive

EDGE = 5.0  # The box is [−5, 5] on every axis.
ROTATED = 0.8  # The share of problems that are rotated. Many real problems are not.
ON_BOUNDS = 0.1  # The share whose optimum lies on some of the bounds.
# The range of factors on x for each shape. Within it, the box holds the shape's typical features.
SCALES = {
    Shape.SPHERE: (1, 10),
    Shape.LARGEST: (1, 10),
    Shape.RASTRIGIN: (0.3, 2),
    Shape.WEIERSTRASS: (0.02, 0.15),
    Shape.GRIEWANK: (5, 100),
    Shape.ACKLEY: (1, 8),
    Shape.ROSENBROCK: (0.4, 10),
    Shape.GRIEWANK_ROSENBROCK: (0.3, 1),
    Shape.SCHAFFER: (1, 15),
}
VALLEYS = Shape.ROSENBROCK, Shape.GRIEWANK_ROSENBROCK  # Their minimum is at z = 1, not at 0.
RIPPLED = Shape.RASTRIGIN, Shape.RASTRIGIN, Shape.GRIEWANK, Shape.ACKLEY
RUGGED = Shape.WEIERSTRASS, Shape.SCHAFFER, Shape.GRIEWANK_ROSENBROCK, Shape.ACKLEY


class Choices:
    """The random choices of one problem."""

    def __init__(self, dim: int, seed: int) -> None:
        self.dim, self.rng = dim, np.random.default_rng(derive("draft", seed))
        self.rotated = self.rng.random() < ROTATED
        self.optimum = self.point()
        if self.rng.random() < ON_BOUNDS:
            pushed = self.rng.random(dim) < self.rng.random()
            self.optimum[pushed] = np.copysign(EDGE, self.optimum[pushed])

    def point(self) -> np.ndarray:
        return self.rng.uniform(-EDGE, EDGE, self.dim)

    def between(self, low: float, high: float) -> float:
        """A log-uniform draw."""
        return float(low * (high / low) ** self.rng.random())

    def part(self, *shapes: Shape, ratio: tuple[float, float] = (1, 5)) -> Part:
        """One of the shapes, with a `ratio` of its longest axis to its shortest."""
        rng, dim = self.rng, self.dim
        shape = shapes[rng.integers(len(shapes))]
        # The power makes a few axes long, or a few short, or spreads them evenly.
        shares = rng.permutation(np.linspace(0, 1, dim) ** self.between(0.2, 5))
        stretch = self.between(*ratio) ** (shares - shares.mean())
        matrix = rotation(rng, dim) if self.rotated else np.eye(dim)
        matrix = matrix * stretch * self.between(*SCALES[shape])
        return Part(shape, self.optimum, matrix, offset=shape in VALLEYS)

    def blend(self, *shapes: Shape) -> list[Part]:
        """Several basins, of which the first is the deepest."""
        parts = [
            replace(self.part(*shapes, ratio=(1, 10)), reach=self.between(0.7, 2.5))
            for _ in range(self.rng.integers(3, 9))
        ]
        return [parts[0], *(replace(part, centre=self.point()) for part in parts[1:])]

    def anything(self) -> list[Part]:
        """One shape of any kind, or a blend."""
        if self.rng.random() < 0.4:
            return self.blend(*Shape)
        return [self.part(Shape.SPHERE, *Shape, ratio=(1, 30))]


def rotation(rng: Generator, dim: int) -> np.ndarray:
    """A matrix drawn uniformly from all rotations and reflections."""
    q, r = np.linalg.qr(rng.standard_normal((dim, dim)))
    return q * np.sign(np.diag(r))


RECIPES: dict[str, Callable[[Choices], CompiledObjective]] = {
    "bowl": lambda choices: landscape([choices.part(Shape.SPHERE, ratio=(1, 20))]),
    "trough": lambda choices: landscape([choices.part(Shape.SPHERE, ratio=(20, 2000))]),
    "valley": lambda choices: landscape([choices.part(Shape.ROSENBROCK, ratio=(1, 2))]),
    "crease": lambda choices: landscape([choices.part(Shape.LARGEST, ratio=(1, 30))]),
    "ripples": lambda choices: landscape([choices.part(*RIPPLED)]),
    "rugged": lambda choices: landscape([choices.part(*RUGGED)]),
    "basins": lambda choices: landscape(choices.blend(Shape.SPHERE, *RIPPLED)),
    "blend": lambda choices: landscape(choices.blend(*Shape)),
    "noisy": lambda choices: landscape(choices.anything(), noise=choices.between(0.03, 0.6)),
    "terraced": lambda choices: landscape(choices.anything(), rounded=True),
    "remote": lambda choices: landscape(choices.anything()),
}


def make(name: str, dim: int, seed: int) -> Problem:
    """The member of the family `name` that `seed` draws."""
    SUITE.check_dimension(name, dim)
    choices = Choices(dim, seed)
    objective = RECIPES[name](choices)
    lower, upper = outer_box = np.full(dim, -EDGE), np.full(dim, EDGE)
    if name == "remote":  # It has no bounds, and starts in a part of the box.
        width = 2 * EDGE * choices.between(0.25, 0.6)
        lower = choices.rng.uniform(-EDGE, EDGE - width, dim)
        upper = lower + width
    return Problem(
        name=name,
        objective=objective,
        lower=lower,
        upper=upper,
        outer_box=outer_box,
        bounded=name != "remote",
        native=True,
        optimum=choices.optimum,
        bias=0.0,
        noise_seed=seed,
    )


SUITE = Suite(
    {name: partial(make, name) for name in RECIPES}, dims=range(2, MOST_DIMENSIONS + 1), seeded=True
)
