"""Arrays, lists and DataFrames as Datasets. Some messages use the words that scikit-learn's checks expect."""

import sys
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ibk.core.arrays import Array, Floats
from ibk.core.dataset import Attribute, Dataset, Schema
from ibk.core.parallel import for_row_blocks
from ibk.errors import DataError
from ibk.options import DataOptions

_NAME = "X"


def sklearn_class(name: str, stand_in: type) -> Any:
    """scikit-learn's own exception or warning if it is in use, so that its users can catch it."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, stand_in)


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


def column_names(X: Any) -> list[str] | None:
    return list(X.columns) if is_frame(X) and all(isinstance(name, str) for name in X.columns) else None


def as_table(X: Any) -> Any:
    """A DataFrame, or an array of two dimensions."""
    if hasattr(X, "to_pandas"):  # Polars and pyarrow
        X = X.to_pandas()
    if isinstance(X, list) and X and isinstance(X[0], Mapping):
        import pandas as pd

        X = pd.DataFrame(X)
    if not is_frame(X):
        given, X = X, np.asarray(X.toarray() if hasattr(X, "toarray") else X)
        if X.dtype.kind == "U" and isinstance(given, list | tuple):
            X = np.array(given, object)  # NumPy would have turned its numbers and NaN into text
    if X.ndim != 2:
        raise DataError(
            f"X must be a table of rows, but has shape {X.shape}. Reshape your data, as with [row]"
        )
    for axis, noun in enumerate(("sample", "feature")):
        if not X.shape[axis]:
            raise DataError(f"X has 0 {noun}(s) (shape={X.shape}) while a minimum of 1 is required.")
    return X


def _numbers(table: Any) -> Floats | None:
    """The table as floats, if nothing about it needs a decision."""
    kinds = {
        dtype.kind if isinstance(dtype, np.dtype) else "O"
        for dtype in (table.dtypes if is_frame(table) else [table.dtype])
    }
    if not kinds <= set("fiu" if is_frame(table) else "fiub"):
        return None
    values = np.ascontiguousarray(table.to_numpy(float) if is_frame(table) else table, float)
    return (
        None
        if any(for_row_blocks(lambda block: np.count_nonzero(np.isinf(values[block])), values))
        else values
    )


def _sheet(table: Any) -> Any:
    import pandas as pd

    from ibk.formats.frames import frame_sheet

    if column_names(table) is not None:
        return frame_sheet(table, _NAME)
    frame = pd.DataFrame(table).set_axis([f"column{place + 1}" for place in range(table.shape[1])], axis=1)
    return frame_sheet(frame.infer_objects(), _NAME)._replace(has_header=False)


def training_inputs(table: Any, options: DataOptions, file_order: bool = False) -> Dataset:
    """With no target yet."""
    values = None if options.changed() or column_names(table) else _numbers(table)
    if values is None:
        from ibk.formats.columns.roles import tabulate

        return tabulate(_sheet(table), options, file_order=file_order, has_target=False).dataset()
    names = tuple(f"column{place}" for place in range(1, values.shape[1] + 1))
    inputs = tuple(Attribute(name, position=place) for place, name in enumerate(names, 1))
    return Dataset.of(_NAME, Schema(inputs, Attribute(""), None, names, has_header=False), values)


def query_inputs(table: Any, schema: Schema, owner: str) -> Dataset:
    names = column_names(table)
    by_position = names is None or not schema.has_header
    width = len(schema.columns) - (schema.target.name in schema.columns)
    if by_position and table.shape[1] != width:
        raise DataError(
            f"X has {table.shape[1]} features, but {owner} is expecting {width} features as input"
        )
    plain = len(schema.inputs) == table.shape[1] and (by_position or names == [a.name for a in schema.inputs])
    if plain and not schema.missing and all(attribute.kind == "numeric" for attribute in schema.inputs):
        values = _numbers(table)
        if values is not None:
            return Dataset.of(_NAME, schema, values)

    from ibk.formats.columns.matching import conform

    return conform(_sheet(table), schema, DataOptions())


def target_vector(y: Any, size: int) -> tuple[Array, Array]:
    """The target in one dimension, and where it has a value."""
    if y is None:
        raise DataError("fitting requires y to be passed, but the target y is None")
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, sklearn_class("DataConversionWarning", UserWarning), stacklevel=4)
        values = values[:, 0]
    if values.shape != (size,):
        raise DataError(f"y must have one value for each of the {size} rows, but has shape {values.shape}")
    if values.dtype.kind == "c" or (values.dtype.kind == "f" and np.isinf(values).any()):
        raise DataError("y must not hold complex or infinite numbers")
    if values.dtype.kind == "O":
        import pandas as pd

        return values, pd.notna(values)
    return values, values == values


def with_target(
    data: Dataset, name: str, values: Floats, classes: Array | None, sample_weight: Any
) -> Dataset:
    """A row of weight 0 is left out altogether, as scikit-learn expects."""
    while name in data.schema.columns and name != data.schema.target.name:
        name += "_"
    target = Attribute(name) if classes is None else Attribute(name, "nominal", tuple(map(str, classes)))
    data = replace(data, schema=data.schema._replace(target=target), target=values)
    if sample_weight is None:
        return data
    weights = np.array(sample_weight, float)
    if (
        weights.shape != (data.size,)
        or not (np.isfinite(weights) & (weights >= 0)).all()
        or not weights.any()
    ):
        raise DataError(f"sample_weight must be {data.size} finite numbers from 0 up, and not all zero")
    return replace(data, weights=weights, target=np.where(weights > 0, values, np.nan))
