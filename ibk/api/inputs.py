"""Arrays, lists and DataFrames as Datasets. Some messages use the words that scikit-learn's checks expect."""

import os
import sys
import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ibk.api.keywords import naming_keywords
from ibk.core.arrays import Array, Floats
from ibk.core.dataset import Attribute, Dataset, Schema
from ibk.errors import DataError, UsageError
from ibk.formats.limits import check_row_weights
from ibk.options import DataOptions, OutputOptions
from ibk.runtime.memory import require_memory
from ibk.runtime.parallel import for_row_blocks, using_jobs

if TYPE_CHECKING:
    import pandas as pd

    from ibk.api.results import Data
    from ibk.core.vectors import Vectors
    from ibk.formats.sheet import Sheet

_NAME = "X"


def sklearn_class(name: str, stand_in: type) -> Any:
    """scikit-learn's own exception or warning if it is in use, so that its users can catch it."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, stand_in)


def is_frame(value: Any) -> bool:
    """Whether the value is a DataFrame, judged without importing pandas."""
    return hasattr(value, "columns") and hasattr(value, "iloc")


def is_sparse(value: Any) -> bool:
    """Whether the value is one of SciPy's sparse matrices, judged without importing SciPy."""
    return hasattr(value, "tocsr")


def _are_texts(values: Any) -> bool:
    """Whether it is a list, a Series or a flat array of text, perhaps with gaps."""
    if not (isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1):
        return False
    is_gap = (
        cell is None or type(cell).__name__ == "NAType" or (isinstance(cell, float) and cell != cell)
        for cell in values
    )
    kinds = (isinstance(cell, str) for cell, gap in zip(values, is_gap, strict=True) if not gap)
    return next(kinds, False) and all(kinds)


def has_names(table: Any) -> bool:
    """Whether the table is a DataFrame whose columns are not just numbered 0, 1, 2, …"""
    return is_frame(table) and list(table.columns) != list(range(table.shape[1]))


def threads(jobs: int | None) -> AbstractContextManager[None]:
    """A context that limits the threads to `jobs`. None and −1 mean every core."""
    return using_jobs(None if jobs in (None, -1) else OutputOptions.parse({"jobs": jobs}).jobs)


def _array(values: Any) -> Array:
    """The values as an array. A masked cell becomes NaN among numbers, and None where they may be classes."""
    if isinstance(values, list | tuple) and any(hasattr(kind, "filled") for kind in set(map(type, values))):
        values = np.ma.array(values)
    array = np.asarray(values)
    if hasattr(values, "filled") and np.ma.is_masked(values):
        as_floats = array.dtype.kind == "f" or (array.dtype.kind in "iub" and array.shape[1:] > (1,))
        gap: Any = np.nan if as_floats else None
        return np.where(values.mask, gap, array)
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        as_given = np.array(values, object)
        if (as_given != array).any():  # NumPy has turned numbers or NaN into text
            return as_given
    return array


def as_table(X: Any) -> Any:
    """X, in any form that the estimators take, as a DataFrame or a matrix, which may be sparse.

    A flat sequence of texts is one column, and a text by itself is one cell.
    """
    if isinstance(X, Dataset):
        X = cast("Data", X).X
    elif is_sparse(X):
        X = X.tocsr() if X.ndim == 2 else X
    elif hasattr(X, "to_pandas"):  # Polars and pyarrow
        X = X.to_pandas()
    elif isinstance(X, Mapping) or (isinstance(X, list) and X and isinstance(X[0], Mapping)):
        import pandas as pd

        is_one_row = isinstance(X, Mapping) and not any(map(np.ndim, X.values()))
        X = pd.DataFrame([X] if is_one_row else X)
    elif isinstance(X, str):
        X = np.array([[X]], object)
    elif _are_texts(X):
        X = X.to_frame() if getattr(X, "name", None) is not None else np.array(X, object)[:, None]
    elif not is_frame(X):
        X = _array(X)
    if X.ndim != 2:
        raise DataError(
            f"X must be a table of rows, but has shape {X.shape}. Reshape your data, as with [row]"
        )
    for axis, noun in enumerate(("sample", "feature")):
        if not X.shape[axis]:
            raise DataError(f"X has 0 {noun}(s) (shape={X.shape}) while a minimum of 1 is required.")
    return X


