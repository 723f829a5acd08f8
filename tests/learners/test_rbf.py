"""RBF networks."""

from dataclasses import replace

import numpy as np
import pytest
from samples import bundled, dataset, mixed
from sklearn.linear_model import Ridge

import ibk as api
from ibk.learners.rbf import learner, output
from ibk.model.evaluate import cross_validate
from ibk.model.fit import Model
from ibk.options import FoldOptions, ModelOptions
from ibk.runtime.parallel import using_jobs

RNG = np.random.default_rng(0)
X = RNG.random((150, 2)) * [1, 300]
Y = np.sin(6 * X[:, 0]) * np.cos(X[:, 1] / 100)
MIDDLES = np.array([[0, 0], [10, 0], [0, 10]])
BLOBS = np.vstack(
    [
        middle + spread * RNG.normal(size=(100, 2))
        for middle, spread in zip(MIDDLES, (0.3, 0.6, 1), strict=True)
    ]
)


def rbf(**given):
    return ModelOptions.parse({"model": "rbf", **given})


def fired(units, inputs):
    squares = (((inputs[:, None] - units.centres) / np.ptp(X, axis=0)) ** 2).sum(axis=2)
    return np.exp(-squares / (2 * units.widths**2))


@pytest.mark.parametrize("centres", ["rows", "kmeans", "em"])
def test_the_output_layer_is_a_ridge_fit_to_gaussians(monkeypatch, centres):
    monkeypatch.setattr(output, "BLOCK_CELLS", 500)
    weights = np.random.default_rng(1).uniform(0.5, 3, len(X))
    model = api.RBFRegressor(12, centres=centres, width=1.5, ridge=0.3).fit(X, Y, weights)
    design = fired(model.model_.learner.units, X)
    expected = Ridge(0.3).fit(design, Y, weights / weights.mean()).predict(design)
    assert design.shape[1] == 12
    np.testing.assert_allclose(model.predict(X), expected.clip(Y.min(), Y.max()), atol=1e-9)


def test_probabilities_are_shares_of_the_fitted_indicators():
    codes = np.digitize(Y, [-0.2, 0.2])
    model = api.RBFClassifier(20, ridge=0.01).fit(X, codes)
    design = fired(model.model_.learner.units, X)
    fitted = Ridge(0.01).fit(design, np.eye(3)[codes]).predict(design).clip(0)
    np.testing.assert_allclose(model.predict_proba(X), fitted / fitted.sum(axis=1)[:, None], atol=1e-8)


def test_the_closed_form_equals_refitting_without_each_row():
    rng = np.random.default_rng(2)
    design, targets, weights = rng.random((30, 6)), rng.normal(size=(30, 2)), rng.uniform(0.5, 2, 30)
    expected = [
        Ridge(0.2).fit(design[others], targets[others], weights[others]).predict(design[~others])[0]
        for others in ~np.eye(30, dtype=bool)
    ]
    np.testing.assert_allclose(output.left_out(design, targets, weights, 0.2)[1][0], expected)


@pytest.mark.parametrize(
    "inputs", [X, X[:, :1], np.linspace(0, 1, 150)[:, None]], ids=["plane", "line", "grid"]
)
def test_a_unit_on_each_row_without_a_ridge_interpolates(inputs):
    targets = np.random.default_rng(3).normal(size=150)
    model = api.RBFRegressor("all", ridge=0).fit(inputs, targets)
    np.testing.assert_allclose(model.predict(inputs), targets, atol=1e-6)


