"""Telling a learned weight from what chance would give, by random probes (Stoppiglia and others 2003).

A probe is a copy of an attribute with its values shuffled: it has the same spread and labels, and says nothing of
the target. An attribute has earned its weight only if it clearly outscores the probes that are learned beside it.
"""

from dataclasses import replace

import numpy as np

from ibk.core.arrays import Mask, sum_by
from ibk.core.content_order import column_order
from ibk.core.dataset import Dataset
from ibk.distance.space import FeatureSpace
from ibk.feature_weights import learn_scores
from ibk.options import ModelOptions

_ROUNDS = 4
_LEAST_PROBES = 3  # in a round; many more than half the attributes would drown them


def within_chance(train: Dataset, options: ModelOptions) -> Mask:
    """For each input, whether its score under `--learn-weights` could be that of a probe.

    It must beat nine in ten of all probes, and lie three times as far from their median as its own probes do, since
    the scores of a column with many labels vary more.
    """
    train, random = train.take(train.shuffled()), np.random.default_rng(0)
    inputs = train.schema.inputs
    sources = np.resize(column_order(train), (_ROUNDS, max(_LEAST_PROBES, -(-len(inputs) // 2))))
    scores = []
    for columns in sources:
        probes = tuple(inputs[c]._replace(name=f"probe {n}", position=0) for n, c in enumerate(columns))
        values = np.hstack([train.inputs, random.permuted(train.inputs[:, columns], axis=0)])
        schema = train.schema._replace(inputs=inputs + probes)
        probed_rows = replace(train, inputs=values, schema=schema)
        scores.append(
            learn_scores(str(options.learn_weights), probed_rows, FeatureSpace.fit(probed_rows, options))
        )
    real, probed = np.split(np.array(scores), [len(inputs)], axis=1)
    typical = np.median(probed)
    squares = sum_by(sources.ravel(), (probed.ravel() - typical) ** 2) / np.bincount(sources.ravel())
    return real.mean(axis=0) <= np.maximum(typical + 3 * np.sqrt(squares), max(0, np.quantile(probed, 0.9)))
