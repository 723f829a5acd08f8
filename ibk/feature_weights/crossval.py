"""Stretching each axis while the leave-one-out loss falls (Moore and Lee 1994)."""

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.distance.space import FeatureSpace
from ibk.feature_weights.candidates import Candidates
from ibk.runtime.parallel import stop_if_abandoned
from ibk.runtime.progress import in_progress

_STRETCHES = (0.0, 0.5, 2.0)
_NEIGHBOURS = 7
_MOST_ANCHORS = 1000
_MOST_ROUNDS = 6
_EVIDENCE = 1.0  # standard errors by which the loss must fall


def neighbour_losses(totals: Floats, gaps: Floats) -> Floats:
    """Each anchor's squared error when its nearest few candidates, and any tied with them, vote."""
    k = min(_NEIGHBOURS, max(1, totals.shape[1] // 4))
    kth = np.partition(totals, k - 1, axis=1)[:, k - 1 : k]
    voters = totals <= kth * np.float32(1 + 1e-5) + np.float32(1e-6)
    return (np.einsum("ij,ij->i", voters.astype(np.float32), gaps) / np.count_nonzero(voters, axis=1)) ** 2


def crossval_weights(train: Dataset, space: FeatureSpace) -> Floats:
    """Weights from rounds that each try every stretch of every axis, and make the changes that help, best first."""
    candidates = Candidates.of(train, space, _MOST_ANCHORS)
    gaps, weights = candidates.outcome_gaps(train), np.ones(len(candidates.terms))
    totals = candidates.totals(weights)
    losses = neighbour_losses(totals, gaps)

    def trial(column: int, stretch: float) -> tuple[Floats, Floats]:
        stop_if_abandoned()
        changed = (
            totals + np.float32(weights[column] * (stretch**candidates.power - 1)) * candidates.terms[column]
        )
        return changed, neighbour_losses(changed, gaps)

    with in_progress("Learning weights", _MOST_ROUNDS) as progress:
        for _ in range(_MOST_ROUNDS):
            moves = sorted(
                min((float(trial(column, stretch)[1].mean()), column, stretch) for stretch in _STRETCHES)
                for column in np.flatnonzero(weights).tolist()
            )
            before, start = weights.copy(), losses.mean()
            for promise, column, stretch in moves:
                if promise >= start or (not stretch and np.count_nonzero(weights) == 1):
                    continue
                changed, new_losses = trial(column, stretch)
                gains = losses - new_losses
                if gains.mean() > _EVIDENCE * gains.std() / np.sqrt(len(gains)):
                    weights[column] *= stretch**candidates.power
                    totals, losses = changed, new_losses
            progress.done += 1
            if (weights == before).all():
                break
    return candidates.for_space(weights, space)
