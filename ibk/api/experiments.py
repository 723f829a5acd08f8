"""`ibk.experiment`."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ibk.api import inputs
from ibk.api.keywords import naming_keywords
from ibk.api.results import ReportView
from ibk.core.dataset import Dataset
from ibk.errors import caution
from ibk.experiments.definition import make_experiment
from ibk.experiments.local import run_locally
from ibk.experiments.result import ExperimentResult
from ibk.experiments.run import review_experiment, run_experiment
from ibk.experiments.store import open_results
from ibk.experiments.worker import Runner
from ibk.inspection.cautions import review_testing
from ibk.options.experiment import RunOptions
from ibk.report.experiment.report import ExperimentReport

_TEXT_WIDTH = 110


class ExperimentView(ReportView):
    """What `ibk.experiment` returns. `to_frame` has every figure, with a row for each data set and setting."""

    def __init__(self, result: ExperimentResult, output: RunOptions) -> None:
        super().__init__(ExperimentReport(result, output, _TEXT_WIDTH))
        self._result, self._names = result, [setting.name for setting in result.experiment.settings]

    @property
    def scores(self) -> pd.DataFrame:
        """The figure that the settings are compared by, with a row for each data set and a column for each setting."""
        values = [[results.value for results in each.results] for each in self._result.comparisons]
        return pd.DataFrame(
            values, pd.Index(self._result.names, name="data"), pd.Index(self._names, name="setting")
        )

    @property
    def mean_ranks(self) -> "pd.Series[float]":
        """Each setting's mean rank over the data sets; 1 is best."""
        return pd.Series(self._result.mean_ranks, pd.Index(self._names, name="setting"), name="mean_rank")

    @property
    def folds(self) -> pd.DataFrame:
        """What `--format folds` prints."""
        return pd.DataFrame(ExperimentReport(self._result, RunOptions(format="folds"), _TEXT_WIDTH).records())


@naming_keywords()
def experiment(
    data: Any,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    jobs: int | None = None,
    **options: Any,
) -> ExperimentView:
    """Compares settings over data sets as `ibk experiment` does, with its options as keywords and `results` for -o.

    `data` is a path, a bundled name, a DataFrame, the result of `load`, or a TOML file; or a list of those, or a dict
    that names them. A model option takes a list, and `settings` has named sets of such options.
    """
    output = RunOptions.parse({name: options.pop(name, None) for name in ("show", "results", "cluster")})
    given = _with_lists(options)
    if "test" in given:
        given["test"] = inputs.as_source(given["test"], "test")
    named = settings and {str(name): _with_lists(own) for name, own in settings.items()}
    definition = make_experiment(_sources(data), given, named)
    runner: Runner = run_locally
    if output.cluster is not None:
        from ibk.experiments.cluster import run_on_cluster

        runner = partial(run_on_cluster, output.cluster)
    with inputs.threads(jobs), open_results(output.results) if output.results else nullcontext() as store:
        result = run_experiment(definition, store, runner)
    for error in result.failures.values():
        if not result.comparisons:
            raise error
        caution(f"{error}; that data set is left out")
    review_experiment(result, review_testing)
    return ExperimentView(result, output)


def _with_lists(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are given, with any range or array of one dimension as a list."""
    return {
        name: np.asarray(value).tolist() if isinstance(value, range | np.ndarray) else value
        for name, value in options.items()
        if value is not None
    }


def _sources(data: Any) -> list[Any]:
    """Each data set, under its name if it is given one. Tables without are data 1, data 2 and so on."""
    if not isinstance(data, Mapping):
        listed = list(data) if isinstance(data, list | tuple) else [data]
        sources = [inputs.as_source(each, f"data {place}") for place, each in enumerate(listed, 1)]
        # Loaded data sets can share a name, as two readings of one file do.
        names = [getattr(source, "name", None) for source in sources]
        return [
            replace(each, name=f"{each.name} {place}")
            if isinstance(each, Dataset) and names.count(each.name) > 1
            else each
            for place, each in enumerate(sources, 1)
        ]
    return [
        replace(each, name=str(name)) if isinstance(each, Dataset) else inputs.as_source(each, str(name))
        for name, each in data.items()
    ]
