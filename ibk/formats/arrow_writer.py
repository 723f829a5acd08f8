"""Writing Parquet and Feather files, whose columns have one type each."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from ibk.core.arrays import Ints, label_codes
from ibk.core.columns import list_name
from ibk.core.vectors import Vectors
from ibk.formats.output_column import OutputColumn, OutputTable


def write_parquet(file: BinaryIO, batches: Iterable[OutputTable]) -> None:
    """Writes the batches as one Parquet file."""
    from pyarrow import parquet

    parquet.write_table(_arrow_table(batches), file)


def write_feather(file: BinaryIO, batches: Iterable[OutputTable]) -> None:
    """Writes the batches as one Feather file, which is Arrow's own file format."""
    table = _arrow_table(batches)
    with pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def _arrow_table(batches: Iterable[OutputTable]) -> Any:
    arrays: dict[str, Any] = {}
    for name, run in groupby(OutputTable.join(batches).columns, _list_of):
        columns = list(run)
        arrays |= {name: _lists(columns)} if name else {each.attribute.name: _array(each) for each in columns}
    return pa.table(arrays)


def _list_of(column: OutputColumn) -> str:
    """The name of the column of lists that it was read from, or else ''."""
    is_part = column.origin in ("parquet", "feather") and column.attribute.kind == "numeric"
    return list_name(column.attribute.name) if is_part else ""


def _lists(columns: Sequence[OutputColumn]) -> Any:
    """The columns as one of lists, each up to its last value. A row without any is null."""
    rows = Vectors.of_matrix(np.column_stack([column.values for column in columns]))
    values = pa.array(rows.values, from_pandas=True)
    return pa.ListArray.from_arrays(
        pa.array(rows.starts, pa.int32()), values, mask=pa.array(rows.lengths == 0)
    )


def _array(column: OutputColumn) -> Any:
    """The column in the type that its file gave it; or else as categories, text, dates, integers or floats."""
    if (typed := _as_typed(column)) is not None:
        return typed
    attribute, missing = column.attribute, np.isnan(column.values)
    if attribute.has_labels:
        labels = pa.array(column.labels_as_written(), pa.string())
        codes = _indices(label_codes(column.values))
        if attribute.kind == "text":
            return labels.take(codes)
        return pa.DictionaryArray.from_arrays(codes, labels, ordered=attribute.kind == "ordinal")
    if attribute.kind == "date":
        moments = (1000 * np.where(missing, 0, column.values)).round().astype(np.int64)
        return pa.array(moments, pa.timestamp("us"), mask=missing)
    if (integers := _as_integers(column)) is not None:
        return integers
    return pa.array(column.values, mask=missing)


def _indices(codes: Ints) -> Any:
    """Codes as an Arrow array, in which −1 is null."""
    return pa.array(codes.astype(np.int32), mask=codes < 0)


def _as_typed(column: OutputColumn) -> Any:
    """The Python values that the column's file gave its cells, or None unless they are all of one type."""
    if column.written is None or not column.originals:
        return None
    cells, codes = column.written
    is_gap = np.isnan(column.cell_values()).tolist()
    values = [
        None if gap else column.originals.get(cell, cell) for cell, gap in zip(cells, is_gap, strict=True)
    ]
    types = {type(value) for value in values if value is not None}
    if len(types) != 1 or (types == {str} and not column.attribute.has_labels):
        return None
    try:
        return pa.array(values).take(_indices(codes))
    except (pa.ArrowException, OverflowError):
        return None


def _as_integers(column: OutputColumn) -> Any:
    """The column as integers, or None unless the file wrote every cell as one. Its text is exact, unlike a float."""
    if column.written is None:
        return None
    integers: list[int | None] = []
    for cell, value in zip(column.written.cells, column.cell_values().tolist(), strict=True):
        if value == value and not (re.fullmatch(r"\s*[-+]?[0-9]{1,19}\s*", cell) and abs(int(cell)) < 2**63):
            return None
        integers.append(int(cell) if value == value else None)
    return pa.array(integers, pa.int64()).take(_indices(column.written.codes))
