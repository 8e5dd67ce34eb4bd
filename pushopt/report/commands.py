"""The command that makes something again. Every word is quoted for a POSIX shell."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from pushopt.experiments.origins import ON_SUITE, plugin_flags
from pushopt.experiments.results import Row
from pushopt.report.layout import shown as printable
from pushopt.settings.budgets import Budget, PerDimension
from pushopt.settings.declaration import Settings, shown, spelled
from pushopt.settings.functions import LABEL, SUITES
from pushopt.settings.gp import StudyOptions
from pushopt.settings.qd import ProgramIllumination, TaskIllumination
from pushopt.settings.specialists import Specialising
from pushopt.settings.supplied import OBJECT
from pushopt.swarm.shipped import SHIPPED

# For each kind of search, its command and the group that has its defaults.
SEARCHES: dict[str, tuple[list[str], type[Settings]]] = {
    "evolve": (["evolve"], StudyOptions),
    "study": (["study"], StudyOptions),
    "specialist": (["evolve"], Specialising),
    "qd": (["qd"], ProgramIllumination),
    "qd-arm": (["qd", "--task", "arm"], TaskIllumination),
    "qd-task": (["qd"], TaskIllumination),
}


def search_command(record: Mapping[str, Any]) -> str | None:
    """From a run's record or an optimiser's provenance, with the settings that are not defaults."""
    if str(record.get("search")) not in SEARCHES or not isinstance(record.get("settings"), dict):
        return None
    words, group = SEARCHES[record["search"]]
    stored = group.read(record["settings"])
    defaults = group.defaults(stored) | record.get("defaults", {})  # A task has its own.
    unused = group.unused(stored)
    if shown(stored.get("start_from")) == shown(defaults.get("start_from")):
        stored.pop("start_from", None)  # A preset's are stored with their programs.
    values = {
        name: value
        for name, value in sorted(stored.items())
        if name == "seed" or (value != defaults[name] and name not in unused)
    }
    if objects := [spelled(name) for name, value in values.items() if OBJECT in shown(value)]:
        return _no_command(objects)
    if (plugins := plugin_flags(stored.get("instructions") or ())) is None:
        return _no_command(["an instruction"])
    if record.get("repeats"):
        values["repeats"] = record["repeats"]
    command = shlex.join(["pushopt", *words, *plugins, *_flags(values)])
    if label := LABEL.search(shown(stored.get("functions"))):
        command += (
            f"  # A run does not store your suite: name it in place of {printable(label[0])}."
        )
    return command


def _no_command(names: Iterable[str]) -> str:
    listed = printable(", ".join(dict.fromkeys(names)))
    return f"# Given as a Python object, so no command can repeat it: {listed}."


def _flags(values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, bool):
            yield f"--{'' if value else 'no-'}{spelled(name)}"
            continue
        for each in value if name == "problem" else [value]:
            yield from (f"--{spelled(name)}", shown(each))


class _Grid(NamedTuple):
    """One command. It runs every combination of the first five."""

    sources: tuple[str, ...]
    functions: tuple[str, ...]
    dims: tuple[int, ...]
    problem: tuple[str, ...]
    budget: tuple[Budget, ...]
    runs: int
    seed: int
    shifted: bool
    flags: str | None  # None for a baseline or a search function, on which flags have no effect.

    def words(self) -> list[str]:
        values = {name: getattr(self, name) for name in self._fields[1:-1]}
        suites = {tuple(functions): suite for suite, functions in SUITES.items()}
        values["functions"] = suites.get(self.functions, self.functions)
        given = {name: value for name, value in values.items() if value or name == "seed"}
        sources = [f"./{each}" if each.startswith("-") else each for each in self.sources]
        return ["pushopt", "evaluate", *sources, *_flags(given), *shlex.split(self.flags or "")]


def evaluation_commands(rows: list[Row]) -> list[str]:
    """Commands that make these runs again, and a comment on any that no command can make."""
    own = [row for row in rows if not row["imported"]]
    objects = [row["optimiser"] for row in own if not row["source"]]
    objects += [row["function"] for row in own if row["problem"] == OBJECT]
    grids = _grids([row for row in own if row["source"] and row["problem"] != OBJECT])
    for field in ("functions", "problem", "dims"):
        grids = _joined(grids, field)
    # A baseline can share the command of any evolved optimiser that has the same grid.
    flags = {
        grid._replace(sources=(), flags=None): grid.flags
        for grid in grids
        if grid.flags is not None
    }
    grids = [
        grid._replace(flags=flags.get(grid._replace(sources=()))) if grid.flags is None else grid
        for grid in grids
    ]
    grids = _joined(grids, "sources")
    together = ["--out", "again.parquet", "--resume"] * (len(grids) > 1)
    lines = [shlex.join(grid.words() + together) for grid in grids]
    lines += [_no_command(objects)] * bool(objects)
    if others := ", ".join(dict.fromkeys(row["optimiser"] for row in rows if row["imported"])):
        lines.append(f"# Imported from other tools' files: {printable(others)}.")
    return lines


def _reading_flags(row: Row) -> str | None:
    if not row["swarm"]:
        return None
    if row["flags"] is None:  # Format 1 stored the swarm's size, but not whether it was given.
        return "" if row["source"] in SHIPPED and row["swarm"] == 1 else f"--swarm {row['swarm']}"
    return str(row["flags"]).removesuffix(ON_SUITE).rstrip()


def _grids(rows: list[Row]) -> list[_Grid]:
    """A grid for each optimiser, function or problem, and number of runs."""
    runs: dict[tuple[_Grid, int, int], int] = defaultdict(int)
    for row in rows:
        functions, problem = ((), (row["problem"],)) if row["problem"] else ((row["function"],), ())
        if (row["flags"] or "").endswith(ON_SUITE):
            functions, problem = problem, ()
        rest = row["seed"], row["shifted"], _reading_flags(row)
        key = (
            _Grid((row["source"],), functions, (), problem, (), 0, *rest),
            row["dim"],
            row["budget"],
        )
        runs[key] = max(runs[key], row["run"])
    budgets: dict[_Grid, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for (grid, dim, budget), count in runs.items():
        budgets[grid._replace(runs=count)][dim].append(budget)
    grids = []
    for grid, by_dim in budgets.items():
        has_own_dim = grid.problem or grid.functions[0] in SUITES["cec2011"]
        for dim, written in _written(by_dim).items():
            grids.append(grid._replace(dims=() if has_own_dim else (dim,), budget=written))
    return list(dict.fromkeys(grids))


def _written(budgets: dict[int, list[int]]) -> dict[int, tuple[Budget, ...]]:
    """Each dimension's budgets. One that every dimension has in proportion is written as 100D."""

    def write(budget: int, dim: int) -> Budget:
        factor, rest = divmod(budget, dim)
        in_proportion = not rest and all(factor * each in found for each, found in budgets.items())
        return PerDimension(factor) if in_proportion and len(budgets) > 1 else budget

    fixed = set.intersection(*map(set, budgets.values()))
    multiples = dict.fromkeys(
        each
        for dim, found in budgets.items()
        for budget in found
        if isinstance(each := write(budget, dim), PerDimension)
    )
    return {
        dim: (*multiples, *(each for each in found if each in fixed or write(each, dim) == each))
        for dim, found in budgets.items()
    }


def _joined(grids: list[_Grid], field: str) -> list[_Grid]:
    """Grids that differ in one field alone become one."""

    def with_values(grid: _Grid, values: Iterable[object]) -> _Grid:
        return _Grid._make((grid._asdict() | {field: tuple(dict.fromkeys(values))}).values())

    groups: dict[tuple[_Grid, bool], list[object]] = defaultdict(list)
    for grid in grids:
        own = getattr(grid, field)
        groups[with_values(grid, ()), bool(own)] += own
    return [with_values(grid, values) for (grid, _), values in groups.items()]
