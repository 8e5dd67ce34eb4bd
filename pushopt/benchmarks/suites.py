"""A suite: named functions, each of which has instances in several dimensions."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from pushopt.benchmarks.problem import Problem
from pushopt.errors import InputError, quote

Maker = Callable[[Any, int], Problem]


@dataclass(frozen=True)
class Suite:
    """Named benchmark functions. Give it as `functions`, or as `--functions file.py:name`.

    Parameters
    ----------
    functions : dict of str to callable
        Each is called as `make(dim, run)`, and returns the `Problem` of that run. `evaluate` counts
        its runs from 1. A search draws numbers from 0 to 999,999.
    dims : collection of int, or a dict of them by function, optional
        The dimensions that exist. By default, all do.
    own_dims : bool
        Whether each function has one dimension of its own. Then it is called with `dim=None`.
    seeded : bool
        Whether `run` is the run's seed, which changes with `seed=`, in place of its number.

    Examples
    --------
    >>> def cone(dim, run):
    ...     tip = np.random.default_rng(run).uniform(-4, 4, dim)
    ...     return pushopt.problem(lambda x: np.abs(x - tip).sum(), [(-5, 5)] * dim, minimum=0)
    >>> mine = pushopt.Suite({"cone": cone})
    >>> results = pushopt.evaluate("centre", functions=mine, dims=[2, 5], runs=1, progress=False)
    >>> results["function"].to_pylist(), results["dim"].to_pylist()
    (['cone', 'cone'], [2, 5])
    """

    functions: Mapping[str, Maker]
    _: KW_ONLY
    dims: Collection[int] | Mapping[str, Collection[int]] | None = None
    own_dims: bool = False
    seeded: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.functions, Mapping) and self.functions):
            raise InputError(f"functions: expected a dict of them, but got {quote(self.functions)}")
        for name, make in self.functions.items():
            is_maker = callable(make) and not isinstance(make, Problem)
            if not (isinstance(name, str) and name and is_maker):
                raise InputError(f"functions: {quote(name)} must name a function make(dim, run)")
        groups = self.dims.values() if isinstance(self.dims, Mapping) else [self.dims]
        if not all(isinstance(each, Collection | None) for each in groups):
            raise InputError(f"dims: expected a list of dimensions, but got {quote(self.dims)}")

    def check_dimension(self, name: str, dim: int) -> None:
        """Refuse a dimension that a function lacks."""
        dims = self.dims.get(name) if isinstance(self.dims, Mapping) else self.dims
        if dims is None or self.own_dims or dim in dims:
            return
        if isinstance(dims, range) and dims.step == 1:
            listed = f"{dims.start} to {dims.stop - 1}"
        else:
            listed = " and ".join(", ".join(map(str, dims)).rsplit(", ", 1))
        raise InputError(f"{name} exists only in {listed} dimensions, not {quote(dim)}")
