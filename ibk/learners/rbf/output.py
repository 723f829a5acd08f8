"""Stage two: minimise Σ weight · (y − f(x))² + ridge · Σ w_u², for a number or each class's indicator."""

import numpy as np

from ibk.core.arrays import Floats, divide
from ibk.core.dataset import Dataset
from ibk.distance.space import FeatureSpace
from ibk.learners.rbf.units import Centres, Units, activations
from ibk.runtime.blocks import slices
from ibk.runtime.parallel import jobs, run_each
from ibk.runtime.progress import in_progress

BLOCK_CELLS = 1 << 19
_NOISE = 1e-12  # of the largest eigenvalue; a smaller one may be rounding alone
_TINY = 1e-150
_SOUND = 1e-9  # and down to this, a solution without a ridge keeps about seven digits


def left_out(
    fired: Floats, targets: Floats, weights: Floats, ridge: float | None
) -> tuple[Floats, Floats] | None:
    """The ridges worth trying, largest first, or the given one; and the fit to each row when it is left out.

    `fired` is rows × units, `targets` rows × outputs, and the result ridges × rows × outputs. It is None if the units
    cannot be told apart.

    Leaving a row out divides its residual by 1 − h, where h is its leverage. With the eigenvectors of the Gram matrix,
    both take one product for every ridge (Golub, Heath and Wahba 1979).
    """
    shares = weights / weights.sum()
    centred, mean = fired - shares @ fired, shares @ targets
    weighted = centred * np.sqrt(weights)[:, None]
    values, vectors = np.linalg.eigh(weighted.T @ weighted)
    top = values[-1]
    if top < _TINY or (ridge == 0 and values[max(0, len(values) - max(1, len(fired) - 1))] < _SOUND * top):
        return None
    # Half powers of ten, the largest first.
    highest = np.ceil(2 * np.log10(top))
    ridges = 10 ** (np.arange(highest + 2, highest - 21, -1) / 2) if ridge is None else np.array([ridge])
    inverses = 1 / (values.clip(0) + ridges.clip(_NOISE * top)[:, None])  # ridges × eigenvectors
    turned, offsets = vectors.T @ centred.T, (targets - mean).T
    slopes = ((offsets * weights) @ turned.T)[:, None] * inverses
    fitted = (slopes.reshape(-1, len(values)) @ turned).reshape(len(offsets), len(ridges), -1)
    fitted -= offsets[:, None]
    fitted /= (1 - shares - weights * (inverses @ (turned * turned))).clip(1e-14)
    fitted += targets.T[:, None]
    return ridges, fitted.transpose(1, 2, 0)


def fit_output(rows: Dataset, space: FeatureSpace, units: Units, ridge: float, unit: float) -> Floats:
    """The output layer's weights, (1 + units) × outputs, with w₀ first. The normal equations are summed in blocks."""
    centres, count = Centres(space, units.centres), len(units.widths)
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
    with in_progress("Fitting the output layer", len(blocks)) as progress:
        for batch in slices(len(blocks), 2 * jobs()):
            for part in run_each(sums, blocks[batch]):
                total += part  # in the order of the blocks, whatever the threads
    means = np.nan_to_num(divide(total[0, 1:], total[0, 0]))
    centred = total[1:, 1:] - np.outer(total[1:, 0], means)
    weights = _solve(centred[:, :count], centred[:, count:], ridge)
    return np.vstack([level + means[count:] - (rough + means[:count]) @ weights, weights])


def _solve(gram: Floats, sides: Floats, ridge: float) -> Floats:
    """The ridge solution; with no ridge, the shortest of the least-squares solutions."""
    if not ridge:
        return np.linalg.pinv(gram, _NOISE, hermitian=True) @ sides
    return np.linalg.solve(gram + max(ridge, _NOISE * np.trace(gram), _TINY) * np.eye(len(gram)), sides)
