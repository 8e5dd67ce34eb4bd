"""Problems with mixed variables or constraints, for `mixed.py`.

Each gives its variables and a function of a dict. That returns the value and the constraints, which
hold if they are at least 0. `TUNING` served to design `minimize`. `TESTS` played no part in that.
"""

import math

import numpy as np

from pushopt import Choice, Integer, Real


def reals(count, low, high):
    return {f"x{axis}": Real(low, high) for axis in range(count)}


def vector(x, prefix="x"):
    return np.array([value for name, value in x.items() if name.startswith(prefix)], float)


def mixed_ellipsoid():
    rng = np.random.default_rng(1)
    rotation, centre = np.linalg.qr(rng.normal(size=(8, 8)))[0], rng.uniform(-6, 6, 8).round()
    variables = reals(4, -10, 10) | {f"x{axis}": Integer(-10, 10) for axis in range(4, 8)}
    return variables, lambda x: (
        ((rotation @ (vector(x) - centre) * np.logspace(0, 1, 8)) ** 2).sum(),
        [],
    )


def choices_that_move_the_optimum():
    rng = np.random.default_rng(2)
    costs, shifts = rng.uniform(0, 3, (3, 6)), rng.normal(0, 0.5, (3, 6, 4))
    variables = reals(4, -5, 5) | {f"c{axis}": Choice(range(6)) for axis in range(3)}

    def function(x):
        picked = range(3), vector(x, "c").astype(int)
        return ((vector(x) - shifts[picked].sum(axis=0)) ** 2).sum() + costs[picked].sum(), []

    return variables, function


def bowl_in_a_wedge():
    normals = np.random.default_rng(3).normal(size=(3, 6))
    return reals(6, -5, 5), lambda x: (
        ((vector(x) + normals.sum(axis=0)) ** 2).sum(),
        normals @ vector(x) - 1,
    )


def integer_ripples_in_a_ball():
    variables = reals(3, -5, 5) | {f"x{axis}": Integer(-5, 5) for axis in range(3, 6)}

    def function(x):
        z = vector(x) - 2
        return (z * z + 2 * (1 - np.cos(2.5 * z))).sum(), [12 - vector(x) @ vector(x)]

    return variables, function


def choices_with_their_own_optima():
    rng = np.random.default_rng(6)
    costs, centres = rng.uniform(0, 2, 5), rng.normal(0, 1, (5, 3))
    variables = {f"x{axis}": Real(1e-4, 1e2, log=True) for axis in range(3)}
    variables |= {"kind": Choice(range(5)), "count": Integer(1, 200, log=True)}

    def function(x):
        gaps = np.log10(vector(x)) + 1 - centres[x["kind"]]
        size = math.log(x["count"] / 20) ** 2
        return math.log1p(gaps @ gaps) + costs[x["kind"]] + size, [gaps[0] + size - 0.3]

    return variables, function


def cheapest_strong_product():
    rng = np.random.default_rng(7)
    prices, powers, grades = rng.uniform(1, 5, 7), rng.uniform(0.2, 1, (2, 7)), [1.4, 0.7, 2, 1]
    variables = reals(4, 0.5, 10) | {f"x{axis}": Integer(1, 20) for axis in range(4, 7)}

    def function(x):
        strengths = grades[x["grade"]] * (vector(x) ** powers).prod(axis=1)
        return prices @ vector(x) * (0.6 + grades[x["grade"]] ** 2 / 5), strengths / 900 - 1

    return variables | {"grade": Choice(range(4))}, function


def heat_sink():
    """The mass of a finned heat sink that must keep a 60 W part within 45 K of the air."""
    materials = {
        "aluminium": (205, 2700),
        "copper": (390, 8960),
        "brass": (110, 8500),
        "zinc": (115, 7130),
        "magnesium": (95, 1800),
    }
    variables = {
        "material": Choice(materials),
        "fins": Integer(3, 40),
        "height": Real(0.01, 0.1),
        "thickness": Real(3e-4, 5e-3, log=True),
        "length": Real(0.03, 0.2),
        "base": Real(1e-3, 1.5e-2),
        "air": Real(0.5, 6),
    }

    def function(x):
        conductivity, density = materials[x["material"]]
        gap = max((0.08 - x["fins"] * x["thickness"]) / (x["fins"] - 1), 1e-5)
        film = 3.9 * math.sqrt(x["air"] / x["length"]) * math.tanh(gap / 3e-3)
        reach = math.sqrt(2 * film / (conductivity * x["thickness"])) * x["height"]
        area = 2 * x["fins"] * x["height"] * x["length"] * math.tanh(reach) / reach
        resistance = 1 / (film * area) + 0.15 / (conductivity * x["base"])
        volume = x["length"] * (0.08 * x["base"] + x["fins"] * x["height"] * x["thickness"])
        pressure = 2.2e-4 * x["air"] * x["length"] / gap**2
        return density * volume, [1 - 60 * resistance / 45, 1 - pressure / 40, gap / 1e-3 - 1]

    return variables, function


