"""Settling how a file writes numbers and dates, where a cell such as 1,234 or 01/02/2024 has two readings."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ibk.core.dataset import Attribute, Kind
from ibk.errors import note, quoted
from ibk.formats.cells import cell_texts
from ibk.formats.columns.dates import date_readings
from ibk.formats.columns.numbers import readings
from ibk.formats.sheet import Column, Sheet
from ibk.options import DataOptions

Readings = dict[str, float]  # a cell's value in each style that fits it

_EVIDENCE_CELLS = 2000


class Notation(NamedTuple):
    kind: Kind
    noun: str
    read: Callable[[str], Readings]
    flag: str
    styles: tuple[str, str]


NUMBERS = Notation("numeric", "number", readings, "--decimal", ("point", "comma"))
DATES = Notation("date", "date", date_readings, "--dates", ("dmy", "mdy"))


class Styles:
    """In order, the say goes to the column's own cells, the option, other columns, training and the delimiter."""

    def __init__(self, sheet: Sheet, options: DataOptions, is_missing: Callable[[str], bool]) -> None:
        self._sheet = sheet
        self._given = {"numeric": options.decimal, "date": options.dates}
        self._is_missing = is_missing

    def settle(
        self, column: Column, notation: Notation, found: dict[int, Readings], trained: str
    ) -> str | None:
        """The style of the column's cells, `found` by their places; None if it makes no difference."""
        fitting = [style for style in notation.styles if all(style in options for options in found.values())]
        if not fitting:
            usual = max(
                notation.styles, key=lambda style: sum(style in options for options in found.values())
            )
            index = next(index for index, options in found.items() if usual not in options)
            problem = (
                f"is written differently from the column's other {notation.noun}s ({usual}); make them alike"
            )
            raise self._sheet.cell_error(column, index, problem)
        if len(fitting) == 1:
            return fitting[0]
        doubtful = [index for index, options in found.items() if len(set(options.values())) > 1]
        if not doubtful or self._given[notation.kind]:
            return self._given[notation.kind]

        cell = column.texts.cells[doubtful[0]].strip()
        style = self._evidence(notation) or (trained if trained in fitting else None)
        if style is None and notation is NUMBERS:
            style = self._by_delimiter(cell, len(doubtful) == len(found))
        if style is None:
            choices = " or ".join(f"{notation.flag} {each}" for each in notation.styles)
            problem = f"can be read in two ways, and no other cell settles it; give {choices}"
            raise self._sheet.cell_error(column, doubtful[0], problem)
        if column.numbers is None or style != "point":
            value = cell_texts(Attribute("", notation.kind), np.array([found[doubtful[0]][style]]))[0]
            note(
                f"column {quoted(column.name)}: {quoted(cell)} is read as {value} ({notation.flag} overrides)"
            )
        return style

    def may_be_thousands(self, column: Column, trained: str) -> bool:
        """Whether 1.234, in a column of plain numbers, could mean 1234."""
        given = self._given["numeric"]
        if self._sheet.delimiter is None or column.numbers is None or given == "point":
            return False
        if not (
            given or self._sheet.delimiter == ";" or trained == "comma" or "comma" in self._settled["numeric"]
        ):
            return False
        sample = column.numbers[:_EVIDENCE_CELLS]
        return not ((sample.round(3) != sample) & ~np.isnan(sample)).any()

    def _by_delimiter(self, cell: str, all_alike: bool) -> str | None:
        """Spreadsheets separate by commas where the decimal mark is a point, and otherwise by semicolons."""
        if self._sheet.delimiter == ";":
            return "comma" if "," in cell else "point" if all_alike else None
        return "point" if self._sheet.delimiter == "," or "," not in cell else None

    def _evidence(self, notation: Notation) -> str | None:
        """The style that the columns without doubt agree on."""
        styles = self._settled[notation.kind] | (
            {"point"} if notation is NUMBERS and self._has_plain_fractions else set()
        )
        return styles.pop() if len(styles) == 1 else None

    @cached_property
    def _settled(self) -> dict[str, set[str]]:
        settled: dict[str, set[str]] = {"numeric": set(), "date": set()}
        for column in self._sheet.columns:
            if column.numbers is None and not column.declared:
                cells = [cell for cell in column.texts.cells[:_EVIDENCE_CELLS] if not self._is_missing(cell)]
                for notation in (NUMBERS, DATES):
                    styles = set(notation.styles)
                    for cell in cells:
                        if not (styles := styles & notation.read(cell).keys()):
                            break
                    settled[notation.kind] |= styles if len(styles) == 1 else set()
        return settled

    @cached_property
    def _has_plain_fractions(self) -> bool:
        plain = (column for column in self._sheet.columns if column.numbers is not None and column.was_text)
        cells = (cell for column in plain for cell in column.texts.cells[:_EVIDENCE_CELLS])
        return any(list(readings(cell)) == ["point"] for cell in cells)
