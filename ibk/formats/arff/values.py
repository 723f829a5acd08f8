"""From the tokens of one attribute to its values."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Attribute
from ibk.errors import quoted, suggestion
from ibk.formats.arff.tokens import unquote
from ibk.formats.columns.numbers import plain_numbers

_DECIMAL = re.compile(r"([+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|Infinity|NaN))[dDfF]?")
_HEXADECIMAL = re.compile(r"([+-]?0[xX][0-9a-fA-F.]+[pP][+-]?[0-9]{1,3})[dDfF]?")


class BadValue(Exception):
    """A token that does not fit its attribute, with its index among the tokens."""

    def __init__(self, place: int, problem: str) -> None:
        self.place = place
        self.problem = problem


class Converter:
    """Turns one attribute's tokens into floats. Labels become codes; a string attribute collects its own."""

    def __init__(self, attribute: Attribute) -> None:
        self.attribute = attribute
        self.codes = {label: code for code, label in enumerate(attribute.labels)}
        self._value: Callable[[str], float] = getattr(self, f"_{attribute.kind}")
        if attribute.kind == "date":
            from ibk.formats.columns.date_patterns import DatePattern

            self._pattern = DatePattern(attribute.spelling)

    def plain_numbers(self, cells: Sequence[str]) -> Floats | None:
        """The values of a numeric attribute if every cell is a plain number or ?, and otherwise None."""
        return plain_numbers(cells, {"?"}) if self.attribute.kind == "numeric" else None

    def values(self, tokens: Sequence[str]) -> Floats:
        """Each token's value, with NaN for ?. Raises BadValue."""
        values = self.plain_numbers(tokens)
        if values is None:
            values = np.empty(len(tokens))
            for place, token in enumerate(tokens):
                try:
                    values[place] = np.nan if token == "?" else self._value(unquote(token))
                except (ValueError, OverflowError) as problem:
                    raise BadValue(place, str(problem)) from None
        return values

    def forget_strings(self) -> None:
        """Starts a string attribute's codes afresh, so that they do not pile up. A sparse row implies the first."""
        if self.attribute.kind == "text":
            self.codes = dict(islice(self.codes.items(), 1))

    def _numeric(self, text: str) -> float:
        if match := _DECIMAL.fullmatch(text.strip()):
            return float(match[1])
        if match := _HEXADECIMAL.fullmatch(text.strip()):
            return float.fromhex(match[1])
        raise ValueError(f"{quoted(text)} is not a number; correct it, or write ? if it is missing")

    def _nominal(self, text: str) -> float:
        if text not in self.codes:
            hint = suggestion(text, self.codes) if self.codes else "add it to the header"
            raise ValueError(f"{quoted(text)} is not among the declared labels; {hint}")
        return self.codes[text]

    def _text(self, text: str) -> float:
        return self.codes.setdefault(text, len(self.codes))

    def _date(self, text: str) -> float:
        try:
            return self._pattern.parse(text)
        except ValueError:
            raise ValueError(f"{quoted(text)} is not a date of the form {self.attribute.spelling}") from None
