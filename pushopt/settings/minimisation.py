"""The settings of `minimize` and `AskTell`."""

import sys
from dataclasses import dataclass
from pathlib import Path

from pushopt import limits
from pushopt.settings.declaration import Condition, Settings, group, like, setting, when
from pushopt.settings.execution import WORKERS, Launch
from pushopt.settings.swarm import Reading
from pushopt.settings.training import BUDGET, SEED
from pushopt.settings.values import PATH, SWITCH, TEXT, float_in, integer_in

LARGEST = sys.float_info.max
SECONDS = float_in(1e-6, 1e9)
BATCH = integer_in(1, limits.POPULATION)


@dataclass(frozen=True, kw_only=True)
class Stopping(Settings):
    section = "Stopping early"

    target: float | None = setting(
        None, float_in(-LARGEST, LARGEST), "Stop at a feasible value that is this low."
    )
    tol: float | None = setting(
        None,
        float_in(0, LARGEST),
        "Stop once the search has converged: the better half of its last 10 × D + 20 points differ "
        "by at most tol in value, and by at most √tol of the start box in place.",
        Condition("values without noise", lambda values: not values.get("noisy")),
    )
    max_time: float | None = setting(
        None, SECONDS, "Start no new batch of evaluations after this many seconds."
    )


@dataclass(frozen=True, kw_only=True)
class SearchSettings(Settings):
    budget: int = setting(1000, BUDGET, "Evaluations to make, at most.")
    seed: int | None = setting(
        None, SEED, "Fixes every result. By default, the log's, or else a fresh one."
    )
    noisy: bool = setting(
        False,
        SWITCH,
        "A point's value varies between calls. Points may then be evaluated again, and the answer "
        "is an estimate, not the luckiest value.",
    )
    log: Path | None = setting(
        None, PATH, "A file that records each evaluation at once. A search goes on from it."
    )
    stopping: Stopping = group(Stopping)
    reading: Reading = group(Reading, without=["dialect"])


@dataclass(frozen=True, kw_only=True)
class MinimizeOptions(Settings):
    search: SearchSettings = group(SearchSettings)
    batch: int | None = setting(
        None,
        BATCH,
        "Points to ask at a time, and to evaluate side by side. By default, the number of workers.",
    )
    progress: bool = setting(False, SWITCH, "Show the best value and the time left.")
    accept_changes: bool = like(Launch, "accept_changes", conditions=(when("log"),))


@dataclass(frozen=True, kw_only=True)
class MinimizeCommandOptions(Settings):
    """All that `pushopt minimize` takes, as flags or in its TOML file."""

    minimize: MinimizeOptions = group(MinimizeOptions, defaults={"progress": True})
    optimiser: str = setting("general", TEXT, "Anything that `evaluate` takes, such as cma-es.")
    workers: int = setting(1, WORKERS, "Evaluations to run at the same time.")
    timeout: float | None = setting(
        None, SECONDS, "Seconds after which a program is killed, and its evaluation has failed."
    )
