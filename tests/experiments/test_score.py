"""`--score` chooses the figure that settings are compared by, against scikit-learn's kappa."""

import re
from collections import defaultdict
from functools import partial

import numpy as np
import pytest
from scipy.stats import sem
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

RUN = ("experiment", "labor", "-k", "1,9", "--score", "kappa", "--jobs", 1)
FOLDS = ("--folds", 4, "--repeats", 1)


def predictions(ibk, k, *sampling):
    return ibk("crossval", "labor", "-k", k, *sampling, "--predictions", "-").rows


def kappa(rows):
    return cohen_kappa_score([row["actual"] for row in rows], [row["predicted"] for row in rows])


def test_every_format_shows_the_score(ibk):
    rows, by_fold = predictions(ibk, 9, *FOLDS), defaultdict(list)
    for row in rows:
        by_fold[int(row["fold"])].append(row)
    for kind in ("table", "markdown", "latex"):
        text = ibk(*RUN, *FOLDS, "--format", kind).out
        assert all(part in text for part in ("score=kappa", "Kappa", f"{kappa(rows):.4f}"))
    assert float(ibk(*RUN, *FOLDS, "--format", "csv").column("kappa")[1]) == pytest.approx(kappa(rows))
    each = list(map(float, ibk(*RUN, *FOLDS, "--format", "folds").column("kappa")[4:]))
    assert each == pytest.approx([kappa(by_fold[fold]) for fold in range(1, 5)])


def test_the_nested_estimate_and_a_resumed_run_use_it_in_spite_of_costs(ibk, write):
    command = (*RUN, *FOLDS, "--costs", write("2 2 / 0 1 / 5 0"), "--format", "json", "-o", "r.jsonl")
    first, again = ibk(*command), ibk(*command)
    assert "reusing 2 saved results" in again.err
    assert again.json == first.json
    (data,) = first.json["data"]
    chosen = [
        row
        for k in (1, 9)
        for row in predictions(ibk, k, *FOLDS)
        if data["nested"]["choices"][0][int(row["fold"]) - 1] == f"k={k}"
    ]
    assert (data["figure"], data["nested"]["score"]) == ("kappa", pytest.approx(kappa(chosen)))


def test_leave_one_out_tests_the_score_by_the_jackknife(ibk):
    first, second = (predictions(ibk, k, "--loo") for k in (1, 9))
    size, gain = len(first), kappa(second) - kappa(first)
    without = np.array([kappa(np.delete(second, i)) - kappa(np.delete(first, i)) for i in range(size)])
    pseudo = size * gain - (size - 1) * without
    t = pseudo.mean() / (sem(pseudo) * (1 + size / (size - 1)) ** 0.5)
    found = ibk(*RUN, "--loo", "--format", "json").json["data"][0]["results"][1]
    assert found["against_baseline"]["t"] == pytest.approx(t)


def test_plots_and_weights_show_it(ibk):
    expected = f"{kappa(predictions(ibk, 9)):.4g}"
    assert (
        f"{expected} at k = 9"
        in ibk("plot", "k", "labor", "-k", 9, "--weighting", "none", "--score", "kappa").out
    )
    assert f"Kappa {expected} →" in ibk("weights", "labor", "-k", 9, "--score", "kappa").out
    assert "\nkappa\n" in ibk("plot", "learning", "labor", "--score", "kappa").out


def dummy_on_the_folds(ibk, name, dummy, method):
    """The targets, and what scikit-learn's dummy predicts for them on ibk's folds."""
    rows = ibk("crossval", name, *FOLDS, "--predictions", "-").rows
    actual = np.array([row["actual"] for row in rows], float if name == "cpu" else str)
    folds = PredefinedSplit([int(row["fold"]) for row in rows])
    return actual, cross_val_predict(dummy, np.zeros((len(rows), 1)), actual, cv=folds, method=method)


def baseline_score(ibk, name, *options):
    return ibk("experiment", name, *FOLDS, *options, "--format", "json").json["data"][0]["baseline_score"]


@pytest.mark.parametrize(
    ("name", "score", "metric"),
    [
        ("cpu", "rmse", metrics.root_mean_squared_error),
        ("cpu", "mae", metrics.mean_absolute_error),
        ("cpu", "mape", metrics.mean_absolute_percentage_error),
        ("cpu", "r2", metrics.r2_score),
        ("glass", "accuracy", metrics.accuracy_score),
        ("glass", "balanced_accuracy", metrics.balanced_accuracy_score),
        ("glass", "f_measure", partial(metrics.f1_score, average="macro")),
        ("glass", "kappa", metrics.cohen_kappa_score),
        ("glass", "mcc", metrics.matthews_corrcoef),
    ],
)
def test_the_baseline_score_is_that_of_a_dummy_on_the_same_folds(ibk, name, score, metric):
    dummy = DummyRegressor() if name == "cpu" else DummyClassifier()
    expected = metric(*dummy_on_the_folds(ibk, name, dummy, "predict"))
    assert baseline_score(ibk, name, "--score", score) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        # Every fold of credit-g trains on 525 good and 225 bad rows, and a prior adds one of each.
        ("log_loss", -0.7 * np.log(526 / 752) - 0.3 * np.log(226 / 752)),
        ("brier", 0.7 * (226 / 752) ** 2 + 0.3 * (526 / 752) ** 2),
        ("rae", 1),
        ("roc_area", 0.5),
        ("prc_area", 0.3),
        ("recall", 0),
    ],
)
def test_the_baseline_score_of_probabilities_and_of_the_positive_class(ibk, score, expected):
    assert baseline_score(ibk, "credit-g", "--score", score) == pytest.approx(expected)


def test_reports_plots_and_warnings_use_the_baseline_of_the_compared_score(ibk):
    run = ("experiment", "credit-g", "-k", 1, "--keep", "ib2", *FOLDS)
    assert "no better" in ibk(*run).err
    balanced = ibk(*run, "--score", "balanced_accuracy")
    assert "balanced accuracy 50.00% (always good)" in balanced.out
    assert "no better" not in balanced.err
    costly = ibk(*run, "--costs", "bad=5")
    assert "average cost 0.7 (always bad)" in costly.out
    assert "which always predicts the cheapest class" in costly.err
    caption = " ".join(ibk("plot", "k", "labor", "-k", "3,9", "--score", "roc_area").out.split())
    assert re.search(r"The baseline, always the class shares, [a-z ]+ at 0\.5\.", caption)
