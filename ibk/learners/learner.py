"""What every kind of model provides, and what it is built from."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from ibk.core.arrays import Array
from ibk.core.conventions import conventions
from ibk.core.dataset import Dataset, weight_unit
from ibk.core.prediction import Prediction
from ibk.distance.metric import Metric
from ibk.options import ModelOptions
from ibk.search import Search
from ibk.search.pool import Pool

# learn(name, step) runs the step, or returns what it gave when the model was saved.
Learn = Callable[[str, Callable[[], Any]], Array]


class Materials(NamedTuple):
    train: Dataset  # labelled, binned, and only the rows that are kept
    metric: Metric  # fitted to those rows
    options: ModelOptions
    learn: Learn
    pool: Pool | None = None


class Learner(Protocol):
    train: Dataset
    search: Search

    def predict(self, data: Dataset) -> Prediction: ...

    def facts(self) -> Mapping[str, Any]:
        """What fitting chose, under the name of the option that was left to it."""

    def account(self, query: Dataset) -> Any:
        """The working behind the prediction for one row, for the model's view in `report.explain`."""


def learned_weight_unit(train: Dataset, options: ModelOptions, learn: Learn) -> float:
    """The weight that stands for one row. It is saved with the model, since a saved ridge is relative to it."""
    if conventions(options.weka).weights_are_counts:
        return 1.0
    return float(learn("weight_unit", lambda: weight_unit(train.weights)))
