"""Stage two: minimise Σ weight · (y − f(x))² + ridge · Σ w_u², for a number or each class's indicator."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, divide, slices
from ibk.core.dataset import Dataset
from ibk.core.parallel import jobs, run_each
from ibk.core.progress import task
from ibk.distance.metric import Metric
from ibk.learners.rbf.units import Centres, Units, activations

BLOCK_CELLS = 1 << 19
_NOISE = 1e-12  # of the largest eigenvalue; a smaller one may be rounding alone
_AS_GOOD = 1.01  # a larger ridge is safer, and is taken if its error is within this factor
_TINY = 1e-150
_SOUND = 1e-9  # and down to this, a solution without a ridge keeps about seven digits


class Score(NamedTuple):
    loss: float
    ridge: float


def left_out(fired: Floats, targets: Floats, weights: Floats, ridge: float | None, indicators: bool) -> Score:
    """The least mean squared leave-one-out error over all ridges, or that at the given one.

    Leaving a row out divides its residual by 1 − h, where h is its leverage. With the eigenvectors of the
    Gram matrix, both take one product for every ridge (Golub, Heath and Wahba 1979).
    """
    shares = weights / weights.sum()
    centred, mean = fired - shares @ fired, shares @ targets
    weighted = centred * np.sqrt(weights)[:, None]
    values, vectors = np.linalg.eigh(weighted.T @ weighted)
    top = values[-1]
    if top < _TINY:
        return Score(np.inf, ridge or 0.0)
    if ridge == 0 and values[max(0, len(values) - max(1, len(fired) - 1))] < _SOUND * top:
        return Score(np.inf, 0.0)
    # Half powers of ten, the largest first.
    highest = np.ceil(2 * np.log10(top))
    ridges = 10 ** (np.arange(highest + 2, highest - 21, -1) / 2) if ridge is None else np.array([ridge])
    inverses = 1 / (values.clip(0)[:, None] + ridges.clip(_NOISE * top))
    turned = centred @ vectors
    slopes = inverses[:, :, None] * (turned.T @ (weights[:, None] * (targets - mean)))[:, None]
    residuals = (targets - mean)[:, None] - (turned @ slopes.reshape(len(values), -1)).reshape(
        len(fired), len(ridges), -1
    )
    spare = 1 - shares[:, None] - weights[:, None] * ((turned * turned) @ inverses)
    errors = residuals / spare.clip(1e-14)[..., None]
    if indicators:  # a fit beyond 0 or 1 on the right side is no error
        errors = targets[:, None] - (targets[:, None] - errors).clip(0, 1)
    losses = shares @ (errors * errors).sum(axis=2)
    best = np.argmax(losses <= losses.min() * _AS_GOOD)
    return Score(losses[best], ridges[best])


def fit_output(rows: Dataset, metric: Metric, units: Units, ridge: float, unit: float) -> Floats:
    """(1 + units) × outputs, with w₀ first. The normal equations are summed a block of rows at a time."""
    centres, count = Centres(metric, units.centres), len(units.widths)
    blocks = list(
        slices(rows.size, BLOCK_CELLS // max(count, len(rows.schema.classes), rows.inputs.shape[1]))
    )
    # Sums are taken around rough means, so that removing the true ones cancels few digits.
    first = rows.take(slice(64))
    rough = activations(centres.distances(first.inputs), units.widths).mean(axis=0)
    level = first.outputs(unit).mean(axis=0)

    def sums(block: slice) -> Floats:
        part = rows.take(block)
        roots = np.sqrt(part.weights)[:, None]
        design = np.hstack(
            [roots, roots * (activations(centres.distances(part.inputs), units.widths) - rough)]
        )
        progress.done += 1
        return np.hstack([design.T @ design, design.T @ (roots * (part.outputs(unit) - level))])

    total = np.zeros((1 + count, 1 + count + len(level)))
    with task("Fitting the output layer", len(blocks)) as progress:
        for batch in slices(len(blocks), 2 * jobs()):
            for part in run_each(sums, blocks[batch]):
                total += part  # in the order of the blocks, whatever the threads
    means = np.nan_to_num(divide(total[0, 1:], total[0, 0]))
    centred = total[1:, 1:] - np.outer(total[1:, 0], means)
    weights = _solve(centred[:, :count], centred[:, count:], ridge)
    return np.vstack([level + means[count:] - (rough + means[:count]) @ weights, weights])


def _solve(gram: Floats, sides: Floats, ridge: float) -> Floats:
    if not ridge:
        return np.linalg.pinv(gram, _NOISE, hermitian=True) @ sides
    return np.linalg.solve(gram + max(ridge, _NOISE * np.trace(gram), _TINY) * np.eye(len(gram)), sides)
