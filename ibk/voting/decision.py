"""The one place that chooses a class: the most probable, with fixed rules for a tie."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask
from ibk.core.conventions import Conventions
from ibk.core.dataset import Dataset
from ibk.core.prediction import Estimate, Prediction
from ibk.core.ties import tie_limit


def leading_classes(probabilities: Floats, tolerance: float) -> Mask:
    """Which classes tie for the largest probability, along the last axis."""
    return probabilities >= np.maximum.reduce(probabilities, axis=-1, keepdims=True) * (1 - tolerance)


class DecisionRule:
    """Turns estimates into predictions, for a learner that was trained on `train`."""

    def __init__(self, train: Dataset, conventions: Conventions) -> None:
        self._train, self._conventions = train, conventions
        self._codes = np.arange(len(train.schema.classes), dtype=np.int16)

    def decide(self, estimate: Estimate, own_rows: Ints | None = None) -> Prediction:
        """The prediction for each row of the estimate, which may be a stack.

        In leave-one-out, `own_rows` has each query's training row, which then does not make its class commoner.
        """
        scores = estimate.scores
        if not len(self._codes):
            return Prediction.of_numbers(scores[..., 0])
        leading = leading_classes(scores, self._conventions.tie_tolerance)
        winners = np.maximum.reduce(leading * self._codes, axis=-1).astype(float)
        if np.count_nonzero(leading) > winners.size:
            tied = np.nonzero(np.add.reduce(leading, axis=-1, dtype=np.int16) > 1)
            *_, (_, left) = self._tie_breaks(leading[tied], estimate, tied[-1], own_rows)
            winners[tied] = left.argmax(axis=1)
        return Prediction(winners, scores)

    def explain_tie(self, estimate: Estimate) -> tuple[Ints, str | None]:
        """For the estimate's first row: the classes that lead, and if there are several, the rule that chose one."""
        leading = leading_classes(estimate.scores[:1], self._conventions.tie_tolerance)
        tied = np.flatnonzero(leading)
        steps = self._tie_breaks(leading, estimate, np.zeros(1, np.intp), None)
        return tied, next(rule for rule, left in steps if left.sum() == 1) if len(tied) > 1 else None

    def _tie_breaks(
        self, left: Mask, estimate: Estimate, rows: Ints, own_rows: Ints | None
    ) -> Iterator[tuple[str, Mask]]:
        """The name of each rule in turn, and the classes that it leaves in the running, tied rows × classes."""
        tolerance = self._conventions.tie_tolerance
        if self._conventions.first_class_wins_ties:
            yield "declared", self._codes == left.argmax(axis=1)[:, None]
            return
        if estimate.nearest is not None:
            distances = np.where(left, estimate.nearest[rows], np.inf)
            left = left & (distances <= tie_limit(distances.min(axis=1, keepdims=True), tolerance))
            yield "nearest", left
            if np.count_nonzero(left) == len(left):
                return
        weights = self._class_weights * left
        if own_rows is not None:
            own = self._train.take(own_rows[rows])
            weights[np.arange(len(left)), own.codes] -= own.weights
        left = left & (weights >= weights.max(axis=1, keepdims=True) - tolerance * self._class_weights.max())
        yield "commoner", left
        yield "name", self._codes == self._by_name[left[:, self._by_name].argmax(axis=1)][:, None]

    @cached_property
    def _class_weights(self) -> Floats:
        return self._train.class_weights()

    @cached_property
    def _by_name(self) -> Ints:
        """The class codes in alphabetical order of their labels."""
        return np.array(sorted(self._codes.tolist(), key=self._train.schema.classes.__getitem__))
