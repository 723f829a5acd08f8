"""Predicting and explaining with a fitted ensemble."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Array, Floats
from ibk.core.dataset import Dataset
from ibk.distance.warp import Warp
from ibk.learners.auto.blending import log_probabilities
from ibk.learners.auto.distances import WarpedDistance
from ibk.learners.auto.encoding import EncodedRows, Encoding
from ibk.learners.auto.sample import DistinctRows
from ibk.learners.auto.storage import section, stored_member
from ibk.learners.auto.targets import ClassTarget, NumberTarget
from ibk.learners.auto.warping import as_warp
from ibk.runtime.blas import single_threaded_blas
from ibk.runtime.blocks import slices
from ibk.runtime.parallel import run_each
from ibk.runtime.progress import tracked

_BLOCK_CELLS = 1 << 22
_MOST_MEASURED, _MEASURED_ROWS = 100, 300


class Contributions(NamedTuple):
    """The base and the parts add up to a predicted number, or to one class's score."""

    # for each training row, its weight in the answer; they sum to about 1, and some are negative
    votes: Floats
    parts: Floats  # for each training row
    base: float  # the answer of a model that ignores the inputs
    scores: Floats  # one for each of the schema's classes, and NaN for any that training lacks


class Ensemble:
    """Predicts from the arrays of `fit_ensemble` and the same training rows. Inputs are rows × attributes."""

    def __init__(self, arrays: Mapping[str, Array], train: Dataset) -> None:
        self._schema, self._weights, self._calibration = (
            train.schema,
            arrays["weights"],
            arrays["calibration"],
        )
        self._sample, self._encoding = (
            DistinctRows(**section(arrays, "sample")),
            Encoding(**section(arrays, "encoding")),
        )
        target = section(arrays, "target")
        self._target = NumberTarget(**target) if train.schema.is_regression else ClassTarget(**target)
        self._members = [stored_member(arrays, index, self._encoding) for index in range(len(self._weights))]
        self._rows = self._encoding.encode(train.inputs[self._sample.leaders])
        self._views = [str(name) for name in arrays["views"]]

    def predict(self, inputs: Floats) -> Floats:
        """Rows × a probability for each of the schema's classes; or rows × 1, the number."""
        blocks = list(slices(len(inputs), _BLOCK_CELLS // (inputs.shape[1] + len(self._target.baseline))))
        result = np.zeros((len(inputs), max(1, len(self._schema.classes))))
        for block in tracked(blocks, "Predicting", len(blocks)):
            result[block] = self._answers(self._outputs(self._encoding.encode(inputs[block])))
        return result

    def _answers(self, outputs: Floats) -> Floats:
        """What `predict` returns for the rows that have these `_outputs`."""
        target = self._target
        if isinstance(target, NumberTarget):
            return target.values(outputs)[:, None]
        answers = np.zeros((len(outputs), len(self._schema.classes)))
        answers[:, target.codes] = (
            np.exp(log_probabilities(target, target.scores(outputs), self._calibration))
            if self._members
            else target.shares
        )
        return answers

    def explain(self, query: Floats, choose: Callable[[Floats], int] = lambda _: 0) -> Contributions:
        """What each training row contributes to one row of inputs: to its number, or to its score for one class.

        `choose` picks that class from the row's probabilities, 1 × classes, and training must have it. The score is
        the probit of a probability or, with over five classes, a fitted indicator. Calibration turns the scores of all
        classes into their probabilities.
        """
        target, encoded = self._target, self._encoding.encode(query.reshape(1, -1))
        outputs = np.vstack([target.baseline, self._outputs(encoded)])
        place = (
            0
            if isinstance(target, NumberTarget)
            else target.codes.tolist().index(choose(self._answers(outputs[1:])))
        )
        output = min(place, outputs.shape[1] - 1)
        constant, answer = (
            target.values(outputs) if isinstance(target, NumberTarget) else target.scores(outputs)[:, place]
        )
        both = np.zeros((2, self._rows.size))
        with single_threaded_blas():
            for weight, member in zip(self._weights, self._members, strict=True):
                both += weight * member.contributions(self._rows, encoded, output, target.baseline[output])
        votes, parts = both[:, self._sample.places] * self._sample.parts
        # From outputs to the answer's unit. A number that was cut to the targets' range has all parts cut alike.
        parts *= (answer - constant) / (outputs[1, output] - outputs[0, output] or 1)
        scores = np.full(len(self._schema.classes), np.nan)
        if isinstance(target, ClassTarget):
            scores[target.codes] = target.scores(outputs)[1]
        return Contributions(votes, parts, float(constant), scores)

    def shares(self) -> dict[str, float]:
        """The weight of each distance in the blend."""
        names = np.array(self._views)
        return {name: float(self._weights[names == name].sum()) for name in dict.fromkeys(self._views)}

    def importances(self) -> Floats:
        """For each input, the mean squared change in the outputs when it takes another row's value, as a share.

        That is Sobol's total effect. Of very many inputs, only those that the distances stretch most are measured,
        and the others get 0.
        """
        encoding, moves = self._encoding, np.zeros(len(self._schema.inputs))
        if not self._members:
            return moves
        stretches = np.sum([member.kernel.parameters["columns"] for member in self._members], axis=0)
        measured = np.unique(encoding.attributes[np.argsort(-stretches, kind="stable")[:_MOST_MEASURED]])
        rows = self._rows.take(slice(_MEASURED_ROWS))
        others, before = rows.take(np.roll(np.arange(rows.size), 1)), self._outputs(rows)
        for attribute in tracked(measured, "Measuring importance", len(measured)):
            owners = encoding.numeric, encoding.numeric, encoding.labelled
            swapped = (
                np.where(o[:, None] == attribute, *pair)
                for o, *pair in zip(owners, others, rows, strict=True)
            )
            moves[attribute] = np.square(self._outputs(EncodedRows(*swapped)) - before).sum()
        return moves / (moves.sum() or 1)

    def warp(self) -> Warp:
        """The mean of the warped distances that the members have learned."""
        kernels = [
            member.kernel for member in self._members if isinstance(member.kernel.distance, WarpedDistance)
        ]
        learned = [kernel.parameters for kernel in kernels if kernel.parameters["columns"].any()]
        return as_warp(
            self._encoding, learned or [WarpedDistance(self._encoding).initial(np.random.default_rng(0))]
        )

    def _outputs(self, queries: EncodedRows) -> Floats:
        """The blend of the members' outputs, queries × outputs."""
        baseline = self._target.baseline
        outputs = np.tile(baseline, (queries.size, 1))
        with single_threaded_blas():
            each = run_each(
                lambda member: member.scores(self._rows, queries), self._members, queries.size > 100
            )
        for weight, scores in zip(self._weights, each, strict=True):
            outputs += weight * (scores - baseline)
        return outputs
