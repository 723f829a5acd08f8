"""What the user knows of similarity, from a TOML file. Facts and terms are held by their `name_key`."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ibk.cases.case import DEEPEST
from ibk.cases.units import UNITS, Unit, amount
from ibk.core.columns import name_key
from ibk.errors import error_at, quoted, suggestion
from ibk.formats.text import parse_toml, read_text

KINDS = ("symbol", "number", "set", "text")
_DEEPEST_TAXONOMY = 100


@dataclass
class Knowledge:
    """The contents of a similarity file, with an attribute for each of its sections."""

    name: str | None = None
    solution: list[str] = field(default_factory=list)  # facts that are found out last, and so are no evidence
    weights: dict[str, float] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)
    units: dict[str, Unit] = field(default_factory=UNITS.copy)
    orders: dict[str, list[str]] = field(default_factory=dict)
    lineages: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # each term and its ancestors
    tables: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)  # query's term, then case's

    def named_facts(self) -> list[str]:
        """The key of every fact that the file mentions."""
        return [*self.solution, *self.weights, *self.kinds, *self.orders, *self.lineages, *self.tables]


class _InvalidEntry(Exception):
    def __init__(self, key: str, problem: str) -> None:
        self.key, self.problem = key, problem


def beside(base: str) -> str | None:
    """The similarity file beside a case base, or None: desk.similarity.toml goes with desk.cases."""
    path = os.path.splitext(base.removesuffix(".gz"))[0] + ".similarity.toml"
    return path if os.path.isfile(path) else None


def read_knowledge(path: str) -> Knowledge:
    """The contents of a similarity file. An error names the line of the faulty key."""
    text, knowledge = read_text(path), Knowledge(path)
    try:
        for title, section in parse_toml(text, path).items():
            if title not in _SECTIONS:
                raise _InvalidEntry(title, f"is not a section; {suggestion(title, _SECTIONS)}")
            _SECTIONS[title](knowledge, section)
    except _InvalidEntry as wrong:
        place = re.search(rf"^[^#\n]*?(?<![\w-]){re.escape(wrong.key)}(?![\w-])", text, re.MULTILINE)
        line = place and 1 + text.count("\n", 0, place.end())
        raise error_at(path, f"{quoted(wrong.key)} {wrong.problem}", line) from None
    return knowledge


def _entries(key: str, table: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(table, dict):
        raise _InvalidEntry(key, "must be a table of names and values")
    yield from table.items()


def _by_fact(key: str, table: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """A section's entries by dotted name, since TOML reads an unquoted disk.size as a table in a table."""
    for name, value in _entries(key, table):
        if isinstance(value, dict) and depth < DEEPEST:
            yield from ((f"{name}.{inner}", held) for inner, held in _by_fact(name, value, depth + 1))
        else:
            yield name, value


def _terms(key: str, value: Any) -> list[str]:
    terms = value if isinstance(value, list) else [value]
    if not all(isinstance(term, str | int | float) for term in terms):
        raise _InvalidEntry(key, 'must be a list of names, such as ["a", "b"]')
    return [name_key(str(term)) for term in terms]


def _number(key: str, value: Any, most: float, expected: str) -> float:
    if type(value) not in (int, float) or not 0 <= value <= most:
        raise _InvalidEntry(key, f"must be {expected}")
    return float(value)


def _solution(knowledge: Knowledge, section: Any) -> None:
    knowledge.solution = _terms("solution", section)


def _weights(knowledge: Knowledge, section: Any) -> None:
    for fact, weight in _by_fact("weights", section):
        knowledge.weights[name_key(fact)] = _number(fact, weight, 1e300, "a weight of 0 or more")


def _kinds(knowledge: Knowledge, section: Any) -> None:
    for fact, kind in _by_fact("kinds", section):
        if kind not in KINDS:
            raise _InvalidEntry(fact, f"has an unknown kind; {suggestion(str(kind), KINDS)}")
        knowledge.kinds[name_key(fact)] = kind


def _units(knowledge: Knowledge, section: Any) -> None:
    for name, size in _entries("units", section):
        found = amount(str(size), knowledge.units)
        if not found or not 0 < found.magnitude < math.inf:
            raise _InvalidEntry(name, 'must be a positive amount, such as "500 sheets"')
        knowledge.units[name] = knowledge.units[name.lower()] = Unit(found.dimension, found.magnitude)


def _orders(knowledge: Knowledge, section: Any) -> None:
    for fact, value in _by_fact("orders", section):
        levels = _terms(fact, value)
        if not len(set(levels)) == len(levels) > 1:
            raise _InvalidEntry(fact, "must list two or more distinct levels")
        knowledge.orders[name_key(fact)] = levels


def _taxonomies(knowledge: Knowledge, section: Any) -> None:
    for fact, families in _entries("taxonomies", section):
        parents: dict[str, str] = {}
        for parent, children in _entries(fact, families):
            for child in _terms(parent, children):
                if parents.setdefault(child, name_key(parent)) != name_key(parent):
                    raise _InvalidEntry(parent, f"is a second parent of {quoted(child)}; keep one")
        lineages = knowledge.lineages[name_key(fact)] = {term: [term] for term in parents}
        for lineage in lineages.values():
            while lineage[-1] in parents:
                lineage.append(parents[lineage[-1]])
                if len(lineage) > _DEEPEST_TAXONOMY:
                    raise _InvalidEntry(
                        lineage[-1], f"is its own ancestor, or has over {_DEEPEST_TAXONOMY} of them"
                    )


def _similarities(knowledge: Knowledge, section: Any) -> None:
    for fact, rows in _entries("similarities", section):
        table = knowledge.tables[name_key(fact)] = {}
        for first, row in _entries(fact, rows):
            for second, value in _entries(first, row):
                similarity = _number(second, value, 1, "a similarity from 0 to 1")
                table.setdefault(name_key(first), {})[name_key(second)] = similarity
                table.setdefault(name_key(second), {}).setdefault(name_key(first), similarity)


_SECTIONS = {
    "solution": _solution,
    "weights": _weights,
    "kinds": _kinds,
    "units": _units,
    "orders": _orders,
    "taxonomies": _taxonomies,
    "similarities": _similarities,
}
