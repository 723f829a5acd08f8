"""One query from start to end: retrieve, reuse, and see what to ask next."""

from typing import NamedTuple

import numpy as np

from ibk.cases.base import CaseBase
from ibk.cases.case import ASKED, Facts, Value, dotted, fact_key, written
from ibk.cases.fact import Fact
from ibk.cases.measures import NumericSimilarity
from ibk.cases.question import Question, next_question
from ibk.cases.retrieve import Retrieval, retrieve
from ibk.cases.reuse import Target, Vote
from ibk.cases.units import amount
from ibk.core.arrays import Ints
from ibk.errors import DataError, caution, quoted, suggestion


class Solution(NamedTuple):
    """The answers to a query, the similarities behind them, and what to ask next."""

    base: CaseBase
    retrieval: Retrieval
    votes: list[tuple[Target, Vote]]
    question: Question | None

    def cases(self, count: int) -> Ints:
        """The nearest cases, best first, and after them each answer's best voter if it is not among them."""
        rows = [
            *self.retrieval.nearest(count)[:count],
            *(row for _, vote in self.votes for row in vote.voters[:1]),
        ]
        return np.array(list(dict.fromkeys(rows)), np.intp)


def solve(base: CaseBase, query: Facts, k: int) -> Solution:
    """Infers each fact that the query marks ???, or else the base's solution, from the k nearest cases."""
    evidence, asked = _split_query(base, query)
    retrieval = retrieve(base, evidence)
    if not retrieval.similarities.any():
        caution("no case has anything in common with the query")
    votes = _votes(retrieval, [Target(base, fact) for fact in asked], k)
    for target, vote in votes:
        if not len(vote.voters) and retrieval.similarities.any():
            caution(f"no case that is like the query has {quoted(target.fact.name)}")
    settled = {*evidence, *asked, *base.declared_solution()}
    unasked = [fact for fact in base.facts.values() if fact not in settled and base.is_evidence(fact)]
    questions = (next_question(retrieval, target, vote, unasked) for target, vote in votes)
    return Solution(base, retrieval, votes, next(filter(None, questions), None))


def _votes(retrieval: Retrieval, targets: list[Target], k: int) -> list[tuple[Target, Vote]]:
    """Each target's vote. Free text, such as a remedy, comes from the cases behind the first answer, to agree."""
    votes = {target: target.vote(retrieval, k) for target in targets}
    texts = [target for target in targets if target.fact.kind == "text"]
    if leader := next((target for target in targets if target not in texts and not target.is_numeric), None):
        voters, _, outcome = votes[leader]
        backers = voters[leader.outcomes[voters] == outcome]
        for target in texts:
            if len(among := np.intersect1d(backers, target.rows)):
                votes[target] = target.vote(retrieval, k, among=among)
    return list(votes.items())


def _split_query(base: CaseBase, query: Facts) -> tuple[dict[Fact, Value], list[Fact]]:
    """The facts that the query gives, with their values, and those that it asks for."""
    evidence: dict[Fact, Value] = {}
    asked: list[Fact] = []
    doubts, weightless = [], []
    for path, value in query.items():
        name, facts = dotted(path), base.within(fact_key(path))
        if not facts:
            doubts.append(f"no case has {quoted(name)}; {suggestion(name, base.names)}")
            if value == ASKED:
                raise DataError(f"{base.name}: {doubts[-1]}")
        elif value == ASKED:
            asked += facts
        elif fact_key(path) != facts[0].key:
            raise DataError(
                f"{base.name}: {quoted(name)} has parts; give one, such as {quoted(facts[0].name)}"
            )
        elif base.is_evidence(facts[0]):
            evidence[facts[0]] = value
            doubts += _value_warnings(base, facts[0], value)
        elif facts[0] is not base.id:
            weightless.append(f"{quoted(name)} has a weight of 0")
    if not evidence:
        reason, *_ = *doubts, *weightless, f"give at least one fact besides those marked {ASKED}"
        raise DataError(f"the query has nothing to compare: {reason}")
    for doubt in doubts:
        caution(doubt)
    return evidence, [fact for fact in dict.fromkeys(asked or base.solution) if fact not in evidence]


def _value_warnings(base: CaseBase, fact: Fact, value: Value) -> list[str]:
    """A warning if the value matches nothing in the base, which is often a slip."""
    if not fact.values or fact.kind == "text" or fact.similarities(value).any():
        return []
    problem = f"no case has anything like {quoted(written(value))} as {quoted(fact.name)}"
    if not isinstance(fact.measure, NumericSimilarity):
        return [f"{problem}; {suggestion(written(value), map(written, fact.values[:1000]))}"]
    found = amount(written(value), base.knowledge.units)
    if found and found.dimension in fact.measure.dimensions:
        return []
    return [f"{problem}; write it like {quoted(written(fact.values[0]))}"]
