"""Every report says what was predicted, against which baseline, and in what unit."""

import json

import numpy as np
import pytest

import ibk as library

CLASSES = " / ".join(["x,z,verdict", *(f"{n * n % 31},{n * 7 % 11},{'ab'[n % 3 == 0]}" for n in range(30))])
# Each row's nearest is 10 days away.
DATES = " / ".join(["x,due", *(f"{1.5**n},{np.datetime64('2022-01-01') + 10 * n}" for n in range(12))])


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"{name} --format {kind}"
            for name in ("classify", "crossval", "train -o m.ibk", "cases evaluate")
            for kind in ("table", "json", "csv")
        ),
        *(
            f"{name} --format {kind}"
            for name in ("explain --row 1", "weights", "reduce -o few.csv")
            for kind in ("table", "json")
        ),
        *(
            f"experiment --repeats 1 --format {kind}"
            for kind in ("table", "json", "csv", "folds", "markdown", "latex")
        ),
        *(f"plot {kind}" for kind in ("k", "learning", "roc", "confusion", "regions", "voronoi")),
    ],
)
def test_a_report_names_its_target(ibk, write, command):
    assert "verdict" in ibk(*command.split(), write(CLASSES), "-q").out


def test_an_experiment_shows_the_baseline_and_names_the_settings_that_do_not_beat_it(ibk, write):
    rows = (f"{n * n},{'rare' if n in (20, 21) else 'usual'}" for n in range(50))
    path = write(" / ".join(["x,y", *rows]))
    result = ibk("experiment", path, "-k", "1,9", "--repeats", 1)
    assert "accuracy 96.00% (always usual)" in result.out
    assert "no better than the baseline" in result.err
    assert "'rare' has fewer rows than the 10 folds" in result.err
    mixed = ibk("experiment", "glass", "-k", "1,all", "--repeats", 1).err
    assert "'k=all' does no better than the baseline" in mixed
    assert "baseline" not in ibk("experiment", "iris", "-k", "1,9", "--repeats", 1).err


def test_errors_of_a_date_are_in_days(ibk, write):
    path = write(DATES)
    document = ibk("crossval", path, "--loo", "--format", "json").json
    assert (document["summary"]["rmse"], document["summary"]["mae"]) == pytest.approx((10, 10))
    assert document["data"]["error_unit"] == "days"
    assert library.crossval(path, loo=True).rmse == pytest.approx(10)
    bare = ibk("classify", path, "--print", "rmse")
    assert (float(bare.out), "rmse is in days" in bare.err) == (pytest.approx(10), True)
    for _ in ("computed", "read back"):
        (row,) = ibk("experiment", path, "--loo", "-o", "saved.jsonl", "--format", "csv").rows
        assert (float(row["rmse"]), row["error_unit"]) == (pytest.approx(10), "days")


@pytest.mark.parametrize(
    "command", ["crossval", "experiment", "weights", "plot k", "plot learning", "plot fit"]
)
def test_a_report_on_dates_says_days(ibk, write, command):
    shown = ibk(*command.split(), write(DATES)).out
    assert "days" in shown
    assert ",000,000" not in shown


def test_a_map_of_dates_has_dates_in_its_legend(ibk, write):
    path = write(" / ".join(["x,z,due", *(f"{n * n},{n % 5},2022-{n:02}-01" for n in range(1, 13))]))
    assert "due 2022-01-01 to" in ibk("plot", "regions", path).out


@pytest.mark.parametrize("model", ["lwr", "rbf"])
def test_the_sums_of_an_explained_date_are_in_days(ibk, write, model):
    command = ("explain", write(DATES), "--row", 6, "--model", model)
    assert "for due, in days since 1970-01-01" in ibk(*command).out
    found = json.loads(ibk(*command, "--format", "json").out)
    start, parts = (
        found.get(a, found.get(b)) for a, b in (("local_mean", "bias"), ("coefficients", "units"))
    )
    days = (np.datetime64(found["predicted"]) - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    assert start + sum(part["contribution"] for part in parts) == pytest.approx(days, abs=0.51)
