"""Whether another rule for gaps would score clearly better, by leaving out each row of a sample in turn."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.prediction import Estimate
from ibk.evaluation.predictions import OutOfFoldPredictions
from ibk.inspection.sampling import evenly, headline_score, is_clearly_better, row_losses, sample_by_content
from ibk.model.fit import Model, trainable_rows
from ibk.options import ModelOptions
from ibk.search import NeighbourBatch

_RULES = ("expected", "skip", "farthest")
_SCREENS = ((150, 0.7), (600, 1.7))  # rows, and the standard errors of gain that are worth a closer look
_LARGE_SAMPLE = 1500
_LEAST_ACCURACY = 0.02
_LEAST_SHARE_OF_RMSE = 0.04
_LEAST_STANDARD_ERRORS = 2.5


class BetterRule(NamedTuple):
    """A rule for gaps, and the scores of a sample with it and with the rule in use: accuracy, or RMSE."""

    gaps: str
    score: float
    own_score: float
    rows: int


def find_better_rule(tested: OutOfFoldPredictions, options: ModelOptions) -> BetterRule | None:
    """The best of the other rules, if its gain is large and beyond chance. The options are kNN's, with a number for k.

    Most tables are cleared by one rival on small samples, beside the predictions that are at hand: where one of
    `expected` and `skip` gains much, so does the other. What looks promising is measured in full on a large sample.
    """
    data, others = tested.data, [rule for rule in _RULES if rule != options.gaps]
    usable = np.flatnonzero(trainable_rows(data, options))
    train, predicted = data.take(usable), np.full(data.size, np.nan)
    predicted[tested.rows] = tested.prediction.values
    rows = sample_by_content(train, _LARGE_SAMPLE)
    rows = rows[~np.isnan(predicted[usable[rows]])]

    def losses(rule: str, rows: Ints) -> Floats:
        model = Model(train, replace(options, gaps=rule), decides=False)
        return row_losses(_left_out(model, rows), train.target[rows], train)

    for size, standard_errors in _SCREENS:
        some = evenly(rows, size)
        own = row_losses(predicted[usable[some]], train.target[some], train)
        if not _gains(own, losses(others[0], some), standard_errors):
            return None
    before, after = losses(options.gaps, rows), {rule: losses(rule, rows) for rule in others}
    rule = min(after, key=lambda rule: after[rule].mean())
    if not _gains(before, after[rule], _LEAST_STANDARD_ERRORS):
        return None
    score, own_score = (headline_score(each, train) for each in (after[rule], before))
    matters = is_clearly_better(score, own_score, train, _LEAST_ACCURACY, _LEAST_SHARE_OF_RMSE)
    return BetterRule(rule, score, own_score, len(rows)) if matters else None


def _gains(before: Floats, after: Floats, standard_errors: float) -> bool:
    """Whether the losses fall by so many standard errors of their paired differences."""
    gains = before - after
    return bool(gains.sum() > standard_errors * math.sqrt(gains @ gains))


def _left_out(model: Model, rows: Ints) -> Floats:
    """The prediction for each of these training rows by the others."""
    train, voting = model.stored, model.learner.voting()
    assert voting
    estimate = Estimate.empty(len(rows), train.schema)

    def vote(batch: NeighbourBatch) -> None:
        estimate.put(batch.query_indices, voting[1](batch))

    model.search.run(model.search.space.queries(train.take(rows))._replace(own_rows=rows), voting[0], vote)
    return model.decision.decide(estimate).values
