"""A user's function as it travels to workers. This imports little, so that they start quickly."""

import os
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Job(NamedTuple):
    place: int  # In its batch.
    point: Any
    # Dask takes equal arguments for the same task, which would give a noisy function's old value.
    token: str


@dataclass(frozen=True)
class Call:
    """A function with its further arguments. Unlike a closure, any `map` can pickle it."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    home: int = field(default_factory=os.getpid)

    def __call__(self, point: Any) -> Any:
        return self.function(point, *self.args)

    def attempt(self, job: Job) -> tuple[int, Any, Exception | None]:
        """An exception is returned, so that the values of the rest of the batch are not lost."""
        try:
            return job.place, self(job.point), None
        except Exception as error:
            if os.getpid() != self.home:  # A traceback does not survive the way back.
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
            return job.place, None, error
