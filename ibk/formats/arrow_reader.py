"""Reading Parquet and Feather files, by way of the DataFrames that they hold."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa

from ibk.core.dataset import Schema
from ibk.errors import DataError, error_at
from ibk.formats.frames import frame_sheet
from ibk.formats.sheet import Sheet
from ibk.formats.source import Source
from ibk.options import DataOptions
from ibk.runtime.memory import require_memory


def read_parquet(source: Source, options: DataOptions, training: Schema | None) -> Iterator[Sheet]:
    """A Parquet file's columns."""
    from pyarrow import parquet

    with _reporting_damage(source, "Parquet"):
        metadata = parquet.read_metadata(source.file)
        require_memory(8 * metadata.num_rows * metadata.num_columns, source.name)
        frame = parquet.read_table(source.file).to_pandas(types_mapper=_exact_type)
    yield _stored_sheet(frame, source.name, training)


def read_feather(source: Source, options: DataOptions, training: Schema | None) -> Iterator[Sheet]:
    """The columns of a Feather file, which is Arrow's own format, or of an Arrow stream."""
    open_batches = pa.ipc.open_file if source.starts_with(b"ARROW1") else pa.ipc.open_stream
    with _reporting_damage(source, "Feather"):
        table = open_batches(source.file).read_all()
        require_memory(8 * table.num_rows * table.num_columns, source.name)
        frame = table.to_pandas(types_mapper=_exact_type)
    yield _stored_sheet(frame, source.name, training)


@contextmanager
def _reporting_damage(source: Source, title: str) -> Iterator[None]:
    """Turns pyarrow's errors into one that says that the file is damaged."""
    try:
        yield
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError):
        raise error_at(source.name, f"the {title} file is cut short or damaged") from None


def _exact_type(arrow_type: Any) -> Any:
    """The pandas dtype for an Arrow type, or None for the default.

    By default pandas rounds long integers that have gaps among them, and fails on some lists.
    """
    if arrow_type.num_fields:
        return pd.ArrowDtype(arrow_type)
    return {"int64": pd.Int64Dtype(), "uint64": pd.UInt64Dtype()}.get(str(arrow_type))


def _stored_sheet(frame: pd.DataFrame, source: str, training: Schema | None) -> Sheet:
    """A stored DataFrame's columns, with the named levels of its index.

    Unnamed levels only number the rows, so they are dropped unless the model was trained on them.
    """
    levels = [
        pd.Series(frame.index.get_level_values(place), name=place if name is None else name)
        for place, name in enumerate(frame.index.names)
        if name is not None or (training and frame.index.nlevels > 1 and str(place) in training.columns)
    ]
    unnamed = [
        name
        for name in frame
        if re.fullmatch(r"__index_level_\d+__", str(name)) and not (training and name in training.columns)
    ]
    frame = frame.drop(columns=unnamed).reset_index(drop=True)
    return frame_sheet(pd.concat([*levels, frame], axis=1) if levels else frame, source)
