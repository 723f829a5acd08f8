"""A results file of format 1, which holds k = 1 and 3 on labor, with and without costs, and on cpu."""

import json
import shutil
from pathlib import Path

import pytest

SAVED = Path(__file__).parents[1] / "fixtures" / "format-1" / "results.jsonl"


def leaves(document):
    if isinstance(document, dict):
        return [leaf for key in sorted(document) for leaf in leaves(document[key])]
    return [leaf for item in document for leaf in leaves(item)] if isinstance(document, list) else [document]


@pytest.mark.parametrize(("words", "count"), [(["labor", "cpu"], 4), (["labor", "--costs", "two.cost"], 2)])
def test_its_results_are_reused_beside_new_ones_and_equal_fresh_ones(ibk, write, words, count):
    write("2 2 / 0 1 / 5 0", "two.cost")
    shutil.copy(SAVED, "results.jsonl")
    words = ["experiment", *words, "-k", "1,3,5", "--folds", 3, "--repeats", 1, "--format", "json"]
    resumed = ibk(*words, "-o", "results.jsonl")
    assert f"reusing {count} saved results" in resumed.err
    assert leaves(resumed.json) == pytest.approx(leaves(ibk(*words).json))
    kept = Path("results.jsonl").read_text().splitlines()
    assert json.loads(kept[0])["format"] == 2
    assert set(SAVED.read_text().splitlines()[1:]) < set(kept)
