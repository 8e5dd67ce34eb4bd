"""Four families of problems from practice. The fifth is `examples/controller.py`.

Each has the generous bounds that a user would give, and no known minimum.
"""

import numba
import numpy as np

import pushopt

# Calibrating an ODE: a drug's absorption, distribution and saturable clearance, for each patient.
# The unknowns are log₁₀ of the absorption rate, the two volumes, the flow between them, and the
# greatest rate of clearance and the concentration that gives half of it.
KINETICS_BOUNDS = [(-1, 0.7), (0.7, 2.5), (0.7, 3), (-0.5, 1.5), (0, 2), (-1, 1.5)]
POPULATION = np.log10([1.2, 20, 45, 6, 25, 3])
DOSE, HOUR = 300.0, 8  # The second is in steps.
SAMPLED = np.array([2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 80, 96, 128, 160, 192])


@numba.njit
def _rates(gut, central, outer, p):
    level = max(central, 0.0) / p[1]
    exchange = p[3] * (level - outer / p[2])
    return -p[0] * gut, p[0] * gut - exchange - p[4] * level / (p[5] + level), exchange


@numba.njit
def concentrations(x):
    """By the midpoint rule."""
    p, out, h = 10.0**x, np.empty(len(SAMPLED)), 1 / HOUR
    gut, central, outer, sample = DOSE, 0.0, 0.0, 0
    for step in range(1, SAMPLED[-1] + 1):
        a, b, c = _rates(gut, central, outer, p)
        a, b, c = _rates(gut + h / 2 * a, central + h / 2 * b, outer + h / 2 * c, p)
        gut, central, outer = gut + h * a, central + h * b, outer + h * c
        if step == SAMPLED[sample]:
            out[sample], sample = central / p[1], sample + 1
    return out


@numba.njit
def kinetics_misfit(x, measured):
    return (((concentrations(x) - measured) / (measured + 0.1)) ** 2).sum()


def kinetics(seed):
    rng = np.random.default_rng(seed)
    true = concentrations(POPULATION + rng.normal(0, 0.15, 6))
    measured = true * rng.lognormal(0, 0.03, len(true))
    return pushopt.problem(kinetics_misfit, KINETICS_BOUNDS, args=(measured,))


# Fitting spectra: three overlapping Lorentzian lines on a background, with counting noise. Each
# line has a height, a place and a width. Samples differ a hundredfold in brightness.
SPECTRUM_BOUNDS = [(0, 2), (0, 1), (0.005, 0.2)] * 3 + [(0, 0.5)]
CHANNELS = np.linspace(0, 1, 120)


@numba.njit
def lines(x):
    out = np.full(len(CHANNELS), x[9])
    for line in range(0, 9, 3):
        out += x[line] / (1 + ((CHANNELS - x[line + 1]) / x[line + 2]) ** 2)
    return out


@numba.njit
def spectrum_misfit(x, counts, brightness):
    return ((brightness * lines(x) - counts) ** 2).sum()


def spectrum(seed):
    rng = np.random.default_rng(seed)
    heights = np.array([1.0, 0.6, 0.4]) * rng.lognormal(0, 0.25, 3)
    places = np.array([0.32, 0.45, 0.68]) + rng.normal(0, 0.02) + rng.normal(0, 0.008, 3)
    widths = np.array([0.035, 0.05, 0.04]) * rng.lognormal(0, 0.2) * rng.lognormal(0, 0.1, 3)
    true = np.append(np.column_stack([heights, places, widths]), rng.uniform(0.03, 0.15))
    brightness = 10 ** rng.uniform(3, 5)
    counts = rng.poisson(brightness * lines(true)).astype(float)
    return pushopt.problem(spectrum_misfit, SPECTRUM_BOUNDS, args=(counts, brightness))


# Inverse kinematics: a six-jointed arm must put its tool at a place over a table, pointing nearly
# downwards and with a given twist. Each link is an offset, a length and a twist, in metres.
LINKS = np.array(
    [
        (0.16, 0, np.pi / 2),
        (0, 0.43, 0),
        (0, 0.39, 0),
        (0.13, 0, np.pi / 2),
        (0.10, 0, -np.pi / 2),
        (0.10, 0, 0),
    ]
)


@numba.njit
def pose_error(angles, place, axes):
    x, y, z, tool = np.eye(3)[0], np.eye(3)[1], np.eye(3)[2], np.zeros(3)
    for joint, (offset, length, twist) in enumerate(LINKS):
        cos, sin = np.cos(angles[joint]), np.sin(angles[joint])
        x, y = cos * x + sin * y, cos * y - sin * x
        tool += offset * z + length * x
        y, z = np.cos(twist) * y + np.sin(twist) * z, np.cos(twist) * z - np.sin(twist) * y
    turned = ((x - axes[0]) ** 2 + (y - axes[1]) ** 2 + (z - axes[2]) ** 2).sum()
    return ((tool - place) ** 2).sum() + 0.02 * turned


def arm(seed):
    from scipy.spatial.transform import Rotation

    rng = np.random.default_rng(seed)
    place = rng.uniform((0.3, -0.3, 0.05), (0.65, 0.3, 0.35))
    angles = np.pi + rng.normal(0, 0.15), rng.normal(0, 0.15), rng.uniform(-0.8, 0.8)
    axes = Rotation.from_euler("xyz", angles).as_matrix().T.copy()
    return pushopt.problem(pose_error, [(-np.pi, np.pi)] * 6, args=(place, axes))


# Design: the thicknesses, in nanometres, of six layers of alternately high and low index that make
# a glass reflect least. Orders differ in the glass, the high-index material and the band.
@numba.njit
def reflectance(thicknesses, glass, high, wavelengths):
    total = 0.0
    for wavelength in wavelengths:
        admittance = glass + 0j
        for layer, thickness in enumerate(thicknesses):
            index = 1.38 if layer % 2 else high
            phase = 2 * np.pi * index * thickness / wavelength
            cos, sin = np.cos(phase), 1j * np.sin(phase)
            admittance = (admittance * cos + index * sin) / (cos + admittance * sin / index)
        total += abs((1 - admittance) / (1 + admittance)) ** 2
    return 100 * total / len(wavelengths)


def coating(seed):
    rng = np.random.default_rng(seed)
    glass, high, middle, ratio = rng.uniform((1.46, 2.0, 480, 1.5), (1.8, 2.35, 680, 1.9))
    wavelengths = middle * ratio ** np.linspace(-0.5, 0.5, 21)
    return pushopt.problem(reflectance, [(0, 200)] * 6, args=(glass, high, wavelengths))
