"""The parameters of estimators. They follow scikit-learn's conventions without importing it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from ibk.api import inputs
from ibk.core.dataset import Dataset
from ibk.errors import IbkError, UsageError, quoted, suggestion
from ibk.options import DataOptions, ModelOptions, OutputOptions

Columns = str | Sequence[str | int]

# The options that an estimator has under another name.
RENAMED = {"score": "scoring", "target": "y"}


class NotFittedError(IbkError, AttributeError):
    """An estimator was used before `fit`. If scikit-learn is loaded, its error of this name is raised instead."""


class UnknownKeywordError(UsageError, TypeError):
    """An estimator was given a keyword that it does not have."""


@dataclasses.dataclass(eq=False, repr=False, kw_only=True)
class BaseEstimator:
    """The base of all estimators. Its fields are the command line's options, with the same names and defaults."""

    ignore: Columns = DataOptions.ignore
    use: Columns = DataOptions.use
    id: str | None = DataOptions.id
    nominal: Columns = DataOptions.nominal
    numeric: Columns = DataOptions.numeric
    ordinal: Mapping[str, Sequence[str]] | Sequence[Any] = DataOptions.ordinal
    text: Columns = DataOptions.text
    place: Columns = DataOptions.place
    discretize: Columns = DataOptions.discretize
    bins: int = DataOptions.bins
    binning: str = DataOptions.binning
    jobs: int | None = OutputOptions.jobs

    def __new__(cls, *_: Any, **params: Any) -> Self:
        """Refuses an unknown keyword with a pointer to ours, where `__init__` would only name it."""
        cls._check_names(params)
        return super().__new__(cls)

    @classmethod
    def _check_names(cls, params: Mapping[str, Any]) -> None:
        known = [field.name for field in dataclasses.fields(cls)] if params else []
        for name in params:
            if name not in known:
                raise UnknownKeywordError(
                    f"Invalid parameter {quoted(name)} for {cls.__name__}; {suggestion(name, known)}"
                )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Every parameter, by name."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Sets parameters, and returns the estimator. Their values are checked by `fit`."""
        self._check_names(params)
        vars(self).update(params)
        return self

    def _changed_params(self) -> dict[str, Any]:
        """The parameters that differ from their defaults."""
        defaults = {field.name: field.default for field in dataclasses.fields(self)}
        return {
            name: value
            for name, value in self.get_params().items()
            if not (isinstance(value, str | int | float | tuple | None) and value == defaults[name])
        }

    def _training_inputs(self, X: Any, reading: DataOptions, weka: bool = False) -> tuple[Dataset, list[Any]]:
        """X as training rows, and the name of each of its columns, which is None where it has none."""
        if isinstance(X, Dataset):
            from ibk.formats.load import read_training

            # A file's row numbers skip its empty rows, and an estimator's are positions.
            rows = dataclasses.replace(read_training(X, reading), row_numbers=np.arange(1, X.size + 1))
            return rows, [name for each in X.schema.inputs for name in each.column_names]
        table = inputs.as_table(X)
        names = list(table.columns) if inputs.has_names(table) else [None] * table.shape[1]
        return inputs.training_inputs(table, reading, weka), names

    def _record_features(self, names: Sequence[Any]) -> None:
        """Sets `n_features_in_`, and `feature_names_in_` if all the names are text."""
        self.n_features_in_ = len(names)
        vars(self).pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise inputs.sklearn_class("NotFittedError", NotFittedError)(
                f"This {type(self).__name__} is not fitted yet; call fit first"
            )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            None, TargetTags(required=False), input_tags=InputTags(allow_nan=True, string=True, sparse=True)
        )

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in self._changed_params().items())
        return f"{type(self).__name__}({given})"


@dataclasses.dataclass(eq=False, repr=False, kw_only=True)
class DistanceParameters(BaseEstimator):
    """The parameters of the estimators that measure a distance between rows."""

    metric: str | None = None  # Euclidean, or Manhattan with normalize="learned"
    p: float = ModelOptions.p
    warp: float | str = ModelOptions.warp
    normalize: str | None = None  # range, or none with metric="cosine" or "dtw"
    nominal_distance: str = ModelOptions.nominal_distance
    gaps: str = ModelOptions.gaps
    weights: Mapping[Any, float] | str | Sequence[Any] = ModelOptions.weights
    learn_weights: str | None = ModelOptions.learn_weights
