"""Reading the columns of a DataFrame."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Attribute
from ibk.errors import DataError, quoted, shell_word
from ibk.formats.arguments import column_name
from ibk.formats.delimited.layout import text_column
from ibk.formats.limits import check_columns
from ibk.formats.sheet import Column, Sheet, Texts
from ibk.formats.typed_cells import by_text, cell_text, typed_values
from ibk.runtime.blocks import row_blocks
from ibk.runtime.memory import require_memory


def frame_sheet(frame: pd.DataFrame, name: str) -> Sheet:
    """A DataFrame's columns as a Sheet. Its index plays no part."""
    check_columns(name, frame.shape[1])
    columns: list[Column] = []
    for title, series in frame.items():
        if listed := _list_columns(str(title), series, name):
            columns += listed
            continue
        columns.append(column := _column(str(title), len(columns) + 1, series))
        if column.was_text and not column.fault and not isinstance(series.dtype, pd.CategoricalDtype):
            column.originals = partial(_originals, series)
    return Sheet(name, columns, len(frame))


def _list_columns(name: str, series: "pd.Series[Any]", source: str) -> list[Column]:
    """A column of lists of numbers as the columns name[1], name[2], …; or [] for any other column."""
    found = _flattened(series)
    if found is None or not len(found[1]):
        return []
    from ibk.core.vectors import Vectors

    (lengths, values), width = found, int(found[0].max())
    check_columns(source, width)
    require_memory(8 * width * len(series), source)
    matrix, by_column = Vectors.of_lengths(lengths, values).matrix(width), np.empty((width, len(series)))
    for block in row_blocks(matrix):
        by_column[:, block] = matrix[block].T
    columns = [
        Column(f"{name}[{step}]", each, declared=Attribute(f"{name}[{step}]"))
        for step, each in enumerate(by_column, 1)
    ]
    for column in columns if ((lengths > 0) & (lengths < width)).any() else ():
        column.series = name
    return columns


def _flattened(series: "pd.Series[Any]") -> tuple[Ints, Floats] | None:
    """The length of each list and all their numbers, if each cell is a list of numbers or missing."""
    if isinstance(series.dtype, pd.ArrowDtype):
        import pyarrow.compute

        lists = pyarrow.chunked_array(pyarrow.array(series))
        kind = getattr(series.dtype.pyarrow_dtype, "value_type", None)
        if (
            series.dtype.type is not list
            or kind is None
            or not (pyarrow.types.is_floating(kind) or pyarrow.types.is_integer(kind))
        ):
            return None
        lengths = pyarrow.compute.list_value_length(lists).fill_null(0).to_numpy()
        return lengths, pyarrow.compute.list_flatten(lists).to_numpy().astype(float)
    if series.dtype != object or not isinstance(
        next((cell for cell in series.array if cell is not None and cell is not np.nan), None),
        list | tuple | np.ndarray,
    ):
        return None
    cells = [
        np.empty(0) if gap else np.asarray(cell)
        for cell, gap in zip(series.array, series.isna(), strict=True)
    ]
    if not all(cell.ndim == 1 and cell.dtype.kind in "fiu" for cell in cells):
        return None
    return np.fromiter(map(len, cells), np.intp), np.concatenate(cells, dtype=float)


def _column(name: str, position: int, series: "pd.Series[Any]") -> Column:
    """A Series as a Column, whose type is declared if the dtype is categorical or a date."""
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        texts = Texts(list(map(cell_text, dtype.categories)), np.asarray(series.cat.codes, np.intp))
        declared = Attribute(name, "ordinal" if dtype.ordered else "nominal")
        return Column(name, texts=lambda: texts, declared=declared)
    if dtype.kind == "M":
        moments = pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy()
        whole = moments.astype("datetime64[ms]")  # nanoseconds reach only the year 2262
        fraction = (moments - whole) / np.timedelta64(1, "ms")
        # Only the text keeps a zone, or a fraction of a millisecond.
        exact = series.dt.tz is None and not (fraction > 0).any()
        read_texts = None if exact else lambda: _distinct(series)[0]
        return Column(name, whole.astype(np.int64) + fraction, read_texts, Attribute(name, "date"))
    if dtype.kind == "m":
        return Column(name, _floats(series.dt.total_seconds()), lambda: _distinct(series)[0])
    if dtype.kind == "c":
        raise DataError(f"Complex data not supported, as in column {quoted(name)}")
    if dtype.kind == "f":
        return Column(name, _floats(series))

    if dtype.kind in "iu":  # its text is exact, where a float would round a long ID
        return Column(name, _floats(series), lambda: _distinct(series)[0])
    try:
        texts, values = _distinct(series)
    except (TypeError, NotImplementedError):
        column = Column(name, texts=lambda: Texts.of([str(value) for value in series.tolist()]))
        column.fault = (
            f"it holds records, or lists of more than numbers; make each cell one value, "
            f"or give --ignore {shell_word(column_name(name, position))}",
            0,
        )
        return column
    column = text_column(name, texts)
    column.typed = typed_values(values)
    return column


def _distinct(series: "pd.Series[Any]") -> tuple[Texts, list[Any]]:
    """A Series as Texts, and the Python value behind each distinct cell."""
    codes, distinct = pd.factorize(series)
    values = distinct.tolist()
    return Texts(list(map(cell_text, values)), codes), values


def _originals(series: "pd.Series[Any]") -> dict[str, Any]:
    return by_text(_distinct(series)[1])


def _floats(series: "pd.Series[Any]") -> np.ndarray:
    return series.to_numpy(float, na_value=np.nan)
