"""How a setting is declared, and how a group of them is read and checked.

A group is a frozen dataclass. Its fields are settings, or other groups:

    @dataclass(frozen=True, kw_only=True)
    class SimplifyOptions(Settings):
        tries: int = setting(1000, integer_in(0, 10**7), "Random deletions to try.")
        execution: Execution = group(Execution, without=["scheduler"])

Users never see the nesting: `SimplifyOptions.of({"tries": 5, "workers": 2})` takes flat names, and
`values()` gives them back.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

from pushopt.errors import InputError, error_context, quote, suggest
from pushopt.settings.values import Reader

Values = Mapping[str, Any]


class Condition(NamedTuple):
    """What must hold of the other settings for a setting to have any effect."""

    text: str  # Completes "it applies only with ...".
    holds: Callable[[Values], bool]


def when(name: str, *choices: str) -> Condition:
    """Another setting has one of `choices` or, if none is listed, is on or above zero."""
    if choices:
        text = f"{spelled(name)} {' or '.join(choices)}"
        return Condition(text, lambda values: values[name] in choices)
    return Condition(spelled(name), lambda values: bool(values[name]))


@dataclass(frozen=True)
class Setting:
    default: Any
    reader: Reader
    help: str
    alias: str | None = None
    conditions: tuple[Condition, ...] = ()
    section: str = "Options"  # The heading that `--help` lists it under.


class Group(NamedTuple):
    kind: type["Settings"]
    settings: dict[str, Setting]  # Those of its settings that users can give here.


def setting(
    default: Any, reader: Reader, help: str, *conditions: Condition, alias: str | None = None
) -> Any:
    """A field that holds one setting. A user who gives it must meet its `conditions`."""
    return _field(Setting(default, reader, help, alias, conditions))


def like(kind: type["Settings"], name: str, **changes: Any) -> Any:
    """A field that holds a setting of another group, perhaps with another `default` or `help`."""
    return _field(replace(kind.declared()[name], section=Setting.section, **changes))


def _field(declared: Setting) -> Any:
    return field(default=declared.default, metadata={"declared": declared})


def group(
    kind: type["Settings"],
    *,
    without: Collection[str] = (),
    defaults: Values | None = None,
    help: Mapping[str, str] | None = None,
) -> Any:
    """A field that holds another group, perhaps with other defaults or help for some settings."""
    settings = {name: each for name, each in kind.declared().items() if name not in without}
    for name, default in (defaults or {}).items():
        settings[name] = replace(settings[name], default=default)
    for name, text in (help or {}).items():
        settings[name] = replace(settings[name], help=text)
    return field(
        default_factory=lambda: kind.of(defaults or {}),
        metadata={"declared": Group(kind, settings)},
    )


def spelled(name: str) -> str:
    """A setting's name as flags and messages have it."""
    return name.replace("_", "-")


def shown(value: Any) -> str:
    """A setting's value as it would be typed."""
    if isinstance(value, tuple):
        return ",".join(map(shown, value))
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A group of settings. Making one checks every value, and puts it in its standard form."""

    section: ClassVar[str] = Setting.section

    def __post_init__(self) -> None:
        for name, declared in self.members().items():
            value = getattr(self, name)
            if isinstance(declared, Setting) and value is not declared.default:
                with error_context(spelled(name)):
                    object.__setattr__(self, name, declared.reader(value))
        self.check()

    def check(self) -> None:
        """Refuse values that do not go together."""

    @classmethod
    @cache
    def members(cls) -> dict[str, Setting | Group]:
        """The declaration of each field."""
        return {each.name: each.metadata["declared"] for each in fields(cls) if each.metadata}

    @classmethod
    @cache
    def declared(cls) -> dict[str, Setting]:
        """Every setting by name, those of inner groups included."""
        settings: dict[str, Setting] = {}
        for name, member in cls.members().items():
            if isinstance(member, Group):
                settings |= member.settings
            else:
                settings[name] = replace(member, section=cls.section)
        return settings

    @classmethod
    def read(cls, given: Values) -> dict[str, Any]:
        """The values given, under their standard names and in their standard forms."""
        declared = cls.declared()
        names = {name: name for name in declared}
        names |= {each.alias: name for name, each in declared.items() if each.alias}
        values = {}
        for key, value in given.items():
            name = names.get(key.lower().replace("-", "_"))
            if name is None:
                nearest = suggest(spelled(key.lower()), map(spelled, names))
                raise InputError(f"unknown setting {quote(key)}; {nearest}")
            if value is None:
                continue
            with error_context(spelled(key)):
                if name in values:
                    raise InputError("this setting is given twice")
                values[name] = declared[name].reader(value)
        return values

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        """The defaults that some values change, as a preset does."""
        found: dict[str, Any] = {}
        for member in cls.members().values():
            if isinstance(member, Group):
                found |= member.kind.implied(values)
        return found

    @classmethod
    def defaults(cls, values: Values) -> dict[str, Any]:
        """The default of each setting. `values`, already read, may name a preset that sets some."""
        declared = cls.declared()
        implied = {name: value for name, value in cls.implied(values).items() if name in declared}
        return {name: each.default for name, each in declared.items()} | cls.read(implied)

    @classmethod
    def of(cls, given: Values) -> Self:
        """From flat names and values. It accepts settings with no effect, as runs store those."""
        values = cls.read(given)
        return cls._compose(cls.defaults(values) | values)

    @classmethod
    def stored(cls, given: Values) -> Self:
        """From a run's record. No preset applies, since it may have changed after the run began."""
        return cls._compose(
            {name: each.default for name, each in cls.declared().items()} | cls.read(given)
        )

    @classmethod
    def _compose(cls, values: Values) -> Self:
        arguments = {
            name: member.kind._compose(
                {key: values[key] for key in member.settings & values.keys()}
            )
            if isinstance(member, Group)
            else values.get(name, member.default)
            for name, member in cls.members().items()
        }
        return cls(**arguments)

    @classmethod
    def from_user(cls, given: Values) -> Self:
        """As `of`, but a setting that cannot have any effect is refused."""
        settings, values = cls.of(given), cls.read(given)
        required = {name for name, each in cls.declared().items() if each.default is not None}
        # A run's record names every setting, used or not, and users may pass it back whole.
        copied_from_a_run = "preset" in required and required <= values.keys()
        if not copied_from_a_run:
            for name, condition in cls.unused(values).items():
                raise InputError(f"{spelled(name)} has no effect here: it needs {condition.text}")
        return settings

    @classmethod
    def unused(cls, values: Values) -> dict[str, Condition]:
        """Those of `values`, already read, that can have no effect, each with the reason."""
        declared, everything = cls.declared(), cls.defaults(values) | dict(values)
        return {
            name: condition
            for name, value in values.items()
            for condition in reversed(declared[name].conditions)
            if value is not False and not condition.holds(everything)
        }

    @classmethod
    def split(cls, given: Values) -> tuple[Self, dict[str, Any]]:
        """This group's settings, and whatever else was given."""
        own = cls.declared()
        rest = {name: value for name, value in given.items() if name not in own}
        return cls.of({name: given[name] for name in own.keys() & given.keys()}), rest

    def values(self) -> dict[str, Any]:
        """Every setting by name, as `of` takes them."""
        values: dict[str, Any] = {}
        for name, member in self.members().items():
            if isinstance(member, Group):
                inner = getattr(self, name).values()
                values |= {key: inner[key] for key in member.settings}
            else:
                values[name] = getattr(self, name)
        return values

    def changed(self, **changes: Any) -> Self:
        """A copy with other values for some settings, at any depth."""
        return self._compose(self.values() | changes)
