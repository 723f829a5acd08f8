"""Rows of data in a report: as the columns of a table, and as records for JSON and CSV."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ibk.core.arrays import Array, Floats
from ibk.core.dataset import Attribute, Dataset
from ibk.formats.cells import cell_values
from ibk.formats.sheet import Texts
from ibk.report.sections import Column, Heading, Style, format_value


class Listing(NamedTuple):
    """The columns of a file of rows, each with the attribute that says how to write its values."""

    attributes: list[Attribute]
    columns: list[Array]

    def records(self) -> list[dict[str, Any]]:
        return records_of({a.name: cell_values(a, values) for a, values in zip(*self, strict=True)})


def text_field(name: str, texts: Array) -> tuple[Attribute, Floats]:
    """A column of a `Listing`, from a text for each row."""
    distinct = Texts.of(texts.tolist())
    return Attribute(name, "text", tuple(distinct.cells)), distinct.codes.astype(float)


def value_style(attribute: Attribute) -> Style:
    """The style in which to show this attribute's values."""
    return "number" if attribute.kind == "numeric" else "text"


def value_column(title: str, attribute: Attribute, values: Floats) -> Column:
    """A column of stored values, shown as the labels, numbers or dates that they stand for."""
    return Heading(title, value_style(attribute)), cell_values(attribute, values)


def figure_column(title: str, style: Style, values: Array) -> Column:
    """A column of numbers in one style."""
    return Heading(title, style), values.tolist()


def row_columns(rows: Dataset) -> list[Column]:
    """What names a row: its number in the file, and its ID if it has one."""
    columns = [figure_column("Row", "value", rows.row_numbers)]
    if rows.ids is not None and rows.schema.id:
        columns.append((Heading(rows.schema.id.name), rows.ids.tolist()))
    return columns


def row_records(rows: Dataset, **fields: Iterable[Any]) -> list[dict[str, Any]]:
    """Each row's number and ID, and then its value of each field."""
    ids = [None] * rows.size if rows.ids is None else rows.ids
    return records_of({"row": rows.row_numbers.tolist(), "id": ids, **fields})


def records_of(columns: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    """A record for each row of some named columns."""
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def input_values(data: Dataset, row: int) -> dict[str, Any]:
    """The inputs of one row by name, as labels, numbers or dates."""
    return {a.name: cell_values(a, data.inputs[row, [i]])[0] for i, a in enumerate(data.schema.inputs)}


def value_text(value: Any, most: int | None = None) -> str:
    """A value as in the file, or ? if it is missing. It is cut to at `most` so many characters."""
    text = "?" if value is None else format_value(value, "value")
    return text if most is None or len(text) <= most else text[: most - 1] + "…"
