"""Array types, and the few array operations that NumPy lacks or does slowly."""

from typing import Any

import numpy as np

from ibk.runtime.blocks import row_blocks

Floats = np.ndarray[Any, np.dtype[np.floating[Any]]]
Ints = np.ndarray[Any, np.dtype[np.signedinteger[Any]]]
Mask = np.ndarray[Any, np.dtype[np.bool_]]
Array = np.ndarray[Any, np.dtype[Any]]


def reduce_columns(operation: np.ufunc, matrix: Array, initial: float) -> Array:
    """operation.reduce(matrix, axis=0). NumPy's own is many times slower on a tall, narrow matrix."""
    rows, columns = matrix.shape
    stack = 512 // max(1, columns)
    if stack > 1 and rows > 4 * stack and matrix.flags.c_contiguous and columns:
        whole = rows - rows % stack
        stacked = operation.reduce(matrix[:whole].reshape(-1, stack * columns), axis=0)
        matrix = np.concatenate([stacked.reshape(stack, columns), matrix[whole:]])
    return operation.reduce(matrix, axis=0, initial=initial)


def column_medians(matrix: Floats) -> Floats:
    """Each column's median among its present values, the upper one of two in the middle; 0 where there are none."""
    ordered = np.sort(matrix, axis=0)
    present = np.count_nonzero(~np.isnan(ordered), axis=0)
    return np.nan_to_num(ordered[present // 2, np.arange(len(present))])


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of keys from 0 to 2³¹. Sorting each above its place is several times quicker."""
    packed = keys << 32
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << 32) - 1
    return packed


def places_in_groups(groups: Ints) -> Ints:
    """For each item, how many before it are of its group. Groups are numbered from 0."""
    sizes, places = np.bincount(groups), np.empty(len(groups), np.intp)
    places[stable_order(groups)] = np.arange(len(groups)) - (sizes.cumsum() - sizes).repeat(sizes)
    return places


def sorted_within_runs(items: Ints, changes: Mask) -> Ints:
    """Items below 2³², sorted along the last axis within each run. `changes` marks where the next item starts a run."""
    packed = items.astype(np.intp)
    # With the number of its run packed above each item, one sort orders by both.
    packed[..., 1:] += np.cumsum(changes, axis=-1) << 32
    packed.sort(axis=-1)
    packed &= (1 << 32) - 1
    return packed


def product_by_row(left: Floats, right: Floats) -> Floats:
    """left @ right, a row at a time, so that no row's rounding depends on the others."""
    return (np.ascontiguousarray(left, float)[:, None, :] @ right)[:, 0]


def label_codes(values: Floats) -> Ints:
    """Labels as integer codes, with −1 for a missing one."""
    return np.fmax(values, -1).astype(np.intp)


def with_spare_labels(labels: Floats, levels: Ints) -> Floats:
    """Label codes with two more after each column's own `levels`: missing, and then any label that training lacks."""
    return np.where(np.isnan(labels), levels, np.where(labels < levels, labels, levels + 1))


def sum_by(codes: Ints, weights: Floats, size: int = 0) -> Floats:
    """The total weight of each code from 0 up."""
    return np.bincount(codes, weights, size).astype(float, copy=False)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def divide(top: Any, bottom: Any) -> Any:
    """Division in which 0/0 is NaN and x/0 is infinite, without a warning."""
    return np.true_divide(top, bottom)


def magnitude(values: Floats) -> float:
    """A power of two near the largest value. Dividing by it is exact, and keeps sums and squares finite."""
    largest = np.fmax.reduce(np.abs(values), axis=None, initial=0.0)
    return float(np.ldexp(1.0, np.frexp(largest)[1] - 1))


def distinct_rows(matrix: Floats) -> tuple[Ints, Ints]:
    """The position of the first of each set of equal rows, ascending, and for every row the number of its set."""
    every = np.arange(len(matrix))
    bits = np.ascontiguousarray(matrix, dtype=np.float64).view(np.uint64)
    mixers = np.cumprod(np.full(bits.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    hashes = np.empty(len(bits), np.uint64)
    for block in row_blocks(bits):
        hashes[block] = (bits[block] ^ (bits[block] >> np.uint64(32))) @ mixers
    ordered, fresh = np.sort(hashes), np.ones(len(bits), bool)
    fresh[1:] = ordered[1:] != ordered[:-1]
    if fresh.all():
        return every, every
    order = np.argsort(hashes)
    leaders = np.empty_like(every)
    leaders[order] = np.minimum.reduceat(order, np.flatnonzero(fresh))[np.cumsum(fresh) - 1]
    for block in row_blocks(bits):
        # Unequal rows that share a hash each stand for themselves.
        leaders[block] = np.where(
            (bits[block] == bits[leaders[block]]).all(axis=1), leaders[block], every[block]
        )
    leads = leaders == every
    return every[leads], (np.cumsum(leads) - 1)[leaders]


def nearest_places(ascending: Floats, values: Floats) -> Ints:
    """For each value, the position of the nearest among some that are in ascending order."""
    return np.searchsorted(ascending[:-1] / 2 + ascending[1:] / 2, values)
