"""The declarations above @data."""

import math

from ibk.core.dataset import Attribute
from ibk.errors import error_at, quoted
from ibk.formats.arff.tokens import tokens, unquote
from ibk.formats.limits import MOST_SPARSE_COLUMNS, check_columns
from ibk.formats.source import Source

TARGET_COMMENT = "% ibk target: "  # written where another column's name would make that the target

_CHECKED_EVERY = 100_000  # the number of attributes is checked just past each multiple of this


class Header:
    """The header's declarations, parsed a line at a time until `complete`."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._names: set[str] = set()
        self._has_relation = False
        self._nesting = 0
        self.attributes: list[Attribute] = []
        self.target: str | None = None
        self.complete = False

    def take(self, text: str, line: int) -> None:
        """Parses the text of one line, whose number is `line`."""
        words = tokens(text)
        if text.startswith(TARGET_COMMENT) and (named := tokens(text.removeprefix(TARGET_COMMENT))):
            self.target = unquote(named[0])
        if not words:
            return
        self._source.check_decoded(" ".join(words), line)
        try:
            self._declare(words[0].lower(), words[1:], words[0])
        except ValueError as problem:
            raise error_at(self._source.name, str(problem), line) from None
        if len(self.attributes) % _CHECKED_EVERY == 1:
            check_columns(self._source.name, len(self.attributes), line, MOST_SPARSE_COLUMNS)

    def _declare(self, keyword: str, words: list[str], written: str) -> None:
        if not self._has_relation:
            if keyword != "@relation":
                raise ValueError(
                    f"an ARFF file starts with @relation, not {quoted(written)}; if this is CSV, name it .csv"
                )
            self._has_relation = True
        elif keyword == "@attribute":
            if len(words) < 2:
                raise ValueError("@attribute needs a name and a type")
            if not self._nesting:
                self._add(_attribute(unquote(words[0]), words[1:]))
            self._nesting += words[1].lower() == "relational"
        elif keyword == "@end" and self._nesting:
            self._nesting -= 1
        elif keyword == "@data" and not self._nesting:
            if not self.attributes:
                raise ValueError("@data comes before any @attribute")
            if words:
                raise ValueError("the rows must start on the line after @data")
            self.complete = True
        else:
            raise ValueError(
                f"expected @attribute or {'@end' if self._nesting else '@data'}, not {quoted(written)}"
            )

    def _add(self, attribute: Attribute) -> None:
        if attribute.name in self._names:
            raise ValueError(f"the attribute {quoted(attribute.name)} is declared twice; rename one")
        self._names.add(attribute.name)
        self.attributes.append(attribute)


def _attribute(name: str, words: list[str]) -> Attribute:
    """The attribute that the tokens after its name declare."""
    kind, rest = words[0].lower(), words[1:]
    if kind == "{":
        if "}" not in rest:
            raise ValueError(f"the labels of {quoted(name)} need a closing }} on the same line")
        end = rest.index("}")
        labels, rest = tuple(map(unquote, rest[:end])), rest[end + 1 :]
        if len(set(labels)) < len(labels):
            raise ValueError(f"{quoted(name)} lists a label twice")
        attribute = Attribute(name, "nominal", labels)
    elif kind in ("numeric", "real", "integer"):
        attribute = Attribute(name)
    elif kind in ("string", "relational"):
        attribute = Attribute(name, "text")
    elif kind == "date":
        from ibk.formats.columns.date_patterns import DEFAULT_PATTERN, DatePattern

        pattern = unquote(rest.pop(0)) if rest and rest[0] != "{" else DEFAULT_PATTERN
        try:
            DatePattern(pattern)
        except ValueError as letter:
            raise ValueError(
                f"the date pattern {quoted(pattern)} has the unsupported letter {letter}"
            ) from None
        attribute = Attribute(name, "date", spelling=pattern)
    else:
        raise ValueError(
            f"{quoted(words[0])} is not a type; use numeric, string, date or {{labels}}, and quote a name with spaces"
        )
    return attribute._replace(weight=weight(rest[rest.index("{") :])) if "{" in rest else attribute


def weight(words: list[str]) -> float:
    """The weight in the tokens of {w}, which can follow an attribute or a row."""
    try:
        if len(words) == 3 and words[2] == "}" and 0 <= (value := float(unquote(words[1]))) < math.inf:
            return value
    except ValueError:
        pass
    raise ValueError(f"{quoted(' '.join(words))} is not a weight; write one number, 0 or more, as in {{2}}")
