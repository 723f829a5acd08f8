"""Fitting on some rows and predicting others. Any model will do: all that is needed is its fit function."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.conventions import Conventions
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.evaluation.folds import Split
from ibk.evaluation.priors import prior
from ibk.runtime.blocks import CACHE_CELLS, slices
from ibk.runtime.parallel import run_lazily
from ibk.runtime.progress import in_progress

if TYPE_CHECKING:
    from ibk.core.vectors import Vectors

_MOST_DENSE_CELLS = 1 << 23


class Predictor(Protocol):
    """What testing needs of a fitted model."""

    def predict(self, data: Dataset) -> Prediction: ...

    def fitted_params(self) -> Mapping[str, Any]:
        """What fitting decided, such as k and the share of rows stored."""


class OutOfFoldPredictions(NamedTuple):
    """Predictions for some rows of `data` by models that were not trained on them, fold after fold."""

    data: Dataset
    rows: Ints
    # For each of `rows`. Its probabilities may be a `SparseTable`, so index them by rows.
    prediction: Prediction
    priors: Floats  # a row for each training set: what to predict without looking at the inputs
    prior_of_row: Ints  # for each of `rows`, its row of `priors`
    fitted_params: Sequence[Mapping[str, Any]]  # of each model
    folds: Ints | None = None  # for each of `rows`, its fold from 1
    # Whether a row without an answer counts in every figure, as a miss that has the errors of its prior.
    # Otherwise it lowers only the accuracy, as in WEKA.
    scores_unanswered: bool = False

    def probability_blocks(self) -> Iterator[tuple[slice, Floats]]:
        """The probabilities as arrays, each with its places among the `rows`: all at once, unless they are sparse."""
        table = self.prediction.probabilities
        if isinstance(table, np.ndarray):
            return iter([(slice(None), table)])
        return ((block, table[block]) for block in slices(len(table), 4 * CACHE_CELLS // table.shape[1]))


def predict_test_set(
    test: Dataset, model: Predictor, train: Dataset, conventions: Conventions
) -> OutOfFoldPredictions:
    """Predicts all of `test`, by a model that was fitted on `train`. The test rows may have further classes."""
    prediction = model.predict(test).for_classes(len(test.schema.classes))
    priors, first = prior(train, len(test.schema.classes), conventions)[None], np.zeros(test.size, np.intp)
    return OutOfFoldPredictions(
        test, np.arange(test.size), prediction, priors, first, [model.fitted_params()]
    )


def predict_splits(
    data: Dataset,
    fit: Callable[[Dataset], Predictor],
    splits: Iterable[Split],
    count: int,
    conventions: Conventions,
    threaded: bool = False,
    with_regions: bool = False,
    few_voters: bool = False,
) -> OutOfFoldPredictions:
    """Fits and predicts `count` splits that share no test row. They are numbered as folds if there are several.

    With `few_voters` most classes get no vote, and a large table of probabilities is then kept as a `SparseTable`.
    """
    classes = len(data.schema.classes)
    # Under running ranges, a fold must be predicted in one go.
    is_sparse = (
        few_voters
        and data.size * classes > _MOST_DENSE_CELLS
        and not (with_regions or conventions.running_ranges)
    )
    prediction = (
        Prediction(np.empty(data.size), np.empty((data.size, 0)))
        if is_sparse
        else Prediction.empty(data.size, data.schema, with_regions)
    )
    sparse_parts: dict[int, Vectors] = {}

    def with_places() -> Iterator[tuple[Split, slice]]:
        start = 0
        for split in splits:
            yield split, slice(start, start + len(split.test))
            start += len(split.test)

    def run(item: tuple[Split, slice]) -> tuple[Ints, Floats, Mapping[str, Any]]:
        split, places = item
        train = data.take(split.train)
        model = fit(train)
        if is_sparse:
            prediction.values[places], sparse_parts[places.start] = _predict_sparsely(
                model, data.take(split.test)
            )
        else:
            prediction.put(places, model.predict(data.take(split.test)))
        progress.done += 1
        return split.test, prior(train, len(data.schema.classes), conventions), model.fitted_params()

    with in_progress("Testing", count) as progress:
        tests, priors, params = zip(*run_lazily(run, with_places(), threaded), strict=True)
    rows, of_row = np.concatenate(tests), np.repeat(np.arange(count), [len(test) for test in tests])
    folds = of_row + 1 if count > 1 else None
    prediction = prediction.take(slice(len(rows)))
    if is_sparse:
        from ibk.core import sparse_table, vectors

        joined = vectors.Vectors.join([sparse_parts[start] for start in sorted(sparse_parts)])
        prediction = prediction._replace(
            probabilities=cast(Floats, sparse_table.SparseTable(joined, classes))
        )
    return OutOfFoldPredictions(data, rows, prediction, np.array(priors), of_row, params, folds)


def _predict_sparsely(model: Predictor, test: Dataset) -> tuple[Floats, "Vectors"]:
    """Each row's class, and its probabilities that are not 0. Only a block of rows has them all at a time."""
    from ibk.core.vectors import Vectors

    values, parts = np.empty(test.size), []
    for block in slices(test.size, _MOST_DENSE_CELLS // 8 // len(test.schema.classes)):
        values[block], probabilities, _ = model.predict(test.take(block))
        parts.append(Vectors.of_non_zeros(probabilities))
    return values, Vectors.join(parts)
