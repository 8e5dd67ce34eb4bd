"""The command that makes something again. Every word is quoted for a POSIX shell."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from pushopt.settings.declaration import Settings, shown, spelled
from pushopt.settings.gp import StudyOptions
from pushopt.settings.qd import ArmIllumination, ProgramIllumination

# For each kind of search, its command and the group that has its defaults.
SEARCHES: dict[str, tuple[list[str], type[Settings]]] = {
    "evolve": (["evolve"], StudyOptions),
    "study": (["study"], StudyOptions),
    "qd": (["qd"], ProgramIllumination),
    "qd-arm": (["qd", "--task", "arm"], ArmIllumination),
}


def search_command(record: Mapping[str, Any]) -> str | None:
    """From a run's record or an optimiser's provenance, with the settings that are not defaults."""
    if str(record.get("search")) not in SEARCHES or not isinstance(record.get("settings"), dict):
        return None
    words, group = SEARCHES[record["search"]]
    stored = group.read(record["settings"])
    defaults = group.defaults(stored)
    unused = group.unused(stored)
    values = {
        name: value
        for name, value in sorted(stored.items())
        if name == "seed" or (value != defaults[name] and name not in unused)
    }
    if record.get("repeats"):
        values["repeats"] = record["repeats"]
    return shlex.join(["pushopt", *words, *_flags(values)])


def _flags(values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, bool):
            yield f"--{'' if value else 'no-'}{spelled(name)}"
            continue
        for each in value if name == "problem" else [value]:
            yield from (f"--{spelled(name)}", shown(each))


def evaluation_commands(rows: list[dict[str, Any]]) -> list[str]:
    """From results. Optimisers that were run on the same grid share a command."""
    grids: dict[Any, dict[str, dict[Any, None]]] = {}
    for row in rows:
        swarm = row["swarm"] if row["swarm"] > 1 or row["source"].endswith(".push") else 0
        grid = grids.setdefault((row["source"], swarm, row["seed"], row["shifted"]), {})
        subject = (
            {"problem": row["problem"]}
            if row["problem"]
            else {"functions": row["function"], "dims": row["dim"]}
        )
        for name, value in (subject | {"budget": row["budget"], "runs": row["run"]}).items():
            grid.setdefault(name, {})[value] = None
    commands: dict[tuple[str, ...], list[str]] = {}
    for (source, swarm, seed, shifted), grid in grids.items():
        values: dict[str, Any] = {name: tuple(found) for name, found in grid.items()}
        values |= {"runs": max(grid["runs"]), "seed": seed, "swarm": swarm, "shifted": shifted}
        flags = tuple(
            _flags({name: value for name, value in values.items() if value or name == "seed"})
        )
        commands.setdefault(flags, []).append(f"./{source}" if source.startswith("-") else source)
    return [
        shlex.join(["pushopt", "evaluate", *sources, *flags]) for flags, sources in commands.items()
    ]
