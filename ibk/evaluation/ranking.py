"""How probabilities rank the rows of a class against the rest: ROC and precision-recall curves, and their areas."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, divide, stable_order, sum_by


class Ranking(NamedTuple):
    """Rows by their probability, for many curves at once: one for each class.

    The arrays have an entry for some rows that share a curve and a probability. Rankings of different rows can be
    joined, which their areas cannot.
    """

    curves: Ints
    levels: Floats  # the probability
    positives: Floats  # the weight of the rows there that have the curve's class
    negatives: Floats  # and of those that have another

    @classmethod
    def of(
        cls, probabilities: Floats, actual: Floats, weights: Floats, codes: Ints, rounded: bool
    ) -> "Ranking":
        """A curve for each of the class `codes`, from probabilities of shape rows × all classes.

        `rounded` keeps rounding errors from ranking one row above another.
        """
        table = probabilities.T if len(codes) == probabilities.shape[1] else probabilities.T[codes]
        # With many classes most rows share the lowest probability, so one entry stands for those.
        floors = table.min(axis=1, initial=1.0)
        curves, rows = np.divmod(np.flatnonzero(table > floors[:, None]), len(actual))
        listed = weights[rows]
        positives = np.where(actual[rows] == codes[curves], listed, 0.0)
        sizes = sum_by(np.fmax(actual, -1).astype(np.intp) + 1, weights, probabilities.shape[1] + 1)[
            codes + 1
        ]
        negatives = listed - positives
        rests = [
            whole - sum_by(curves, part, len(codes))
            for whole, part in ((sizes, positives), (weights.sum() - sizes, negatives))
        ]
        levels = np.append(table[curves, rows], floors)
        return cls(
            np.append(curves, np.arange(len(codes))),
            levels.round(12) if rounded else levels,
            *(
                np.append(part, np.where(rest > 1e-13 * weights.sum(), rest, 0))
                for part, rest in zip((positives, negatives), rests, strict=True)
            ),
        )

    @classmethod
    def join(cls, parts: Sequence["Ranking"]) -> "Ranking":
        """The rows of all the parts."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def steps(self) -> "Ranking":
        """One entry for each distinct probability of each curve, highest first."""
        order = np.argsort(-self.levels)
        order = order[stable_order(self.curves[order])]
        curves, levels = self.curves[order], self.levels[order]
        starts = np.flatnonzero(np.append(True, (curves[1:] != curves[:-1]) | (levels[1:] != levels[:-1])))
        totals = (np.add.reduceat(each[order], starts) for each in (self.positives, self.negatives))
        return Ranking(curves[starts], levels[starts], *totals)

    def take(self, chosen: Mask) -> "Ranking":
        """Only the chosen entries."""
        return Ranking._make(array[chosen] for array in self)

    def areas(self) -> Floats:
        """2 × curves: the area under each ROC curve, where ties count half, and under the precision-recall steps.

        The second is also called average precision. Both are NaN for a class that no row has.
        """
        curves, _, positives, negatives = self.steps()
        starts = np.flatnonzero(np.diff(curves, prepend=-1))
        sizes, others = np.add.reduceat(positives, starts), np.add.reduceat(negatives, starts)
        found = _running_totals(positives, starts, sizes)
        mistaken = _running_totals(negatives, starts, others)
        precisions = np.where(positives > 0, divide(found, found + mistaken), 0)
        totals = np.add.reduceat(
            [negatives * (found - positives / 2), precisions * positives], starts, axis=1
        )
        wholes = np.array([sizes * others, sizes])
        return np.where(wholes > 0, divide(totals, wholes).clip(0, 1), np.nan)


def _running_totals(values: Floats, starts: Ints, totals: Floats) -> Floats:
    """Cumulative sums that begin again at each start. Taking off each total there keeps the rounding small."""
    values = values.copy()
    values[starts[1:]] -= totals[:-1]
    return np.cumsum(values)
