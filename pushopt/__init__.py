"""Evolve continuous black-box optimisers as Push programs.

Whatever the command line does is one call here. Each is imported when it is first used, so that
`import pushopt` is quick.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "AskTell": "evaluation.asking",
    "Optimiser": "swarm",
    "Run": "runs.folder",
    "compare": "evaluation.statistics",
    "evaluate": "evaluation.experiment",
    "evolve": "gp",
    "format_comparison": "report.tables",
    "hybrid": "evaluation.pools",
    "illuminate": "qd.programs",
    "minimize": "evaluation.minimising",
    "problem": "benchmarks.custom",
    "read_results": "evaluation.results",
    "study": "gp",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("benchmarks", "interpreter", "qd"):
        return import_module(f"pushopt.{name}")
    if name in _HOMES:
        return getattr(import_module(f"pushopt.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'pushopt' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
