"""What every search for optimisers does in the same way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from pushopt.interpreter import Program
from pushopt.runs.folder import Run
from pushopt.runs.search import Search
from pushopt.runs.trial import Trainer, Trial
from pushopt.runs.workers import Workers
from pushopt.swarm import Optimiser
from pushopt.swarm.driver import check_memory, prepare

RANKING_FACTOR = 4  # A batch's winners are close, so they are ranked on more runs than chose them.


class ProgramSearch(Search):
    def __init__(self, settings: Any) -> None:
        self.settings = settings
        self.trainer = Trainer(settings)

    def identity(self) -> tuple[str | int, ...]:
        return self.settings.seed, *self.settings.functions, self.settings.swarm

    def check_machine(self, workers: int) -> None:
        check_memory(self.settings.swarm, self.settings.dims, workers)

    def prepare(self) -> None:
        prepare()

    def fingerprint(self) -> dict[str, str]:
        problems = (problem for problems in self.trainer.problems for problem in problems)
        return {f"{problem.name} in {problem.dim}-D": problem.fingerprint() for problem in problems}

    def provisional(self, program: Program) -> Optimiser:
        """The best so far, marked as such."""
        provenance = self.provenance() | {"finished": False}
        return replace(self.trainer.optimiser(program), provenance=provenance)

    def rank(self, runs: Sequence[Run], workers: Workers) -> tuple[pa.Table, Optimiser]:
        trial = Trial(self.trainer, RANKING_FACTOR * self.settings.final_runs, "rank")
        winners = [run.optimiser for run in runs]
        errors = workers.map(lambda winner: float(trial.run_errors(winner).mean()), winners)
        order = sorted(range(len(runs)), key=errors.__getitem__)
        rows = [
            {
                "rank": rank,
                "run": runs[index].path.name,
                "seed": winners[index].provenance["settings"]["seed"],
                "error": errors[index],
                "size": winners[index].routines[0].program.size,
                "program": str(winners[index].routines[0].program),
            }
            for rank, index in enumerate(order, 1)
        ]
        return pa.Table.from_pylist(rows), winners[order[0]]
