"""Which program, stage and building block made each point of a run, as the engine has it."""

from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from pushopt.analysis.pseudocode.deriving import derive, has_blocks, stages_of
from pushopt.benchmarks import Instance
from pushopt.interpreter import machine
from pushopt.interpreter.blocks import state
from pushopt.interpreter.code import RECALLS
from pushopt.swarm import Optimiser, Stepper, Trajectory
from pushopt.swarm.recording import record

BLOCKS = {
    state.START: "restart",
    state.SLOPES: "slope probe",
    state.NOISE: "noise probe",
    state.LINE: "line search",
    state.COUPLING: "coupling probe",
    state.AXES: "axis search",
    state.MODEL: "model step",
    state.POPULATION: "population",
}
RANDOM_STEP, OWN_CODE = "random step", "own code"
METHODS = (OWN_CODE, RANDOM_STEP, *BLOCKS.values())
CENTRES = {"centre": "vector.centre", "mean": "vector.mean"}
MEMBERS_POINTS = frozenset(("best", "current", "best_of", "current_of", "leader", "elite"))


class Maker(NamedTuple):
    """A program or a stage counts from 1, and is None if there is only one."""

    program: int | None
    stage: int | None
    method: str

    def __str__(self) -> str:
        places = [
            f"{word} {n}" for word, n in zip(("program", "stage"), self[:2], strict=True) if n
        ]
        method = [self.method] * (self.method != OWN_CODE or not places)
        return ", ".join([*places, *method])

    @property
    def order(self) -> tuple[int, int, int]:
        return self.program or 0, self.stage or 0, METHODS.index(self.method)


class Anchor(NamedTuple):
    """A point that a move started from, other than a member's best or current point."""

    origin: str  # "centre", "leader" or "parent"; or "none", for a jump from the last point.
    point: np.ndarray
    is_certain: bool  # If not, the move may as well have started from a member's point.


class Recording(NamedTuple):
    """The lists have an item for each move. Starting points are not moves."""

    trajectory: Trajectory
    makers: list[Maker]
    anchors: list[Anchor | None]
    # Whether a move can start from its member's current point, and from another member's.
    from_current: tuple[bool, bool]


class _Stage(NamedTuple):
    centres: frozenset[str]  # Those of CENTRES that its points are made from.
    is_certain: bool  # Whether those points owe nothing to the members' own.


class Recorder:
    """Records runs of one optimiser, and reads the swarm's memory after every move."""

    def __init__(self, optimiser: Optimiser) -> None:
        self.optimiser = optimiser
        self._stages: dict[int, list[_Stage]] = {}
        self._has_blocks = [has_blocks(program) for program, _ in optimiser.routines]
        self._uses_mean = "vector.mean" in optimiser.tokens

    def record(self, instance: Instance, budget: int) -> Recording:
        self._dim = instance.problem.dim
        self._previous, self._archived = instance.lower, 0
        self._mean: np.ndarray | None = None
        self._turns: list[tuple[Maker, Anchor | None]] = []
        if len(self._has_blocks) == 1 and RECALLS.isdisjoint(self.optimiser.tokens):
            # All its moves have one maker, and looking after each would double the time.
            trajectory = record(self.optimiser, instance, budget)
            self._turns += [(Maker(None, None, OWN_CODE), None)] * len(trajectory.values)
        else:
            trajectory = record(self.optimiser, instance, budget, self._note)
        moves = self._turns[self.optimiser.swarm :]
        makers, anchors = [maker for maker, _ in moves], [anchor for _, anchor in moves]
        return Recording(trajectory, makers, anchors, self._from_current)

    @cached_property
    def _from_current(self) -> tuple[bool, bool]:
        """The formulas rule it out only if no vector comes from an earlier move or program."""
        if len(self._has_blocks) > 1 or self._has_blocks[0]:
            return True, True
        [listing] = derive(self.optimiser)
        sources = frozenset().union(*listing.sources)
        if listing.obstacle or "vector" in sources:
            return True, True
        return "current" in sources, "current_of" in sources

    def _stages_of(self, place: int) -> list[_Stage]:
        if place not in self._stages:
            program = self.optimiser.routines[place].program
            named = frozenset(name for name, token in CENTRES.items() if token in program.tokens)
            stages = [_Stage(named, False)] * len(stages_of(program))
            for number, listing in enumerate(derive(self.optimiser, place) if named else ()):
                if not listing.obstacle:
                    centred = frozenset().union(*(s for s in listing.sources if s & named))
                    stages[number] = _Stage(centred & named, centred.isdisjoint(MEMBERS_POINTS))
            self._stages[place] = stages
        return self._stages[place]

    def _note(self, stepper: Stepper) -> None:
        machines, member = stepper.memory.machines, len(self._turns) % self.optimiser.swarm
        history, rows = machines.history[0], machines.remembered["rows"]
        point, first = machines.current_points[member], machines.records["routine"]["first"][member]
        place = int(stepper.code.routines["first"].searchsorted(first))
        stages, number, kind = self._stages_of(place), 0, state.UNLABELLED
        label = rows[machine.LABEL, : state.POINT_LABEL.itemsize // 8].view(state.POINT_LABEL)[0]
        shared = cast(state.SharedMemory, machines.shared)
        if self._has_blocks[place]:
            number, kind = int(shared.record["stage"]["number"][0]), int(label["kind"])
            number = min(number, len(stages) - 1)

        elite = machines.remembered["elite_points"][history["elite_rows"][: history["elites"]]]
        anchor, stage = None, stages[number]
        if kind == state.POPULATION and label["index"] >= 0:
            anchor = Anchor("parent", self._parent(shared, int(label["index"])), True)
        elif kind in (state.START, state.POPULATION):
            anchor = Anchor("none", self._previous, True)
        elif kind != state.UNLABELLED and len(elite):
            # If the point has become the leader, the one that it came from is now the second.
            leads = len(elite) > 1 and np.array_equal(elite[0], point)
            anchor = Anchor("leader", elite[int(leads)], True)
        elif stage.centres:
            known = {"centre": rows[machine.CENTRE], "mean": self._mean}
            centres = [at for name, at in known.items() if name in stage.centres and at is not None]
            nearest = min(centres, key=lambda each: abs(each - point).sum(), default=point)
            anchor = Anchor("centre", nearest, stage.is_certain)
        if self._uses_mean and len(elite):  # For the next move.
            weights = np.arange(len(elite), 0, -1)
            self._mean = weights @ elite / weights.sum()

        self._previous = point.copy()
        if kind == state.POPULATION:
            self._archived = _archived(shared)
        method = BLOCKS.get(kind) or (RANDOM_STEP if history["tried"] else OWN_CODE)
        is_pool, is_staged = len(self._has_blocks) > 1, len(stages) > 1
        maker = Maker(place + 1 if is_pool else None, number + 1 if is_staged else None, method)
        self._turns.append(
            (maker, anchor and anchor._replace(point=anchor.point[: self._dim].copy()))
        )

    def _parent(self, shared: state.SharedMemory, index: int) -> np.ndarray:
        """A child that is better has taken its parent's place, and the parent is in the archive."""
        archived, parent = _archived(shared), shared.tables["population.points"][index]
        if archived > self._archived:
            parent = shared.tables["population.archive"][(archived - 1) % state.MOST_INDIVIDUALS]
        return np.asarray(parent)


def _archived(shared: state.SharedMemory) -> int:
    return int(shared.record["population"]["archived"][0])
