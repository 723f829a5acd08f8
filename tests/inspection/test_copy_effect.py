"""Copies of rows are warned of by what they add to the score."""

import numpy as np
import pandas as pd
import pytest

import ibk as library
from ibk.inspection.copy_effect import find_copy_effect
from ibk.options import ModelOptions


def with_copies(size, copies, jitter=0.0, times=1, regress=False, columns=5):
    """Random labels, of which only copies can tell anything."""
    random = np.random.default_rng(size)
    rows = np.concatenate([np.arange(size), *[np.arange(copies)] * times])
    inputs = random.random((size, columns))[rows] + jitter * random.normal(size=(len(rows), columns))
    target = random.normal(size=size) if regress else random.choice(["p", "q"], size)
    return pd.DataFrame(inputs).add_prefix("x").assign(y=target[rows], source=rows)


def effect(frame, group=None, **options):
    data = library.load(frame, target="y", group=group, **({} if group else {"ignore": "source"}))
    return find_copy_effect(data, ModelOptions.parse(options))


@pytest.mark.parametrize(
    "shape",
    [
        {"size": 300, "copies": 40},
        {"size": 3000, "copies": 200},
        {"size": 150, "copies": 150, "jitter": 1e-6},
        {"size": 2000, "copies": 400, "jitter": 2e-3},
        {"size": 60, "copies": 60, "times": 30},
        {"size": 100, "copies": 30, "jitter": 1e-6, "columns": 600},
        {"size": 300, "copies": 60, "regress": True},
    ],
    ids=str,
)
def test_the_effect_is_what_grouping_the_copies_takes_away(shape):
    frame, figure = with_copies(**shape), "rmse" if "regress" in shape else "accuracy"
    plain = library.crossval(frame, target="y", ignore="source", loo=True).summary[figure]
    grouped = library.crossval(frame, target="y", group="source", folds=30).summary[figure]
    found = effect(frame)
    assert found.with_copies - found.without_copies == pytest.approx(plain - grouped, abs=0.06)
    assert effect(frame, group="source") is None


def test_the_order_of_rows_and_columns_has_no_say():
    frame = with_copies(900, 200)
    assert effect(frame) == effect(frame.iloc[::-1, ::-1])


def test_copies_that_change_nothing_get_no_warning():
    frame = with_copies(300, 200)
    assert effect(frame.assign(y=np.where(frame.x0 > 0.5, "p", "q"), x0=frame.x0.round())) is None
    assert effect(with_copies(600, 30), k=45) is None
    assert effect(with_copies(600, 0)) is None


def test_rows_that_must_recur_are_not_duplicates():
    bits = pd.DataFrame(np.random.default_rng(0).integers(2, size=(400, 4))).add_prefix("x")
    assert effect(bits.assign(y=bits.sum(axis=1) % 2, source=0)) is None


def test_separate_observations_with_equal_inputs_are_not_duplicates():
    frame = with_copies(200, 200, regress=True)
    assert effect(frame.assign(y=frame.y + np.random.default_rng(1).normal(0, 0.4, len(frame)))) is None


def test_a_tight_class_is_not_a_set_of_near_copies():
    frame = with_copies(8, 8, jitter=1e-3, times=7)
    assert effect(frame.assign(y=frame.source.map("c{}".format))) is None


def test_the_warning_reaches_crossval_experiment_and_a_test_file(ibk, table):
    frame = with_copies(300, 50).drop(columns="source")
    for command in ("crossval", "experiment"):
        assert "29% of the rows have a duplicate" in ibk(command, table(**frame)).err
    train, test = table("train.csv", **frame[:250]), table("test.csv", **frame[250:])
    assert "50% of the test rows have a duplicate" in ibk("classify", train, "--test", test).err


@pytest.mark.parametrize("copies", [0, 150])
def test_near_copies_are_found_among_rows_with_labels(copies):
    frame = with_copies(600, copies, jitter=1e-5)
    labels = np.random.default_rng(2).choice(list("uvw"), (600, 6))[frame.source]
    frame = frame.join(pd.DataFrame(labels).add_prefix("label"))
    found = effect(frame)
    assert (found.share if found else 0) == pytest.approx(2 * copies / len(frame), abs=0.01)
    assert found == effect(frame.iloc[::-1, ::-1])
