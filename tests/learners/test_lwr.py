"""Locally weighted regression."""

from dataclasses import replace

import numpy as np
import pytest
from samples import bundled, dataset, mixed
from sklearn.linear_model import Ridge

import ibk as api
from ibk.inspection.explanation import explain
from ibk.learners.lwr import design_matrix
from ibk.model.evaluate import cross_validate
from ibk.model.fit import Model
from ibk.options import FoldOptions, ModelOptions
from ibk.runtime.parallel import using_jobs

RNG = np.random.default_rng(0)
X, QUERIES = (
    RNG.normal(size=(120, 3)) * [1, 50, 0.01] + [0, 1000, 0],
    RNG.normal(size=(20, 3)) * [1, 50, 0.01],
)
QUERIES[:, 1] += 1000
BUMPY = np.sin(2 * X[:, 0]) + X[:, 1] / 50 + RNG.normal(size=120) / 10


def lwr(**given):
    return ModelOptions.parse({"model": "lwr", **given})


def line(x):
    return 3 + x @ [2, -0.1, 40]


def quadratic(x):
    return line(x) + x[:, 0] ** 2 - x[:, 0] * x[:, 1] / 20 + 900 * x[:, 2] ** 2


@pytest.mark.parametrize("solver", ["direct", "descent"])
@pytest.mark.parametrize(("degree", "truth"), [(1, line), (2, quadratic)])
@pytest.mark.parametrize(
    "criterion",
    [{"k": 25, "weighting": "none"}, {"k": "all", "weighting": "gaussian", "bandwidth": 0.4}, {"k": 25}, {}],
    ids=str,
)
def test_without_a_ridge_an_exact_target_is_recovered(solver, degree, truth, criterion):
    model = api.LocalRegressor(degree=degree, ridge=0, solver=solver, **criterion).fit(X, truth(X))
    np.testing.assert_allclose(model.predict(QUERIES), truth(QUERIES), rtol=0, atol=1e-6)


def test_the_tricube_line_is_lowess():
    """The figures are those of statsmodels' lowess(y, x, frac=0.5, it=0, delta=0)."""
    x = np.arange(20)[:, None] ** 1.3
    y = np.sin(x[:, 0] / 6) + 0.1 * np.cos(7 * np.arange(20))
    fitted = api.LocalRegressor(10, ridge=0).fit(x, y).predict(x[[0, 10, 19]])
    np.testing.assert_allclose(fitted, [0.20258839, -0.11152033, 1.1109556], atol=5e-8)


@pytest.mark.parametrize(
    ("k", "weighting", "mae", "rmse"),
    [
        (30, "linear", 27.2896, 47.773),
        (30, "epanechnikov", 27.0666, 47.2915),
        (30, "tricube", 29.3233, 50.7476),
        (30, "inverse", 25.3429, 42.558),
        (30, "gaussian", 25.2919, 42.5883),
        (30, "none", 25.3801, 43.0539),
        ("all", "linear", 31.1449, 54.8965),
    ],
)
def test_weka_gives_lwls_figures(k, weighting, mae, rmse):
    """Recorded from WEKA 3.9.7: LWL -K k -U kernel -W LinearRegression -- -S 1 -C."""
    summary = cross_validate(bundled("cpu"), lwr(k=k, weighting=weighting, weka=True), FoldOptions()).summary
    assert (summary["mae"], summary["rmse"]) == pytest.approx((mae, rmse), abs=5.1e-5)


def by_scikit_learn(inputs, targets, query, k, ridge):
    distances = np.linalg.norm((inputs - query) / np.ptp(X, axis=0), axis=1)
    near = np.argsort(distances)[:k]
    weights = (1 - (distances[near] / distances[near[-1]]) ** 3) ** 3
    fit = Ridge(ridge).fit(inputs[near] / X.std(axis=0), targets[near], weights)
    return fit.predict([query / X.std(axis=0)])[0]


