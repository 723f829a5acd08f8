"""Reading one column as numbers, dates or labels, and deciding which it is."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, label_codes
from ibk.core.dataset import Attribute, Schema
from ibk.errors import note, quoted, shell_word
from ibk.formats.cells import cell_texts
from ibk.formats.columns.dates import MONTHS, looks_like_date
from ibk.formats.columns.labels import clean_label, natural_key
from ibk.formats.columns.notation import (
    DATES,
    NUMBERS,
    Notation,
    Readings,
    StyleResolver,
    TrainedStyleResolver,
)
from ibk.formats.columns.numbers import (
    CURRENCY,
    is_code,
    is_infinity,
    is_missing_mark,
    parse_number,
    readings,
)
from ibk.formats.sheet import Column, Sheet, Texts
from ibk.options import DataOptions

_INFINITE = "is infinite, and has no distance; replace it by a number or ?"
_NEARLY_ALL = 0.9
_SAMPLE_CELLS = 200  # distinct cells that tell whether a column could be numbers or dates


class ParsedColumn(NamedTuple):
    """A column's type, and its value in each row: a number, a date, or the code of a label."""

    attribute: Attribute
    values: Floats

    def recoded(self, codes: list[int]) -> Floats:
        """The values, with the code of label i replaced by `codes[i]`."""
        return np.array([*codes, np.nan])[label_codes(self.values)]


