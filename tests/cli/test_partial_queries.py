"""A query that mentions only some of the inputs."""

import pandas as pd
import pytest

import ibk as api

HOUSES = "id,area,lot,cost / 7,100,200,150.5 / 3,300,5000,600.5 / 9,400,9000,900.5"


@pytest.mark.parametrize("more", [[], ["--weights", "lot=3,area=2"], ["--weka"], ["--model", "lwr", "-k", 1]])
def test_an_input_that_is_left_out_plays_no_part(ibk, write, more):
    assert ibk("train", write(HOUSES), "-o", "m.ibk", *more).status == 0
    for source in (["data.csv", *more], ["m.ibk"]):
        document = ibk("explain", *source, "--query", "area=100", "--format", "json").json
        assert (document["predicted"], document["query"]) == (pytest.approx(150.5), {"area": 100})


def test_a_question_mark_is_as_far_away_as_possible(ibk, write):
    document = ibk("explain", write(HOUSES), "--query", "area=100,lot=?", "--format", "json").json
    assert document["predicted"] == 600.5


def test_python_leaves_inputs_out_too():
    houses = pd.DataFrame({"area": [100, 300, 400], "lot": [200, 5000, 9000]})
    model = api.KNNRegressor().fit(houses, [150.5, 600.5, 900.5])
    assert model.explain({"Area": 100}).to_dict()["predicted"] == 150.5
    assert model.explain({"area": 100, "lot": None}).to_dict()["predicted"] == 600.5


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (["id=3"], "--row 2"),
        (["id=8"], "--row N"),
        (["cost=5"], "'area'"),
        (["lot=5", "--ignore", "lot"], "'area'"),
    ],
)
def test_a_query_without_any_input_is_refused(ibk, write, words, remedy):
    assert ibk("explain", write(HOUSES), "--query", *words).fails_with(2, remedy)
