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
# The parts of the page, each with the folders whose names it holds.
PARTS = {
    "Minimising": ("minimisation",),
    "Testing optimisers": ("experiments", "algorithms"),
    "Problems": ("benchmarks",),
    "Evolving": ("gp", "runs"),
    "Quality-diversity": ("qd",),
    "Optimisers and programs": ("swarm", "interpreter", "settings"),
    "Analysis and reports": ("analysis", "report"),
    "Errors": ("errors",),
}
# Methods that only the package itself needs. A class's name stands for all that it defines.
INTERNAL = {
    "Choice.index",
    "Instance",
    "Optimiser.swarm_settings",
    "Problem.check_error",
    "Problem.fingerprint",
    "Program.spliced",
    "Run.check_finished",
    "Settings",
    "Suite.check_dimension",
    "TrainingTask",
}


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
    """The documented methods and properties of a class, but for the internal ones."""
    for base in kind.__mro__:
        for name, member in vars(base).items() if base.__module__.startswith("pushopt") else ():
            if {base.__name__, f"{base.__name__}.{name}"} & INTERNAL:
                continue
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


def entry(name, value, described):
    """`described` has the class under which each method first appeared, and is added to."""
    is_class = inspect.isclass(value)
    constructor = value.__init__ if is_class else value
    usage = name + parameters(constructor)
    blocks = [
        textwrap.fill(usage, 100, initial_indent=" " * 4, subsequent_indent=" " * 8),
        markdown(value.__doc__),
    ]
    if is_class and "Parameters\n" in (constructor.__doc__ or ""):
        blocks.append(markdown(constructor.__doc__))
    rows, longer, shared = [], [], {}
    for member, function, is_property in methods(value) if is_class else ():
        call = member + parameters(function) * (not is_property)
        first = described.setdefault(function, value.__name__)
        if first != value.__name__:
            shared.setdefault(first, []).append(f"`{call}`")
        elif "\n\n" in (text := markdown(function.__doc__)):
            longer.append(f"**`{call}`** {text}")
        else:
            rows.append(f"| `{call}` | {' '.join(text.split())} |")
    if rows:
        blocks.append("\n".join(["| Attribute or method | Meaning |", "|---|---|", *rows]))
    blocks += [f"As for `{first}`: {', '.join(calls)}." for first, calls in shared.items()]
    return "\n\n".join(blocks + longer)


def page():
    names, described = public(), {}
    calls = {value.__name__ for value in names.values() if inspect.isfunction(value)}
    part_of = {folder: part for part, folders in PARTS.items() for folder in folders}
    links, entries = {part: [] for part in PARTS}, {part: [] for part in PARTS}
    for name, value in sorted(names.items(), key=lambda each: inspect.isclass(each[1])):
        folder = "qd" if name.startswith("pushopt.qd.") else value.__module__.split(".")[1]
        title, part = value.__name__, part_of[folder]
        if inspect.isclass(value) and title.lower() in calls:
            title += " class"  # Links ignore letter case, so `Problem` would lead to `problem`.
        anchor = title.lower().replace(" ", "-")
        links[part].append(f"[`{name.removeprefix('pushopt.')}`](#{anchor})")
        entries[part].append(f"\n### {title}\n\n{entry(name, value, described)}\n")
    index = "".join(f"| {part} | {', '.join(links[part])} |\n" for part in PARTS)
    body = "".join(f"\n## {part}\n{''.join(entries[part])}" for part in PARTS)
    return f"{HEAD}\n| For | Calls, and then classes |\n|---|---|\n{index}{body}"