def _numbers(table: Any) -> Floats | None:
    """The table as a matrix of floats; or None if it has text, dates or infinities, which need parsing."""
    dtypes, plain = (table.dtypes, "fiu") if is_frame(table) else ([table.dtype], "fiub")
    if not all(isinstance(dtype, np.dtype) and dtype.kind in plain for dtype in dtypes):
        return None
    table = _dense(table)
    values = np.ascontiguousarray(table.to_numpy(float) if is_frame(table) else table, float)
    infinities = for_row_blocks(lambda block: np.count_nonzero(np.isinf(values[block])), values)
    return None if any(infinities) else values


def _dense(table: Any) -> Any:
    """A sparse matrix as an array, and any other table as it is."""
    if not is_sparse(table):
        return table
    require_memory(8 * table.shape[0] * table.shape[1], "X, with a cell for each of its columns,")
    return table.toarray()


def _sparse_rows(table: Any) -> "Vectors | None":
    """The rows of a matrix as sparse vectors; or None unless it holds only finite numbers."""
    from ibk.core.vectors import Vectors

    if not is_sparse(table) or table.dtype.kind not in "fiub":
        rows = None if (values := _numbers(table)) is None else Vectors.of_non_zeros(values)
    else:
        rows = Vectors.of_scipy(table)
    return rows if rows is not None and np.isfinite(rows.values).all() else None


def _with_sparse_input(schema: Schema, rows: "Vectors") -> Dataset:
    """The rows under a schema whose one input is a sparse vector."""
    from ibk.core.compounds import with_vectors

    attribute, codes = with_vectors(schema.inputs[0], rows)
    return Dataset.of(_NAME, schema._replace(inputs=(attribute,)), codes[:, None])


def _numbered_names(table: Any) -> list[str]:
    return [f"column{place}" for place in range(1, table.shape[1] + 1)]


def named_frame(table: Any) -> "pd.DataFrame":
    """The table as a DataFrame, with the names column1, column2, … if it has none."""
    import pandas as pd

    if has_names(table):
        return table
    return pd.DataFrame(_dense(table)).set_axis(_numbered_names(table), axis=1).infer_objects()


def as_sheet(table: Any, name: str = _NAME) -> "Sheet":
    """The table as untyped columns, to be typed as a file's are."""
    if is_sparse(table) and table.dtype.kind in "fiub":
        from ibk.formats.sparse_columns import matrix_sheet

        return matrix_sheet(table, _numbered_names(table), name)
    from ibk.formats.frames import frame_sheet

    return frame_sheet(named_frame(table), name)._replace(has_header=has_names(table))


def as_source(data: Any, name: str = "data") -> "str | Sheet | Dataset":
    """A path, a table or loaded data, in the form that `read_training` takes."""
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    return data if isinstance(data, Dataset) else as_sheet(as_table(data), name)


def source_with_target(
    data: Any, y: Any, options: DataOptions
) -> "tuple[str | Sheet | Dataset, DataOptions]":
    """The data as a source, and the options to read it with. Any y becomes its last column, and the target.

    Rows are paired by position, whatever their index.
    """
    if y is None:
        return as_source(data), options
    if options.target is not None or isinstance(data, Dataset | str | os.PathLike):
        raise UsageError("y goes with an array or DataFrame of inputs, and without target")
    frame, name = named_frame(as_table(data)), target_name(y)
    while name in frame:
        name += "_"
    values, _ = target_vector(y, len(frame))
    frame = frame.assign(**{name: y.array if hasattr(y, "iloc") and y.ndim == 1 else values})
    return as_source(frame), DataOptions.parse({**options.changed(), "target": name})


