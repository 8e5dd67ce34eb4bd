"""`pushopt minimize`: variables from a TOML file, and a program or a Python function."""

import json
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pushopt.errors import InputError, error_context, quote, suggest
from pushopt.minimisation.calls import Call
from pushopt.minimisation.encoding import Encoding
from pushopt.minimisation.evaluators import open_evaluator
from pushopt.minimisation.external import ExternalProgram
from pushopt.minimisation.loop import run_search
from pushopt.minimisation.task import read_task
from pushopt.minimisation.variables import Choice, Integer, Real, Variable
from pushopt.runs.settings_files import read_toml
from pushopt.settings.declaration import Values
from pushopt.settings.minimisation import MinimizeCommandOptions
from pushopt.settings.values import SWITCH
from pushopt.usercode.failures import users_code
from pushopt.usercode.fingerprints import fingerprint
from pushopt.usercode.loading import is_reference, load

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

RANGE_KEYS = ("low", "high", "log", "integer", "x0", "sigma0")
CHOICE_KEYS = ("choices", "x0")


class Variables(NamedTuple):
    bounds: dict[str, Variable]
    x0: dict[str, Any] | None
    sigma0: dict[str, Any] | None


def minimize_command(file: str, words: Sequence[str], flags: Values) -> "OptimizeResult":
    """`words` are a program with its arguments, or one `file.py:name`. Flags win over the file."""
    with error_context(file):
        content = {key.lower(): value for key, value in read_toml(Path(file).expanduser()).items()}
        variables = read_variables(content.pop("variables", None))
        stored = MinimizeCommandOptions.read(content)
    options = MinimizeCommandOptions.from_user(stored | MinimizeCommandOptions.read(flags))
    task = read_task(
        variables.bounds,
        options.optimiser,
        options.minimize.search,
        x0=variables.x0,
        sigma0=variables.sigma0,
    )
    settings = options.minimize.changed(batch=options.minimize.batch or options.workers)
    with ExitStack() as stack:
        if len(words) == 1 and is_reference(words[0]):
            if options.timeout:
                raise InputError("timeout has no effect here: it needs a program, not a function")
            function = _users_function(words[0])
            evaluate, _ = open_evaluator(Call(function, ()), options.workers, False, stack)
            return run_search(task, settings, evaluate, code=lambda: fingerprint(fun=function))
        threads = ThreadPoolExecutor(options.workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        program = stack.enter_context(ExternalProgram(words, variables.bounds, options.timeout))
        evaluate, _ = open_evaluator(Call(program, ()), threads, False, stack)
        return run_search(task, settings, evaluate, code=program.fingerprint)


def _users_function(reference: str) -> Any:
    with users_code(reference):
        function = load(reference)

    def call(point: dict[str, Any]) -> Any:
        with users_code(reference):
            return function(point)

    return call


def read_variables(table: Any) -> Variables:
    """If only some have an x0, the others start in the middle of their ranges."""
    if not isinstance(table, dict) or not table:
        raise InputError("expected a table [variables], with lines such as x = {low = 0, high = 1}")
    bounds: dict[str, Variable] = {}
    x0: dict[str, Any] = {}
    sigma0: dict[str, Any] = {}
    for name, given in table.items():
        with error_context(f"the variable {name}"):
            keys = _checked_keys(given)
            bounds[name] = _variable(keys)
        x0 |= {name: keys["x0"]} if "x0" in keys else {}
        sigma0 |= {name: keys["sigma0"]} if "sigma0" in keys else {}
    if x0:
        x0 |= {name: _middle(name, each) for name, each in bounds.items() if name not in x0}
    return Variables(bounds, x0 or None, sigma0 or None)


def _checked_keys(given: Any) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(
            f"expected {{low = …, high = …}} or {{choices = […]}}, but got {quote(given)}; "
            "settings go above [variables]"
        )
    keys = {key.lower(): value for key, value in given.items()}
    allowed = CHOICE_KEYS if "choices" in keys else RANGE_KEYS
    for key in keys.keys() - allowed:
        if key in RANGE_KEYS:
            raise InputError(f"{key} does not go with choices")
        raise InputError(f"unknown key {quote(key)}; {suggest(key, RANGE_KEYS + CHOICE_KEYS)}")
    return keys


def _variable(keys: dict[str, Any]) -> Variable:
    if "choices" in keys:
        choice = Choice(keys["choices"])
        if not all(isinstance(each, str | int | float) for each in choice.values):
            raise InputError("each choice must be a text, a number, true or false")
        return choice
    if "x0" not in keys and not keys.keys() >= {"low", "high"}:
        raise InputError("it needs low and high, or else an x0")
    kind = Integer if SWITCH(keys.get("integer", False)) else Real
    low, high = keys.get("low", -math.inf), keys.get("high", math.inf)
    return kind(low, high, SWITCH(keys.get("log", False)))


def _middle(name: str, variable: Variable) -> Any:
    encoding = Encoding({name: variable})
    middle = np.mean(encoding.space(None, None).start_box, axis=0)
    return encoding.argument(encoding.decode(middle))[name]


def describe(result: "OptimizeResult") -> str:
    """The result as TOML, so that it can be read by people and by programs."""
    failed = int(np.isnan(result.fun_history).sum())
    lines = [
        f"# {result.message}",
        f"value = {result.fun!r}",
        f"evaluations = {result.nfev}",
        f"failed = {failed}",
        f"seed = {result.seed}",
        "\n[best]",
    ]
    for name, value in result.x.items():
        key = (
            name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)
        )
        lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}")
    return "\n".join(lines)
