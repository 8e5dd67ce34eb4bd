"""Puts a call's keywords into its signature and its docstring, from their declarations."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from pushopt.settings.declaration import Settings

Call = TypeVar("Call", bound=Callable[..., Any])


def takes(options: type[Settings]) -> Callable[[Call], Call]:
    """Mark a call whose `**settings` are those of `options`, so that `help` lists them.

    The docstring is in NumPy's style. The keywords are added to it, before its Returns section.
    """

    def describe(call: Call) -> Call:
        signature, declared = inspect.signature(call), options.declared()
        *named, rest = signature.parameters.values()
        keywords = [
            inspect.Parameter(name, rest.KEYWORD_ONLY, default=each.default)
            for name, each in declared.items()
        ]
        aliases = filter(None, (each.alias for each in declared.values()))
        keywords += [inspect.Parameter(name, rest.KEYWORD_ONLY, default=None) for name in aliases]
        lines = ["Other Parameters", "----------------"]
        for name, each in declared.items():
            default = "" if each.default is None else f", default {each.default!r}"
            lines.append(f"{name} : {each.reader.annotation}{default}")
            alias = f" Also spelt `{each.alias}`." if each.alias else ""
            lines.append(textwrap.indent(textwrap.fill(each.help + alias, 84), "    "))
        head, returns, tail = (inspect.getdoc(call) or "").partition("Returns\n-------")
        call.__doc__ = "\n".join([head.rstrip(), "", *lines, "", returns + tail])
        call.__signature__ = signature.replace(  # type: ignore[attr-defined]
            parameters=[*named, *keywords]
        )
        return call

    return describe
