"""`ibk.load` and `ibk.crossval`."""

import dataclasses
import os
from typing import Any

import numpy as np
import pandas as pd

from ibk.api import inputs
from ibk.api.results import CrossValidationResult, Data
from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset, Schema
from ibk.errors import UsageError
from ibk.formats.columns.cautions import review
from ibk.formats.columns.roles import typed_table
from ibk.formats.costs import read_costs
from ibk.formats.load import read_training
from ibk.inspection.cautions import review_evaluation
from ibk.model.evaluate import cross_validate
from ibk.options import DataOptions, FoldOptions, ModelOptions
from ibk.options.spec import parse_groups
from ibk.report.evaluation import EvaluationReport


def _read(source: Any, options: DataOptions, group: str | None, weka: bool) -> Dataset:
    if isinstance(source, str | os.PathLike):
        return read_training(source, options, group, weka)
    data = typed_table(inputs.as_sheet(inputs.as_table(source), "data"), options, group, weka).dataset()
    review(data)
    return data


def load(source: Any, *, group: str | None = None, weka: bool = False, **options: Any) -> Data:
    """Reads a file, a bundled set or a DataFrame, as the command line does.

    Keywords are the data options, with `target` for --class. `group` and `weka` are as in `crossval`.
    """
    data = _read(source, DataOptions.parse(options), group, weka)
    return Data(**{field.name: getattr(data, field.name) for field in dataclasses.fields(data)})


def crossval(
    data: Any, y: Any = None, *, costs: Any = None, jobs: int | None = None, **options: Any
) -> CrossValidationResult:
    """Cross-validates as `ibk crossval` does, with its options as keywords.

    `data` is a path, a bundled name, a DataFrame or the result of `load`; or the inputs alone, with `y`.
    `costs` is a path, or a matrix with a row for each actual class.
    """
    model, sampling, reading = parse_groups(options, ModelOptions, FoldOptions, DataOptions)
    if y is not None:
        if reading.target is not None or isinstance(data, Dataset | str | os.PathLike):
            raise UsageError("y goes with an array or DataFrame of inputs, and without target")
        frame = _joined(data, y)
        with_target = DataOptions.parse({**reading.changed(), "target": frame.columns[-1]})
        data = _read(frame, with_target, sampling.group, model.weka)
    elif isinstance(data, Dataset):
        inputs.check_nothing_to_read(reading, sampling.group)
    else:
        data = _read(data, reading, sampling.group, model.weka)
    matrix = None if costs is None else _cost_matrix(costs, data.schema)
    with inputs.threads(jobs):
        evaluation = cross_validate(data, model, sampling)
    evaluation.costs = matrix
    review_evaluation(evaluation)
    return CrossValidationResult(EvaluationReport(evaluation, sampling, reading))


def _joined(X: Any, y: Any) -> pd.DataFrame:
    """X as a DataFrame with y as its last column. Rows are paired by position, whatever their index."""
    frame, name = inputs.named_frame(inputs.as_table(X)), inputs.target_name(y)
    while name in frame:
        name += "_"
    values, _ = inputs.target_vector(y, len(frame))
    return frame.assign(**{name: y.array if isinstance(y, pd.Series) else values})


def _cost_matrix(costs: Any, schema: Schema) -> Floats:
    if isinstance(costs, str | os.PathLike):
        return read_costs(os.fspath(costs), schema)
    matrix, classes = np.array(costs, float), len(schema.classes)
    if matrix.shape != (classes, classes) or not np.isfinite(matrix).all():
        raise UsageError(f"costs needs a row and a column of numbers for each of the {classes} classes")
    return matrix
