"""From options that hold lists to the settings that they stand for."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from ibk.errors import UsageError, quoted, suggestion
from ibk.options import ModelOptions
from ibk.options.spec import OptionSpec
from ibk.options.values import FLAG, assignments

MOST_SETTINGS = 10_000
_RANGE = re.compile(r"(\d{1,18})\.\.(\d{1,18})(?::(\d{1,18}))?")
_MEANT_AS_RANGE = re.compile(r"(?=.*(?:[-: ]|\.\.))\d[-\d.: ]*")
_OWN_WORDS = {("weighting", "none"): "unweighted", ("normalize", "none"): "unscaled"}

Lists = Mapping[str, Any]


class Setting(NamedTuple):
    """One combination of model options, and what to call it in reports."""

    title: str  # as a TOML file names it
    values: Mapping[str, str]  # the option values that tell it from the others of that title
    options: ModelOptions

    @property
    def name(self) -> str:
        """The name for JSON and CSV, such as 'k=3 weighting=inverse'."""
        pairs = (f"{name}={text}" for name, text in self.values.items())
        return " ".join([self.title, *pairs]).strip() or self.options.model

    @property
    def short_name(self) -> str:
        """The name for tables and plots, such as 'k=3 inverse'."""
        return f"{self.title} {in_words(self.values)}".strip() or self.name


class _Refused(Exception):
    """An option does not apply to a setting. The arguments are the option's name, and the error for the user."""


class _DiagnosedOptions(ModelOptions):
    """Model options that raise `_Refused`, so that the caller learns which option does not apply."""

    def only_with(self, given: set[str], name: str, applies: bool, condition: str) -> None:
        try:
            super().only_with(given, name, applies, condition)
        except UsageError as error:
            raise _Refused(name, error) from None


def expand(shared: Lists, named: Mapping[str, Lists] | None = None) -> list[Setting]:
    """The settings for every combination of the listed values, with the last option changing fastest.

    `shared` has the lists for all settings, and `named` those of each named setting in a TOML file. A value goes
    only to the settings that take it, and is an error if none does.
    """
    grids = {name: _choices({**shared, **own}) for name, own in (named or {"": {}}).items()}
    if (count := sum(math.prod(map(len, grid.values())) for grid in grids.values())) > MOST_SETTINGS:
        raise UsageError(
            f"that makes {count:,} settings, and the limit is {MOST_SETTINGS:,}; list fewer values"
        )
    for name in shared:
        if named and all(name in own for own in named.values()):
            raise UsageError(
                f"{ModelOptions.specs()[name].flag} has no effect: every named setting has its own"
            )

    settings, taken, refusals = [], set(), {}
    for title, grid in grids.items():
        distinct: dict[ModelOptions, None] = {}
        for values in product(*grid.values()):
            given = dict(zip(grid, values, strict=True))
            owners = {name: title if named and name in named[title] else None for name in given}
            while refusal := _refusal(given):
                name, error = refusal
                refusals[owners[name], name, given.pop(name)] = error
            taken |= {(owners[name], name, value) for name, value in given.items()}
            distinct[ModelOptions.parse(given)] = None
        settings += named_settings(list(distinct), title)
    for value, error in refusals.items():
        if value not in taken:
            raise error
    if len({setting.options.score for setting in settings}) > 1:
        raise UsageError("--score takes one figure, since all settings are compared by it")
    return settings


def _refusal(given: Lists) -> tuple[Any, ...]:
    """The name and the error of an option that does not apply beside the others, or nothing if all do."""
    try:
        _DiagnosedOptions.parse(given)
    except _Refused as refused:
        return refused.args
    return ()


def _choices(lists: Lists) -> dict[str, list[Any]]:
    """The distinct, parsed values of each option."""
    choices = {}
    for name, spec in ModelOptions.specs().items():
        if name in lists:
            choices[name] = list(dict.fromkeys(_typed(spec, item) for item in _items(spec, lists[name])))
            if not choices[name]:
                raise UsageError(f"{spec.flag} needs at least one value")
    return choices


