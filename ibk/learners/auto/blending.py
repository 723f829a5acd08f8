"""Weighing the views and calibrating probabilities, on rows that played no part in learning the distances.

The blended outputs are baseline + Σ weight × (a view's outputs − baseline). For classes, the log odds move away
from the classes' shares by a calibration: a slope for the link of the score, a slope for the score itself, and an
intercept for each class. With no signal, all of it can fall to 0.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ibk.core.arrays import Floats
from ibk.learners.auto.targets import ClassTarget

_WEIGHT_PRECISION = 10.0
_TOTAL_PRECISION = 300.0
_CALIBRATION_PRECISION = 3.0
_PROBIT_SLOPES, _INDICATOR_SLOPES = (0.6, 0.45), (1.0, 3.0)

Objective = Callable[[Floats], tuple[float, Floats]]


def log_probabilities(classes: ClassTarget, scores: Floats, calibration: Floats) -> Floats:
    """The calibrated log probabilities, rows × classes, from the blended scores."""
    return _calibrated(classes, _features(classes, scores)[0], calibration)


def _calibrated(classes: ClassTarget, features: Floats, calibration: Floats) -> Floats:
    """Log probabilities from the `_features`."""
    return log_softmax(np.log(classes.shares) + features @ calibration[:2] + calibration[2:], axis=1)


def _features(classes: ClassTarget, scores: Floats) -> tuple[Floats, Floats]:
    """The two quantities that the calibration weighs (rows × classes × 2), and the first one's slope by the score."""
    neutral = classes.scores(classes.baseline[None])
    logs, derivatives = classes.link(scores)
    return np.stack([logs - classes.link(neutral)[0], scores - neutral], axis=-1), derivatives


def number_loss(views: Floats, targets: Floats, weights: Floats) -> Objective:
    """The loss on numbers, as a function of the views' weights. `views` is views × rows, and all are z-scores."""

    def loss(shares: Floats) -> tuple[float, Floats]:
        errors = shares @ views - targets
        total = weights @ np.square(errors) + 1e-9
        return len(targets) * np.log(total) / 2, len(targets) * views @ (weights * errors) / total

    return loss


def class_loss(classes: ClassTarget, views: Floats, indicators: Floats, weights: Floats) -> Objective:
    """The log loss, as a function of the views' weights and the calibration. `views` is views × rows × outputs."""
    neutral = classes.scores(classes.baseline[None])
    departures = np.array([classes.scores(view) - neutral for view in views])

    def loss(values: Floats) -> tuple[float, Floats]:
        shares, calibration = values[: len(views)], values[len(views) :]
        features, derivatives = _features(classes, neutral + np.tensordot(shares, departures, 1))
        logs = _calibrated(classes, features, calibration)
        by_logit = weights[:, None] * (np.exp(logs) - indicators)
        by_share = np.tensordot(departures, by_logit * (calibration[0] * derivatives + calibration[1]))
        gradient = np.concatenate([by_share, np.tensordot(by_logit, features), by_logit.sum(axis=0)])
        return -weights @ (logs * indicators).sum(axis=1), gradient

    return loss


def fit_blend(loss: Objective, shares: Floats, classes: ClassTarget | None) -> tuple[Floats, Floats]:
    """The views' weights, which stay near `shares` unless the rows say otherwise, and any calibration."""
    start, count = shares, len(shares)
    if classes:
        slopes = _PROBIT_SLOPES if classes.is_probit else _INDICATOR_SLOPES
        start = np.concatenate([shares, slopes, np.zeros(len(classes.codes))])
    precision = _CALIBRATION_PRECISION / np.maximum(start, 1) ** 2 * np.eye(len(start))
    precision[:count, :count] = _WEIGHT_PRECISION * np.eye(count) + _TOTAL_PRECISION

    def posterior(values: Floats) -> tuple[float, Floats]:
        value, gradient = loss(values)
        pull = precision @ (values - start)
        return value + pull @ (values - start) / 2, gradient + pull

    bounds = [(0 if place < count + 2 else None, None) for place in range(len(start))]
    best = minimize(posterior, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:count], best[count:]
