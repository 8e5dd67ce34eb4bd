"""The programs that a search starts from, and the settings that they need.

A program means something only with the settings that it ran with. So those settings take the
place of the search's defaults, and the user is warned on giving a value that differs.
"""

import logging
import math
import os
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any, TypeVar

from pushopt import limits
from pushopt.algorithms.baselines import BASELINES
from pushopt.algorithms.sources import Loaded, existing, read_source
from pushopt.errors import InputError, error_context
from pushopt.interpreter import Program, parse
from pushopt.interpreter.code import CONTROLS, REDIRECTS
from pushopt.runs.collection import member_name
from pushopt.runs.folder import RANKING, Run
from pushopt.settings.declaration import Settings, Values, shown, spelled
from pushopt.settings.language import Language
from pushopt.settings.starts import (
    Start,
    StartingPrograms,
    is_program_text,
    listed_starts,
    text_hash,
)
from pushopt.settings.swarm import Reading
from pushopt.swarm import Optimiser
from pushopt.swarm.shipped import SHIPPED

SettingsT = TypeVar("SettingsT", bound=Settings)

TABLES = RANKING, "collection", "population"  # Where a run keeps programs beside its winner.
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


def read_starts(starts: Sequence[Start], most_others: int) -> tuple[Start, ...]:
    """With their programs, and up to `most_others` more from the tables of each run."""
    return tuple(_read(start, most_others) for start in starts)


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
    stages = groupby(program.tokens, lambda token: token == "stage.next")
    return max(sum(token != ")" for token in stage) for _, stage in stages)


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


def _read(start: Start, most_others: int) -> Start:
    if start.is_read:
        return start
    source = start.given
    if isinstance(source, Program) or (isinstance(source, str) and is_program_text(source)):
        return Start(start, optimisers=[_bare("program", parse(str(source)))])
    run, table = _run_and_table(source)
    groups = [group for loaded in _load(run or source) for group in _groups(loaded)]
    if run and table:
        groups[0]["others"] = _best_programs(run, table)[:most_others]
    return Start(start, optimisers=groups)


def _run_and_table(source: Any) -> tuple[Run | None, str | None]:
    """The run that a source is, or is a table of, and the table with its other programs."""
    if isinstance(source, Run):
        run = source
    elif (
        not isinstance(source, str | os.PathLike)
        or (isinstance(source, str) and source.lower() in (*SHIPPED, *BASELINES))
        or member_name(source)
    ):
        return None, None
    elif (path := existing(source)).suffix == ".parquet" and Run(path.parent).started:
        return Run(path.parent), path.stem
    else:
        run = Run(path)
    if not run.started or run.is_study:
        return None, None
    return run, next(filter(run.has, TABLES), None)


def _load(source: Any) -> list[Loaded]:
    try:
        return read_source(source, Reading())
    except InputError:
        # Program text is refused without a swarm size, and any size will do, as the search has its
        # own. Any other fault is raised again.
        return read_source(source, Reading(swarm=1))


def _bare(name: str, program: Program) -> StartingPrograms:
    text = str(program)
    return {"name": name, "hash": text_hash(text), "settings": {}, "programs": [text]}


def _groups(loaded: Loaded) -> Iterator[StartingPrograms]:
    name, optimiser = loaded.name, loaded.optimiser
    if loaded.bare:
        yield _bare(name, optimiser.routines[0].program)
        return
    alike: dict[tuple[Language, str], list[str]] = {}
    for routine, feedback in zip(optimiser.routines, optimiser.feedbacks, strict=True):
        alike.setdefault((routine.language, feedback), []).append(str(routine.program))
    shared = {name: getattr(optimiser, name) for name in ("swarm", "feedback", "home_box")}
    if optimiser.trained_on:
        shared["genome"] = optimiser.trained_on.genome
    for (language, feedback), texts in alike.items():
        settings = shared | {"feedback": feedback} | language.values()
        yield {"name": name, "hash": optimiser.hash, "settings": settings, "programs": texts}


def _best_programs(run: Run, name: str) -> list[str]:
    table = run.table(name)
    if "program" not in table.column_names:
        raise InputError(f"{Path(run) / name}.parquet holds no programs")
    if name == "population":  # The other tables are in order already.
        is_estimated = "selection_fitness" in table.column_names
        table = table.sort_by("selection_fitness" if is_estimated else "error")
    return list(dict.fromkeys(table["program"].to_pylist()))


def _programs(group: StartingPrograms) -> list[Program]:
    return [parse(text) for text in chain(group["programs"], group.get("others", ()))]


def _genome(group: StartingPrograms) -> str | None:
    """The genome that suits them, if it is known. Only a linear one varies stages as wholes."""
    staged = all("stage.next" in program.tokens for program in _programs(group))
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