def _items(spec: OptionSpec, given: Any) -> Iterator[Any]:
    """The values in an option's list, with commas split and ranges written out."""
    for item in given if isinstance(given, list | tuple) else [given]:
        if not isinstance(item, str) or spec.kind.repeatable:  # there, commas are part of one value
            yield item
            continue
        for word in map(str.strip, item.split(",")):
            yield from _range(word, spec.flag) if _MEANT_AS_RANGE.fullmatch(word) else [word]


def _range(word: str, flag: str) -> range:
    if ends := _RANGE.fullmatch(word):
        first, last, step = map(int, ends.groups("1"))
        if step and 0 <= (last - first) // step < MOST_SETTINGS:
            return range(first, last + 1, step)
    raise UsageError(
        f"{flag}: a range rises through at most {MOST_SETTINGS:,} whole numbers, as in 1..15 or 1..15:2, and a "
        f"list is written 1,3,9; not {quoted(word)}"
    )


def _typed(spec: OptionSpec, value: Any) -> Any:
    """One value of a list, parsed as its option would parse it."""
    if value == "none" and spec.default in (None, ()):
        return spec.default
    if spec.kind is FLAG and value in ("true", "false"):
        return value == "true"
    return getattr(ModelOptions.restore({spec.name: value}), spec.name)


def option_text(options: ModelOptions, name: str) -> str:
    """An option's value as it would be typed; or '' if the option does not apply to this setting."""
    value, kind = getattr(options, name), options.specs()[name].kind
    if not options.takes(name) or (
        name not in options.changed() and _refusal(options.changed() | {name: value})
    ):
        return ""
    if kind is FLAG:
        return str(value).lower()
    return "none" if value in (None, ()) else " ".join(kind.show(value))


def varying(every: Sequence[ModelOptions]) -> list[str]:
    """The names of the options in which these settings differ."""
    changed = {name for options in every for name in options.changed()}
    return [
        name
        for name in ModelOptions.specs()
        if name in changed and len({option_text(options, name) for options in every}) > 1
    ]


def option_texts(options: ModelOptions, names: Iterable[str]) -> dict[str, str]:
    """The `option_text` of each named option that applies."""
    return {name: text for name in names if (text := option_text(options, name))}


def in_words(values: Mapping[str, str]) -> str:
    """The values in few words, such as 'k=3 inverse'. A word that only one option takes needs no name."""

    def word(name: str, text: str) -> str:
        owners = [spec.name for spec in ModelOptions.specs().values() if text in spec.kind.choices]
        return (
            text
            if owners == [name] and name not in ("score", "gaps")
            else _OWN_WORDS.get((name, text), f"{name}={text}")
        )

    return " ".join(map(word, values, values.values()))


def named_settings(every: Sequence[ModelOptions], title: str = "") -> list[Setting]:
    """The settings, each named by the values in which it differs from the others."""
    names = varying(every)
    return [Setting(title, option_texts(options, names), options) for options in every]


def find_baseline(settings: Sequence[Setting], wanted: str | None) -> int:
    """The index of the `--baseline` setting: the one of that name, or else the first with those values."""
    if wanted is None:
        return 0
    for index, setting in enumerate(settings):
        if wanted in (setting.name, setting.short_name):
            return index
    specs = ModelOptions.specs()
    try:
        pairs = [(name.replace("-", "_"), text) for name, text in assignments(",".join(wanted.split()))]
        values = {name: _typed(specs[name], text) for name, text in pairs}
    except (ValueError, KeyError):
        values = {}
    for index, (*_, options) in enumerate(settings):
        if values and all(options.takes(name) and getattr(options, name) == values[name] for name in values):
            return index
    names = [setting.short_name for setting in settings]
    raise UsageError(f"--baseline: there is no setting {quoted(wanted)}; {suggestion(wanted, names)}")
