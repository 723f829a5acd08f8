"""Solving symmetric positive definite systems in single precision, which takes half the time of double."""

import numpy as np
from scipy.linalg import blas, lapack

from ibk.core.arrays import Floats

_JITTERS = 4e-6 * 8.0 ** np.arange(8)


def whitener(covariances: Floats, noise: Floats | float) -> Floats:
    """The inverse W of the lower Cholesky factor of covariances + diag(noise), so that Wᵀ W inverts the sum.

    The diagonal grows by the least share that outweighs rounding.
    """
    for jitter in _JITTERS:
        system = covariances.astype(np.float32, order="C")
        np.fill_diagonal(system, covariances.diagonal() * (1 + jitter) + noise + jitter)
        factor, failed = lapack.spotrf(system.T, lower=True, overwrite_a=True)
        if not failed:
            return _invert_lower(factor)
    raise np.linalg.LinAlgError("the covariances are not positive definite")


def _invert_lower(factor: Floats) -> Floats:
    """The inverse of a lower triangle. It works by halves, since matrix products beat LAPACK at these sizes."""
    if len(factor) < 100:
        return lapack.strtri(factor, lower=True, overwrite_c=True)[0]
    half = len(factor) // 2
    first = factor[:half, :half] = _invert_lower(np.asfortranarray(factor[:half, :half]))
    second = factor[half:, half:] = _invert_lower(np.asfortranarray(factor[half:, half:]))
    corner = blas.strmm(1, first, factor[half:, :half], side=1, lower=True)
    factor[half:, :half] = blas.strmm(-1, second, corner, lower=True, overwrite_b=True)
    return factor


def whitened(lower: Floats, matrix: Floats) -> Floats:
    """The product lower @ matrix, where `lower` is a lower triangle."""
    return blas.strmm(1, lower, matrix, lower=True)


def inverse(covariances: Floats, noise: Floats) -> Floats:
    """The inverse of covariances + diag(noise)."""
    lower = lapack.slauum(whitener(covariances, noise), lower=True, overwrite_c=True)[0]
    result = np.add(lower, lower.T, order="C")
    np.fill_diagonal(result, lower.diagonal())
    return result
