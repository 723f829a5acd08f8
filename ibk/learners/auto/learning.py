"""Learning a kernel: gradient descent on the leave-one-out loss within batches of rows.

The loss has a closed form, as the marginal likelihood has, and it suffers less where the model is wrong.
"""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.learners.auto.adam import Adam
from ibk.learners.auto.algebra import inverse
from ibk.learners.auto.distances import Parameters, Precisions
from ibk.learners.auto.encoding import EncodedRows
from ibk.learners.auto.kernel import Kernel
from ibk.learners.auto.likelihoods import Likelihood
from ibk.learners.auto.points import separations
from ibk.runtime.parallel import stop_if_abandoned
from ibk.runtime.progress import Progress

_RATES = {"curves": 0.07, "directions": 0.05, "spread": 0.03, "positions": 0.03}
_RATE = 0.1
_OVERALL: Precisions = {"scale": 0.08, "levels": 0.3}  # which caution does not change
_SPREAD = np.array([[130.0], [33.0]])  # precisions, for the amplitude and for the noise
_MANY_COLUMNS = 100  # beyond these the prior of the spread tightens, or their sum would fit noise
_MOST_SEARCHED = 1 << 21  # cells of the table among which neighbourhoods are found
_REFRESH = 24  # steps between placing those rows anew


class Schedule(NamedTuple):
    """How long, how fast and how cautiously a kernel is learned."""

    steps: int
    batch: int  # rows
    # multiplies the priors' precisions; infinity leaves only the scale and levels to learn
    prior_strength: float
    rate_factor: float = 1.0  # multiplies the learning rates


def leave_one_out(
    kernel: Kernel, likelihood: Likelihood, group: slice, encoded: EncodedRows, rows: Ints
) -> tuple[float, Parameters, tuple[Floats, Floats]]:
    """The loss on a batch, its gradients, and the cavities' means and variances."""
    covariances, noise, backward = kernel.among(encoded.take(rows))
    values, variances = likelihood.observations(group, rows, noise)
    precision = inverse(covariances + 1, variances)  # the 1 is the variance of a constant term
    coefficients, diagonal = precision @ values, precision.diagonal()
    cavities = values - coefficients / diagonal[:, None], 1 / diagonal
    loss, by_mean, by_variance = likelihood.loss(group, rows, *cavities)
    # With P the precision and C the covariance, dP = −P dC P.
    pulls = precision @ (by_mean / diagonal[:, None]).astype(np.float32)
    bends = ((by_variance - (by_mean * coefficients).sum(axis=1)) / np.square(diagonal)).astype(np.float32)
    left = np.hstack([precision * bends, pulls / 2, coefficients / 2])
    by_covariance = left @ np.vstack([precision, coefficients.T, pulls.T])
    by_noise = by_covariance.diagonal() * (variances / noise) * likelihood.is_exact
    return loss, backward(by_covariance, by_noise), cavities


def learn_kernel(
    kernel: Kernel,
    likelihood: Likelihood,
    encoded: EncodedRows,
    pool: Ints,
    schedule: Schedule,
    random: np.random.Generator,
    progress: Progress,
) -> None:
    """Changes the kernel's parameters, from the rows in `pool` alone, which must be in a random order.

    One batch in four is a random sample. The others are one row's neighbourhood, as dense as predictions find it.
    """
    size = min(len(pool), schedule.batch)
    optimiser = _optimiser(kernel, schedule.prior_strength, size / len(pool))
    most = max(16 * size, _MOST_SEARCHED // len(kernel.distance.encoding.attributes))
    for step in range(schedule.steps):
        stop_if_abandoned()
        if step % _REFRESH == 0:
            searched = pool if len(pool) <= most else random.choice(pool, most, replace=False)
            shares = np.cumsum(likelihood.sampling_weights[searched])
            points = kernel.place(encoded.take(searched)).points if len(pool) > 2 * size else None
        if step % 4 and points is not None:
            centre = np.searchsorted(shares, shares[-1] * random.random(1))
            keys = separations(points.take(centre), points, kernel.distance.squared)[0]
        else:
            keys = random.exponential(size=len(searched)) / likelihood.sampling_weights[searched]
        rows, count = searched[_least(keys, size)], len(likelihood.groups)
        turn = step if count % 2 else step + step // 4  # so that every group gets both kinds of batch
        group = likelihood.groups[turn % count]
        _, gradients, cavities = leave_one_out(kernel, likelihood, group, encoded, rows)
        likelihood.refine(group, rows, *cavities)
        optimiser.step(gradients, schedule.rate_factor * min(1, 2 * (1 - step / schedule.steps)))
        progress.done += 1


def _least(keys: Floats, count: int) -> Ints:
    """The places of so many least keys. Of tied ones, the first are taken."""
    places = np.flatnonzero(keys <= np.partition(keys, count - 1)[count - 1])
    return places if len(places) == count else places[np.argsort(keys[places], kind="stable")[:count]]


def _optimiser(kernel: Kernel, prior_strength: float, share: float) -> Adam:
    """Adam with the kernel's priors. A batch that holds a share of the rows bears the same share of the priors."""
    precisions = dict(_OVERALL)
    if np.isfinite(prior_strength):
        precisions |= {name: prior_strength * value for name, value in kernel.distance.precisions().items()}
        if "spread" in kernel.parameters:
            width = len(kernel.distance.encoding.attributes) / _MANY_COLUMNS
            precisions["spread"] = _SPREAD * max(prior_strength, 0.5) * max(1, width) ** 2
    rates = {name: _RATES.get(name, _RATE) for name in precisions}
    return Adam(kernel.parameters, {name: share * value for name, value in precisions.items()}, rates)
