"""Inputs that give the target away: copies of it in any coding, and columns that are blank for one class.

A quick screen of a few rows shortlists the columns, and each of those is then measured on all the rows.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, divide, label_codes, magnitude
from ibk.core.dataset import Attribute, Dataset
from ibk.distance.extents import missing_columns
from ibk.inspection.sampling import evenly
from ibk.runtime.blocks import row_blocks

_LEAST_ROWS = 12
# Errors of a rule on one column, over those of always predicting the commonest class.
_NEAR_COPY = 0.1  # where its values pair off with the classes
_DECISIVE = 0.01  # where several values lead to one class
_INFORMATIVE = 0.25
_LEAST_VARIANCE_EXPLAINED = 0.98
_LEAST_IN_RANKS = 0.8
_LEAST_ROWS_FOR_THRESHOLDS = 50
_LEAST_SHARE_OF_ERRORS = 0.05  # that a small class must cause for its gaps to matter
_ODDS_AGAINST_CHANCE = 200

_SCREEN_CELLS = 1 << 20
_SCREEN_ROWS = (48, 256)
_SCREEN_CLASSES = 4
_ROUGHEST = 0.55
_MOST_CANDIDATES = 64


class Leak(NamedTuple):
    """An input that gives the target away, and how."""

    column: int  # among the inputs
    # copy: it holds the target, perhaps recoded, rescaled or with a little noise
    # rule: its values, or thresholds on them, decide the class
    # blank, filled, 0: it is so in the rows of one class, and in no others
    # counter, id: it numbers the rows, which only `ibk.inspection.numbering` finds; the strength is then NaN
    kind: Literal["copy", "rule", "blank", "filled", "0", "counter", "id"]
    strength: float  # the share of the baseline's errors, or of the variance, that it accounts for
    label: str | None = None  # the class for which it is blank, filled or 0


def find_leaks(data: Dataset) -> list[Leak]:
    """The inputs that give the target away, strongest first. A sole input is meant to tell it, so is no leak."""
    data = data.labelled()
    if data.size < _LEAST_ROWS or len(data.schema.inputs) < 2 or data.target.min() == data.target.max():
        return []
    if data.schema.has_compounds:  # their codes say nothing
        data = replace(
            data, inputs=np.where([each.is_compound for each in data.schema.inputs], 0, data.inputs)
        )
    leaks = _numeric_leaks(data) if data.schema.is_regression else _class_leaks(data)
    by_column = {leak.column: leak for leak in leaks}.values()
    return sorted(
        by_column, key=lambda leak: (-round(leak.strength, 9), data.schema.inputs[leak.column].name)
    )


def _candidates(data: Dataset) -> list[int]:
    """The columns along which the target changes least, by von Neumann's ratio of successive differences."""
    size = int(np.clip(_SCREEN_CELLS // data.inputs.shape[1], *_SCREEN_ROWS))
    if data.schema.is_regression:
        rows = evenly(np.arange(data.size), size)
    else:
        codes = data.codes
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:_SCREEN_CLASSES]
        members = [rows for code in commonest if len(rows := np.flatnonzero(codes == code))]
        rows = np.concatenate([evenly(each, size // len(members)) for each in members])
    # Scrambled, so that rows with equal values do not follow each other by class.
    rows = rows[np.argsort(np.sin(np.arange(len(rows)) ** 2.0))]
    target, columns = data.target[rows], data.inputs[rows].T
    target = _ranks(target) if data.schema.is_regression else target

    def steps(first: Floats, second: Floats) -> Floats:
        return (first - second) ** 2 if data.schema.is_regression else (first != second) * np.float32(1)

    roughness = np.empty(len(columns))
    for block in row_blocks(columns):
        values = np.ascontiguousarray(columns[block])
        along, pairs = target[np.argsort(values, axis=1)], np.count_nonzero(values == values, axis=1) - 1
        counted = np.arange(len(rows) - 1) < pairs[:, None]  # gaps sort last
        roughness[block] = divide((steps(along[:, 1:], along[:, :-1]) * counted).sum(axis=1), pairs)
        roughness[block][pairs < _LEAST_ROWS - 1] = np.nan
    smoothest = np.argsort(roughness)[:_MOST_CANDIDATES]
    return smoothest[roughness[smoothest] <= _ROUGHEST * steps(target[:, None], target).mean()].tolist()


def _present(data: Dataset) -> Iterator[tuple[int, Attribute, Floats, Floats]]:
    """Each candidate that is mostly filled: its place and attribute, its values, and their rows' targets."""
    for column in _candidates(data):
        values = data.inputs[:, column]
        filled = ~np.isnan(values)
        if filled.sum() >= max(_LEAST_ROWS, data.size / 2):
            yield column, data.schema.inputs[column], values[filled], data.target[filled]


def _numeric_leaks(data: Dataset) -> Iterator[Leak]:
    """The inputs that explain nearly all the variance of a numeric target."""
    for column, attribute, values, target in _present(data):
        if attribute.has_labels:
            strength = _variance_between(label_codes(values), target)
        elif attribute.kind == "date" and data.schema.target.kind != "date":
            continue  # a trend over time is no copy
        else:
            # Ranks cover any rescaling that keeps the order. Values cover noise on a skewed target, but a few
            # extreme rows could make them agree, so the ranks must come near.
            strength = rank_r_squared(values, target)
            if strength >= _LEAST_IN_RANKS:
                strength = max(strength, _r_squared(values, target))
        if strength >= _LEAST_VARIANCE_EXPLAINED:
            yield Leak(column, "copy", strength)


def _class_leaks(data: Dataset) -> Iterator[Leak]:
    """The inputs that tell the class nearly without error."""
    by_thresholds = {}
    for column, attribute, values, target in _present(data):
        codes = label_codes(target)
        errors = len(codes) - np.bincount(codes).max()
        if not _beyond_chance(len(codes), errors, data.inputs.shape[1]):
            continue
        levels = np.unique(values, return_inverse=True)[1]
        forward = _error_ratio(levels, codes)
        if forward <= _NEAR_COPY and _pairs_off(data, column):
            yield Leak(column, "copy", 1 - forward)
        elif (
            not attribute.has_labels
            and (share := _variance_between(codes, values)) >= _LEAST_VARIANCE_EXPLAINED
        ):
            if (wrong := _threshold_errors(levels, codes) / errors) <= _NEAR_COPY:
                yield Leak(column, "copy", min(share, 1 - wrong))
        elif attribute.has_labels and forward <= _DECISIVE:
            yield Leak(column, "rule", 1 - forward)
        elif len(codes) >= _LEAST_ROWS_FOR_THRESHOLDS:
            by_thresholds[column] = (
                forward if attribute.has_labels else _threshold_errors(levels, codes) / errors
            )
    # Where other columns also come near to it, the classes simply lie far apart.
    informative = [(column, ratio) for column, ratio in by_thresholds.items() if ratio <= _INFORMATIVE]
    if len(informative) == 1:
        ((column, ratio),) = informative
        yield from [Leak(column, "rule", 1 - ratio)] if ratio <= _DECISIVE else _zero_leaks(data, column)
    yield from _gap_leaks(data)


def _zero_leaks(data: Dataset, column: int) -> Iterator[Leak]:
    """An amount that is 0 for one of two classes, as a fee for leaving is for those who stay."""
    values, present = data.inputs[:, column], np.flatnonzero(np.bincount(data.codes)).tolist()
    is_amount = data.schema.inputs[column].kind == "numeric" and len(set(values[values > 0].tolist())) > 2
    for code in present if is_amount and len(present) == 2 else ():
        in_class = data.codes == code
        ratio = float(((values == 0) != in_class).sum() / min(in_class.sum(), (~in_class).sum()))
        if ratio <= _NEAR_COPY:
            yield Leak(column, "0", 1 - ratio, data.schema.classes[code])


def _pairs_off(data: Dataset, column: int) -> bool:
    """Whether the class also tells the column's value. Where either errs, gaps count as errors too."""
    values, codes = data.inputs[:, column], data.codes
    filled = ~np.isnan(values)
    levels = np.unique(values, return_inverse=True)[1]
    if _error_ratio(codes[filled], levels[filled]) <= _NEAR_COPY / 2:
        return True
    return max(_error_ratio(codes, levels), _error_ratio(levels, codes)) <= _NEAR_COPY


def _gap_leaks(data: Dataset) -> Iterator[Leak]:
    """The inputs that are blank for just one class, or filled for just one."""
    codes = data.codes
    sizes = np.bincount(codes)
    sides = np.minimum(sizes, data.size - sizes)
    usual = data.size / np.count_nonzero(sizes)
    matters = sides >= min(_LEAST_SHARE_OF_ERRORS * (data.size - sizes.max()), usual / 2)
    gappy = np.flatnonzero(missing_columns(data.inputs))
    blank: Mask = np.isnan(data.inputs[:, gappy])
    totals = blank.sum(axis=0)
    for code in np.flatnonzero(matters).tolist() if len(gappy) else ():
        if not _beyond_chance(data.size, sides[code], len(gappy)):
            continue
        # The rows that are blank outside the class, and those that are filled within it.
        exceptions = totals + sizes[code] - 2 * blank[codes == code].sum(axis=0)
        label, most = data.schema.classes[code], _NEAR_COPY * sides[code]
        for place in np.flatnonzero(exceptions <= most):
            yield Leak(int(gappy[place]), "blank", float(1 - exceptions[place] / sides[code]), label)
        # Between two classes, a column that is filled for one is blank for the other.
        others = data.size - exceptions
        for place in np.flatnonzero(others <= most) if np.count_nonzero(sizes) > 2 else ():
            yield Leak(int(gappy[place]), "filled", float(1 - others[place] / sides[code]), label)


def _beyond_chance(rows: int, chosen: int, columns: int) -> bool:
    """Whether it is unlikely that any of so many random columns singles out so many given rows."""
    ways = math.lgamma(rows + 1) - math.lgamma(chosen + 1) - math.lgamma(rows - chosen + 1)
    return chosen >= 3 and ways >= math.log(_ODDS_AGAINST_CHANCE * columns)


def _commonest_by(groups: Ints, codes: Ints) -> Ints:
    """For each group, how many of its rows have its commonest code."""
    height, width = int(groups.max()) + 1, int(codes.max()) + 1
    if height * width <= 8 * len(codes):  # the whole table is small, and counting is quicker than sorting
        return (
            np.bincount(groups * width + codes, minlength=height * width).reshape(height, width).max(axis=1)
        )
    cells, counts = np.unique(groups * width + codes, return_counts=True)
    return np.maximum.reduceat(counts, np.flatnonzero(np.diff(cells // width, prepend=-1)))


def _error_ratio(given: Ints, wanted: Ints) -> float:
    """The errors of guessing each `wanted` from its `given`, over those of guessing the commonest.

    A value that occurs once could not have been learned from other rows, so it is an error.
    """
    hits = _commonest_by(given, wanted)
    errors = len(wanted) - np.bincount(wanted).max()
    return float((len(wanted) - hits[hits > 1].sum()) / errors) if errors else math.inf


def _threshold_errors(levels: Ints, codes: Ints) -> float:
    """The errors of giving each class one range of the ascending levels, cut where the classes' counts say."""
    sizes = np.bincount(codes)
    order = np.argsort(divide(np.bincount(codes, levels), sizes))
    counts = np.bincount(levels)
    middles = np.cumsum(counts) - counts / 2
    return float((order[np.searchsorted(np.cumsum(sizes[order]), middles)][levels] != codes).sum())


def _variance_between(groups: Ints, values: Floats) -> float:
    """The share of the variance that the groups' means explain, adjusted for their number."""
    values, sizes = values / magnitude(values), np.bincount(groups)
    if 3 * (count := np.count_nonzero(sizes)) > len(values):
        return 0.0
    within = ((values - divide(np.bincount(groups, values), sizes)[groups]) ** 2).sum() / (
        len(values) - count
    )
    return float(np.nan_to_num(1 - divide(within, values.var(ddof=1)), neginf=0))


def rank_r_squared(first: Floats, second: Floats) -> float:
    """The square of Spearman's correlation."""
    return _r_squared(_ranks(first), _ranks(second))


def _r_squared(first: Floats, second: Floats) -> float:
    """The square of Pearson's correlation; 0 if either side is constant."""
    x, y = (scaled - scaled.mean() for scaled in (first / magnitude(first), second / magnitude(second)))
    return min(1.0, float(np.nan_to_num(divide((x @ y) ** 2, (x @ x) * (y @ y)))))


def _ranks(values: Floats) -> Floats:
    """The rank of each value. Equal values share their mean rank."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[places]
