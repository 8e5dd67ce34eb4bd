"""Building hybrid optimisers: pools of programs that share a swarm."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from pushopt import limits
from pushopt.algorithms.sources import Source, listed
from pushopt.benchmarks.problem import TARGET
from pushopt.errors import InputError
from pushopt.experiments.candidates import Candidate, gather
from pushopt.runs.progress import Progress
from pushopt.runs.workers import Workers
from pushopt.settings.experiments import HybridOptions
from pushopt.settings.keywords import HybridKeywords
from pushopt.settings.signatures import takes
from pushopt.settings.training import STORED, Training
from pushopt.storage.files import claimed_output
from pushopt.swarm import Optimiser, check_memory, prepare
from pushopt.training.fitness import FitnessFunction, InstanceSet
from pushopt.training.tasks import task_of

GREEDY_CANDIDATES = 50  # The best this many are tried at each step.

log = logging.getLogger(__name__)


@takes(HybridOptions)
def hybrid(
    sources: Source | Iterable[Source], /, **settings: Unpack[HybridKeywords]
) -> list[Optimiser]:
    """Build a pool for each size in `top`. The keywords are the flags of `pushopt hybrid`:

    [pool] = hybrid("runs/batch", top=10, out="pool.json")
    """
    options = HybridOptions.from_user(settings)
    with (
        Progress(options.execution.progress) as progress,
        Workers(options.execution.workers) as workers,
        ExitStack() as stack,
    ):
        candidates = gather(listed(sources), options)
        builder = Builder(candidates, options, workers)
        paths = pool_paths(options)
        for path in paths:
            stack.enter_context(claimed_output(path, options.output.overwrite))

        sizes = options.top or (min(len(candidates), limits.POOL),)
        ranked = builder.ranked()
        if options.select == "greedy":
            members = builder.greedy(ranked[:GREEDY_CANDIDATES], max(sizes), progress)
        elif len(members := ranked) < max(sizes):
            if len(sizes) > 1:
                raise InputError(f"top: there are only {len(members)} distinct programs")
            log.warning(f"There are only {len(members)} distinct programs, so no pool is larger.")
        if options.assignment == "member" and (swarm := ranked[0].optimiser.swarm) < len(
            members[: max(sizes)]
        ):
            log.warning(
                f"With one program for each member, a swarm of {swarm} runs only the first {swarm}."
            )
        single = builder.best_single(ranked)
        pools = [builder.measured(members[:size], ranked[:size], single) for size in sizes]
        for path, pool in zip(paths, pools, strict=False):
            pool.save(path)
    return pools


def pool_paths(options: HybridOptions) -> list[Path]:
    """The file of each size. Several sizes are told apart by a number before the ending."""
    out = options.output.out
    if out and options.top and len(options.top) > 1:
        return [out.with_stem(f"{out.stem}-{size}") for size in options.top]
    return [out] if out else []


class Builder:
    def __init__(
        self, candidates: list[Candidate], options: HybridOptions, workers: Workers
    ) -> None:
        self.candidates, self.options, self.workers = candidates, options, workers
        for name, remedy in (("feedback", "they cannot be pooled"), ("swarm", "give --swarm")):
            values = sorted({getattr(candidate.optimiser, name) for candidate in candidates})
            if len(values) > 1:
                raise InputError(
                    f"the programs differ in {name} ({', '.join(map(str, values))}); {remedy}"
                )

        self.groups: dict[Training | None, list[Candidate]] = {}
        for candidate in candidates:
            self.groups.setdefault(task_of(candidate.optimiser, options.measurement), []).append(
                candidate
            )
        self.tasks = [task for task in self.groups if task]
        stated = all(candidate.standing is not None for candidate in candidates)
        self.by_standing = stated and not (
            options.measurement.functions
            or options.measurement.problem
            or options.measurement.dims
            or options.measurement.budget
        )
        chooses = options.top and min(options.top) < len(candidates) and not self.by_standing
        if None in self.groups and (chooses or options.select == "greedy"):
            name = self.groups[None][0].name
            raise InputError(
                f"to choose among programs such as {name}, give --functions or --problem"
            )

        self.fitness_functions = {task: FitnessFunction(task) for task in self.tasks}
        for fitness_function in self.fitness_functions.values():
            fitness_function.home_box = candidates[0].optimiser.home_box
            check_memory(
                candidates[0].optimiser.swarm,
                (family.dim for family in fitness_function.families),
                workers.count,
            )
            if not fitness_function.compiled:
                workers.use_processes()

    def _instance_sets(self, *identity: str | int) -> dict[Training, InstanceSet]:
        prepare()
        return {
            task: InstanceSet(self.fitness_functions[task], task.runs, *identity)
            for task in self.tasks
        }

    def pool(self, members: Sequence[Candidate]) -> Optimiser:
        routines = tuple(member.routine for member in members)
        return replace(
            self.candidates[0].optimiser, routines=routines, assignment=self.options.assignment
        )

    def ranked(self) -> list[Candidate]:
        """Best first. Errors on different tasks do not compare, so those take turns."""
        instance_sets = {} if self.by_standing else self._instance_sets("rank a pool's candidates")
        orders = []
        for task, group in self.groups.items():
            scores = [candidate.standing or 0.0 for candidate in group]
            if task in instance_sets:
                scores = self._scores([[candidate] for candidate in group], [instance_sets[task]])
            orders.append([group[index] for index in np.argsort(scores, kind="stable")])
        return [candidate for turn in zip_longest(*orders) for candidate in turn if candidate]

    def best_single(self, ranked: list[Candidate]) -> Candidate:
        """The program that does best alone on all the tasks together."""
        if len(self.tasks) < 2:
            return ranked[0]
        instance_sets = list(self._instance_sets("rank a pool's candidates").values())
        return ranked[
            int(
                np.argmin(
                    self._scores([[each] for each in ranked[:GREEDY_CANDIDATES]], instance_sets)
                )
            )
        ]

    def greedy(self, candidates: list[Candidate], size: int, progress: Progress) -> list[Candidate]:
        """Forward selection with replacement (Caruana et al., 2004), on fresh instances."""
        members: list[Candidate] = []
        progress.begin("member", size)
        for step in range(size):
            instance_sets = list(self._instance_sets("add to a pool", step).values())
            scores = self._scores(
                [[*members, candidate] for candidate in candidates], instance_sets
            )
            members.append(candidates[int(np.argmin(scores))])
            progress.update(step + 1, f"best {min(scores):.4g}")
        return members

    def _scores(
        self, pools: list[list[Candidate]], instance_sets: list[InstanceSet]
    ) -> list[float]:
        return self.workers.map(
            partial(_score, instance_sets), [self.pool(members) for members in pools]
        )

    def measured(
        self, members: list[Candidate], top: list[Candidate], single: Candidate
    ) -> Optimiser:
        """The pool, with its error and its rivals' on instances that no choice rested on."""
        provenance: dict[str, Any] = {
            "search": "hybrid",
            "select": self.options.select,
            "seed": self.options.measurement.seed,
            "members": [member.name for member in members],
        }
        if self.tasks:
            functions = [name for task in self.tasks for name in task.functions or ()]
            task = {name: getattr(self.tasks[0], name) for name in (*STORED, "problem")}
            provenance["settings"] = task | {"functions": list(dict.fromkeys(functions)) or None}
            instance_sets = list(self._instance_sets("report a pool").values())
            errors = self._scores([members, top, [single]], instance_sets)
            provenance |= dict(zip(("error", "top_error", "single_error"), errors, strict=True))
        return replace(self.pool(members), provenance=provenance)


def _score(instance_sets: list[InstanceSet], pool: Optimiser) -> float:
    """A pool's mean error; over several problems with known minima, the geometric mean."""
    means = np.concatenate(
        [instance_set.run_errors(pool).mean(axis=1) for instance_set in instance_sets]
    )
    if all(instance_set.fitness_function.known_minima for instance_set in instance_sets):
        return float(np.exp(np.log(means + TARGET).mean()))
    return float(means.mean())
