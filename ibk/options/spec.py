"""How an option is declared, parsed and printed back."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

from ibk.errors import UsageError, quoted, suggestion
from ibk.options.values import Kind


class Spec(NamedTuple):
    name: str
    flag: str
    default: Any
    kind: Kind
    help: str


def option(default: Any, kind: Kind, help: str, flag: str | None = None) -> Any:
    return dataclasses.field(default=default, metadata={"kind": kind, "help": help, "flag": flag})


@dataclasses.dataclass(frozen=True, repr=False)
class Options:
    """A group of options. Values from users come in through `parse`, which checks them."""

    title: ClassVar[str]

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {
            field.name: Spec(
                field.name,
                field.metadata["flag"] or "--" + field.name.replace("_", "-"),
                field.default,
                field.metadata["kind"],
                field.metadata["help"],
            )
            for field in dataclasses.fields(cls)
        }

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Options from names and values. None stands for an option that was not given."""
        specs, values = cls.specs(), {}
        for name, value in given.items():
            if name not in specs:
                raise UsageError(f"there is no option {quoted(name)}; {suggestion(name, specs)}")
            if value is None:
                continue
            spec = specs[name]
            try:
                values[name] = spec.kind.parse(value)
            except (ValueError, TypeError, LookupError):
                shown = " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
                raise UsageError(f"{spec.flag} takes {spec.kind.expects}, not {quoted(shown)}") from None
        options = cls(**values)
        options.check({name for name, value in values.items() if value is not False and value != ()})
        return options

    def check(self, given: set[str]) -> None:
        """Refuses options that contradict each other or would be ignored."""

    def only_with(self, given: set[str], name: str, applies: bool, condition: str) -> None:
        if name in given and not applies:
            raise UsageError(f"{self.specs()[name].flag} applies only {condition}")

    def values(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def changed(self) -> dict[str, Any]:
        """The values that differ from the defaults; `parse` turns them back into these options."""
        specs = self.specs()
        return {name: value for name, value in self.values().items() if value != specs[name].default}

    def arguments(self) -> list[str]:
        """The command-line words that give these options."""
        specs, words = self.specs(), []
        for name, value in self.changed().items():
            spec = specs[name]
            words += [word for shown in spec.kind.show(value) for word in (spec.flag, shown)] or [spec.flag]
        return words

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in self.changed().items())
        return f"{type(self).__name__}({shown})"


def parse_groups(given: Mapping[str, Any], *groups: type[Options]) -> tuple[Any, ...]:
    """Sorts keywords into the groups that they belong to."""
    known = [name for group in groups for name in group.specs()]
    for name in given.keys() - set(known):
        raise UsageError(f"there is no option {quoted(name)}; {suggestion(name, known)}")
    return tuple(
        group.parse({name: given[name] for name in group.specs() if name in given}) for group in groups
    )
