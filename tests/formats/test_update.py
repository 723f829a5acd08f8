"""`train --update` gives the model of all the rows, or refuses."""

import numpy as np
import pytest

import ibk as api
from ibk.model.store import load_model

WHOLE_PRICES = [f"{n}.5,{n + 10}" for n in range(4)]
DECIMAL_PRICES = [f"{n}.25,{n}.75" for n in range(30)]


def trained(ibk, write, first, more, *options):
    """The result of the update, having also trained on all the rows."""
    first, more = ([row.replace(",", ",0.5,") for row in rows] for rows in (first, more))
    ibk("train", write(" / ".join(["x,z,y", *first, *more])), "-o", "all.ibk")
    ibk("train", write(" / ".join(["x,z,y", *first])), "-o", "m.ibk")
    return ibk("train", write(" / ".join(["x,z,y", *more])), "--update", "m.ibk", *options)


@pytest.mark.parametrize(
    ("first", "more", "options"),
    [
        (["red,m", "tan,z"], ["blue,a", "Red,M"], []),
        (["red,m", "tan,z"], ["NA,null", "red,m"], []),
        (["1.5,1", "2.5,3"], ["3.5,2", "4.5,1.0"], []),
        (WHOLE_PRICES, DECIMAL_PRICES, ["--task", "regress"]),
        ([f"0.5,{n}" for n in range(12)], [f"1.5,{n % 12}" for n in range(60)], ["--task", "classify"]),
    ],
)
def test_an_update_equals_training_on_all(ibk, write, first, more, options):
    assert trained(ibk, write, first, more, *options).status == 0
    updated, whole = load_model("m.ibk").train, load_model("all.ibk").train
    assert updated.schema == whole.schema
    np.testing.assert_array_equal(updated.inputs, whole.inputs)
    np.testing.assert_array_equal(updated.target, whole.target)


@pytest.mark.parametrize(
    ("first", "more", "remedy"),
    [
        (WHOLE_PRICES, DECIMAL_PRICES, "--task classify"),
        (["10001,a", "10002,b"], ["00501,a"], "--numeric x"),
        (["ann,a", "bo,b"], [f"p{n},a" for n in range(30)], "--nominal x"),
    ],
)
def test_an_update_that_would_differ_is_refused(ibk, write, first, more, remedy):
    assert trained(ibk, write, first, more).fails_with(1, remedy)
    assert load_model("m.ibk").train.size == len(first)
    assert ibk("train", "data.csv", "--update", "m.ibk", *remedy.replace("'", "").split()).status == 0


@pytest.mark.parametrize(
    ("old", "new", "remedy"),
    [
        ('"1,234",a / "2,345",b', '"1,5",a', ("--decimal", "comma")),
        ("01/25/2024,a / 02/03/2024,b", "25/03/2024,a", ("--dates", "dmy")),
        ("007,a / 008,b / 007,a", "1.5,a", ("--nominal", "x")),
    ],
)
def test_rows_that_put_the_earlier_reading_in_doubt_need_an_option(ibk, write, old, new, remedy):
    ibk("train", write(f"x,y / {old}"), "-o", "m.ibk")
    path = write(f"x,y / {new}", "new.csv")
    assert ibk("train", path, "--update", "m.ibk").fails_with(1, "train on all the rows", remedy[0])
    assert ibk("train", path, "--update", "m.ibk", *remedy).status == 0


def test_a_model_that_an_estimator_saved_takes_more_rows(ibk, write):
    api.KNNClassifier().fit({"x": [1, 2]}, ["p", "q"]).save("m.ibk")
    for rows in ("x,y / 9,r", "x,y / 20,s"):
        assert ibk("train", write(rows), "--update", "m.ibk").status == 0
    assert ibk("predict", "m.ibk", write("x / 0 / 8 / 30")).column("predicted") == ["p", "r", "s"]
    assert api.load_model("m.ibk").predict({"x": [0, 8, 30]}).tolist() == ["p", "r", "s"]
