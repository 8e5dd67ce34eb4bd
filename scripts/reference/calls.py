"""The page of Python calls and classes, from their docstrings."""

import inspect
import re
import textwrap
from importlib import import_module

HEAD = """# Python

This page is made by `python scripts/reference` from the docstrings, which `help` shows too. Where a
call has `**settings`, those are the [flags](commands.md) of its command, with `_` for `-`; editors
and mypy know them. Bad input raises `pushopt.InputError`, a `ValueError`. The examples assume
`import numpy as np` and `import pushopt`.
"""
MODULES = "pushopt", "pushopt.gp", "pushopt.qd", "pushopt.benchmarks", "pushopt.interpreter"


def public():
    """Each public call and class, under the shortest name that it has."""
    found = {}
    for module in map(import_module, MODULES):
        for name in sorted(module.__all__, key=str.lower):
            value = getattr(module, name)
            if inspect.isfunction(value) or inspect.isclass(value):
                found.setdefault(value, f"{module.__name__}.{name}")
    return {name: value for value, name in found.items()}


def methods(kind):
    """The public methods and properties that pushopt defines for a class, and documents."""
    for base in kind.__mro__:
        for name, member in vars(base).items() if base.__module__.startswith("pushopt") else ():
            member = getattr(member, "fget", None) or getattr(member, "__func__", member)
            if inspect.isfunction(member) and member.__doc__ and not name.startswith("_"):
                yield name, member, isinstance(vars(base)[name], property)


def parameters(function):
    """As the source has them, without the types, which the sections give."""
    if not inspect.isfunction(function):
        return ""
    code = function.__code__
    plain = type(function)(code, {}, None, function.__defaults__, function.__closure__)
    plain.__kwdefaults__ = function.__kwdefaults__
    kept = [
        p for p in inspect.signature(plain).parameters.values() if p.name not in ("self", "cls")
    ]
    return re.sub(r"<object .*?>", "...", str(inspect.Signature(kept)))


def markdown(docstring):
    """From NumPy's style. The settings are left to the page of commands."""
    summary, *rest = re.split(r"\n+([A-Z][\w ]+)\n-{3,}\n", inspect.cleandoc(docstring or ""))
    blocks = [summary]
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title == "Examples":
            blocks.append(f"```pycon\n{body.strip()}\n```")
        elif title != "Other Parameters":
            blocks.append(
                f"*{title}*\n\n" + "\n".join(map(item, re.split(r"\n(?=\S)", body.strip())))
            )
    return "\n\n".join(blocks)


def item(text):
    head, _, description = text.partition("\n")
    names, colon, kind = head.partition(" : ")
    label = f"`{names}` ({kind})" if colon else names
    return f"- {label}" + f": {' '.join(description.split())}" * bool(description)


def page():
    text = HEAD
    for name, value in public().items():
        is_class = inspect.isclass(value)
        constructor = value.__init__ if is_class else value
        usage = textwrap.fill(
            name + parameters(constructor), 100, initial_indent="    ", subsequent_indent=" " * 8
        )
        text += f"\n## {name.removeprefix('pushopt.')}\n\n{usage}\n\n{markdown(value.__doc__)}\n"
        if is_class and "Parameters\n" in (constructor.__doc__ or ""):
            text += f"\n{markdown(constructor.__doc__)}\n"
        for member, function, is_property in methods(value) if is_class else ():
            call = member + parameters(function) * (not is_property)
            text += f"\n**`{call}`** {markdown(function.__doc__)}\n"
    return text