def test_em_finds_each_classs_middle_and_spread():
    units = Model(
        dataset(BLOBS, np.arange(300) // 100, 3), rbf(centres="em", units=3, width=1, normalize="none")
    ).learner.units
    order, blobs = np.argsort(units.widths), BLOBS.reshape(3, 100, 2)
    np.testing.assert_allclose(units.centres[order], blobs.mean(axis=1))
    np.testing.assert_allclose(units.widths[order], np.sqrt(blobs.var(axis=1).sum(axis=1)))


@pytest.mark.parametrize("centres", ["kmeans", "em"])
def test_clusters_settle_on_the_means_of_their_rows(centres):
    model = Model(dataset(BLOBS, np.arange(300) // 100, 3), rbf(centres=centres, units=3, normalize="none"))
    found = model.learner.units.centres
    nearest = np.linalg.norm(found[:, None] - MIDDLES, axis=2).argmin(axis=0)
    np.testing.assert_allclose(found[nearest], BLOBS.reshape(3, 100, 2).mean(axis=1))


def test_a_clusters_label_is_its_commonest():
    data = mixed(4, 60, ("five labels", "smooth"), missing=0, classes=0)
    centre = Model(data, rbf(centres="kmeans", units=1)).learner.units.centres[0]
    assert centre == pytest.approx(
        [np.bincount(data.inputs[:, 0].astype(int)).argmax(), data.inputs[:, 1].mean()]
    )


def test_the_defaults_follow_a_smooth_target_and_ignore_noise():
    assert api.RBFRegressor().fit(X[:120], Y[:120]).score(X[120:], Y[120:]) > 0.99
    noise = np.random.default_rng(5).normal(size=150)
    assert api.RBFRegressor().fit(np.tile(X, (2, 1)), np.tile(noise, 2)).predict(X).std() < 0.4


def test_rows_that_recur_are_learned():
    corners = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    predicted = api.RBFRegressor().fit(corners, corners.sum(axis=1) % 2).predict(corners[:4])
    np.testing.assert_allclose(predicted, [0, 1, 1, 0], atol=0.01)


def test_the_defaults_beat_wekas_rbfnetwork():
    """WEKA's RBFNetwork has an RMSE of 127.2 on cpu, and classifies 64.0% of glass."""
    assert all(
        cross_validate(bundled("cpu"), rbf(), FoldOptions(seed=seed)).summary["rmse"] < 127
        for seed in (1, 2, 3)
    )
    assert cross_validate(bundled("glass"), rbf(), FoldOptions()).summary["accuracy"] > 0.64


def test_a_query_is_held_to_what_training_saw():
    model = api.RBFRegressor().fit(X, X[:, 0] + X[:, 1] / 300)
    edges = [[X[:, 0].max(), 150], [X[:, 0].min(), 150], [X[:, 0].mean(), 150]]
    np.testing.assert_allclose(
        model.predict([[1e300, 150], [-1e9, 150], [np.nan, 150]]), model.predict(edges)
    )
    np.testing.assert_allclose(model.predict(edges), [1.5, 0.5, 1], atol=0.05)


def test_redundant_columns_and_rows_do_no_harm():
    wide = np.column_stack([X, 2 * X[:, 0], np.ones(150)])
    assert (
        api.RBFRegressor().fit(np.tile(wide[:120], (3, 1)), np.tile(Y[:120], 3)).score(wide[120:], Y[120:])
        > 0.99
    )


@pytest.mark.parametrize("centres", ["auto", "kmeans", "em"])
def test_order_threads_blocks_and_units_change_nothing(monkeypatch, centres):
    data = bundled("credit-g").take(slice(250))
    expected = Model(data, rbf(centres=centres)).predict(data).probabilities
    monkeypatch.setattr(learner, "BLOCK_CELLS", 1000)
    with using_jobs(1):
        backwards = Model(data.take(np.arange(250)[::-1]), rbf(centres=centres))
        np.testing.assert_array_equal(backwards.predict(data).probabilities, expected)
    scaled = replace(data, inputs=data.inputs * [1 if a.has_labels else 1e150 for a in data.schema.inputs])
    np.testing.assert_allclose(
        Model(scaled, rbf(centres=centres)).predict(scaled).probabilities, expected, atol=1e-6
    )


def test_a_loaded_network_is_not_trained_again(monkeypatch):
    model = Model(bundled("iris"), rbf())
    monkeypatch.delattr(learner, "best_design")
    assert Model(model.train, model.options, model.learned).fitted_params() == model.fitted_params()


@pytest.mark.parametrize("name", ["cpu", "iris"])
def test_the_explained_units_add_up_to_the_fit(ibk, name):
    report = ibk("explain", name, "--row", 60, "--model", "rbf", "--format", "json").json
    fires = [np.exp(-((unit["distance"] / unit["width"]) ** 2) / 2) for unit in report["units"]]
    assert fires == sorted(fires, reverse=True)
    total = report["bias"] + np.dot(fires, [unit["weight"] for unit in report["units"]])
    assert total == pytest.approx(report["fitted"].get(report["predicted"], report["predicted"]))
    assert "Fires" in ibk("explain", name, "--row", 60, "--model", "rbf").out


def test_too_many_units_are_capped_or_refused(ibk):
    result = ibk("train", "weather", "-o", "m", "--model", "rbf", "--units", 50)
    assert result.status == 0
    assert "more than the number of distinct training rows" in result.err
    with pytest.raises(api.IbkError, match="limit of 2,000"):
        api.RBFRegressor("all").fit(np.arange(2001.0)[:, None], np.arange(2001))
