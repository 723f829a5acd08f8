"""The kinds of value that options take. Each accepts command-line text or the matching Python value."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple


class ValueType(NamedTuple):
    """How an option's value is parsed, described in help and errors, and printed back as words."""

    metavar: str
    expects: str
    parse: Callable[[Any], Any]  # raises ValueError, TypeError or LookupError
    show: Callable[[Any], list[str]] = lambda value: [f"{value:.15g}" if type(value) is float else str(value)]
    choices: tuple[str, ...] = ()
    repeatable: bool = False


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _flag(value: Any) -> bool:
    _require(value in (True, False))
    return bool(value)


FLAG = ValueType("", "true or false", _flag, lambda _: [])


def text(metavar: str, expects: str = "text", parse: Callable[[str], str] = str) -> ValueType:
    """Any text, which `parse` may check or convert."""
    return ValueType(metavar, expects, lambda value: parse(str(value)))


def choice(*words: str) -> ValueType:
    """One of these words."""

    def parse(value: Any) -> str:
        _require(value in words)
        return str(value)

    return ValueType("|".join(words), f"{', '.join(words[:-1])} or {words[-1]}", parse, choices=words)


def whole(least: int, *words: str) -> ValueType:
    """A whole number from `least` up, or one of the words."""

    def parse(value: Any) -> int | str:
        if value in words:
            return str(value)
        _require(least <= int(str(value)) < 2**63)
        return int(str(value))

    bound = f" from {least} up" if least >= 0 else ""
    expects = f"a whole number{bound}" + "".join(f", or {word}" for word in words)
    return ValueType("|".join(("N", *words)), expects, parse, choices=words)


def number(metavar: str, expects: str, allowed: Callable[[float], bool]) -> ValueType:
    """A finite number for which `allowed` is true."""

    def parse(value: Any) -> float:
        result = float(str(value).removesuffix("%") if metavar == "PCT" else value)
        _require(math.isfinite(result) and allowed(result))
        return result

    return ValueType(metavar, expects, parse)


NON_NEGATIVE = number("X", "a number from 0 up", lambda value: value >= 0)
PROBABILITY = number("P", "a number between 0 and 1", lambda value: 0 < value < 1)


def or_word(kind: ValueType, word: str) -> ValueType:
    """A value of the given type, or one word, such as auto."""

    def parse(value: Any) -> Any:
        return word if isinstance(value, str | tuple) and value in (word, (word,)) else kind.parse(value)

    return kind._replace(
        metavar=f"{kind.metavar}|{word}",
        expects=f"{kind.expects}, or {word}",
        parse=parse,
        show=lambda value: [word] if value == word else kind.show(value),
        choices=(word,),
    )


def _several(value: Any) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(str, value)) if several else (str(value),)


def texts(metavar: str) -> ValueType:
    """Text that may be given several times, collected in a tuple."""
    return ValueType(metavar, "text", _several, list, repeatable=True)


# Lists stay unsplit here: only the file can tell whether a comma is part of a column's name.
COLUMNS = texts("COLS")


def assignments(value: str) -> list[tuple[str, str]]:
    """Splits 'a=1,b=2'. A piece without '=' belongs to the next name, so 'a,b=2' names two columns."""
    pairs, pending = [], []
    for piece in value.split(","):
        pending.append(piece)
        if "=" in piece:
            name, _, assigned = ",".join(pending).rpartition("=")
            pairs.append((name.strip(), assigned.strip()))
            pending = []
    _require(not "".join(pending).strip())
    return pairs


def _pairs(value: Any, split: Callable[[str], list[tuple[str, str]]]) -> list[tuple[Any, Any]]:
    """Pairs of name and value, from a mapping, a list of pairs, or text that `split` takes apart."""
    if hasattr(value, "items"):
        return list(value.items())
    items = [value] if isinstance(value, str) else value
    return [pair for item in items for pair in (split(item) if isinstance(item, str) else [item])]


def _weights(value: Any) -> tuple[tuple[str, float], ...]:
    weights = tuple((str(name), float(weight)) for name, weight in _pairs(value, assignments))
    _require(all(name and 0 <= weight < math.inf for name, weight in weights))
    return weights


WEIGHTS = ValueType(
    "COL=W,...",
    "columns with weights of 0 or more, such as 'age=2,height=0.5'",
    _weights,
    lambda weights: [",".join(f"{name}={weight:.15g}" for name, weight in weights)],
    repeatable=True,
)


def _class_weights(value: Any) -> tuple[tuple[str, float], ...]:
    weights = _weights(value)
    _require(all(weight > 0 for _, weight in weights))
    return weights


CLASS_WEIGHTS = WEIGHTS._replace(
    metavar="LABEL=W,...", expects="classes with weights above 0, such as 'yes=5'", parse=_class_weights
)


def _costs(value: Any) -> Any:
    """A path or text as it is, since only the classes can tell them apart. From Python, a mapping or a matrix."""
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if hasattr(value, "items") and not hasattr(value, "columns"):
        return WEIGHTS.show(_weights(value))[0]
    return tuple(tuple(map(float, row)) for row in getattr(value, "values", value))


COSTS = ValueType("FILE|LABEL=COST,...", "a file, a matrix, or classes with costs, such as 'yes=20'", _costs)


def _orders(value: Mapping[str, Any] | Iterable[Any]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    orders = []
    for name, given in _pairs(value, lambda item: [item.partition("=")[::2]]):
        levels = tuple(
            str(level).strip() for level in (given.split(",") if isinstance(given, str) else given)
        )
        _require(len(set(levels)) == len(levels) > 1 and all(levels))
        orders.append((str(name).strip(), levels))
    return tuple(orders)


ORDERS = ValueType(
    "COL=A,B,...",
    "a column and its distinct labels in order, such as 'size=low,mid,high'",
    _orders,
    lambda orders: [f"{name}={','.join(levels)}" for name, levels in orders],
    repeatable=True,
)
