"""Neighbourhood components analysis (Goldberger and others 2004), with one weight for each attribute.

Each anchor picks a neighbour with probability ∝ exp(−Σ weight · term). Gradient ascent on the logarithms of
the weights raises the likelihood of picking its own class, or a target near its own.
"""

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.distance.space import FeatureSpace
from ibk.feature_weights.candidates import MOST_CELLS, Candidates
from ibk.runtime.parallel import stop_if_abandoned
from ibk.runtime.progress import tracked

_MOST_ANCHORS = 1500
_STEPS = 30
_FIRST_STEP, _LARGEST_STEP = 0.25, 0.6
_PULL = 1.0  # precision of a Gaussian prior on each logarithm, around their mean
_FLOOR = 0.02  # of the likelihood, so that a mislabelled row cannot dominate
_TARGET_WIDTH = 0.35  # deviations


def nca_weights(train: Dataset, space: FeatureSpace, most_cells: int = MOST_CELLS) -> Floats:
    """The weight of each column, with the largest 1. `most_cells` bounds the terms that are held in memory."""
    candidates = Candidates.of(train, space, _MOST_ANCHORS, most_cells)
    gaps = candidates.outcome_gaps(train)
    agreement = np.exp(-((gaps / _TARGET_WIDTH) ** 2) / 2) if train.schema.is_regression else 1 - gaps
    terms = candidates.terms.reshape(len(candidates.terms), -1)
    spread = candidates.totals(np.ones(len(terms))).std(axis=1).mean()
    logs = np.full(len(terms), np.log(3 / max(spread, 1e-3)))
    # Resilient steps: each grows while its slope keeps its sign, and shrinks when it flips.
    steps, previous = np.full(len(terms), _FIRST_STEP), np.zeros(len(terms))
    for _ in tracked(range(_STEPS), "Learning weights", _STEPS):
        stop_if_abandoned()
        totals = candidates.totals(np.exp(logs))
        picks = np.exp(np.maximum(totals.min(axis=1, keepdims=True) - totals, -40))
        picks /= picks.sum(axis=1, keepdims=True)
        right = np.einsum("ij,ij->i", picks, agreement)[:, None]
        slopes = np.exp(logs) * (terms @ (picks * (right - agreement) / (right + _FLOOR)).ravel())
        slopes -= _PULL * (logs - logs.mean())
        steps = np.minimum(steps * np.where(slopes * previous < 0, 0.5, 1.2), _LARGEST_STEP)
        # Softened, so that a slope within rounding of 0 cannot decide a whole step.
        logs += steps * slopes / (np.abs(slopes) + 0.1)
        previous = slopes
    return candidates.for_space(np.exp(logs - logs.max()), space)
