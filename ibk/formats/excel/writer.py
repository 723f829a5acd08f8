"""Writing a workbook of one sheet, in which text is never a formula, and a code never a number."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import openpyxl

from ibk.core.arrays import Array, Ints
from ibk.errors import DataError, quoted
from ibk.formats.columns.dates import looks_like_date
from ibk.formats.columns.labels import undefused
from ibk.formats.columns.numbers import CURRENCY, SECONDS, parse_number
from ibk.formats.output_column import OutputColumn, OutputTable
from ibk.formats.sheet import number_text
from ibk.runtime.blocks import slices
from ibk.runtime.progress import tracked

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
LONGEST_CELL = 32_767
_MOST_DIGITS = 15  # of a whole number that Excel keeps
_EPOCH = datetime(1970, 1, 1)
_FIRST_DAY = datetime(1900, 3, 1)  # spreadsheets disagree on earlier days
_LAST_DAY = datetime(9999, 12, 31)
# What XML cannot hold, and an underscore that would be taken for the start of its escape (ECMA-376, ST_Xstring).
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class _Exact(NamedTuple):
    """A cell whose type, digits or format openpyxl must not choose."""

    content: str
    data_type: str  # s for text, n for a number
    number_format: str = "General"


def write_excel(file: BinaryIO, batches: Iterable[OutputTable]) -> None:
    """Writes the batches as a workbook. Excel's limits are checked first, since writing cells is slow."""
    table = OutputTable.join(_within_limits(batches))
    names = [_text(column.heading, column) for column in table.columns]
    columns = [_cells(column, table) for column in table.columns]
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Sheet1")

    def exact(value: _Exact) -> Any:
        cell = openpyxl.cell.WriteOnlyCell(sheet, value.content)
        cell.data_type = value.data_type
        if value.number_format != "General":
            cell.number_format = value.number_format
        return cell

    def append(row: Iterable[Any]) -> None:
        sheet.append([exact(value) if type(value) is _Exact else value for value in row])

    for place, column in enumerate(table.columns, 1):
        if column.attribute.kind == "date":  # a date that does not fit shows as ####
            sheet.column_dimensions[openpyxl.utils.get_column_letter(place)].width = 20
    if table.header:
        sheet.freeze_panes = "A2"
        append(names)
    blocks = list(slices(table.size, 20_000 // len(columns)))
    for block in tracked(blocks, "Writing", len(blocks)):
        for row in zip(*(cells[codes[block]].tolist() for cells, codes in columns), strict=True):
            append(row)
    workbook.save(file)


def _too_large(what: str) -> DataError:
    return DataError(f"{what}, which is Excel's limit; end the name of the output in .csv or .parquet")


def _within_limits(batches: Iterable[OutputTable]) -> Iterator[OutputTable]:
    """The batches, up to the first that no longer fits a sheet, which is an error."""
    rows = 0
    for table in batches:
        rows += table.size
        if rows + table.header > MOST_ROWS:
            raise _too_large(f"the sheet would have more than {MOST_ROWS:,} rows")
        if len(table.columns) > MOST_COLUMNS:
            raise _too_large(f"the sheet would have more than {MOST_COLUMNS:,} columns")
        yield table


def _cells(column: OutputColumn, table: OutputTable) -> tuple[Array, Ints]:
    """The column's distinct cells as openpyxl takes them, and the code of each row's."""
    texts = column.portable_text()
    values = column.cell_values(texts).tolist()
    present = [text for text, value in zip(texts.cells, values, strict=True) if value == value]
    as_numbers = column.attribute.has_labels and all(map(_is_plain_number, present))
    cells = np.full(len(values) + 1, None, object)
    for index in np.flatnonzero(texts.counts()).tolist():
        text, value = texts.cells[index], values[index]
        original = column.originals.get(text)
        if isinstance(original, str):
            cells[index] = _text(text, column)
        elif original is not None:
            cells[index] = _typed(original, text, column)
        elif value != value:
            cells[index] = None if text.strip() in ("", "?") else _text(text, column)
        elif column.attribute.kind == "date":
            cells[index] = _date(value, text, column)
        elif column.attribute.kind == "numeric":
            cells[index] = _number(value, text, column)
        elif as_numbers:
            cells[index] = _number(float(text), text, column)
        else:
            cells[index] = _text(undefused(text) if column.origin == "csv" else text, column)
    return cells, table.with_empty_rows(texts.codes, -1)


def _is_plain_number(label: str) -> bool:
    """Whether a label, such as the class 1, looks the same as a number."""
    return bool(re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?", label)) and number_text(float(label)) == label


def _text(text: str, column: OutputColumn) -> Any:
    if not text.isprintable() or "_x" in text:
        text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(text) > LONGEST_CELL:
        name = quoted(column.attribute.name)
        raise _too_large(f"a cell in column {name} has more than {LONGEST_CELL:,} characters")
    return _Exact(text, "s") if text.startswith(("=", "#")) else text or None


def _number(value: float, text: str, column: OutputColumn) -> Any:
    """A number, in a format that shows the unit that its text had. Digits that Excel would round stay text."""
    digits = text.strip().lstrip("+-")
    if len(digits) > _MOST_DIGITS and digits.isdigit():
        return _text(text, column)
    parsed = parse_number(text) if column.written and re.search(r"[^\d.,eE+\- ]", text) else None
    if parsed and parsed.unit == SECONDS:
        return _Exact(repr(value / 86_400), "n", "[h]:mm:ss") if value >= 0 else text
    if parsed and parsed.unit:
        is_prefix = re.match(rf"[-+( ]*(?:{CURRENCY})", text)
        return _Exact(
            repr(value), "n", f'"{parsed.unit}"General' if is_prefix else f'General" {parsed.unit}"'
        )
    if parsed and "%" in text:
        return _Exact(repr(value), "n", "0.00%")
    return value if float(f"{value:.16g}") == value else _Exact(repr(value), "n")  # openpyxl writes 16 digits


def _date(value: float, text: str, column: OutputColumn) -> Any:
    """A date; or its text, if that has a zone or is a month or a quarter, which Excel has no type for."""
    if not looks_like_date(text) or re.search(r":\d\d(?:[.,]\d+)? ?(?:UTC|GMT)?[-+]\d", text):
        return _text(text, column)
    return _typed(_EPOCH + timedelta(milliseconds=value), text, column)


def _typed(value: Any, text: str, column: OutputColumn) -> Any:
    """A Python value in its own type, or as its text if Excel cannot hold it."""
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float | Decimal):
        return _number(float(value), text, column)
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        if moment.tzinfo is None and _FIRST_DAY <= moment <= _LAST_DAY and not moment.microsecond % 1000:
            return moment.date() if moment.time() == time() else moment
    elif isinstance(value, timedelta) or (isinstance(value, time) and value.tzinfo is None):
        return value
    return _text(text, column)
