"""Stage one: where the units lie, and how wide each is.

Rows come in a seeded random order. A placement makes one unit for each of the `starts`, which are positions of rows.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ibk.core.arrays import Floats, Ints, distinct_rows, divide, magnitude, places_in_groups
from ibk.core.dataset import Dataset
from ibk.distance.space import FeatureSpace
from ibk.learners.rbf.means import Means
from ibk.learners.rbf.units import Centres, Units

_NEAR_CENTRES = 5
_MOST_ROUNDS = 10
_SETTLED = 0.01  # the share of membership that may still move in a round
_LARGEST = 1e150

# From squared distances (rows × units), each unit's mean square and its share of the weight, and the
# number of dimensions, to how far each row belongs to each unit.
Membership = Callable[[Floats, Floats, Floats, int], Floats]


def on_rows(rows: Dataset, space: FeatureSpace, starts: Ints) -> Units:
    """Units on the starting rows. A unit's width is the root mean square distance to the nearest few other centres."""
    centres = rows.inputs[starts]
    apart = Centres(space, centres).distances(centres).clip(max=_LARGEST)
    np.fill_diagonal(apart, 0)
    near = np.sort(np.where(apart > 0, apart, np.nan), axis=1)[:, :_NEAR_CENTRES]
    squares = divide(np.nansum(near * near, axis=1), np.isfinite(near).sum(axis=1))
    return Units(centres, _widths(squares), rows.row_numbers[starts])


def starting_rows(rows: Dataset) -> Ints:
    """The distinct rows, so ordered that any first few hold each class in proportion, and at least once."""
    distinct = distinct_rows(rows.inputs)[0]
    if rows.schema.is_regression:
        return distinct
    codes = rows.codes[distinct]
    return distinct[np.argsort(places_in_groups(codes) / np.bincount(codes)[codes], kind="stable")]


def by_kmeans(rows: Dataset, space: FeatureSpace, starts: Ints) -> Units:
    """Units at the centres of k-means clusters."""
    return _clusters(rows, space, rows.inputs[starts], _nearest)


def by_em(rows: Dataset, space: FeatureSpace, starts: Ints) -> Units:
    """Units from a mixture of spherical Gaussians; one mixture for each class, if there are units enough."""
    first = rows.take(starts)
    cluster = partial(_clusters, space=space, membership=_posterior)
    if rows.schema.is_regression or (classes := set(first.codes.tolist())) < set(rows.codes.tolist()):
        return cluster(rows, centres=first.inputs)
    parts = [
        cluster(rows.take(np.flatnonzero(rows.codes == code)), centres=first.inputs[first.codes == code])
        for code in sorted(classes, key=first.codes.tolist().index)
    ]
    return Units(*map(np.concatenate, zip(*parts, strict=True)))


def _nearest(squares: Floats, spreads: Floats, shares: Floats, dimensions: int) -> Floats:
    """The membership of k-means: 1 in the nearest unit. Tied centres share a row, so that rounding decides nothing."""
    return (squares <= squares.min(axis=1, keepdims=True) * (1 + 1e-9)).astype(float)


def _posterior(squares: Floats, spreads: Floats, shares: Floats, dimensions: int) -> Floats:
    """The membership of EM: share · density, where each dimension has a variance of spread / dimensions."""
    logs = np.log(shares) - dimensions / 2 * (np.log(spreads) + (squares / spreads).clip(max=_LARGEST))
    return np.exp((logs - logs.max(axis=1, keepdims=True)).clip(-100))


@np.errstate(over="ignore")
def _clusters(rows: Dataset, space: FeatureSpace, centres: Floats, membership: Membership) -> Units:
    """Units from alternately updating memberships and centres. A width is the members' root mean square distance."""
    weights, count = rows.weights / magnitude(rows.weights) + 1e-100, len(centres)
    weights /= weights.sum()
    means, dimensions = Means(rows), max(1, len(space.scaler.columns))
    squares = Centres(space, centres).distances(rows.inputs).clip(max=_LARGEST) ** 2
    members: Floats = np.zeros(count)
    spreads = shares = members
    for turn in range(_MOST_ROUNDS):
        before, members = members, (membership if turn else _nearest)(squares, spreads, shares, dimensions)
        members *= (weights / members.sum(axis=1))[:, None]
        centres = means(members, centres)
        squares = Centres(space, centres).distances(rows.inputs).clip(max=_LARGEST) ** 2
        # Each unit also gets one average row, without which a unit with a lone member would collapse on it.
        totals, shares = (members * squares).sum(axis=0), members.sum(axis=0) + 1 / rows.size
        spreads = _widths((totals + totals.sum() / rows.size) / shares) ** 2
        if np.abs(members - before).sum() < 2 * _SETTLED:
            break
    if not totals.any():  # every row is a centre
        return on_rows(rows, space, starting_rows(rows)[:count])
    return Units(centres, np.sqrt(spreads), np.zeros(count, np.intp))


def _widths(squares: Floats) -> Floats:
    """Widths from mean squared distances. Where nothing lies apart, any width will do, so it is 1."""
    return np.sqrt(np.where(squares > 0, squares, 1.0))


PLACEMENTS: dict[str, Callable[[Dataset, FeatureSpace, Ints], Units]] = {
    "rows": on_rows,
    "kmeans": by_kmeans,
    "em": by_em,
}
