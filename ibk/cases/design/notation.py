"""The text form of libraries and queries.

type Q: flow
device t-junction: Two pipes join into one.
    Q1 +-> Q3   Q2 +-> Q3
"""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from ibk.cases.design.function import Function, Influence
from ibk.cases.files.finding import existing
from ibk.core.columns import name_key
from ibk.errors import error_at, quoted
from ibk.formats.text import read_text

LIBRARY_SUFFIX, QUERY_SUFFIX = ".library", ".query"
MOST_INFLUENCES = 200
_HEADING = re.compile(r"(type|device|query)\s+(?![+\-−–](?:->|→))([^:]*+):?(.*)")
_QUANTITY = r"(\w++'*)(?::(\w++))?"
_INFLUENCE = re.compile(rf"{_QUANTITY}\s*+([+\-−–])(?:->|→)\s*+{_QUANTITY}[\s,;]*+")


class Library(NamedTuple):
    """The devices that designs are built from."""

    name: str
    devices: list[Function]
    legend: Mapping[str, str]  # the type that each first letter stands for

    def letter(self, type_name: str) -> str:
        """The letter that stands for a type, or else its name."""
        return next((letter for letter, name in self.legend.items() if name == type_name), type_name)


class _Definition(NamedTuple):
    """A device or query as parsed, before the letters of its types are looked up."""

    keyword: str
    name: str
    structure: str
    line: int
    signs: dict[tuple[str, str], int]
    types: dict[str, str]  # those written out


def read_library(path: str, encoding: str = "utf-8-sig") -> Library:
    """The library in a file, or the bundled one of that name."""
    return parse_library(read_text(existing(path, LIBRARY_SUFFIX), encoding), path)


def parse_library(text: str, source: str) -> Library:
    """The library in the text. `source` names the file in errors."""
    definitions, legend = _parse(text, source, "device")
    lines: dict[str, int] = {}
    for definition in definitions:
        if not definition.name:
            raise error_at(
                source, "influences must follow a line such as `device valve: A gate.`", definition.line
            )
        if (first := lines.setdefault(name_key(definition.name), definition.line)) != definition.line:
            raise error_at(
                source,
                f"line {first} has a device {quoted(definition.name)} too; rename one",
                definition.line,
            )
    if not definitions:
        raise error_at(source, "it holds no devices")
    return Library(source, [_function(definition, legend) for definition in definitions], legend)


def read_query(given: str, library: Library, encoding: str = "utf-8-sig") -> Function:
    """The query in a file, in a bundled file, or written out as influences."""
    if re.search("[>→]", given) and not os.path.exists(given):
        return parse_query(given, "the query", library)
    text = read_text(existing(given, QUERY_SUFFIX), encoding)
    return parse_query(text, "standard input" if given == "-" else given, library)


def parse_query(text: str, source: str, library: Library) -> Function:
    """The one query in the text, whose letters mean what they do in the library unless it says otherwise."""
    definitions, legend = _parse(text, source, "query")
    if not definitions:
        raise error_at(source, "it holds no influences; write one as `C +-> Q`")
    if len(definitions) > 1:
        raise error_at(source, "a second query starts here; keep one in each file", definitions[1].line)
    return _function(
        definitions[0]._replace(name=definitions[0].name or source), {**library.legend, **legend}, library
    )


def _function(definition: _Definition, legend: Mapping[str, str], library: Library | None = None) -> Function:
    def type_of(quantity: str) -> str:
        written = definition.types.get(quantity, quantity[0])
        # A query may explain a letter that its library leaves bare; it is still that type.
        bare = library and any(written in device.types.values() for device in library.devices)
        return written if bare else legend.get(written, written)

    influences = [Influence(source, sign, target) for (source, target), sign in definition.signs.items()]
    types = {
        quantity: type_of(quantity)
        for quantity in dict.fromkeys(q for ends in definition.signs for q in ends)
    }
    return Function(definition.name, influences, types, definition.structure)


def _parse(text: str, source: str, keyword: str) -> tuple[list[_Definition], dict[str, str]]:
    """The text's devices or queries, as `keyword` says, and the type that each letter stands for."""
    definitions: list[_Definition] = []
    legend: dict[str, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()
        if heading := _HEADING.fullmatch(line):
            word, name, rest = (part.strip() for part in heading.groups())
            if word == "type":
                if len(name) != 1 or not rest or legend.setdefault(name, rest) != rest:
                    raise error_at(source, "give a letter one meaning, as in `type Q: flow`", number)
            elif word == "query" and keyword == "device":
                raise error_at(source, "a library holds only devices; put the query in its own file", number)
            elif _INFLUENCE.search(line[:500]):
                raise error_at(source, "start the influences on the line after the name", number)
            else:
                definitions.append(_Definition(word, name, rest, number, {}, {}))
        elif line:
            if not definitions:
                definitions.append(_Definition(keyword, "", "", number, {}, {}))
            if problem := _add_influences(definitions[-1], line):
                raise error_at(source, problem, number)
    for definition in definitions:
        if not definition.signs:
            raise error_at(
                source, f"{quoted(definition.name)} has no influences; add one or remove it", definition.line
            )
    return definitions, legend


def _add_influences(definition: _Definition, line: str) -> str | None:
    """Adds the line's influences to the definition, and returns what is wrong with the line, or None."""
    place = 0
    while place < len(line):
        match = _INFLUENCE.match(line, place)
        if not match:
            return f"{quoted(line[place:])} is not an influence; write `A +-> B` for more, `A --> B` for less"
        source, source_type, mark, target, target_type = match.groups()
        sign, place = 1 if mark == "+" else -1, match.end()
        if source == target:
            return f"{quoted(source)} cannot influence itself; name a quantity in between"
        if definition.signs.setdefault((source, target), sign) != sign:
            return f"{quoted(source)} both raises and lowers {quoted(target)}; keep one"
        for quantity, written in ((source, source_type), (target, target_type)):
            if written and definition.types.setdefault(quantity, written) != written:
                return f"{quoted(quantity)} is given two types; keep one"
        if len(definition.signs) > MOST_INFLUENCES:
            return f"a {definition.keyword} has more than {MOST_INFLUENCES} influences, which is ibk's limit; split it"
    return None
