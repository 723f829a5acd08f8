"""A shuffled test of a time series gets a warning."""

import numpy as np
import pandas as pd
import pytest

STEPS = np.random.default_rng(3).normal(size=120)
WALK, DAYS = STEPS.cumsum(), pd.date_range("2021-03-01", periods=120)


@pytest.mark.parametrize(
    "columns",
    [
        {"when": DAYS, "y": WALK},
        {"when": DAYS[::-1], "y": WALK},
        {"when": DAYS, "y": np.where(np.median(WALK) < WALK, "high", "low")},
        {"when": np.tile(DAYS[:60], 2), "shop": np.repeat(["a", "b"], 60), "y": WALK},
        {"when": DAYS[:60].repeat(2), "shop": ["a", "b"] * 60, "y": WALK.reshape(2, 60).T.ravel()},
        {"timestamp": 1.6e9 + 60 * np.arange(120), "y": WALK},
        {"year": 1900 + np.arange(120), "y": WALK},
        {"when": DAYS[:24].repeat(5), "shop": [1, 2, 3, 4, 5] * 24, "y": WALK.reshape(5, 24).T.ravel()},
    ],
)
@pytest.mark.parametrize("command", ["crossval", "classify --split 66", "experiment --repeats 1"])
def test_a_series_is_noticed(ibk, table, columns, command):
    shuffled = pd.DataFrame(columns).sample(frac=1, random_state=0)
    for rows in (columns, shuffled):
        assert f"time series by '{next(iter(columns))}'" in ibk(*command.split(), table(**rows)).err


@pytest.mark.parametrize(
    "columns",
    [
        {"when": DAYS[:60].repeat(2), "shop": ["a", "b"] * 60, "y": STEPS + [0, 9] * 60},
        {"when": np.tile(DAYS[:60], 2), "x": STEPS, "y": np.repeat(["a", "b"], 60)},
        {"reaction_time": np.sort(STEPS), "y": np.sort(WALK)},
        {"year": np.sort(1990 + 8 * STEPS).round(), "y": np.sort(WALK)},
        {"birth_date": DAYS, "y": WALK},
    ],
    ids=["steady levels", "sorted by class", "a duration", "the year built", "an age"],
)
def test_a_sorted_table_need_not_be_a_series(ibk, table, columns):
    assert "time series" not in ibk("crossval", table(**columns)).err


def test_independent_rows_and_forward_tests_get_no_warning(ibk, table):
    assert "time series" not in ibk("crossval", table(when=DAYS, y=STEPS)).err
    earlier, later = table("a.csv", when=DAYS[:90], y=WALK[:90]), table("b.csv", when=DAYS[90:], y=WALK[90:])
    assert "time series" not in ibk("classify", earlier, "--test", later).err
    path = table(when=DAYS, period=DAYS.month, y=WALK)
    assert "time series" not in ibk("crossval", path, "--group", "period", "--loo").err
