"""The longer formulas of scores. Folds lie along the last axis of each sum, and any classes along the one before."""

import numpy as np

from ibk.core.arrays import Floats


def majority(priors: Floats) -> int:
    """The commonest class in training, from pooled `priors_by_class`. Leaving a row out can tip a single fold."""
    return int(np.argmax(np.round(priors[:, 0], 6)))


def kappa(right: Floats, total: Floats, actual: Floats, predicted: Floats) -> Floats:
    """Cohen's kappa: how far the accuracy lies from that of chance towards 1."""
    chance = (actual / total[..., None, :] * (predicted / total[..., None, :])).sum(axis=-2)
    return np.where(chance >= 1, 1.0, (right / total - chance) / (1 - chance))


def matthews(right: Floats, total: Floats, actual: Floats, predicted: Floats) -> Floats:
    """Matthews' correlation, in Gorodkin's form for any number of classes; 0 if either side has only one."""
    actual, predicted = actual / total[..., None, :], predicted / total[..., None, :]
    spreads = [1 - (shares * shares).sum(axis=-2) for shares in (actual, predicted)]
    covariance = right / total - (actual * predicted).sum(axis=-2)
    is_constant = np.minimum(*spreads) < 1e-14
    return np.where(is_constant, 0, covariance / np.sqrt(spreads[0] * spreads[1]))


def balanced_accuracy(hits: Floats, actual: Floats) -> Floats:
    """The mean recall of the classes that occur."""
    return np.where(actual > 0, hits / actual, 0).sum(axis=-2) / (actual > 0).sum(axis=-2)


def precision(hits: Floats, actual: Floats, predicted: Floats) -> Floats:
    return _by_class(hits, predicted, actual + predicted)


def recall(hits: Floats, actual: Floats, predicted: Floats) -> Floats:
    return _by_class(hits, actual, actual + predicted)


def f_measure(hits: Floats, actual: Floats, predicted: Floats) -> Floats:
    return _by_class(2 * hits, actual + predicted, actual + predicted)


def _by_class(top: Floats, bottom: Floats, involved: Floats) -> Floats:
    """Each class's ratio, with 0 for 0 / 0; or NaN for a class that neither occurs nor is predicted."""
    return np.where(involved > 0, np.where(bottom > 0, top / bottom, 0), np.nan)


def class_mean(values: Floats) -> Floats:
    """The mean over the classes that have a value."""
    known = ~np.isnan(values)
    return np.where(known, values, 0).sum(axis=-2) / known.sum(axis=-2)


def correlation(moments: Floats, total: Floats) -> Floats:
    """Pearson's correlation; 0 if either side is constant."""
    x, y, xx, yy, xy = np.moveaxis(moments / total[..., None, :], -2, 0)
    spread = np.sqrt(_variance(x, xx)) * np.sqrt(_variance(y, yy))
    value = np.where((spread > 0) & (spread < np.inf), ((xy - x * y) / spread).clip(-1, 1), 0.0)
    return np.where(total > 0, value, np.nan)


def determination(error: Floats, moments: Floats, total: Floats) -> Floats:
    """R²: 1 − the squared error over the variance of the tested rows. If that is 0, it is 1 or 0, for right or not."""
    x, _, xx, _, _ = np.moveaxis(moments / total[..., None, :], -2, 0)
    variance = _variance(x, xx)
    return np.where(total > 0, np.where(variance > 0, 1 - error / total / variance, error == 0), np.nan)


def _variance(mean: Floats, mean_square: Floats) -> Floats:
    """The variance, or 0 if it is within rounding of that."""
    return np.where(mean_square - mean**2 > 1e-13 * mean_square, mean_square - mean**2, 0)


def root_mean(total: Floats, weight: Floats) -> Floats:
    return np.sqrt(total / weight)


def finite_mean(total: Floats, weight: Floats) -> Floats:
    """The mean, or NaN if it is infinite."""
    return np.where(np.isfinite(total), total / weight, np.nan)


def ratio_of_means(error: Floats, rows: Floats, prior_error: Floats, prior_rows: Floats) -> Floats:
    return (error / rows) / (prior_error / prior_rows)


def ratio_of_root_means(error: Floats, rows: Floats, prior_error: Floats, prior_rows: Floats) -> Floats:
    return root_mean(error, rows) / root_mean(prior_error, prior_rows)


def baseline_accuracy(weights: Floats, priors: Floats) -> Floats:
    """The accuracy of always predicting the commonest class in training."""
    return weights[majority(priors)] / weights.sum(axis=0)


def mean_area(areas: Floats) -> Floats:
    """The mean of the areas that `area_sums` lists."""
    return areas[..., 0, :] / areas[..., 1, :]


def identity(total: Floats) -> Floats:
    return total
