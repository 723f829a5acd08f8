"""The fact most worth asking next: the one that best tells apart the answers still in the running."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ibk.cases.case import Value
from ibk.cases.fact import Fact
from ibk.cases.measures import NumericSimilarity
from ibk.cases.retrieve import Retrieval
from ibk.cases.reuse import Target, Vote
from ibk.core.arrays import Floats, Ints
from ibk.preprocessing.entropy import cross_table, information, information_gain

_CLOSE = 0.8  # a case is in the running with this share of the best similarity
_MOST_CONTENDERS = 1000


class Question(NamedTuple):
    """A fact to ask for, and how much its value would tell `about` another."""

    fact: Fact
    about: Fact
    bits: float  # expected to be gained about the answer
    contenders: int
    values: list[Value]  # that the contenders have, commonest first


def next_question(
    retrieval: Retrieval, target: Target, vote: Vote, unasked: Iterable[Fact]
) -> Question | None:
    """The unasked fact that best tells the close cases' answers apart, or None if none does.

    Facts are ranked by symmetric uncertainty, since plain information gain favours many-valued ones.
    """
    if not len(vote.voters):
        return None
    scores = retrieval.similarities
    rows = retrieval.nearest(_MOST_CONTENDERS, target.rows)[:_MOST_CONTENDERS]
    rows = rows[scores[rows] >= min(_CLOSE * scores[rows[0]], scores[vote.voters[-1]])]
    weights = scores[rows] / scores[rows].sum()
    answers = _median_split(target.outcomes[rows]) if target.is_numeric else _compact(target.outcomes[rows])

    best: tuple[float, Question | None] = (1e-9, None)
    for fact in sorted(unasked, key=lambda fact: fact.key):
        codes = fact.codes_of(rows)
        known = codes >= 0
        if known.sum() < 2 or fact.kind == "text":
            continue
        gain, merit = _gain_and_uncertainty(_replies(fact, codes[known]), answers[known], weights[known])
        if merit > best[0]:
            values, places = fact.classes
            uses = np.bincount(places[codes[known]])
            common = [values[place] for place in np.argsort(-uses, kind="stable") if uses[place]]
            best = merit, Question(fact, target.fact, gain, len(rows), common)
    return best[1]


def _gain_and_uncertainty(replies: Ints, answers: Ints, weights: Floats) -> tuple[float, float]:
    """The information gain and the symmetric uncertainty. Weight that is absent, as for gaps, lowers both."""
    table = cross_table(replies, answers, weights)
    doubt, spread, gain = (
        information(table.sum(axis=0)),
        information(table.sum(axis=1)),
        information_gain(table),
    )
    return gain, round(2 * gain * table.sum() / (doubt + spread), 9) if gain > 1e-9 else 0


def _replies(fact: Fact, codes: Ints) -> Ints:
    """A fact's values as categories from 0: numbers as low or high, and others by spelling."""
    if isinstance(fact.measure, NumericSimilarity):
        return _median_split(np.nan_to_num(fact.measure.magnitudes[codes]))
    return _compact(fact.classes[1][codes])


def _compact(values: Floats | Ints) -> Ints:
    """The values renumbered 0, 1, 2, … in order."""
    return np.unique(values, return_inverse=True)[1]


def _median_split(values: Floats) -> Ints:
    """0 for each low value and 1 for each high one, cut at the median."""
    middle = np.sort(values)[len(values) // 2]
    return (values >= middle if middle > values.min() else values > middle).astype(np.intp)
