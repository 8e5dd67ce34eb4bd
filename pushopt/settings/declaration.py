"""How settings are declared, and how a group of them is read."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any, Self, TypeVar

from pushopt.errors import InputError, error_context, quote, suggest
from pushopt.settings.files import read_settings
from pushopt.settings.values import Reader

Group = TypeVar("Group", bound="Settings")


def setting(default: Any, reader: Reader, help: str, *, alias: str | None = None) -> Any:
    """A field of a Settings class."""
    return field(default=default, metadata={"reader": reader, "help": help, "alias": alias})


def again(group: type, name: str, default: Any) -> Any:
    """One of another group's settings, with a different default."""
    return field(default=default, metadata=vars(group)["__dataclass_fields__"][name].metadata)


def names(declared: Field[Any]) -> list[str]:
    """A setting's name, and its alias if it has one."""
    return [name for name in (declared.name, declared.metadata["alias"]) if name]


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
    """A group of settings. `of` checks what users give; the constructor trusts its caller."""

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The values given, under their standard names and in their standard forms."""
        known = {name: declared for declared in fields(cls) for name in names(declared)}
        values = {}
        for key, value in given.items():
            declared = known.get(key.lower().replace("-", "_"))
            if declared is None:
                nearest = suggest(spelled(key.lower()), map(spelled, known))
                raise InputError(f"unknown setting {quote(key)}; {nearest}")
            if value is None:
                continue
            with error_context(spelled(key)):
                if declared.name in values:
                    raise InputError("this setting is given twice")
                values[declared.name] = declared.metadata["reader"](value)
        return values

    @classmethod
    def gather(cls, file: str | Path | None, given: Mapping[str, Any]) -> dict[str, Any]:
        """The values of a settings file, if there is one, overridden by those given."""
        if file is None:
            return cls.read(given)
        with error_context(file):
            stored = cls.read(read_settings(Path(file)))
        return stored | cls.read(given)

    @classmethod
    def implied(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that are changed by some values, which are already read."""
        return {}

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        values = cls.read(given)
        settings = cls(**cls.implied(values) | values)
        settings.check()
        return settings

    @classmethod
    def split(cls, given: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """This group's settings, and whatever else was given."""
        own = {declared.name for declared in fields(cls)}
        rest = {name: value for name, value in given.items() if name not in own}
        return cls.of({name: given[name] for name in own & given.keys()}), rest

    def check(self) -> None:
        """Refuse values that do not go together."""

    def part(self, group: type[Group]) -> Group:
        """These settings, cut down to one of the groups that they inherit."""
        return group(**{declared.name: getattr(self, declared.name) for declared in fields(group)})

    def values(self) -> dict[str, Any]:
        return {declared.name: getattr(self, declared.name) for declared in fields(self)}
