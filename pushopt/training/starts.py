"""The programs that a search starts from, and the settings that they need.

A program means something only with the settings that it ran with. So those settings take the
place of the search's defaults, and the user is warned on giving a value that differs.
"""

import logging
import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeVar

from pushopt import limits
from pushopt.errors import InputError, error_context
from pushopt.interpreter import Program, parse, stages
from pushopt.interpreter.code import CONTROLS, REDIRECTS
from pushopt.settings.declaration import Settings, Values, shown, spelled
from pushopt.settings.starts import (
    Start,
    StartingPrograms,
    listed_starts,
)
from pushopt.swarm import Optimiser
from pushopt.training.sources import read_starts

SettingsT = TypeVar("SettingsT", bound=Settings)

ROOM = 1.5  # A limit that a starting program is over is raised to this many times its size.
# These settings matter only to a program with one of these instructions.
READ_BY = {
    "integer_range": {"integer.rand"},
    "integer_resolution": {"integer.rand"},
    "float_range": {"float.rand", "vector.rand"},
}

log = logging.getLogger(__name__)


def with_starts(group: type[SettingsT], given: Values) -> SettingsT:
    """As `group.from_user`, but the sources are read, and their settings are the defaults."""
    given = group.read(given)
    values = group.defaults(given) | given
    if not (starts := listed_starts(values["start_from"])):
        return group.from_user(given)
    with error_context("start-from"):
        starts = read_starts(starts, _places(values) // 2)
        groups = [each for start in starts for each in start.optimisers]
        adopted = _adopted(groups, values, given)
        # A study has a batch for each swarm size.
        for swarm in values.get("swarms") or [(values | adopted)["swarm"]]:
            _warn_of_changes(groups, values | adopted | {"swarm": swarm})
    given |= {"start_from": starts} | adopted
    idle = {name: given.pop(name) for name in group.unused(given).keys() & adopted.keys()}
    settings = group.from_user(given).changed(**idle)
    count = len(starting_programs(settings.values()))
    flags = "".join(f" --{spelled(name)} {shown(value)}" for name, value in adopted.items())
    log.info(f"Starting from {count:,} program{'s' * (count > 1)}{', with' * bool(flags)}{flags}.")
    return settings


def starting_optimisers(starts: Sequence[Start]) -> list[Optimiser]:
    """Each program that was named, alone and with the settings that it ran with."""
    found: dict[Optimiser, None] = {}
    for group in (each for start in starts for each in start.optimisers):
        stated = {name: value for name, value in group["settings"].items() if name != "genome"}
        for text in group["programs"]:
            assumed = {"feedback": "rank", "step_limit": min(2 * len(text), limits.POINTS)}
            found[Optimiser.from_text(text, **assumed | stated)] = None
    return list(found)


def starting_programs(values: Values) -> list[Program]:
    """The distinct programs to start from, in the form that the genome needs.

    All that were named come first. Those from runs' tables follow if they suit the settings, a few
    from each run in turn, until they fill half of the first generation.
    """
    groups = [each for start in listed_starts(values["start_from"]) for each in start.optimisers]
    places = _places(values)
    programs: dict[Program, None] = {}
    for group in groups:
        with error_context(f"start-from: {group['name']}"):
            for program in map(parse, group["programs"]):
                if problem := _unsuitable(program, values):
                    raise InputError(problem)
                programs[_for_genome(program, values)] = None
    if len(programs) > places:
        name = "population" if "population" in values else "batch-size"
        raise InputError(f"start-from: {len(programs):,} programs need a --{name} of that many")
    ranked = sorted(pair for group in groups for pair in enumerate(group.get("others", ())))
    for program in (parse(text) for _, text in ranked):
        if len(programs) < places // 2 and not _unsuitable(program, values):
            programs[_for_genome(program, values)] = None
    return list(programs)


def home_boxes(values: Values) -> list[tuple[float, float]]:
    """The different intervals that the starting programs are used to seeing a problem in."""
    groups = (each for start in listed_starts(values["start_from"]) for each in start.optimisers)
    boxes = (each["settings"].get("home_box") for each in groups)
    return list(dict.fromkeys((box[0], box[1]) for box in boxes if box))


def _places(values: Values) -> int:
    return int(values.get("population") or values["batch_size"])


def _needs_brackets(program: Program) -> bool:
    return program.tokens.count("(") > 1 and not REDIRECTS.isdisjoint(program.tokens)


def _longest_stage(program: Program) -> int:
    """In points. The step limit applies to each stage anew."""
    return max(len(stage) - stage.count(")") for stage in stages.split(program.tokens))


def _for_genome(program: Program, values: Values) -> Program:
    if values["genome"] != "linear":
        return program
    return Program(("(", *(token for token in program.tokens if token not in "()"), ")"))


def _unsuitable(program: Program, values: Values) -> str | None:
    used = _for_genome(program, values)
    # Each list takes a step, so a program that runs out of steps would get further if flat.
    if used != program and (_needs_brackets(program) or program.size >= values["step_limit"]):
        return "it would behave differently without its inner lists, so give --genome tree"
    if (size := used.size) > values["max_points"]:
        return f"it has {size:,} points, so give a --max-points of at least that"
    return None


def _programs(group: StartingPrograms) -> list[Program]:
    return [parse(text) for text in chain(group["programs"], group.get("others", ()))]


def _genome(group: StartingPrograms) -> str | None:
    """The genome that suits them, if it is known. Only a linear one varies stages as wholes."""
    staged = all(stages.NEXT in program.tokens for program in _programs(group))
    return "linear" if staged else group["settings"].get("genome")


def _needs(group: StartingPrograms, step_limit: int) -> dict[str, Any]:
    """The settings that these programs ran with, and with other values would behave differently."""
    stated, programs = group["settings"], _programs(group)
    tokens = {token for program in programs for token in program.tokens}
    names = ["swarm", "feedback", *(name for name, users in READ_BY.items() if users & tokens)]
    lower_limit = min(step_limit, stated.get("step_limit", step_limit))
    if CONTROLS & tokens or max(map(_longest_stage, programs)) >= lower_limit:
        names.append("step_limit")
    # A range that was stored is a list.
    needs = {name: stated[name] for name in names if name in stated}
    return {name: tuple(it) if isinstance(it, list) else it for name, it in needs.items()}


def _adopted(groups: list[StartingPrograms], values: Values, given: Values) -> dict[str, Any]:
    """The values that the starting programs need, in place of defaults."""
    programs = [program for group in groups for program in _programs(group)]
    largest = max(program.size for program in programs)
    roomy = min(math.ceil(ROOM * largest), limits.POINTS)
    found: dict[str, Any] = {}
    if largest > values["max_points"]:
        found["max_points"] = roomy
    if max(map(_longest_stage, programs)) >= values["step_limit"]:
        found["step_limit"] = roomy
    if any(map(_needs_brackets, programs)):
        found["genome"] = "tree"
    elif set(map(_genome, groups)) - {None} == {"linear"}:
        found["genome"] = "linear"
    fixed = {*given, *["swarm"] * ("swarms" in given)}
    first: dict[str, StartingPrograms] = {}
    for group in groups:
        for name, value in _needs(group, values["step_limit"]).items():
            if name in first and name not in fixed and value != found[name]:
                raise InputError(
                    f"{first[name]['name']} has {spelled(name)} {shown(found[name])} and "
                    f"{group['name']} has {shown(value)}, so choose one with --{spelled(name)}"
                )
            first[name], found[name] = group, value
    return {name: it for name, it in found.items() if name not in fixed and it != values[name]}


def _warn_of_changes(groups: list[StartingPrograms], values: Values) -> None:
    step_limit = values["step_limit"]
    for group in groups:
        for name, value in _needs(group, step_limit).items():
            if value != values[name]:
                log.warning(
                    f"{group['name']} has {spelled(name)} {shown(value)}, so it may behave "
                    f"differently with {shown(values[name])}."
                )
        if not group["settings"] and _longest_stage(_programs(group)[0]) >= step_limit:
            log.warning(f"{group['name']} may not reach its end in {step_limit:,} steps.")
