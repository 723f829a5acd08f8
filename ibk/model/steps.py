"""The steps before any learner, in order: scale, weights, the rows to keep, and each kept row's record."""

from functools import partial

import numpy as np

from ibk.core.arrays import Floats, Mask
from ibk.core.columns import find_columns
from ibk.core.dataset import Dataset, Schema
from ibk.distance.metric import Metric
from ibk.errors import UsageError, quoted
from ibk.learners.learner import Learn
from ibk.options import ModelOptions


def plain_metric(data: Dataset, options: ModelOptions) -> Metric:
    return Metric(data, options, given_weights(data.schema, options))


def rows_and_metric(rows: Dataset, options: ModelOptions, learn: Learn) -> tuple[Dataset, Metric]:
    """The scale stays that of all the rows, however few are kept."""
    if rows.schema.is_regression:
        _refuse_for_numbers(options)
    metric = plain_metric(rows, options)
    if options.learn_weights:
        from ibk.weighting import learn_scores, weights_from

        scores = learn("weights", partial(learn_scores, options.learn_weights, rows, metric))
        metric = Metric(rows, options, given_weights(rows.schema, options) * weights_from(scores))
    if options.keep:
        from ibk.reduction import rows_to_keep

        kept = learn("kept", partial(rows_to_keep, options.keep, rows, metric))
        rows, metric = rows.take(kept), metric.restricted(kept)
    if options.success_weights:
        from ibk.reduction.editing import success_factors

        metric = metric.with_row_factors(learn("success", partial(success_factors, rows, metric)))
    return rows, metric


def chance_weights(rows: Dataset, options: ModelOptions) -> Mask:
    """Which inputs get no more from `--learn-weights` than a column of noise would."""
    from ibk.weighting import learn_scores
    from ibk.weighting.chance import within_chance

    method = str(options.learn_weights)
    return within_chance(rows, lambda probed: learn_scores(method, probed, plain_metric(probed, options)))


def _refuse_for_numbers(options: ModelOptions) -> None:
    asked = {
        "--keep": options.keep,
        "--success-weights": options.success_weights,
        "--model nnge": options.model == "nnge",
    }
    for flag in filter(asked.get, asked):
        raise UsageError(
            f"{flag} needs classes, and the target is numeric; --discretize can make classes of it"
        )


def given_weights(schema: Schema, options: ModelOptions) -> Floats:
    weights = np.array([attribute.weight for attribute in schema.inputs])
    if not options.weights:
        return weights
    input_at = {attribute.position - 1: index for index, attribute in enumerate(schema.inputs)}
    for names, weight in options.weights:
        for column in find_columns([names], schema.columns, "--weights"):
            if column not in input_at:
                raise UsageError(f"--weights: {quoted(schema.columns[column])} is not an input")
            weights[input_at[column]] = weight
    if not weights.any():
        raise UsageError("--weights: at least one input needs a weight above 0")
    return weights