@pytest.mark.parametrize("solver", ["direct", "descent"])
@pytest.mark.parametrize(("k", "ridge"), [(3, 0.1), (20, 1e-3), (70, 5)])
def test_each_fit_is_a_weighted_ridge_regression(solver, k, ridge):
    predicted = api.LocalRegressor(k, ridge=ridge, solver=solver).fit(X, BUMPY).predict(QUERIES)
    np.testing.assert_allclose(
        predicted, [by_scikit_learn(X, BUMPY, q, k, ridge) for q in QUERIES], rtol=1e-8
    )


def test_classes_are_fitted_as_indicators():
    codes = np.digitize(BUMPY, np.quantile(BUMPY, [0.3, 0.7]))
    prediction = Model(dataset(X, codes, 3), lwr(k=30, ridge=0.1)).predict(dataset(QUERIES, np.zeros(20), 3))
    fitted = np.array([by_scikit_learn(X, np.eye(3)[codes], query, 30, 0.1) for query in QUERIES])
    assert fitted.min() < 0
    np.testing.assert_allclose(
        prediction.probabilities, fitted.clip(0) / fitted.clip(0).sum(1)[:, None], atol=1e-9
    )
    np.testing.assert_array_equal(prediction.values, fitted.argmax(axis=1))


def test_the_chosen_neighbourhood_suits_the_target():
    x = np.linspace(0, 10, 300)[:, None]
    noise = np.random.default_rng(1).normal(size=300)
    wiggly, straight = np.sin(5 * x[:, 0]) + noise / 20, x[:, 0] + noise
    assert api.LocalRegressor().fit(x, wiggly).k_ < 25 < 100 < api.LocalRegressor().fit(x, straight).k_
    widths = [api.LocalRegressor("all").fit(x, y).bandwidth_ for y in (wiggly, straight)]
    assert widths[0] < 0.04 < 0.2 < widths[1]


def test_copies_do_not_pass_for_evidence_that_noise_is_signal():
    noise = np.random.default_rng(2).normal(size=120)
    model = api.LocalRegressor().fit(np.tile(X, (2, 1)), np.tile(noise, 2))
    assert model.predict(X).std() < 0.4


def test_labels_and_gaps_are_inputs_too():
    data = mixed(1, 200, ("smooth", "five labels"), missing=0, classes=0)
    data = replace(
        data, target=2 * data.inputs[:, 0] + np.array([0, 5, -3, 1, 9])[data.inputs[:, 1].astype(int)]
    )
    model = Model(data, lwr(k="all", weighting="none", ridge=0))
    np.testing.assert_allclose(model.predict(data).values, data.target, atol=1e-9)
    # A missing number is taken to be the neighbours' mean.
    gap = replace(data.take(slice(1)), inputs=np.array([[np.nan, 1.0]]))
    assert model.predict(gap).values[0] == pytest.approx(2 * data.inputs[:, 0].mean() + 5)


AWKWARD = {
    "collinear": (lambda x: np.column_stack([x, 2 * x[:, 0], x[:, 0] - x[:, 1]]), 1),
    "constant": (lambda x: np.column_stack([x, np.full(len(x), 0.1)]), 1),
    "duplicates": (lambda x: x, 3),
}


@pytest.mark.parametrize(
    "given", [{}, {"ridge": 0}, {"ridge": 0, "solver": "descent"}, {"degree": 2}], ids=str
)
@pytest.mark.parametrize("kind", AWKWARD)
def test_redundant_columns_and_rows_do_no_harm(kind, given):
    widen, copies = AWKWARD[kind]
    inputs = np.repeat(X, copies, axis=0)
    predicted = (
        api.LocalRegressor(40 * copies, **given).fit(widen(inputs), line(inputs)).predict(widen(QUERIES))
    )
    np.testing.assert_allclose(predicted, line(QUERIES), atol=0.01)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_fewer_neighbours_than_coefficients_still_follow_the_target(k):
    errors = api.LocalRegressor(k, degree=2).fit(X, line(X)).predict(QUERIES) - line(QUERIES)
    assert np.sqrt(np.mean(errors**2)) < line(X).std() / 2


