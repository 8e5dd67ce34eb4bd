"""One generation's programs and scores, and the tables that hold them."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pushopt.interpreter import Program, parse

HISTORY = pa.schema(
    {
        "generation": pa.int64(),
        "best_error": pa.float64(),
        "median_error": pa.float64(),
        "mean_error": pa.float64(),
        "measured_programs": pa.int64(),
        "best_size": pa.int64(),
        "mean_size": pa.float64(),
        "distinct_programs": pa.int64(),
        "best_program": pa.string(),
    }
)


class Generation(NamedTuple):
    """Each array has a row for each program.

    A twin, or a program that left a race, has not made all the runs. Selection still needs to rank
    it, so `fitness` and `cases` hold an estimate for it, but `errors` holds NaN.
    """

    programs: list[Program]
    errors: np.ndarray  # The mean on each function.
    fitness: np.ndarray  # What tournaments compare.
    cases: np.ndarray  # What lexicase compares.

    @property
    def mean_errors(self) -> np.ndarray:
        return np.asarray(self.errors.mean(axis=1))

    def summary(self, number: int) -> dict[str, Any]:
        """Its row of the history. Errors are those of the programs that were measured."""
        programs, means = self.programs, self.mean_errors
        rows = np.flatnonzero(~np.isnan(means))
        measured = means[rows]
        best = programs[rows[measured.argmin()]]
        return {
            "generation": number,
            "best_error": float(measured.min()),
            "median_error": float(np.median(measured)),
            "mean_error": float(measured.mean()),
            "measured_programs": len(measured),
            "best_size": best.size,
            "mean_size": sum(program.size for program in programs) / len(programs),
            "distinct_programs": len(set(programs)),
            "best_program": str(best),
        }

    def table(self) -> pa.Table:
        means = self.mean_errors
        missing = np.isnan(means)
        return pa.table(
            {
                "program": [str(program) for program in self.programs],
                "size": [program.size for program in self.programs],
                "error": pa.array(means, mask=missing),
                "errors": pa.array(self.errors.tolist(), mask=missing),
                "selection_fitness": self.fitness,
                "selection_cases": self.cases.tolist(),
            }
        )

    @classmethod
    def from_table(cls, table: pa.Table) -> "Generation":
        columns = table.to_pydict()
        programs = [parse(text) for text in columns["program"]]
        functions = len(next(filter(None, columns["errors"])))
        errors = np.array([row or [np.nan] * functions for row in columns["errors"]])
        if "selection_cases" in columns:
            fitness, cases = columns["selection_fitness"], columns["selection_cases"]
            return cls(programs, errors, np.array(fitness), np.array(cases))
        # pushopt 0.1 stored the estimates as errors, so only the best is known to be measured.
        fitness = errors.mean(axis=1)
        is_best = np.arange(len(programs)) == fitness.argmin()
        return cls(programs, np.where(is_best[:, None], errors, np.nan), fitness, errors)
