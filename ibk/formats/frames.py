"""DataFrames, and the files that pandas reads: Excel and Parquet."""

import datetime
import zipfile
from typing import Any

import numpy as np
import pandas as pd

from ibk.core.dataset import Attribute, Schema
from ibk.core.memory import require_memory
from ibk.errors import DataError, error_at, note, quoted, suggestion
from ibk.formats.delimited.layout import Layout, text_column
from ibk.formats.delimited.rows import Row
from ibk.formats.limits import check_columns
from ibk.formats.sheet import Column, Sheet, Texts, number_text
from ibk.formats.source import Source
from ibk.options import DataOptions


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return number_text(float(value))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def frame_sheet(frame: pd.DataFrame, name: str) -> Sheet:
    check_columns(name, frame.shape[1])
    columns = [_column(str(title), series) for title, series in frame.items()]
    return Sheet(name, columns, len(frame))


def _column(name: str, series: "pd.Series[Any]") -> Column:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        texts = Texts(list(map(cell_text, dtype.categories)), np.asarray(series.cat.codes, np.intp))
        declared = Attribute(name, "ordinal" if dtype.ordered else "nominal")
        return Column(name, texts=lambda: texts, declared=declared)
    if dtype.kind == "M":
        elapsed = pd.to_datetime(series, utc=True) - pd.Timestamp(0, tz="UTC")
        return Column(name, _floats(elapsed / pd.Timedelta(milliseconds=1)), declared=Attribute(name, "date"))
    if dtype.kind == "m":
        return Column(name, _floats(series.dt.total_seconds()))
    if dtype.kind == "c":
        raise DataError(f"Complex data not supported, as in column {quoted(name)}")
    if dtype.kind == "f":
        return Column(name, _floats(series))

    def read_texts() -> Texts:
        try:
            codes, distinct = pd.factorize(series)
        except TypeError:
            raise DataError(
                f"column {quoted(name)} holds lists or records; each cell must be one value"
            ) from None
        return Texts(list(map(cell_text, distinct)), codes)

    if dtype.kind in "iu":  # its text is exact, where a float would round a long ID
        return Column(name, _floats(series), read_texts)
    return text_column(name, read_texts())


def _floats(series: "pd.Series[Any]") -> np.ndarray:
    return series.to_numpy(float, na_value=np.nan)


def read_parquet(source: Source) -> Sheet:
    import pyarrow.parquet

    try:
        metadata = pyarrow.parquet.read_metadata(source.file)
        require_memory(8 * metadata.num_rows * metadata.num_columns, source.name)
        frame = pd.read_parquet(source.file)
    except (pyarrow.ArrowException, OSError):
        raise error_at(source.name, "the Parquet file is cut short or damaged") from None
    return frame_sheet(
        frame if frame.index.names == [None] else pd.concat([frame.index.to_frame(), frame], axis=1),
        source.name,
    )


def read_excel(source: Source, options: DataOptions, training: Schema | None) -> Sheet:
    try:
        require_memory(sum(part.file_size for part in zipfile.ZipFile(source.file).infolist()), source.name)
        with pd.ExcelFile(source.file, engine="openpyxl") as workbook:
            titles = [str(title) for title in workbook.sheet_names]
            if options.sheet is not None and options.sheet not in titles:
                raise error_at(
                    source.name,
                    f"there is no sheet {quoted(options.sheet)}; {suggestion(options.sheet, titles)}",
                )
            if options.sheet is None and len(titles) > 1:
                note(f"{source.name}: reading the first sheet, {quoted(titles[0])} (--sheet overrides)")
            frame = pd.read_excel(
                workbook, options.sheet or titles[0], header=None, dtype=object, na_filter=False
            )
    except ImportError:
        raise error_at(
            source.name, "Excel files need the optional extra ibk[excel], which installs openpyxl"
        ) from None
    except (DataError, MemoryError):
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
        raise error_at(
            source.name, "this is not a readable .xlsx workbook; save it again, or as CSV"
        ) from None
    cells = ([cell_text(value) for value in row] for row in frame.to_numpy().tolist())
    numbered = [(line, row) for line, row in enumerate(cells, 1) if "".join(row).strip()]
    if not numbered:
        raise error_at(source.name, "the sheet holds no rows")
    rows: list[Row] = [row for _, row in numbered]
    lines = [line for line, _ in numbered]
    return Layout.find(source.name, rows, lines, options, training).sheet(rows, lines, last=True)
