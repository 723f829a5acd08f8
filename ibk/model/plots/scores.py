"""Cross-validated scores of many settings on the same folds, from whole or from shrunken training sets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import magnitude, slices
from ibk.core.dataset import Dataset
from ibk.core.progress import tracked
from ibk.evaluation.folds import Folds
from ibk.evaluation.totals import Scorer, Totals, error_unit
from ibk.evaluation.trial import Trial, prior
from ibk.model.fit import Model
from ibk.options import FoldOptions, ModelOptions

_MOST_PROBABILITIES = 1 << 25  # held at once
_SIZES = 8
_FEWEST_ROWS = 10


class Score(NamedTuple):
    value: float  # accuracy, or RMSE for a numeric target
    error: float  # the deviation between folds, over the root of their number in one repeat
    baseline: float


def training_sizes(data: Dataset, settings: Sequence[ModelOptions], sampling: FoldOptions) -> list[int]:
    """In equal ratios, from just enough rows for every k up to the largest training set."""
    folds = Folds(data, sampling.folds, sampling.seed)
    most = int(data.has_label.sum() - np.bincount(folds.of_row, data.has_label).min())
    least = max([_FEWEST_ROWS, *(2 * options.k for options in settings if isinstance(options.k, int))])
    sizes = np.geomspace(max(1, min(least, most // 2)), max(1, most), _SIZES)
    return sorted(set(sizes.round().astype(int).tolist()))


def cross_validate_each(
    data: Dataset, settings: Sequence[ModelOptions], sampling: FoldOptions, sizes: Sequence[int] = ()
) -> dict[tuple[ModelOptions, int], Score]:
    """By setting and training size. A smaller sample lies within a larger one, and by default all rows train."""
    totals: dict[tuple[ModelOptions, int], list[Totals]] = defaultdict(list)
    unit = error_unit(data.schema, data.target)
    for seed in tracked(
        range(sampling.seed, sampling.seed + sampling.repeats), "Repeating", sampling.repeats
    ):
        splits = Folds(data, sampling.folds, seed).splits(settings[0].weka)
        for fold, split in enumerate(tracked(splits, "Testing", sampling.folds)):
            train, test = data.take(split.train).labelled(), data.take(split.test)
            order = train.shuffled((seed * sampling.folds + fold) % 2**64) if sizes else np.arange(train.size)
            for size in sizes or [data.size]:
                for options, trial in _trials(train.take(np.sort(order[:size])), test, settings):
                    totals[options, size].append(Scorer(trial, unit).totals(trial.prediction))
    return {key: _score(Totals.join(folds), sampling.folds) for key, folds in totals.items()}


def _trials(
    train: Dataset, test: Dataset, settings: Sequence[ModelOptions]
) -> Iterator[tuple[ModelOptions, Trial]]:
    sharing = defaultdict(list)
    for options in settings:
        sharing[options.without_voting()].append(options)
    classes, rows = len(test.schema.classes), np.arange(test.size)
    priors = prior(train, classes)[None]
    for variants in sharing.values():
        model = Model(train, variants[0])
        for some in slices(len(variants), _MOST_PROBABILITIES // (test.size * (classes + 1))):
            answers = model.predict_variants(test, variants[some])
            for options, (prediction, facts) in zip(variants[some], answers, strict=True):
                yield options, Trial(test, rows, prediction, priors, np.zeros_like(rows), [facts])


def _score(totals: Totals, folds: int) -> Score:
    figure, summary = "accuracy" if totals.classes.size else "rmse", totals.summary()
    each = totals.by_fold()[figure]
    each = each[np.isfinite(each)]
    deviation = np.std(each / magnitude(each), ddof=1) * magnitude(each) if len(each) > 1 else 0
    return Score(summary[figure], float(deviation / np.sqrt(folds)), summary["baseline"])