def test_a_far_query_is_held_one_range_beyond_the_training_values():
    x = np.linspace(0, 10, 50)[:, None]
    model = api.LocalRegressor().fit(x, 2 * x[:, 0])
    np.testing.assert_allclose(model.predict([[15], [25], [-15]]), [30, 40, -20], rtol=1e-3)
    assert all(-20 <= value <= 40 for value in model.predict([[1e6], [1e308], [-1e308]]))
    assert api.LocalRegressor(10, ridge=0).fit(x, 2 * x[:, 0]).predict([[1e3]]) == pytest.approx(2e3)


def test_order_units_threads_and_caching_change_nothing(monkeypatch):
    data = mixed(3, 900, classes=0)
    data = replace(data, target=data.target / 5 + np.nansum(data.inputs[:, :2], axis=1) ** 2)
    train, test = data.take(slice(800)), data.take(slice(800, None))
    expected = Model(train, lwr(max_k=60)).predict(test).values
    with using_jobs(1), monkeypatch.context() as patch:
        patch.setattr(design_matrix, "_MOST_KEPT_CELLS", 0)
        np.testing.assert_array_equal(Model(train, lwr(max_k=60)).predict(test).values, expected)
    train, test = (replace(part, inputs=part.inputs * [1e200, 1e-9, 3, 1, 1]) for part in (train, test))
    backwards = Model(train.take(np.arange(800)[::-1]), lwr(max_k=60))
    np.testing.assert_allclose(backwards.predict(test).values, expected, atol=1e-8)


def test_the_defaults_beat_tuned_neighbours_on_cpu():
    knn = ModelOptions.parse({"k": "auto", "weighting": "inverse"})
    local, plain = (
        cross_validate(bundled("cpu"), each, FoldOptions()).summary["rmse"] for each in (lwr(), knn)
    )
    assert local < 0.8 * plain


def test_explain_gives_coefficients_in_the_files_units():
    model = Model(dataset(X, quadratic(X)), lwr(k=40, degree=2, ridge=0))
    details = explain(model, dataset(QUERIES[:1], [0])).details
    found = {term.name: term.coefficient for term in details.terms}
    assert [found[name] for name in ("Δx1²", "Δx1 × Δx2", "Δx3²")] == pytest.approx([1, -1 / 20, 900])
    x1, x2, _ = (term.centre for term in details.terms[:3])
    assert found["x1"] == pytest.approx(2 + 2 * x1 - x2 / 20)


@pytest.mark.parametrize("name", ["cpu", "labor"])
def test_explained_terms_and_votes_both_add_up_to_the_fit(ibk, name):
    report = ibk("explain", name, "--row", 3, "--model", "lwr", "--format", "json").json
    fit = report["fitted"].get(report["predicted"], report["predicted"])
    adds = [term["coefficient"] * (term["value"] - term["centre"]) for term in report["coefficients"]]
    assert report["local_mean"] + sum(adds) == pytest.approx(fit)
    values = [
        row["target"] if name == "cpu" else row["target"] == report["predicted"]
        for row in report["neighbours"]
    ]
    assert np.dot([row["vote"] for row in report["neighbours"]], values) == pytest.approx(fit)
    assert "Coefficient" in ibk("explain", name, "--row", 3, "--model", "lwr").out


def test_what_cannot_be_done_is_refused(ibk):
    run = ("crossval", "cpu", "--model", "lwr")
    assert ibk(*run, "--weka", "--weighting", "similarity").fails_with(2, "LWL's weightings")
    assert ibk(*run, "--weka", "-k", "all", "--bandwidth", 1).fails_with(2, "--bandwidth", "without --weka")
    with pytest.raises(api.IbkError, match="at most 60 numeric inputs"):
        api.LocalRegressor(degree=2).fit(np.eye(61), np.arange(61))
