"""Leave-one-out retrieves with many cases at once. It must find what adding up every fact for every pair does."""

import json
import random

import numpy as np
import pytest

from ibk.cases import nearest_others
from ibk.cases.opening import open_base
from ibk.cases.retrieve import Retrieval, shares_of
from ibk.options import DataOptions
from ibk.options.cases import RetrievalOptions

KNOWLEDGE = """
[weights]
size = 3
disk = 0.2
[similarities.age]
1 = { 90 = 1.0 }
"""


def random_case(chance, presence):
    words = [f"word{letter}" for letter in "abcdefghijkl"]
    facts = {
        "size": chance.choice(
            [f"{chance.randrange(500)}mb"] * 8 + [f"{chance.randrange(9)}kg", "big", "BIG"]
        ),
        "age": chance.randrange(100),
        "colour": chance.choice(["red", "green", "blue"]),
        "disk": {name: chance.randrange(200) for name in chance.sample(["speed", "room", "noise"], 2)},
        "tags": chance.sample(words, chance.randint(2, 4)),
        "story": " ".join(chance.sample(words, 4)),
        **{f"rare{chance.randrange(30)}": chance.randrange(3) for _ in range(2)},
    }
    return {
        "id": chance.random(),
        **{name: each for name, each in facts.items() if chance.random() < presence},
    }


@pytest.mark.parametrize(("presence", "cells"), [(1, 1 << 26), (0.7, 1 << 15), (0.15, 1 << 26)])
def test_the_shortlists_lose_no_similar_case(tmp_path, monkeypatch, presence, cells):
    monkeypatch.setattr(nearest_others, "_BLOCK_PAIRS", 1 << 15)
    monkeypatch.setattr(nearest_others, "_TABLE_CELLS", cells)
    chance = random.Random(presence)
    cases = [random_case(chance, presence) for _ in range(200)]
    (tmp_path / "base.jsonl").write_text("\n".join(map(json.dumps, cases + cases[:20])))
    (tmp_path / "base.similarity.toml").write_text(KNOWLEDGE)
    base = open_base(str(tmp_path / "base.jsonl"), RetrievalOptions(), DataOptions())
    evidence = sorted(filter(base.is_evidence, base.facts.values()), key=lambda fact: fact.key)
    among = np.flatnonzero(np.arange(base.size) % 7)

    every = np.zeros((base.size, base.size))
    for row, totals in enumerate(every):
        for fact, share in shares_of(base, [fact for fact in evidence if row in fact.rows]).items():
            totals[fact.rows] += share * fact.similarities(fact.value_of(row), True)[fact.codes]
        totals[row] = 0
    for k, asked in ((1, np.arange(base.size)), (4, np.arange(1, base.size, 3)), (1000, among)):
        for block, similar in nearest_others.NearestOthers(base, evidence, among).blocks(asked, k):
            for query, totals in enumerate(np.minimum(every[block], 1)):
                found, expected = similar.queries == query, Retrieval([], totals).nearest(k, among)
                assert similar.rows[found].tolist() == expected.tolist()
                assert similar.similarities[found].tolist() == totals[expected].tolist()
