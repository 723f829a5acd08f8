"""Folds and figures, against Java's documented generator, scikit-learn and counts recorded from other code."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import bundled, dataset, mixed
from sklearn import metrics

from ibk.evaluation.folds import Folds, percentage_split
from ibk.evaluation.java_random import JavaRandom
from ibk.model.evaluate import cross_validate
from ibk.options import FoldOptions, ModelOptions


def test_seed_1_shuffles_as_java_does():
    assert JavaRandom(1).permutation(10).tolist() == [6, 9, 7, 8, 4, 2, 0, 3, 1, 5]


@given(
    st.integers(-(2**63), 2**63 - 1),
    st.lists(st.sampled_from([1, 2, 7, 64, 1000, 2**30 + 1, 2**31 - 1]), max_size=40),
)
def test_draws_equal_the_scalar_generator(seed, bounds):
    state, expected = (seed ^ 0x5DEECE66D) % 2**48, []
    for bound in bounds:
        while True:
            state = (state * 0x5DEECE66D + 11) % 2**48
            bits = state >> 17
            if bits - bits % bound + bound <= 2**31:
                break
        expected.append(bits % bound if bound & (bound - 1) else bound * bits >> 31)
    random = JavaRandom(seed)
    assert [
        value for half in (bounds[:9], bounds[9:]) for value in random.below(np.array(half, int))
    ] == expected


@given(st.lists(st.sampled_from([0, 1, 2, 3, -1]), min_size=3, max_size=60))
def test_stratification_equals_trading_rows_one_by_one(codes):
    codes = [*codes, 0, 0]
    order, start = JavaRandom(5).permutation(len(codes)).tolist(), 0
    while start < len(order):
        code, start = codes[order[start]], start + 1
        for place in range(start, len(order)):
            if codes[order[place]] == code:
                order[start], order[place] = order[place], order[start]
                start += 1
    data = dataset(np.zeros((len(codes), 1)), [np.nan if code < 0 else code for code in codes], classes=4)
    assert [split.test.tolist() for split in Folds(data, 3, 5).splits(False)] == [
        order[fold::3] for fold in range(3)
    ]


def test_a_split_rounds_half_up():
    assert len(percentage_split(bundled("iris"), 67, 1, False).train) == 101


def test_groups_stay_together_in_balanced_folds():
    groups = np.random.default_rng(0).integers(0, 60, 900)
    data = replace(mixed(0, 900), groups=groups, target=groups % 3 * 1.0)
    folds = Folds(data, 5, 1).of_row
    assert all(len(set(folds[groups == group])) == 1 for group in range(60))
    counts = np.bincount(folds * 3 + groups % 3).reshape(5, 3)
    assert (np.ptp(counts, axis=0) < 15).all()


@pytest.mark.parametrize(
    ("name", "default", "weka"),
    [("iris", 144, 143), ("diabetes", 560, 558), ("glass", 152, 154), ("labor", 52, 52), ("vote", 404, 403)],
)
def test_correct_rows_under_both_conventions(name, default, weka):
    found = [
        cross_validate(bundled(name), ModelOptions(k=3, weka=mode), FoldOptions()).summary["correct"]
        for mode in (False, True)
    ]
    assert found == [default, weka]


def test_class_figures_equal_scikit_learn():
    data = bundled("diabetes")
    data = replace(data, weights=np.random.default_rng(0).choice([0.5, 1, 4], data.size))
    evaluation = cross_validate(data, ModelOptions(k=7), FoldOptions())
    trial, scores = evaluation.repeats[0], evaluation.performance
    actual, predicted, given = (
        data.target[trial.rows],
        trial.prediction.values,
        {"sample_weight": data.weights[trial.rows]},
    )
    np.testing.assert_allclose(scores.confusion, metrics.confusion_matrix(actual, predicted, **given))
    assert scores.summary["kappa"] == pytest.approx(metrics.cohen_kappa_score(actual, predicted, **given))
    truth = np.eye(2)[actual.astype(int)]
    assert scores.summary["mae"] == pytest.approx(
        metrics.mean_absolute_error(truth, trial.prediction.probabilities, **given)
    )
    assert scores.summary["rmse"] == pytest.approx(
        metrics.root_mean_squared_error(truth, trial.prediction.probabilities, **given)
    )
    for code in range(2):
        shares, pair = trial.prediction.probabilities[:, code].round(12), (actual == code, predicted == code)
        expected = {
            "precision": metrics.precision_score(*pair, **given),
            "recall": metrics.recall_score(*pair, **given),
            "f_measure": metrics.f1_score(*pair, **given),
            "mcc": metrics.matthews_corrcoef(*pair, **given),
            "roc_area": metrics.roc_auc_score(actual == code, shares, **given),
            "prc_area": metrics.average_precision_score(actual == code, shares, **given),
        }
        assert {name: scores.class_figures[name][code] for name in expected} == pytest.approx(expected)


def test_repeats_use_the_following_seeds():
    data, options = bundled("glass"), ModelOptions(k=3)
    each = [cross_validate(data, options, FoldOptions(seed=seed)).summary["accuracy"] for seed in (4, 5, 6)]
    pooled = cross_validate(data, options, FoldOptions(seed=4, repeats=3)).summary
    assert (pooled["accuracy"], pooled["accuracy_sd"]) == pytest.approx((np.mean(each), np.std(each, ddof=1)))


def test_rows_without_a_label_neither_vote_nor_score():
    data = bundled("glass")
    extra = replace(data, target=np.full(data.size, np.nan), inputs=data.inputs * 1.01)
    alone, among = (
        cross_validate(rows, ModelOptions(k=3), FoldOptions(loo=True))
        for rows in (data, type(data).join([extra, data]))
    )
    assert among.summary == pytest.approx(alone.summary)
    np.testing.assert_allclose(
        among.performance.class_figures["roc_area"], alone.performance.class_figures["roc_area"]
    )
