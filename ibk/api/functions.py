"""`ibk.load` and `ibk.crossval`."""

import os
from typing import Any

import pandas as pd

from ibk.api import inputs
from ibk.api.results import Data, Result
from ibk.core.dataset import Dataset
from ibk.core.parallel import using_jobs
from ibk.errors import UsageError
from ibk.formats.columns.cautions import review
from ibk.formats.columns.roles import tabulate
from ibk.formats.costs import read_costs
from ibk.formats.frames import frame_sheet
from ibk.formats.load import read_training
from ibk.model.evaluate import cross_validate
from ibk.options import DataOptions, FoldOptions, ModelOptions, OutputOptions
from ibk.options.spec import parse_groups
from ibk.report.evaluation import EvaluationReport


def _read(source: Any, options: DataOptions, group: str | None, weka: bool) -> Dataset:
    if isinstance(source, str | os.PathLike):
        return read_training(source, options, group, weka)
    data = tabulate(
        frame_sheet(pd.DataFrame(inputs.as_table(source)), "data"), options, group, weka
    ).dataset()
    review(data)
    return data


def load(source: Any, *, group: str | None = None, weka: bool = False, **options: Any) -> Data:
    """Reads a file, a bundled set or a DataFrame, as the command line does.

    Keywords are the data options, with `target` for --class. `group` and `weka` are as in `crossval`.
    """
    return Data(**vars(_read(source, DataOptions.parse(options), group, weka)))


def crossval(
    data: Any, y: Any = None, *, costs: str | None = None, jobs: int | None = None, **options: Any
) -> Result:
    """Cross-validates as `ibk crossval` does, with its options as keywords.

    `data` is a path, a bundled name, a DataFrame or the result of `load`; or the inputs alone, with `y`.
    """
    model, sampling, reading = parse_groups(options, ModelOptions, FoldOptions, DataOptions)
    if isinstance(data, Dataset):
        if y is not None or reading.changed() or sampling.group:
            raise UsageError("this data is already loaded; give data options and group to ibk.load")
    elif y is None:
        data = _read(data, reading, sampling.group, model.weka)
    else:
        frame = pd.DataFrame(inputs.as_table(data))
        if inputs.column_names(frame) is None:
            frame = frame.set_axis([f"column{place + 1}" for place in range(frame.shape[1])], axis=1)
        name = str(getattr(y, "name", None) or "y")
        name += "_" * (name in frame)
        column = (
            y.array
            if isinstance(y, pd.Series) and len(y) == len(frame)
            else inputs.target_vector(y, len(frame))[0]
        )
        with_target = DataOptions.parse({**reading.changed(), "target": name})
        data = _read(frame.assign(**{name: column}), with_target, sampling.group, model.weka)
    with using_jobs(OutputOptions.parse({"jobs": jobs}).jobs):
        evaluation = cross_validate(data, model, sampling)
    evaluation.costs = None if costs is None else read_costs(costs, data.schema)
    evaluation.caution_if_no_gain()
    return Result(EvaluationReport(evaluation, sampling, reading))