def training_inputs(table: Any, options: DataOptions, file_order: bool = False) -> Dataset:
    """The training columns as a Dataset, before a target is attached."""
    is_plain = not (options.changed() or has_names(table))
    # This is much quicker than making a column for each component.
    if is_plain and is_sparse(table) and not file_order:
        from ibk.core.compounds import span_name
        from ibk.formats.sparse_columns import is_worth_keeping_sparse

        if is_worth_keeping_sparse(table.shape[0], table.shape[1], table.nnz) and (
            rows := _sparse_rows(table)
        ):
            names = tuple(_numbered_names(table))
            vector = Attribute(span_name(names), "sparse", position=1, components=names)
            return _with_sparse_input(Schema((vector,), Attribute(""), None, names, has_header=False), rows)
    values = _numbers(table) if is_plain and not is_sparse(table) else None
    if values is None:
        from ibk.formats.columns.roles import typed_table

        return typed_table(as_sheet(table), options, file_order=file_order, has_target=False).dataset()
    names = tuple(_numbered_names(table))
    inputs = tuple(Attribute(name, position=place) for place, name in enumerate(names, 1))
    return Dataset.of(_NAME, Schema(inputs, Attribute(""), None, names, has_header=False), values)


def query_inputs(table: Any, schema: Schema, owner: str) -> Dataset:
    """The table as rows to predict, matched to the training schema. `owner` names the estimator in errors."""
    by_position, first = not (has_names(table) and schema.has_header), schema.inputs[0]
    is_one_vector = (
        first.kind == "sparse" and len(schema.inputs) == 1 and table.shape[1] == len(first.components)
    )
    if is_one_vector and by_position and (rows := _sparse_rows(table)):
        return _with_sparse_input(schema, rows)
    names = [name for attribute in schema.inputs for name in attribute.column_names]
    width = len(schema.columns) - (schema.target.name in schema.columns)
    if by_position and table.shape[1] not in (width, len(names)):
        raise DataError(
            f"X has {table.shape[1]} features, but {owner} is expecting {width} features as input"
        )
    plain = table.shape[1] == len(names) if by_position else list(table.columns) == names
    if plain and not schema.missing and all(attribute.kind == "numeric" for attribute in schema.inputs):
        values = _numbers(table)
        if values is not None:
            return Dataset.of(_NAME, schema, values)

    from ibk.formats.columns.matching import match_schema

    with naming_keywords():
        return match_schema(as_sheet(table), schema, DataOptions())


def target_and_weights(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any]:
    """y and sample_weight as given; or where they are not, those that data from `ibk.load` brings."""
    if not isinstance(X, Dataset):
        return y, sample_weight
    if sample_weight is None and (X.weights != 1).any():
        sample_weight = X.weights
    return cast("Data", X).y if y is None else y, sample_weight


def target_name(y: Any) -> str:
    """The name of a Series, or else y."""
    return str(getattr(y, "name", None) or "y")


def target_vector(y: Any, size: int) -> tuple[Array, Array]:
    """y as an array of shape (size,), and a mask of the rows that have a value."""
    if y is None:
        raise DataError("fitting requires y to be passed, but the target y is None")
    values = _array(y)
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
    """The data with its encoded target and its row weights attached. `classes` is None for regression."""
    while name in data.schema.columns and name != data.schema.target.name:
        name += "_"
    target = Attribute(name) if classes is None else Attribute(name, "nominal", tuple(map(str, classes)))
    data = replace(data, schema=data.schema._replace(target=target), target=values)
    return data if sample_weight is None else replace(data, weights=weight_vector(sample_weight, data.size))


def weight_vector(sample_weight: Any, size: int) -> Floats:
    """`sample_weight` as checked floats, of shape (size,)."""
    weights = np.array(_array(sample_weight), float)
    if weights.shape != (size,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise DataError(f"sample_weight must be {size} finite numbers from 0 up")
    check_row_weights("sample_weight", weights)
    return weights
