"""The one tuner, against leave-one-out done the slow way."""

from dataclasses import replace

import numpy as np
import pytest
import reference
from samples import dataset
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import ibk as api
from ibk.core.dataset import Attribute
from ibk.model.fit import Model
from ibk.options import ModelOptions

SCORES = {
    "accuracy": (2, lambda y, p, w: -metrics.accuracy_score(y, p, sample_weight=w)),
    "kappa": (2, lambda y, p, w: -metrics.cohen_kappa_score(y, p, sample_weight=w)),
    "mae": (0, lambda y, p, w: metrics.mean_absolute_error(y, p, sample_weight=w)),
    "rmse": (0, lambda y, p, w: metrics.mean_squared_error(y, p, sample_weight=w)),
    "correlation": (0, lambda y, p, w: -np.corrcoef(y, p)[0, 1]),
}


def noisy(seed, classes):
    rng = np.random.default_rng(seed)
    inputs = rng.random((70, 2))
    signal = inputs[:, 0] + rng.standard_t(2, 70) / 5
    return dataset(inputs, signal > 0.8 if classes else signal, classes)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", SCORES)
def test_k_is_the_best_by_the_score_with_each_row_left_out_beside_its_copies(name, seed):
    classes, loss = SCORES[name]
    origins = np.concatenate([np.arange(70), np.arange(0, 70, 2)])
    data = noisy(seed, classes).take(origins)
    estimator = KNeighborsClassifier if classes else KNeighborsRegressor
    losses = []
    for k in range(1, 10):
        predicted = np.empty(data.size)
        for origin in range(70):
            others, row = origins != origin, data.inputs[origin]
            distances = np.linalg.norm(data.inputs[others] - row, axis=1)
            with_ties = np.count_nonzero(distances <= np.sort(distances)[k - 1])
            model = estimator(with_ties, weights="distance").fit(data.inputs[others], data.target[others])
            predicted[origins == origin] = model.predict([row])
        losses.append(round(loss(data.target, predicted, None), 12))
    options = ModelOptions(k="auto", max_k=9, weighting="inverse", normalize="none", score=name)
    assert Model(data, options).fitted_params()["k"] == 1 + np.argmin(losses)


def test_copies_do_not_make_one_neighbour_look_perfect_except_in_weka():
    doubled = noisy(0, 0).take(np.arange(140) % 70)
    chosen = [
        Model(doubled, ModelOptions(k="auto", weka=weka)).fitted_params()["k"] for weka in (False, True)
    ]
    assert chosen[0] > 4
    assert chosen[1] == 1


@pytest.mark.parametrize("model", ["lwr", "rbf"])
def test_other_learners_tune_for_the_score_too(model):
    data = noisy(2, 0)
    spiked = replace(data, target=np.sin(9 * data.inputs[:, 0]) + 30 * (np.arange(70) % 23 == 0))
    chosen = [
        Model(spiked, ModelOptions.parse({"model": model, "score": name})).fitted_params()
        for name in ("mae", "rmse")
    ]
    assert chosen[0] != chosen[1]


def test_a_score_must_suit_the_target(ibk):
    assert ibk("crossval", "cpu", "--score", "kappa").fails_with(2, "needs classes")
    assert ibk("experiment", "iris", "--score", "kappa,mae").fails_with(2, "one figure")
    with pytest.raises(api.IbkError, match="numeric target"):
        api.KNNClassifier(scoring="correlation").fit([[0], [1]], ["a", "b"])


@pytest.mark.parametrize("seed", range(8))
def test_a_row_that_is_left_out_does_not_break_its_own_tie(seed):
    rng = np.random.default_rng(seed)
    attributes = [Attribute(f"x{n}", "nominal", ("a", "b")) for n in range(4)]
    data = dataset((rng.permutation(16)[:12, None] >> np.arange(4)) & 1, np.arange(12) % 2, 2, attributes)
    rows = [(data.take(np.flatnonzero(np.arange(12) != n)), data.take(slice(n, n + 1))) for n in range(12)]
    correct = [
        sum(
            reference.predict(rest, row.inputs[0], ModelOptions(k=k))[0] == row.target[0]
            for rest, row in rows
        )
        for k in range(1, 7)
    ]
    assert Model(data, ModelOptions(k="auto", max_k=6)).fitted_params()["k"] == 1 + np.argmax(correct)


@pytest.mark.parametrize("given", [{"k": "auto", "max_k": 80}, {"model": "auto"}], ids=str)
def test_a_table_that_is_repeated_whole_is_not_learned_by_heart(given):
    rng = np.random.default_rng(0)
    inputs = rng.random((300, 1))
    noisy = dataset(inputs, inputs[:, 0] + rng.normal(0, 0.3, 300))
    model = Model(noisy.take(np.repeat(np.arange(100), 8)), ModelOptions.parse(given))
    assert np.std(model.predict(noisy).values - inputs[:, 0]) < 0.15
