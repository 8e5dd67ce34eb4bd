"""From whatever a user names to algorithms."""

import inspect
import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

from pushopt.algorithms.baselines import BASELINES
from pushopt.algorithms.evolved import Evolved
from pushopt.algorithms.functions import SearchFunction
from pushopt.algorithms.objective import Search
from pushopt.algorithms.protocol import Algorithm
from pushopt.algorithms.sources import Source, check_dialect, listed, read_source
from pushopt.errors import InputError
from pushopt.runs.unsaved import UnsavedRun
from pushopt.settings.swarm import Reading
from pushopt.swarm import Optimiser
from pushopt.swarm.shipped import SHIPPED
from pushopt.usercode.failures import users_code
from pushopt.usercode.fingerprints import digest, fingerprint
from pushopt.usercode.loading import is_reference, load

AlgorithmSource = Source | Search | Algorithm
AlgorithmSources = AlgorithmSource | Iterable[AlgorithmSource] | Mapping[str, AlgorithmSource]

log = logging.getLogger(__name__)


def load_algorithms(sources: AlgorithmSources, reading: Reading) -> list[Algorithm]:
    """The distinct algorithms that the sources stand for, each with a name of its own."""
    if isinstance(sources, Mapping):
        found = [replace(_one(each, reading), name=str(name)) for name, each in sources.items()]
    else:
        given = [sources] if isinstance(sources, Algorithm) else listed(sources)
        found = [algorithm for source in given for algorithm in _read(source, reading)]
    _check_reading(found, reading)
    distinct: dict[str, Algorithm] = {}
    for algorithm in found:
        first = distinct.setdefault(algorithm.hash, algorithm)
        if first.name != algorithm.name:
            log.warning(f"{algorithm.name} is the same optimiser as {first.name}; it is run once.")
    names = tell_apart({key: algorithm.name for key, algorithm in distinct.items()})
    return [replace(algorithm, name=names[key]) for key, algorithm in distinct.items()]


def load_algorithm(source: AlgorithmSource, reading: Reading) -> Algorithm:
    algorithm = _one(source, reading)
    _check_reading([algorithm], reading)
    return algorithm


def tell_apart(names: dict[str, str]) -> dict[str, str]:
    """Names by hash, with the start of the hash after each name that is shared."""
    counts = Counter(names.values())
    return {key: name if counts[name] == 1 else f"{name}#{key[:6]}" for key, name in names.items()}


def _check_reading(algorithms: list[Algorithm], reading: Reading) -> None:
    if not algorithms:
        raise InputError("no optimiser is named")
    if reading.swarm and not any(algorithm.swarm for algorithm in algorithms):
        raise InputError("swarm has no effect here: it needs an evolved optimiser")
    check_dialect(reading, any_bare=any(algorithm.bare for algorithm in algorithms))


def _one(source: AlgorithmSource, reading: Reading) -> Algorithm:
    found = _read(source, reading)
    if len(found) != 1:
        raise InputError(f"{source} holds {len(found)} optimisers, so name one of those inside it")
    return found[0]


def _read(source: AlgorithmSource, reading: Reading) -> list[Algorithm]:
    if isinstance(source, Algorithm):
        return [source]
    if callable(source):
        return [_users_search(source, getattr(source, "__name__", type(source).__name__), "")]
    if isinstance(source, str) and source.lower() in BASELINES:
        return [BASELINES[source.lower()].algorithm()]
    if isinstance(source, str) and source in SHIPPED and reading == Reading():
        return [_shipped(source)]
    typed = ""
    if isinstance(source, str | os.PathLike) and not isinstance(source, UnsavedRun):
        typed = os.fspath(source)
    if is_reference(typed) and not os.path.exists(typed):  # noqa: PTH110
        with users_code(f"the algorithm {typed}"):
            return [_users_search(load(typed), typed.rpartition(":")[2], typed)]
    return [
        Evolved(name=name, hash=optimiser.hash, source=typed, bare=bare, optimiser=optimiser)
        for name, optimiser, _, bare in read_source(source, reading)
    ]


@cache
def _shipped(name: str) -> Algorithm:
    """Reading its file takes as long as a hundred evaluations of a quick function."""
    optimiser = Optimiser.load(name)
    return Evolved(name=name, hash=optimiser.hash, source=name, optimiser=optimiser)


def _users_search(search: Search, name: str, source: str) -> Algorithm:
    try:
        inspect.signature(search).bind("fun", "bounds", "budget", "rng")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a function search(fun, bounds, budget, rng)") from None
    code = digest(fingerprint(search=search))
    return SearchFunction(name=name.strip("<>"), hash=code, source=source, search=search)
