"""How far the end of a search has got. Tuning and simplifying a winner can take many minutes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pushopt.runs.progress import Progress

Value = TypeVar("Value")


@dataclass
class Memo:
    """The results of finished steps, and the state of the one under way, as JSON can hold them."""

    notes: dict[str, Any] = field(default_factory=dict)
    save: Callable[[], None] | None = None  # Called whenever the notes have changed.
    progress: Progress = field(default_factory=lambda: Progress(False))

    def put(self, name: str, value: object) -> None:
        self.notes[name] = value
        if self.save:
            self.save()

    def once(self, name: str, compute: Callable[[], Value]) -> Value:
        """The result of a step, which is not done again after a resume."""
        if name not in self.notes:
            self.put(name, compute())
        result: Value = self.notes[name]
        return result