def stepped_cantilever():
    """The volume of a beam of five sections in whole centimetres, within stress and deflection."""
    variables = {f"w{n}": Integer(1, 6) for n in range(5)} | {
        f"h{n}": Real(20, 80) for n in range(5)
    }

    def function(x):
        width, height, arm = vector(x, "w"), vector(x, "h"), np.arange(5, 0, -1) * 100.0
        stress = 6 * 5e4 * arm / (width * height**2)
        sag = (5e4 * (arm**3 - (arm - 100) ** 3) / (3 * 2e7 * width * height**3 / 12)).sum()
        return 100 * width @ height, [
            *(1 - stress / 14e3),
            1 - sag / 2.7,
            *(1 - height / (20 * width)),
        ]

    return variables, function


def kernel_regression():
    """The validation error of kernel ridge regression, over its usual settings."""
    rng = np.random.default_rng(4)
    inputs = rng.uniform(-1, 1, (100, 4))
    targets = np.sin(4 * inputs[:, 0]) * inputs[:, 1] + inputs[:, 2] ** 2 + rng.normal(0, 0.05, 100)
    kernels = {
        "laplace": lambda r: np.exp(-r),
        "gauss": lambda r: np.exp(-r * r),
        "cauchy": lambda r: 1 / (1 + r * r),
        "matern": lambda r: (1 + r) * np.exp(-r),
    }
    variables = {f"x{axis}": Real(1e-2, 1e2, log=True) for axis in range(4)}
    variables |= {
        "ridge": Real(1e-8, 10, log=True),
        "kernel": Choice(kernels),
        "samples": Integer(10, 60),
    }

    def function(x):
        scaled, count = inputs * vector(x), x["samples"]
        gram = kernels[x["kernel"]](np.linalg.norm(scaled[:, None] - scaled[:count], axis=2))
        weights = np.linalg.solve(gram[:count] + x["ridge"] * np.eye(count), targets[:count])
        return np.mean((gram[60:] @ weights - targets[60:]) ** 2) + 1e-4 * count, []

    return variables, function


def gearbox():
    """Three pairs of gears: a ratio near 31.7 and a small volume, with strong enough teeth."""
    variables = {f"p{n}": Integer(12, 40) for n in range(3)} | {
        f"g{n}": Integer(20, 140) for n in range(3)
    }
    variables |= {"module": Choice([1, 1.25, 1.5, 2, 2.5, 3]), "face": Real(5, 60)}

    def function(x):
        pinions, gears = vector(x, "p"), vector(x, "g")
        torques = 4e3 * np.cumprod([1, *(gears / pinions)[:2]])
        stress = 2 * torques / (0.3 * x["module"] ** 2 * pinions * x["face"])
        volume = x["face"] * x["module"] ** 2 * (pinions @ pinions + gears @ gears) / 1e6
        return volume + 20 * math.log((gears / pinions).prod() / 31.7) ** 2, 1 - stress / 180

    return variables, function


def portfolio():
    """The risk of ten holdings, for a least return and a limited total."""
    rng = np.random.default_rng(5)
    factors, returns = rng.normal(0, 0.15, (10, 3)), rng.uniform(0.02, 0.14, 10)
    covariance = factors @ factors.T + np.diag(rng.uniform(0.005, 0.05, 10))

    def function(x):
        held = vector(x)
        return held @ covariance @ held, [held @ returns / 0.09 - 1, 1 - held.sum()]

    return reals(10, 0, 0.3), function


def filter_design():
    """The ripple of a low-pass filter, for 45 dB of rejection, with a cost for each tap."""
    windows = {
        "kaiser": lambda t, b: np.i0(b * np.sqrt(1 - t * t)) / np.i0(b),
        "gauss": lambda t, b: np.exp(-0.5 * b * t * t),
        "cosine": lambda t, b: np.cos(np.pi * t / 2) ** (b / 3),
        "parabola": lambda t, b: (1 - t * t) ** (b / 2),
    }
    variables = {
        "half": Integer(4, 100, log=True),
        "window": Choice(windows),
        "shape": Real(0.3, 15, log=True),
        "cutoff": Real(0.15, 0.35),
        "gain": Real(0.9, 1.1),
    }
    passed, stopped = np.linspace(0, 0.2, 40), np.linspace(0.3, 1, 150)

    def function(x):
        taps = np.arange(-x["half"], x["half"] + 1)
        weights = x["gain"] * x["cutoff"] * np.sinc(x["cutoff"] * taps)
        weights = weights * windows[x["window"]](taps / (x["half"] + 1), x["shape"])
        ripple = abs(np.cos(np.pi * np.outer(passed, taps)) @ weights - 1).max()
        leak = abs(np.cos(np.pi * np.outer(stopped, taps)) @ weights).max()
        return ripple + 1e-3 * x["half"], [-20 * math.log10(leak) / 45 - 1]

    return variables, function


TUNING = (
    mixed_ellipsoid,
    choices_that_move_the_optimum,
    bowl_in_a_wedge,
    integer_ripples_in_a_ball,
    choices_with_their_own_optima,
    cheapest_strong_product,
)
TESTS = heat_sink, stepped_cantilever, kernel_regression, gearbox, portfolio, filter_design
