"""Running a specialist, `general` and the baselines on the instances that were held back.

Each baseline is tried from several starts, some of which use what the training learnt. The best are
picked on these same instances, so any luck in that choice counts against the specialist.
"""

import logging
import math
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from pushopt.algorithms.baselines import BASELINES, PEERS
from pushopt.gp.specialists.instances import Draw
from pushopt.gp.specialists.priors import Optima
from pushopt.gp.specialists.scoring import DIGITS, typical_gap
from pushopt.gp.specialists.solving import Start, repeatable_algebra, solve
from pushopt.runs.progress import Progress
from pushopt.runs.workers import Workers
from pushopt.settings.specialists import Specialising
from pushopt.swarm import Optimiser
from pushopt.swarm.shipped import DEFAULT

SPECIALIST, OWN_START = "specialist", "its own"
FACTORS = (1, 2, 4)  # Of the budget. A rival is compared at each, and runs to the last.
# These plan by their budgets, so they get a run for each factor.
PACED = {DEFAULT, "l-shade", "arrde"}
POLISH = 6  # Times the budget goes to improving on the best point that any run found.
# Up to this share of the instances, this many baselines and starts are run.
HEATS = ((0.15, math.inf), (0.4, 8), (1.0, 4))
MOST_STARTS = 2  # Of one baseline, after the first heat, so that it cannot crowd out all others.
FEWEST_IN_A_HEAT = 6

log = logging.getLogger(__name__)


class Rival(NamedTuple):
    name: str
    start_name: str
    optimiser: Optimiser | str
    start: Start
    budgets: tuple[int, ...]


class Result(NamedTuple):
    name: str
    start_name: str
    digits: np.ndarray  # By instance, and then after each evaluation.


@dataclass
class _Record:
    """What is known of one instance."""

    draw: Draw
    bests: dict[int, np.ndarray] = field(default_factory=dict)  # By rival, budget and evaluation.
    lowest: float = math.inf
    point: np.ndarray | None = None  # Where the lowest value was found.
    typical: float = 1.0

    def digits(self, rival: int) -> np.ndarray:
        """The powers of ten by which a run is nearer to the lowest value than a random point is."""
        gaps = np.clip(self.bests[rival], -1e300, 1e300) - np.clip(self.lowest, -1e300, 1e299)
        shares = np.minimum(gaps, self.typical) / self.typical
        return np.asarray(0 - np.log10(np.maximum(shares, 10.0**-DIGITS)))


def contest(
    specialist: Optimiser,
    optima: Optima,
    settings: Specialising,
    draws: list[Draw],
    workers: Workers,
    progress: Progress,
) -> list[Result]:
    """The specialist, `general`, and then the baselines that reached the last heat."""
    log.info(f"Comparing the specialist with others on {len(draws):,} instances that it never saw.")
    rivals = _rivals(specialist, optima, settings, has_x0=draws[0].problem().x0 is not None)
    records, running = [_Record(draw) for draw in draws], list(range(2, len(rivals)))
    progress.begin("verdict: heat", len(HEATS))
    for number, (share, places) in enumerate(HEATS, 1):
        if len(running) > places:
            measured = [each for each in records if each.bests]
            running.sort(key=partial(_shortfall, measured, settings.budget))
            running = _survivors(rivals, running, int(places))
        count = max(math.ceil(share * len(draws)), FEWEST_IN_A_HEAT)
        entered = {each: rivals[each] for each in (0, 1, *running)}
        records[:count] = workers.map(partial(_run, entered, settings.budget), records[:count])
        progress.update(number)
    return [Result(*rivals[each][:2], _digits(records, each)) for each in (0, 1, *running)]


def _rivals(
    specialist: Optimiser, optima: Optima, settings: Specialising, has_x0: bool
) -> list[Rival]:
    prior, budget = specialist.prior, settings.budget
    assert prior
    learnt = {
        "the median optimum": Start(optima.median),
        "the median optimum and their spread": Start(optima.median, optima.spread),
        "the specialist's": Start(np.array(prior.start), np.array(prior.scales)),
    }
    if has_x0:  # The specialist starts there too.
        learnt = {
            "x0 and the optima's spread": Start(None, optima.spread),
            "the specialist's": Start(None, np.array(prior.scales)),
        }

    def rival(name: str, start_name: str, start: Start) -> Rival:
        factors = FACTORS if name in PACED else FACTORS[-1:]
        return Rival(name, start_name, name, start, tuple(each * budget for each in factors))

    starts = {OWN_START: Start()} | learnt
    return [
        Rival(SPECIALIST, OWN_START, specialist, Start(), (budget,)),
        rival(DEFAULT, OWN_START, Start()),
        *(rival(name, *each) for name in _installed(settings.baselines) for each in starts.items()),
    ]


def _survivors(rivals: list[Rival], ranked: list[int], places: int) -> list[int]:
    """The best few, and with them the best of those that have their own starts."""
    names = [rivals[each].name for each in ranked]
    varied = [each for n, each in enumerate(ranked) if names[:n].count(names[n]) < MOST_STARTS]
    own = [each for each in ranked if rivals[each].start_name == OWN_START]
    return list(dict.fromkeys([*varied[:places], *own[: places // 2]]))


def _installed(names: tuple[str, ...]) -> list[str]:
    """A baseline whose library is missing gives way to its nearest relative."""
    found = []
    for name in names:
        if all(map(find_spec, set(BASELINES[name].libraries).intersection(PEERS))):
            found.append(name)
        else:
            found.append("cobyqa" if name == "bobyqa" else "differential-evolution")
            log.warning(f"{name} needs the extra `peers`, so {found[-1]} takes its place.")
    return list(dict.fromkeys(found))


def _run(rivals: dict[int, Rival], budget: int, record: _Record) -> _Record:
    """With the runs that it lacked, and the lowest value that more work on their best can find."""
    problem, seed = record.draw.problem(), record.draw.seed
    missing = {number: each for number, each in rivals.items() if number not in record.bests}

    def bests_of(optimiser: Optimiser | str, start: Start, length: int) -> np.ndarray:
        bests, point, _ = solve(problem, optimiser, length, seed, start)
        if bests[-1] < record.lowest:
            record.lowest, record.point = float(bests[-1]), point
        return np.pad(bests, (0, max(0, FACTORS[-1] * budget - length)), "edge")

    if missing:
        with repeatable_algebra():
            for number, (_, _, optimiser, start, budgets) in missing.items():
                record.bests[number] = np.array([bests_of(optimiser, start, n) for n in budgets])
            bests_of(DEFAULT, Start(record.point), POLISH * budget)
        record.typical = typical_gap(problem, seed, record.lowest)
    return record


def _digits(records: list[_Record], rival: int) -> np.ndarray:
    """After each evaluation, those of the rival's budget that is best there on average."""
    digits = np.array([each.digits(rival) for each in records])
    return np.take_along_axis(digits, digits.mean(axis=0).argmax(axis=0)[None, None], 1)[:, 0]


def _shortfall(records: list[_Record], budget: int, rival: int) -> float:
    """Over half a budget to four, since at the end many may have all the digits that count."""
    checkpoints = np.geomspace(budget / 2, FACTORS[-1] * budget, 13).astype(int)
    return -float(_digits(records, rival)[:, checkpoints - 1].mean())
