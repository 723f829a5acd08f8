"""A case: named facts, whose values stay as the user wrote them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ibk.core.columns import name_key
from ibk.errors import quoted

ASKED = "???"
DEEPEST = 32
TOO_DEEP = f"facts are nested more than {DEEPEST} deep, which is ibk's limit"
_GAPS = ("", "?")
_ID_NAMES = ("id", "case", "case-id", "case_id", "case id")

Value = str | tuple[str, ...]  # a tuple is a set
Path = tuple[str, ...]  # a nested fact's name, outermost first
Facts = dict[Path, Value]
Tree = list[tuple[str, "Value | Tree"]]


class Case(NamedTuple):
    """One case's facts, and where it stands in its file."""

    facts: Facts
    line: int | None = None
    span: tuple[int, int] | None = None  # of its text in the file, where it can be replaced


class Malformed(Exception):
    """A fault in a case. The reader adds the file and the line."""


def dotted(path: Path) -> str:
    """A nested fact's name, as in disk.size."""
    return ".".join(path)


@lru_cache(1 << 16)
def fact_key(path: Path) -> str:
    """The dotted name without regard to case or spacing, by which facts are looked up."""
    return name_key(dotted(path))


def written(value: Value) -> str:
    """A value as text, with commas between the members of a set."""
    return value if isinstance(value, str) else ", ".join(value)


def value_key(value: Value) -> Value:
    """A key shared by values that differ only in case, spacing or the order of a set."""
    if isinstance(value, str):
        return name_key(value)
    members = tuple(sorted(set(map(name_key, value))))
    return members[0] if len(members) == 1 else members


def flatten(tree: Tree) -> Facts:
    """The innermost facts by their paths, without those that have no value."""
    facts: Facts = {}
    _collect(tree, (), facts)
    if len(set(map(fact_key, facts))) < len(facts):
        keys = list(map(fact_key, facts))
        raise _twice(next(path for path in facts if keys.count(fact_key(path)) > 1))
    if not facts:
        raise Malformed("this case has no facts; give it some or remove it")
    return facts


def _collect(tree: Tree, outer: Path, facts: Facts) -> None:
    if len(outer) >= DEEPEST:
        raise Malformed(TOO_DEEP)
    for name, value in tree:
        path = _path(outer, name)
        if isinstance(value, list):
            _collect(value, path, facts)
        elif path in facts:
            raise _twice(path)
        elif isinstance(value, tuple) and ASKED in value:
            raise Malformed(f"{ASKED} stands for the whole of {quoted(name)}; remove the other values")
        elif value not in _GAPS:
            facts[path] = value


@lru_cache(1 << 16)
def _path(outer: Path, name: str) -> Path:
    """The path of a fact within `outer`. Cached, so that cases share their paths."""
    if not name.strip():
        raise Malformed("a fact has no name; give it one")
    return (*outer, name)


def _twice(path: Path) -> Malformed:
    return Malformed(f"the fact {quoted(dotted(path))} is given twice; put its values together in one set")


def nest(facts: Iterable[tuple[Path, Value]]) -> Tree:
    """The facts as a tree, which is the inverse of `flatten`."""
    tree: Tree = []
    for path, value in facts:
        level = tree
        for name in path[:-1]:
            inner = next((held for known, held in level if known == name and isinstance(held, list)), None)
            if inner is None:
                level.append((name, inner := []))
            level = inner
        level.append((path[-1], value))
    return tree


def id_key(keys: Iterable[str], chosen: str | None) -> str | None:
    """The key of the fact that names a case: the chosen one, or else one such as id; or None."""
    present = set(keys)
    return name_key(chosen) if chosen else next((name for name in _ID_NAMES if name in present), None)
