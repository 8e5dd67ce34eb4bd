"""The example programs propose the very points that NumPy versions of their algorithms do."""

import numpy as np
import pytest
from helpers import ROOT, watched

from pushopt.benchmarks import Instance
from pushopt.interpreter import execute
from pushopt.swarm import InstanceTable, Optimiser, run

SEED, ITERATIONS = 7, 30


class SplitMix:
    """A member's random stream. The engine draws a vector in blocks of eight."""

    def __init__(self, member):
        self.counter = self.bits(self.bits(SEED) + 2 + member)

    @staticmethod
    def bits(counter):
        z = counter * 0x9E3779B97F4A7C15 % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    def random(self):
        self.counter += 1
        return (self.bits(self.counter) >> 11) / 2**53

    def vector(self, dim):
        return np.array([self.random() for _ in range(dim + -dim % 8)])[:dim]


def f(x):
    return 1 + np.sum((x - 4) ** 2 * np.arange(1, len(x) + 1))


def proposed(example, size, dim, *, bounded):
    problem, seen = watched(f, dim, bounded)
    text = (ROOT / "examples" / f"{example}.push").read_text()
    instances = InstanceTable([Instance.plain(problem, SEED)])
    run(Optimiser.from_text(text, swarm=size), instances, size * (1 + ITERATIONS))
    return np.array(seen)


def differential_evolution(population):
    size, dim = population.shape
    streams = [SplitMix(member) for member in range(size)]
    for _ in range(ITERATIONS):
        for i, rng in enumerate(streams):
            others = []
            while len(others) < 3:
                if (other := int(rng.random() * size)) not in (i, *others):
                    others.append(other)
            c, b, a = population[others]
            mutant, forced = a + 0.5 * (b - c), int(rng.random() * dim)
            crossed = (rng.vector(dim) < 0.9) | (np.arange(dim) == forced)
            trial = np.where(crossed, mutant, population[i]).clip(-5, 5)
            yield trial
            if f(trial) <= f(population[i]):
                population[i] = trial


def particle_swarm(x):
    size, dim = x.shape
    streams, v, best = [SplitMix(member) for member in range(size)], np.zeros_like(x), x.copy()
    for _ in range(ITERATIONS):
        leader = np.argmin([f(point) for point in best])
        for i, rng in enumerate(streams):
            social, cognitive = rng.vector(dim), rng.vector(dim)
            v[i] = 0.7298 * v[i] + 1.49618 * social * (best[leader] - x[i])
            v[i] += 1.49618 * cognitive * (best[i] - x[i])
            x[i] += v[i]
            yield x[i].copy()
            if f(x[i]) <= f(best[i]):
                best[i] = x[i]


@pytest.mark.parametrize(("size", "dim"), [(4, 2), (9, 10)])
@pytest.mark.parametrize("reference", [differential_evolution, particle_swarm])
def test_an_example_follows_its_algorithm(reference, size, dim):
    points = proposed(reference.__name__, size, dim, bounded=reference is differential_evolution)
    expected = list(reference(points[:size].copy()))
    np.testing.assert_allclose(points[size:], expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("count", [-1, 0, 1, 17])
def test_other_members_that_do_not_exist_are_not_drawn(count):
    assert execute("(integer.others)", integer=[count]).integer == [count]


def test_binomial_crossover_takes_one_component_at_least():
    text = "(0.0 vector.binomial)"
    children = [execute(text, vector=[[0] * 11, [1] * 11], seed=n).vector[0] for n in range(100)]
    assert (np.sum(children, axis=1) == 1).all() and np.sum(children, axis=0).all()
