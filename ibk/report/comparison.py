"""A query beside its neighbours, with the attributes down the table, so that the differences stand out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.dataset import Dataset
from ibk.errors import counted
from ibk.formats.cells import cell_values
from ibk.report.explain.breakdown import distance_unit
from ibk.report.rows import input_values, value_text
from ibk.report.sections import Heading, Span, TableSection, format_value

if TYPE_CHECKING:
    from ibk.distance.breakdown import DistanceBreakdown

MOST_ACROSS = 5  # neighbours; more would not fit 80 characters
_LONGEST_CELL = 60

Row = Sequence[Any]


def value_row(name: str, asked: Any, values: Sequence[Any]) -> Row:
    """One attribute's line: the query's value, and then each neighbour's, or = where that is the same."""
    cells = [Span("=", "quiet") if value == asked and value is not None else _text(value) for value in values]
    return [name, _text(asked), *cells]


def _text(value: Any) -> str:
    return (
        f"{value:.7g}" if isinstance(value, float) and abs(value) < 1e7 else value_text(value, _LONGEST_CELL)
    )


def comparison_table(
    title: str,
    query: Dataset,
    stored: Dataset,
    breakdown: "DistanceBreakdown",
    most: int,
    further: Sequence[Row] = (),
) -> TableSection:
    """The query beside the first few `stored` rows of the breakdown, with any `further` lines ahead of the inputs.

    Of more than `most` inputs, it has those that add most to the distances.
    """
    rows = stored.take(breakdown.rows[:MOST_ACROSS])
    asked, others = input_values(query, 0), [input_values(rows, place) for place in range(rows.size)]
    names, remark = list(asked), "= is the query's value"
    if len(names) > most:
        names = [names[column] for column in _most_different(query, rows, breakdown)[:most]]
        remark = f"the largest differences first; {remark}"
    distances = (
        format_value(each, "number") + distance_unit(breakdown) for each in breakdown.distances[: rows.size]
    )
    lines = [
        [Span(text, "strong") for text in ("Distance", "", *distances)],
        *_naming_lines(query, rows),
        *further,
    ]
    lines += [value_row(name, asked[name], [other[name] for other in others]) for name in names]
    if rest := asked.keys() - set(names):
        counts = (sum(other[name] != asked[name] for name in rest) for other in others)
        texts = (
            counted(len(rest), "other"),
            "",
            *(f"{count:,} differ" if count else "=" for count in counts),
        )
        lines.append([Span(text, "quiet") for text in texts])
    headings = [Heading(name) for name in ("", "Query", *(f"Row {number}" for number in rows.row_numbers))]
    return TableSection(title, headings, lines, remark=remark)


def _most_different(query: Dataset, rows: Dataset, breakdown: "DistanceBreakdown") -> list[int]:
    """The inputs that add to the distances to these first rows, most first. Two gaps may add, yet look the same."""
    columns = breakdown.space.scaler.columns
    shows = ~(np.isnan(query.inputs) & np.isnan(rows.inputs))[:, columns]
    shares = (np.array([breakdown.shares(place) for place in range(rows.size)]) * shows).sum(axis=0)
    return columns[np.argsort(-shares.round(9), kind="stable")[: np.count_nonzero(shares)]].tolist()


def _naming_lines(query: Dataset, rows: Dataset) -> list[Row]:
    """The lines of the ID and the target, where there are such."""
    schema = rows.schema
    lines: list[Row] = []
    if schema.id and rows.ids is not None:
        lines.append([schema.id.name, "" if query.ids is None else query.ids[0], *rows.ids])
    if schema.has_target:
        (asked,) = cell_values(query.schema.target, query.target)
        lines.append(value_row(schema.target.name, asked, cell_values(schema.target, rows.target)))
    return lines
