"""The one tuner: of some candidate settings, the first with the best leave-one-out score on the training rows.

Every learner that tunes anything does so here, and so under the same rules:

- each row counts by its weight;
- a row is left out together with its copies, which would otherwise give its answer away;
- where only some rows can be afforded, they are a sample that the order of the file does not affect.

Under WEKA's conventions the first two do not hold, since IBk has neither.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ibk.core.arrays import Floats, Ints, distinct_rows, magnitude, sum_by
from ibk.core.prediction import Estimate, Prediction
from ibk.core.ties import first_least
from ibk.evaluation.predictions import OutOfFoldPredictions
from ibk.evaluation.priors import prior
from ibk.evaluation.scores import Score, find_score
from ibk.evaluation.statistics import ScoredRows, Statistics, TargetScale
from ibk.learners.copies import copy_kinds
from ibk.learners.learner import FitContext
from ibk.runtime.blocks import CACHE_CELLS
from ibk.search import NeighbourBatch
from ibk.voting.decision import LeftOut

T = TypeVar("T")
# record(rows, estimates) takes, for some of the training rows, each candidate's estimate with the row left out.
# They come in the candidates' order, one by one or as a single stack.
Record = Callable[[Ints, Iterable[Estimate] | Estimate], None]
# predict(rows, record) records all the given rows, in any number of blocks and from any thread.
Predict = Callable[[Ints, Record], None]


class Choice(NamedTuple, Generic[T]):
    """The candidate that won."""

    candidate: T
    loss: float  # of that candidate; 0 is perfect


def tuning_score(context: FitContext, default: str | None = None) -> Score:
    """The score of `--score`, or else the learner's own default, or else accuracy or RMSE."""
    return find_score(context.options.score or default, context.train.schema)


class LeaveOneOutTuner:
    """Judges candidates on the context's training rows, or on a sample of at most so many."""

    def __init__(self, context: FitContext, most_rows: int | None = None) -> None:
        self._context, train = context, context.train
        rows = np.arange(train.size) if most_rows is None else train.sample(most_rows)
        self._is_plain = context.conventions.plain_tuning
        weights = np.ones(len(rows)) if self._is_plain else train.weights[rows] / magnitude(train.weights)
        self._equal_inputs = distinct_rows(train.inputs)
        if len(self._equal_inputs[0]) < train.size:
            # Equal rows get equal estimates, so the first of them is tested for all.
            extra_keys = [self._equal_inputs[1][rows], train.target[rows], train.weights[rows]]
            leaders, kinds = distinct_rows(np.column_stack(extra_keys))
            rows, weights = rows[leaders], sum_by(kinds, weights)
        self._rows, self._tested = rows, replace(train, weights=sum_by(rows, weights, train.size))
        self._scale, self._prior = (
            TargetScale.of(train),
            prior(train, len(train.schema.classes), context.conventions),
        )

    def select(
        self, candidates: Sequence[T], predict: Predict | Estimate, score: Score, tolerance: float = 0
    ) -> Choice[T]:
        """The first candidate whose loss is within the relative tolerance, or within rounding, of the least.

        Where leave-one-out has a closed form, `predict` can be its result: a stack for all the training rows.
        """
        total: list[Statistics] = []
        lock = threading.Lock()

        def record(rows: Ints, estimates: Iterable[Estimate] | Estimate) -> None:
            stacks = [estimates] if isinstance(estimates, Estimate) else _stacked(estimates)
            block = Statistics.join([self._statistics(rows, stack, score) for stack in stacks], axis=0)
            with lock:  # the order of these additions can change only what the tolerance for rounding hides
                total[:] = [total[0].plus(block) if total else block]

        if isinstance(predict, Estimate):
            record(self._rows, predict if len(self._rows) == self._tested.size else predict.take(self._rows))
        else:
            predict(self._rows, record)
        losses: Floats = score.loss(score.by_fold(total[0]._replace(unit=1.0))[:, 0])
        best = first_least(losses, tolerance or self._context.conventions.tie_tolerance)
        return Choice(candidates[best], float(np.fmin(losses[best], np.inf)))

    def by_neighbours(self, k: int, estimates: Callable[[NeighbourBatch], Iterable[Estimate]]) -> Predict:
        """The `predict` of candidates that all work from a row's k nearest others, so that one search serves all."""
        search, kinds = self._context.search, self._copy_kinds
        queries = search.space.own_queries()._replace(row_numbers=self._context.train.row_numbers)

        def predict(rows: Ints, record: Record) -> None:
            def consume(batch: NeighbourBatch) -> None:
                record(
                    batch.query_indices,
                    estimates(batch if kinds is None else _without_copies(batch, kinds, k)),
                )

            search.run(queries, k if kinds is None else k + int(np.bincount(kinds).max()) - 1, consume, rows)

        return predict

    @cached_property
    def _copy_kinds(self) -> Ints | None:
        """A number for each row that it shares with its copies; None if there are none to leave out."""
        leaders, kinds = copy_kinds(self._context.train, self._equal_inputs)
        return None if self._is_plain or len(leaders) in (1, len(kinds)) else kinds

    def _left_out(self, rows: Ints) -> LeftOut:
        """Each of these rows, with the weight of its copies added."""
        train, kinds = self._context.train, self._copy_kinds
        weights = train.weights[rows] if kinds is None else sum_by(kinds, train.weights)[kinds[rows]]
        return LeftOut(train.target[rows], weights)

    def _statistics(self, rows: Ints, stack: Estimate, score: Score) -> Statistics:
        """The score's sums over these rows, for a stack of candidates."""
        if score.uses_chosen_class or self._tested.schema.is_regression:
            prediction = self._context.decision.decide(
                stack, None if self._is_plain else self._left_out(rows)
            )
        else:
            prediction = Prediction(np.zeros(stack.outputs.shape[:-1]), stack.outputs)
        first = np.zeros(len(rows), np.intp)
        tested = OutOfFoldPredictions(self._tested, rows, prediction, self._prior[None], first, [])
        return Statistics.collect(ScoredRows(tested, self._scale), score.statistics)


def _without_copies(batch: NeighbourBatch, kinds: Ints, k: int) -> NeighbourBatch:
    """The batch with each query's k nearest among the rows that are not its own copies."""
    neighbours = batch.neighbours
    others = kinds[neighbours.rows] != neighbours.spread(kinds[batch.query_indices])
    return batch._replace(neighbours=neighbours.where(others).truncate(k))


def _stacked(estimates: Iterable[Estimate]) -> Iterator[Estimate]:
    """The estimates in stacks of a bounded size, since scoring a stack takes hardly longer than scoring one."""
    pending: list[Estimate] = []
    for estimate in estimates:
        if len(pending) * estimate.outputs.size > 2 * CACHE_CELLS:
            yield Estimate.stack(pending)
            pending = []
        pending.append(estimate)
    yield Estimate.stack(pending)