class ColumnParser:
    """Parses the columns of one sheet."""

    def __init__(
        self,
        sheet: Sheet,
        options: DataOptions,
        missing: Sequence[str],
        file_order: bool = False,
        training: Schema | None = None,
    ) -> None:
        """`missing` has further marks of a gap, and `training` is given for rows to predict.

        With `file_order`, labels are listed as they first appear, which is WEKA's way.
        """
        self._sheet = sheet
        self._missing = {clean_label(mark) for mark in missing}
        # not a method: a cycle would keep the sheet in memory
        self._is_missing = partial(_is_missing, self._missing)
        self._styles = (
            TrainedStyleResolver(sheet, options, self._is_missing, training)
            if training
            else StyleResolver(sheet, options, self._is_missing)
        )
        self._missing_numbers = [
            value for mark in self._missing for value in list(readings(mark).values())[:1]
        ]
        self._file_order = file_order

    def infer(self, column: Column, is_target: bool = False, codes: bool = True) -> ParsedColumn:
        """The column as numbers, dates or labels, whichever it looks like.

        Without `codes`, digits are numbers even if they have leading zeros.
        """
        self._check_usable(column)
        declared = column.declared
        if declared and declared.has_labels:
            return self.labels(column)
        if codes and not self._file_order and (code := self.first_code(column)):
            remedy = "--task regress" if is_target else f"--numeric {column.word}"
            note(
                f"column {quoted(column.name)} holds codes such as {quoted(code)}, read as labels ({remedy} overrides)"
            )
            return self.labels(column, numeric=True, verbatim=True)
        if declared or column.numbers is not None:
            return self.values(column, DATES if declared and declared.kind == "date" else NUMBERS)
        present = [index for index, cell in enumerate(column.texts.cells) if not self._is_missing(cell)]
        for notation in (NUMBERS, DATES):
            if self._is_meant_as(column, notation, present, is_target):
                return self.values(column, notation)
        return self.labels(column)

    def first_code(self, column: Column) -> str | None:
        """A cell such as 00501, if the column has one, and no number with a sign, a fraction or a unit."""
        if column.declared or not column.may_hold_codes:
            return None
        cells = column.texts.cells
        codes = (
            cell for cell in filter(is_code, cells) if cell not in column.typed and not self._is_missing(cell)
        )
        if (code := next(codes, None)) is None:
            return None
        others = (
            cell
            for cell in cells
            if not cell.strip().removeprefix("+").isdigit() and not self._is_missing(cell)
        )
        return None if any(map(readings, others)) else code.strip()

    def _check_usable(self, column: Column) -> None:
        if column.fault:
            raise self._sheet.error(column.fault[0], column, column.fault[1])

    def _is_meant_as(self, column: Column, notation: Notation, present: list[int], is_target: bool) -> bool:
        """Whether the `present` cells are numbers, or dates, but for stray words, which will then be an error."""
        cells, counts = column.texts.cells, column.texts.counts()
        if present and not any(
            _read(column, notation, cells[index]) for index in present[:: 1 + len(present) // _SAMPLE_CELLS]
        ):
            return False
        units = self._units(column) if notation is NUMBERS else []
        if len(units) > 1 and not any(re.match(CURRENCY, unit) for unit in units):
            return False  # such as 3 days and 2 weeks
        if units and units[0].lower() in MONTHS:
            return False
        words = [index for index in present if not _read(column, notation, cells[index])]
        if (
            notation is DATES
            and any(re.search(r"\d", cells[index]) for index in words)
            and not any(map(looks_like_date, cells))
        ):
            return False  # such as the seasons 2011-12 and 2012-13, of which only one could be a month
        values, rows, word_rows = len(present) - len(words), counts[present].sum(), counts[words].sum()
        if not words or any(is_infinity(cells[index]) for index in words):
            return True
        could_be_classes = is_target and values <= 20 and all(counts[words] > 1)  # such as 1, 2, 3 and U
        stray = (
            rows - word_rows >= _NEARLY_ALL * rows
            or word_rows == 1 < values
            or values >= max(10, 4 * len(words))
        )
        if stray and not could_be_classes:
            return True
        if 2 * word_rows < rows:
            marks = [cells[index].strip() for index in words]
            remedy = f" ({option} overrides)" if (option := _as_missing(marks)) else ""
            note(f"column {quoted(column.name)} is read as labels because of {quoted(marks[0])}{remedy}")
        return False

    def labels(
        self, column: Column, numeric: bool = False, trained: Attribute | None = None, verbatim: bool = False
    ) -> ParsedColumn:
        """The column as labels, spelled as those of `trained` where they are equal.

        In a column of numbers, or if `numeric`, NA is missing, and 1.0 is the label 1 unless `verbatim`.
        """
        known = trained.labels if trained else ()
        self._check_usable(column)
        declared = column.declared
        if declared and declared.kind == "date" and column.numbers is not None:
            texts = Texts.of(cell_texts(declared, column.numbers))
        else:
            texts = column.texts
        cleaned: Sequence[str]
        if declared and declared.has_labels:
            cleaned, gaps = texts.cells, self._missing
        else:
            cleaned, gaps = [clean_label(cell) for cell in texts.cells], self._gap_labels(column)
            if column.gap and (
                self._file_order or (trained and column.gap in known and trained.spelling != column.gap)
            ):
                texts = texts.with_gaps_as(column.gap)
                cleaned = list(map(clean_label, texts.cells))
            if numeric or known or column.numbers is not None:
                keep_spelling = verbatim or (bool(known) and not numeric)
                cleaned = self._unified(cleaned, known, keep_spelling)
        labels = list(dict.fromkeys(label for label in cleaned if label not in gaps))
        if not (declared and declared.has_labels) and not self._file_order:
            labels.sort(key=natural_key)
        codes = {label: code for code, label in enumerate(labels)}
        attribute = (
            declared
            if declared and declared.has_labels
            else Attribute(column.name, "nominal", spelling=column.gap)
        )
        values = texts.spread([codes.get(label, np.nan) for label in cleaned])
        return ParsedColumn(attribute._replace(name=column.name, labels=tuple(labels)), values)

    def text(self, column: Column) -> ParsedColumn:
        """The column as free text, with its distinct texts as labels."""
        from ibk.preprocessing.words import Documents

        self._check_usable(column)
        gaps = self._gap_labels(column)
        cleaned = list(map(clean_label, column.texts.cells))
        codes = {
            text: code
            for code, text in enumerate(dict.fromkeys(each for each in cleaned if each not in gaps))
        }
        values = column.texts.spread([codes.get(text, np.nan) for text in cleaned])
        weight = column.declared.weight if column.declared else 1.0
        return ParsedColumn(Attribute(column.name, "text", Documents(codes), weight=weight), values)

    def _gap_labels(self, column: Column) -> set[str]:
        """The cells that are missing even among labels: blanks, ?, the user's marks and a workbook's errors."""
        return {"", "?", *self._missing, *(cell for cell, value in column.typed.items() if value != value)}

    def _unified(self, cells: Sequence[str], known: Sequence[str], keep_spelling: bool) -> list[str]:
        """Each cell as the `known` label that it equals, as "" if it marks a gap, or else with 1.0 spelled as 1."""
        as_known = {_whole_label(label): label for label in known} | {label: label for label in known}
        marks_as_labels = {label.casefold() for label in known if is_missing_mark(label)}

        def unified(cell: str) -> str:
            if label := as_known.get(cell):
                return label
            if self._is_missing(cell) and cell.casefold() not in marks_as_labels:
                return ""
            whole = _whole_label(cell)
            return as_known.get(whole) or (cell if keep_spelling else whole)

        return list(map(unified, cells))

    def values(
        self,
        column: Column,
        notation: Notation = NUMBERS,
        trained: Attribute | None = None,
        is_demanded: bool = False,
    ) -> ParsedColumn:
        """The column as numbers, or dates; any other cell is an error.

        `trained` is the column in training, and `is_demanded` says that an option asks for numbers.
        """
        self._check_usable(column)
        declared = column.declared if column.declared and not column.declared.has_labels else None
        holds = DATES if declared and declared.kind == "date" else NUMBERS
        hint, style = trained.spelling if trained else "", None
        if (
            column.numbers is not None
            and notation is holds
            and not self._styles.may_be_thousands(column, hint)
        ):
            values = column.numbers
        elif holds is DATES:
            raise self._sheet.error("it holds dates, where numbers are needed", column)
        else:
            found = self._readings(column, notation, trained is not None, is_demanded)
            style = self._styles.settle(column, notation, found, hint)
            cells = range(len(column.texts.cells))
            values = column.texts.spread(
                [found[i][style or notation.styles[0]] if i in found else np.nan for i in cells]
            )
        if self._missing_numbers and notation is NUMBERS:
            values = np.where(np.isin(values, self._missing_numbers), np.nan, values)
        if np.isinf(values).any():
            raise self._sheet.error(f"the value {_INFINITE}", column, int(np.argmax(np.isinf(values))))
        attribute = declared or Attribute("", notation.kind, spelling=style or "")
        return ParsedColumn(attribute._replace(name=column.name), values)

    def _units(self, column: Column) -> list[str]:
        """The distinct units and currencies in the column, sorted."""
        cells = (c for c in column.texts.cells if re.search(r"[^\d.,%eE+\- ]", c) and not self._is_missing(c))
        return sorted({found.unit for cell in cells if (found := parse_number(cell)) and found.unit})

    def _readings(
        self, column: Column, notation: Notation, is_trained: bool, is_demanded: bool
    ) -> dict[int, Readings]:
        """The readings of each distinct cell that is not missing, by index. A word or a second unit is an error."""
        cells, name = column.texts.cells, quoted(column.name)
        used = np.flatnonzero(column.texts.counts()).tolist()
        found = {
            index: _read(column, notation, cells[index])
            for index in used
            if not self._is_missing(cells[index])
        }
        if (index := next((index for index in found if not found[index]), None)) is not None:
            strays = [index for index in found if not found[index]]
            option = _as_missing([cells[index].strip() for index in strays])
            remedy = "correct it" + f", or give {option} if it marks a gap" * bool(option)
            remedy += f", or --nominal {column.word} if the column holds labels" * (
                not (is_trained or is_demanded)
            )
            row, lines = column.texts.first_row(index), self._sheet.lines
            if lines is not None and self._sheet.footer_rows is not None:
                if row == 0 and not (is_trained and self._sheet.has_header):
                    remedy += f"; if this line is the header, give --header-row {lines[0]}"
                elif row >= max(2, self._sheet.size - 3):
                    rows = self._sheet.size - row + self._sheet.footer_rows
                    remedy += f"; if the table ends above this line, give --footer-rows {rows}"
            reason = ", which the column was read as in training" * is_trained
            problem = (
                _INFINITE if is_infinity(cells[index]) else f"is not a {notation.noun}{reason}; {remedy}"
            )
            raise self._sheet.cell_error(column, index, problem)
        units = self._units(column) if notation is NUMBERS else []
        if len(units) > 1:
            index = next(i for i in found if (number := parse_number(cells[i])) and number.unit == units[1])
            raise self._sheet.cell_error(
                column, index, f"is in another unit than {units[0]}; convert them to one"
            )
        if units and not re.match(CURRENCY, units[0]):
            note(
                f"column {name} is read as numbers in {quoted(units[0])} (--nominal {column.word} overrides)"
            )
        return found


def _as_missing(marks: Sequence[str]) -> str:
    """The options that make these cells missing; or '', if they are too many or too long to be marks of a gap."""
    marks = list(dict.fromkeys(marks))
    if len(marks) > 4 or not all(len(mark) <= 80 and mark.isprintable() for mark in marks):
        return ""
    return " ".join(f"--missing {shell_word(mark)}" for mark in marks)


def _read(column: Column, notation: Notation, cell: str) -> Readings:
    """A cell's value in each style. A number that the file types has one, however the text beside it is written."""
    if notation is NUMBERS and cell in column.typed:
        return dict.fromkeys(notation.styles, column.typed[cell])
    return notation.read(cell)


def _whole_label(cell: str) -> str:
    """The cell without a plus sign or a zero fraction: 1.0 and +1 become 1, but 007 stays as it is."""
    match = re.fullmatch(r"\+?(-?\d+)(?:\.0*|,00?)?", cell)
    return match[1] if match else cell


def _is_missing(marks: set[str], cell: str) -> bool:
    return is_missing_mark(cell) or (bool(marks) and clean_label(cell) in marks)
