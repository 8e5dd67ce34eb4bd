"""A stand-in for a simulator: it trains a small network, and prints the error on other data.

It knows nothing of pushopt. docs/tuning.md tunes it.
"""

import argparse
import math
import random

ACTIVATIONS = {
    "tanh": (math.tanh, lambda y: 1 - y * y),
    "relu": (lambda x: max(x, 0.0), lambda y: float(y > 0)),
    "linear": (lambda x: x, lambda y: 1.0),
}

parser = argparse.ArgumentParser()
parser.add_argument("--rate", type=float, required=True)
parser.add_argument("--units", type=int, required=True)
parser.add_argument("--activation", choices=ACTIVATIONS, required=True)
options = parser.parse_args()

rng, (activate, slope) = random.Random(1), ACTIVATIONS[options.activation]
units = [[rng.gauss(0, 1), rng.gauss(0, 1), 0.0] for _ in range(options.units)]


def predict(x):
    outputs = [activate(gain * x + bias) for gain, bias, _ in units]
    return sum(unit[2] * output for unit, output in zip(units, outputs, strict=True)), outputs


for _ in range(3000):
    x = rng.uniform(-2, 2)
    prediction, outputs = predict(x)
    error = prediction - math.sin(2 * x)
    if abs(error) > 1e6:
        raise SystemExit("the training diverged")
    for unit, output in zip(units, outputs, strict=True):
        change = options.rate * error * unit[2] * slope(output)
        unit[:] = unit[0] - change * x, unit[1] - change, unit[2] - options.rate * error * output

print("Trained. The mean squared error is:")
print(sum((predict(n / 25)[0] - math.sin(2 * n / 25)) ** 2 for n in range(-50, 50)) / 100)
