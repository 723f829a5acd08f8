"""`--model auto`."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from samples import bundled, dataset, datasets, mixed
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

from ibk.inspection.explanation import explain
from ibk.learners.auto import kriging
from ibk.model.evaluate import cross_validate
from ibk.model.fit import Model
from ibk.options import FoldOptions, ModelOptions

AUTO = ModelOptions(model="auto")


@pytest.fixture(params=["all rows", "nearest rows"])
def reach(request):
    with patch.object(kriging, "MOST_ROWS_AT_ONCE", 2000 if request.param == "all rows" else 100):
        yield request.param


def test_the_kernel_fit_is_a_gaussian_process_with_an_unknown_mean(reach):
    rng = np.random.default_rng(0)
    x, queries = rng.random((150, 2)), rng.random((4, 2))
    train = dataset(x, 5 + np.sin(6 * x[:, 0]) + rng.normal(size=150) / 5)
    fit = kriging.Kriging(Model(train, ModelOptions(normalize="none")).learner.context)
    distances = cdist(x, x)
    noise = fit.ridge * (1 - np.exp(-((distances / distances.mean()) ** 2)).mean())
    process = GaussianProcessRegressor(
        ConstantKernel(1e6) + RBF(distances.mean() / 2**0.5), alpha=noise, optimizer=None
    )
    for query, (value,) in zip(queries, fit.fitted(queries) * fit.unit, strict=True):
        rows = cdist([query], x)[0].argsort()[: 150 if reach == "all rows" else kriging.NEIGHBOURS]
        assert value == pytest.approx(process.fit(x[rows], train.target[rows]).predict([query])[0], abs=1e-4)


@pytest.mark.parametrize("classes", [0, 3])
def test_the_votes_that_explain_lists_give_the_prediction(reach, classes):
    data = mixed(1, 160, classes=classes)
    data = type(data).join([data, data.take(slice(20, 40))])
    model = Model(data.take(slice(5, None)), AUTO)
    for row in range(5):
        explanation = explain(model, data.take(slice(row, row + 1)))
        rows, votes, _ = explanation.details
        assert votes.sum() == pytest.approx(1)
        if classes:
            tally = np.bincount(model.train.codes[rows], votes, classes).clip(0)
            assert explanation.prediction.probabilities[0] == pytest.approx(tally / tally.sum())
        else:
            assert explanation.prediction.values[0] == pytest.approx(votes @ model.train.target[rows])


@pytest.mark.parametrize("classes", [0, 3])
def test_order_and_units_change_nothing(reach, classes):
    data = mixed(2, 160, classes=classes)
    expected = Model(data.take(slice(10, None)), AUTO).predict(data.take(slice(10)))
    schema = data.schema._replace(inputs=data.schema.inputs[::-1])
    other = replace(data, inputs=(data.inputs * [1000, 0.5, 8, 1, 1])[:, ::-1], schema=schema)
    found = Model(other.take(10 + np.random.default_rng(0).permutation(150)), AUTO).predict(
        other.take(slice(3, 10))
    )
    for one, another in zip(found, expected.take(slice(3, None)), strict=True):
        np.testing.assert_allclose(one, another, atol=1e-4)


@given(datasets([1, 2, 3, 9, 40], missing=(0, 0.3, 1), weighted=True))
def test_odd_data_still_gives_predictions(data):
    prediction = Model(data, AUTO).predict(data)
    assert np.isfinite(prediction.values).all()
    assert (prediction.probabilities >= 0).all()


def test_it_beats_tuned_knn_on_glass_and_cpu():
    tuned = ModelOptions(k="auto", weighting="inverse")
    auto, knn = (
        cross_validate(bundled("glass"), options, FoldOptions()).summary for options in (AUTO, tuned)
    )
    assert auto["accuracy"] > knn["accuracy"] + 0.05
    auto, knn = (cross_validate(bundled("cpu"), options, FoldOptions()).summary for options in (AUTO, tuned))
    assert auto["rmse"] < knn["rmse"]


def test_the_report_says_what_was_chosen_and_options_are_refused(ibk):
    assert "kernel fit to all rows on ranks, ridge" in ibk("classify", "weather", "--model", "auto").out
    assert ibk("crossval", "iris", "--model", "auto", "-k", 3).fails_with(2, "-k applies only to --model knn")
