"""Evolve continuous black-box optimisers as Push programs.

Whatever the command line does is one call here. Each is imported when it is first used, so that
`import pushopt` is quick.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "AskTell": "minimisation.ask_tell",
    "InputError": "errors",
    "Optimiser": "swarm",
    "Run": "runs.folder",
    "compare": "experiments.statistics",
    "evaluate": "experiments.evaluation",
    "evolve": "gp",
    "explain": "analysis.explaining",
    "format_comparison": "report.tables",
    "format_explanation": "report.explanation",
    "html_report": "report.page",
    "hybrid": "experiments.pools",
    "illuminate": "qd.launch",
    "minimize": "minimisation.minimize",
    "plot": "report.figures",
    "problem": "benchmarks.custom",
    "read_results": "experiments.results",
    "show": "report.programs",
    "simplify": "analysis.simplifying",
    "study": "gp",
    "trace": "analysis.tracing",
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
