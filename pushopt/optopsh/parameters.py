"""OptoPsh's parameter files, as pushopt's settings."""

import re
from pathlib import Path
from typing import Any

from pushopt import limits
from pushopt.errors import InputError, error_context, quote, suggest
from pushopt.settings.values import SWITCH, choice, integer_in
from pushopt.storage.files import read_text

RENAMED = {
    "optimisation.problems": "functions",
    "optimisation.dimensions": "dims",
    "optimisation.popsize": "swarm",
    "optimisation.runs": "runs",
    "optimisation.modifyproblems": "transform",
    "max-generations": "generations",
    "population-size": "population",
    "execution-limit": "step_limit",
    "max-points-in-program": "max_points",
    "max-random-code-size": "random_points",
    "tournament-size": "tournament",
    "mutation-percent": "mutation",
    "crossover-percent": "crossover",
    "simplification-percent": "simplification",
    "reproduction-simplifications": "simplification_tries",
    "final-simplifications": "final_tries",
    "simplify-flatten-percent": "flatten",
    "random-integer-resolution": "integer_resolution",
    "random-float-resolution": "float_resolution",
    "reproduction": "reproduction",
    "fair-mutation-range": "fair_range",
    "node-selection-tournament-size": "node_tournament",
    "trivial-geography-radius": "geography_radius",
}
# A setting with two ends: OptoPsh's key for each, and its default there.
RANGES: dict[str, dict[str, float]] = {
    "integer_range": {"min-random-integer": -10, "max-random-integer": 10},
    "float_range": {"min-random-float": -10, "max-random-float": 10},
    "scale_range": {"problem.lowerscale": 0.5, "problem.upperscale": 2},
    "offset_range": {"problem.lowertranslate": -0.5, "problem.uppertranslate": 0.5},
}
# Keys whose values have other names here. OptoPsh's leaf-probability picks points uniformly.
CHOICES = {
    "lexicase-selection": ("selection", {"true": "lexicase", "false": "tournament"}),
    "mutation-mode": (
        "mutation_mode",
        {"fair": "fair", "standard": "uniform", "normal": "uniform"},
    ),
    "node-selection-mode": (
        "node_selection",
        {
            "unbiased": "uniform",
            "leaf-probability": "uniform",
            "size-tournament": "size-tournament",
        },
    ),
}
COMBINED = ("optimisation.moves", "instruction-set", "use-random-seed", "random-seed")
IGNORED = (
    "report-simplifications",
    "output-file",
    "checkpoint-prefix",
    "ensemblesize",
    "target-function-string",
    "node-selection-leaf-probability",
    "optimisation.maxpopsize",
    "optimisation.maxevaluations",
)
# What pushopt does not do: the key, the values of it that are refused, and the feature's name.
REFUSED = (
    ("optimisation.fixedstarts", "(?!false$).*", "fixed starts are"),
    (r"starts\..*", ".*", "fixed starts are"),
    ("reproduction", ".*crowding.*", "crowding is"),
    (r"crowding\..*", ".*", "crowding is"),
    ("optimisation.evolvepopsize", "(?!false$).*", "an evolved swarm size (evolvepopsize) is"),
    ("optimisation.problems", "coco", "training on coco is"),
    ("push-frame-mode", "(?!none$).*", "frames are"),
    ("problem-class", r"(?!optimisation\.populationoptimisation$).*", "another problem-class is"),
    ("(individual|interpreter|inputpusher)-class", ".*", "a Java class of your own is"),
)


def read_parameters(path: Path) -> dict[str, str]:
    """A file's values by key, in lower case, with its includes. Later keys win."""
    parameters: dict[str, str] = {}
    _read_into(parameters, path, [], [])
    return parameters


def _read_into(parameters: dict[str, str], path: Path, chain: list[Path], read: list[Path]) -> None:
    if path.resolve() in chain:
        raise InputError("the includes form a cycle")
    read.append(path)
    if len(read) > limits.INCLUDES:
        raise InputError(f"at most {limits.INCLUDES} files may be included")
    lines = enumerate((line.partition("#")[0].strip() for line in read_text(path).splitlines()), 1)
    for number, line in lines:
        pieces = [line]
        while pieces[-1].endswith("\\"):
            pieces[-1:] = pieces[-1][:-1], next(lines, (0, ""))[1]
        key, equals, value = " ".join(pieces).partition("=")
        if included := re.fullmatch(r"include\s+(.+)", line, re.IGNORECASE):
            with error_context(f"include {included[1]}"):
                _read_into(parameters, path.parent / included[1], [*chain, path.resolve()], read)
        elif equals:
            parameters[key.strip().lower()] = value.strip().lower()
        elif line:
            raise InputError(f"line {number}: expected 'key = value', but got {quote(line)}")


def translate(parameters: dict[str, str]) -> dict[str, Any]:
    """The settings that make pushopt evolve what OptoPsh would."""
    known = [
        *RENAMED,
        *CHOICES,
        *COMBINED,
        *IGNORED,
        *(key for ends in RANGES.values() for key in ends),
    ]
    for key, value in parameters.items():
        rules = [rule for rule in REFUSED if re.fullmatch(rule[0], key)]
        for _, refused, feature in rules:
            if re.fullmatch(refused, value):
                raise InputError(f"{key} = {quote(value)}: {feature} not supported")
        if key not in known and not rules:
            raise InputError(f"unknown key {quote(key)}; {suggest(key, known)}")

    settings = training_of(parameters)
    for key, (name, meanings) in CHOICES.items():
        if key in parameters:
            with error_context(key):
                settings[name] = meanings[choice(*meanings)(parameters[key])]
    if "instruction-set" in parameters:
        settings["instructions"] = re.sub("[()]", " ", parameters["instruction-set"])
    with error_context("use-random-seed"):
        if SWITCH(parameters.get("use-random-seed", False)):
            settings["seed"] = parameters.get("random-seed")
    return settings


def training_of(parameters: dict[str, str]) -> dict[str, Any]:
    """The settings that are only renamed here, and the ranges and the budget."""
    settings: dict[str, Any] = {"transform": False}
    settings |= {name: parameters[key] for key, name in RENAMED.items() if key in parameters}
    for name, ends in RANGES.items():
        settings[name] = [parameters.get(key, default) for key, default in ends.items()]
    if "optimisation.moves" in parameters:
        with error_context("optimisation.popsize"):
            swarm = integer_in(1, limits.SWARM)(settings.get("swarm", 1))
        with error_context("optimisation.moves"):
            settings["budget"] = swarm * (
                integer_in(0, limits.BUDGET)(parameters["optimisation.moves"]) + 1
            )
    return settings
