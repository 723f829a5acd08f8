"""The reports of `neighbours`: a line for each pair of a query and a neighbour, or one query beside its neighbours."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.arrays import Array, Ints
from ibk.core.dataset import Attribute
from ibk.core.neighbours import Neighbours
from ibk.errors import counted
from ibk.formats.cells import cell_values
from ibk.formats.listed_rows import ListedRows
from ibk.options import ModelOptions
from ibk.report.comparison import MOST_ACROSS, Row, comparison_table, value_row
from ibk.report.describe import data_fields, data_phrases, distance_fields, step_phrases
from ibk.report.explain.breakdown import distance_unit
from ibk.report.explain.tables import neighbour_table
from ibk.report.rows import (
    Listing,
    figure_column,
    input_values,
    row_columns,
    text_field,
    value_column,
    value_text,
)
from ibk.report.sections import Heading, Line, Section, Span, TableSection, format_value
from ibk.runtime.blocks import slices

if TYPE_CHECKING:
    from ibk.distance.breakdown import DistanceBreakdown

_LINES_AT_A_TIME = 1 << 17
_MOST_INPUTS = 20
_LONGEST_TEXT = 300
_OWN_COLUMNS = ("query", "rank", "row", "distance")


class PairsReport:
    """A line for each query and neighbour. The blocks of neighbours are used up as the lines are written."""

    def __init__(
        self, stored: ListedRows, options: ModelOptions, blocks: Iterable[tuple[ListedRows, Neighbours]]
    ) -> None:
        """Each of the `blocks` has some of the queries, and their neighbours."""
        self._stored, self._options, self._blocks = stored, options, blocks

    def listings(self) -> Iterator[Listing]:
        """The lines, a bounded number at a time. There is always a first listing, though it may be empty."""
        for queries, found in self._blocks:
            ranks = np.arange(1, len(found.rows) + 1) - found.spread(found.offsets[:-1])
            for part in slices(max(1, len(found.rows)), _LINES_AT_A_TIME):
                places = found.query_indices[part]
                yield self._listing(queries, places, ranks[part], found.rows[part], found.distances[part])

    def sections(self) -> list[Section]:
        tables = (
            TableSection.of_columns("", [_table_column(*field) for field in zip(*listing, strict=True)])
            for listing in self.listings()
        )
        return [self._title(), *tables]

    def document(self) -> dict[str, Any]:
        return {"neighbours": self.records()}

    def records(self) -> Sequence[Mapping[str, Any]]:
        return list(self.each_record())

    def each_record(self) -> Iterator[Mapping[str, Any]]:
        """The records, as they are found."""
        return chain.from_iterable(map(Listing.records, self.listings()))

    def _title(self) -> Line:
        return Line([*data_phrases(self._stored.rows), *step_phrases(self._options)], " · ")

    def _listing(
        self, queries: ListedRows, places: Ints, ranks: Ints, rows: Ints, distances: Array
    ) -> Listing:
        """The lines that pair the queries at these places with these stored rows."""
        stored = self._stored
        own = (queries.rows.row_numbers[places], ranks, stored.rows.row_numbers[rows], distances)
        fields = {name: (Attribute(name), values) for name, values in zip(_OWN_COLUMNS, own, strict=True)}
        asked, found = _fields(queries, places), _fields(stored, rows)
        for name in found | asked:
            if name in asked:
                fields[_unused(f"query_{name}", "query_", fields)] = asked[name]
            if name in found:
                fields[_unused(name, "neighbour_", fields)] = found[name]
        attributes = [attribute._replace(name=title) for title, (attribute, _) in fields.items()]
        return Listing(attributes, [values for _, values in fields.values()])


def _fields(listed: ListedRows, places: Ints) -> dict[str, tuple[Attribute, Array]]:
    """By name, the ID and the further columns of the rows at these places."""
    rows, fields = listed.rows, {}
    if rows.schema.id and rows.ids is not None:
        fields[rows.schema.id.name] = text_field(rows.schema.id.name, rows.ids[places])
    return fields | {
        name: (attribute, values[places]) for name, (attribute, values) in listed.columns.items()
    }


def _unused(name: str, prefix: str, taken: Container[str]) -> str:
    """The name, with the prefix before it if it is taken."""
    return _unused(prefix + name, prefix, taken) if name in taken else name


def _table_column(attribute: Attribute, values: Array) -> tuple[Heading, Sequence[Any]]:
    heading, cells = value_column(attribute.name, attribute, values)
    is_exact = attribute.kind == "numeric" and attribute.name != "distance"
    return heading._replace(style="value") if is_exact else heading, cells


class ComparisonReport(PairsReport):
    """One query beside its nearest neighbours, and a list of all if they are too many or too wordy to fit across."""

    def __init__(
        self,
        stored: ListedRows,
        query: ListedRows,
        options: ModelOptions,
        found: Neighbours,
        breakdown: "DistanceBreakdown",
        subject: str,
        radius: float | None,
    ) -> None:
        """The breakdown is of the first `MOST_ACROSS` neighbours, and `subject` says what the query is."""
        super().__init__(stored, options, [(query, found)])
        self._query = query
        self._found, self._breakdown, self._subject, self._radius = found, breakdown, subject, radius
        self._neighbours = stored.take(found.rows)

    def sections(self) -> list[Section]:
        size, within = len(self._found.rows), ""
        if self._radius is not None:
            within = f" within {format_value(self._radius, 'value')}{distance_unit(self._breakdown)}"
        if not size:
            return [self._title(), Line([f"{self._subject} has no neighbour{within}."])]
        title = f"{self._subject} and its {counted(size, 'neighbour')}{within}"
        inputs = self._stored.rows.schema.inputs
        texts = [column for column, attribute in enumerate(inputs) if attribute.kind == "text"]
        tables: list[Section] = [self._text_line(column) for column in texts]
        tables += [self._list(title, texts)] if texts or size > MOST_ACROSS else []
        if len(texts) == len(inputs):
            return [self._title(), *tables]
        compared = comparison_table(
            f"The nearest {min(size, MOST_ACROSS)}" if tables else title,
            self._query.rows,
            self._stored.rows,
            self._breakdown,
            _MOST_INPUTS,
            self._further_lines(),
        )
        return [self._title(), *tables, compared, *self._hints()]

    def document(self) -> dict[str, Any]:
        rows = self._neighbours.rows
        return {
            "data": data_fields(self._stored.rows),
            "options": distance_fields(self._options),
            "query": input_values(self._query.rows, 0),
            "neighbours": [
                {**record, "inputs": input_values(rows, place)} for place, record in enumerate(self.records())
            ],
        }

    def _hints(self) -> list[Section]:
        schema, hints = self._stored.rows.schema, []
        if (
            self._options.gaps == "farthest"
            and self._options.normalize != "learned"
            and np.isnan(self._query.rows.inputs).any()
        ):
            hints.append("A gap counts as the largest difference; --gaps expected leaves the query's out.")
        shown = min(len(schema.inputs), _MOST_INPUTS) + schema.has_target + bool(schema.id)
        if shown < len(schema.columns) and not self._stored.columns:
            hints.append("--columns COLS shows other columns too.")
        return [Line([Span(hint, "quiet") for hint in hints], " ")] if hints else []

    def _further_lines(self) -> list[Row]:
        """A line for each of the `--columns` that the table would not have anyway."""
        schema, asked = self._stored.rows.schema, self._query.columns
        listed = [attribute.name for attribute in schema.inputs] * (len(schema.inputs) <= _MOST_INPUTS)
        columns = self._stored.take(self._breakdown.rows).columns
        return [
            value_row(
                name,
                cell_values(*asked[name])[0] if name in asked else "",
                cell_values(*columns[name]) if name in columns else [None] * len(self._breakdown.rows),
            )
            for name in dict.fromkeys(chain(columns, asked))
            if name not in (*listed, schema.target.name)
        ]

    def _text_line(self, column: int) -> Line:
        """The query's text in one of the inputs."""
        query = self._query.rows
        (text,) = cell_values(attribute := query.schema.inputs[column], query.inputs[:, column])
        return Line([Span(f"Query's {attribute.name}", "strong"), value_text(text, _LONGEST_TEXT)], "  ")

    def _list(self, title: str, texts: Sequence[int]) -> TableSection:
        """All the neighbours, with the `--columns` and the inputs at the positions in `texts`."""
        rows, columns = self._neighbours
        inputs = [(rows.schema.inputs[column], rows.inputs[:, column]) for column in texts]
        listed = {rows.schema.target.name, *(attribute.name for attribute, _ in inputs)}
        figures = [figure_column("Distance", "number", self._found.distances)]
        figures += [
            _table_column(attribute._replace(name=name), values)
            for name, (attribute, values) in columns.items()
            if name not in listed
        ]
        figures += [
            (
                Heading(attribute.name),
                [value_text(text, _LONGEST_TEXT) for text in cell_values(attribute, values)],
            )
            for attribute, values in inputs
        ]
        if rows.schema.has_target:
            return neighbour_table(title, rows, figures, [])
        return TableSection.of_columns(title, [*row_columns(rows), *figures])
