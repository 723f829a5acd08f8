"""Rows with further columns to list beside them, whether or not those are inputs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from ibk.core.arrays import Floats, Ints
from ibk.core.columns import find_columns
from ibk.core.dataset import Attribute, Dataset
from ibk.errors import UsageError, quoted
from ibk.formats.columns.matching import match_columns
from ibk.formats.columns.parser import ColumnParser
from ibk.formats.sheet import Sheet
from ibk.options import DataOptions


class ListedRows(NamedTuple):
    """Some rows, and by name the attribute and the values of each further column that they have."""

    rows: Dataset
    columns: Mapping[str, tuple[Attribute, Floats]] = {}

    def take(self, places: Ints | slice) -> "ListedRows":
        """The rows at these positions."""
        columns = {name: (attribute, values[places]) for name, (attribute, values) in self.columns.items()}
        return ListedRows(self.rows.take(places), columns)


def with_columns(
    asked: Iterable[str], tables: Sequence[tuple[Sheet | None, Dataset]], options: DataOptions
) -> list[ListedRows]:
    """Each table's rows, with those of the `--columns` that it has. All have the schema of the first.

    A table without its sheet, such as a saved model's, has only its inputs and its target. IDs are listed anyway.
    """
    chosen = _chosen(asked, tables)
    return _checked(
        chosen, [ListedRows(rows, _columns(chosen, sheet, rows, options)) for sheet, rows in tables]
    )


def with_columns_in_batches(
    asked: Iterable[str],
    table: tuple[Sheet | None, Dataset],
    batches: Iterator[tuple[Sheet, Dataset]],
    options: DataOptions,
) -> tuple[ListedRows, Iterator[ListedRows]]:
    """What `with_columns` gives, for a table and for the batches of a second one.

    Columns of the second that play no part stay as they were written, since no batch shows a whole column's type.
    """
    first = next(batches)
    chosen = _chosen(asked, [table, first])
    listed = (
        ListedRows(rows, _columns(chosen, sheet, rows, options, as_written=True))
        for sheet, rows in chain([first], batches)
    )
    stored, queries = _checked(
        chosen, [ListedRows(table[1], _columns(chosen, *table, options)), next(listed)]
    )
    return stored, chain([queries], listed)


def _chosen(asked: Iterable[str], tables: Sequence[tuple[Sheet | None, Dataset]]) -> list[str]:
    """The names of the columns that `--columns` asks for, other than the ID."""
    schema = tables[0][1].schema
    own = [column.name for sheet, _ in tables if sheet for column in sheet.columns if column.name]
    names = list(dict.fromkeys([*schema.columns, *[schema.target.name] * schema.has_target, *own]))
    chosen = [names[index] for index in find_columns(asked, names, "--columns")]
    return [name for name in chosen if not (schema.id and name == schema.id.name)]


def _checked(chosen: Sequence[str], listed: list[ListedRows]) -> list[ListedRows]:
    """The tables, unless none of them has one of the chosen columns."""
    for name in chosen:
        if not any(name in each.columns for each in listed):
            raise UsageError(f"--columns: the model does not hold {quoted(name)}; give its data file instead")
    return listed


def _columns(
    names: Sequence[str], sheet: Sheet | None, rows: Dataset, options: DataOptions, as_written: bool = False
) -> dict[str, tuple[Attribute, Floats]]:
    """Those of the named columns that a table has. One that plays no part is typed now, or kept as text."""
    schema = rows.schema
    found = {
        each.name: (each, rows.inputs[:, place])
        for place, each in enumerate(schema.inputs)
        if each.name in names
    }
    if rows.has_label.any():
        found[schema.target.name] = schema.target, rows.target
    if sheet and (unused := [name for name in names if name not in found]):
        parser = ColumnParser(sheet, options, (*schema.missing, *options.missing))
        columns = {column.name: column for column in sheet.columns} | match_columns(sheet, schema)
        for name in filter(columns.__contains__, unused):
            column = columns[name]
            column.fault = None  # it is only shown, so it need not be usable
            is_typed = column.declared or (column.numbers is not None and not as_written)
            found[name] = parser.infer(column) if is_typed else parser.labels(column, verbatim=True)
    return {name: found[name] for name in names if name in found}
