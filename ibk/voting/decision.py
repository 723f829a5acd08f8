"""The one place that chooses a class: the most probable, with fixed rules for a tie."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask
from ibk.core.conventions import Conventions
from ibk.core.dataset import Dataset
from ibk.core.prediction import Estimate, Prediction
from ibk.core.ties import tie_limit


def leading_classes(probabilities: Floats, tolerance: float) -> Mask:
    """Which classes tie for the largest probability, along the last axis."""
    return probabilities >= np.maximum.reduce(probabilities, axis=-1, keepdims=True) * (1 - tolerance)


class LeftOut(NamedTuple):
    """For each query, the class and the weight of the training rows that are treated as absent."""

    classes: Floats
    weights: Floats


class DecisionRule:
    """Turns estimates into predictions, for a learner that was trained on `train`."""

    def __init__(self, train: Dataset, conventions: Conventions) -> None:
        self._train, self._conventions = train, conventions
        self._codes = np.arange(len(train.schema.classes), dtype=np.int16)

    def decide(self, estimate: Estimate, left_out: LeftOut | None = None) -> Prediction:
        """The prediction for each row of the estimate, which may be a stack.

        In leave-one-out, what is `left_out` for each query does not make its class commoner.
        """
        outputs = estimate.outputs
        if not len(self._codes):
            return Prediction.of_numbers(outputs[..., 0])
        leading = leading_classes(outputs, self._conventions.tie_tolerance)
        codes = self._codes if estimate.classes is None else estimate.classes
        # A quicker argmax, which holds where one class leads.
        winners = np.maximum.reduce(leading * codes, axis=-1).astype(float)
        if np.count_nonzero(leading) > winners.size:
            tied = np.nonzero(np.add.reduce(leading, axis=-1, dtype=np.int16) > 1)
            _, last_standing = list(self._tie_breaks(leading[tied], estimate, tied[-1], left_out))[-1]
            columns = last_standing.argmax(axis=1)
            winners[tied] = columns if estimate.classes is None else codes[tied[-1], columns]
        return Prediction(winners, outputs)

    def explain_tie(self, estimate: Estimate) -> tuple[Ints, str | None]:
        """For the estimate's first row: the classes that lead, and if there are several, the rule that chose one."""
        leading = leading_classes(estimate.outputs[:1], self._conventions.tie_tolerance)
        tied = np.flatnonzero(leading)
        steps = self._tie_breaks(leading, estimate, np.zeros(1, np.intp), None)
        rules = (rule for rule, candidates in steps if candidates.sum() == 1)
        return tied, next(rules) if len(tied) > 1 else None

    def _tie_breaks(
        self, candidates: Mask, estimate: Estimate, rows: Ints, left_out: LeftOut | None
    ) -> Iterator[tuple[str, Mask]]:
        """The name of each rule in turn, and the classes that it leaves in the running, tied rows × classes."""
        tolerance = self._conventions.tie_tolerance
        if self._conventions.first_class_wins_ties:
            yield "declared", self._codes == candidates.argmax(axis=1)[:, None]
            return
        if estimate.nearest is not None:
            distances = np.where(candidates, estimate.nearest[rows], np.inf)
            candidates = candidates & (
                distances <= tie_limit(distances.min(axis=1, keepdims=True), tolerance)
            )
            yield "nearest", candidates
            if np.count_nonzero(candidates) == len(candidates):
                return
        codes = self._codes if estimate.classes is None else estimate.classes[rows]
        weights = self._class_weights[codes] * candidates
        if left_out is not None:
            weights -= (codes == left_out.classes[rows, None]) * left_out.weights[rows, None]
        candidates = candidates & (
            weights >= weights.max(axis=1, keepdims=True) - tolerance * self._class_weights.max()
        )
        yield "commoner", candidates
        ranks = np.where(candidates, self._ranks_by_name[codes], len(self._codes))
        yield "name", ranks == ranks.min(axis=1, keepdims=True)

    @cached_property
    def _class_weights(self) -> Floats:
        return self._train.class_weights()

    @cached_property
    def _ranks_by_name(self) -> Ints:
        """Each class's place in the alphabetical order of the labels."""
        return np.argsort(self._train.schema.target.codes_by_name())
