"""A function from another package, whose own objects cannot be pickled."""

from collections.abc import Callable
from typing import Any

import numpy as np


class Borrowed:
    """Calls what `build(*arguments)` returns. A copy builds its own."""

    def __init__(self, build: Callable[..., Any], *arguments: Any) -> None:
        self._recipe, self.built = (build, *arguments), build(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._recipe

    def __call__(self, x: np.ndarray) -> float:
        return float(self.built(x))
