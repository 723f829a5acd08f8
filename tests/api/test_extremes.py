"""Right answers where floats run out, or where rows come in batches."""

import numpy as np
import pytest

import ibk as api


def test_a_far_query_still_follows_its_nearest_row_under_a_narrow_gaussian():
    x = np.arange(6.0)[:, None]
    model = api.KNNRegressor("all", weighting="gaussian", bandwidth=0.02).fit(x, x[:, 0])
    assert model.predict([[7.5], [7.8], [90], [2.5]]) == pytest.approx([5, 5, 5, 2.5])


def test_a_constant_target_has_no_relative_error():
    x = np.random.default_rng(0).random((23, 2))
    with pytest.warns(api.errors.Caution, match="no better"):
        result = api.crossval(x, np.full(23, 0.1), k=3, weighting="inverse")
    assert (result.rmse, np.isnan(result.rae), np.isnan(result.rrse)) == (0, True, True)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_r_squared_ignores_the_unit(scale):
    x, y = [[0], [1], [3]], np.array([1, 2, 4.0]) * scale
    assert api.KNNRegressor().fit(x, y).score([[0], [0.1], [3]], y) == pytest.approx(1 - 1 / (14 / 3))


def test_batches_are_numbered_on_past_rows_that_do_not_train():
    model = api.KNNClassifier().fit([[0], [1], [2]], ["a", "a", None])
    model.partial_fit([[9]], ["b"], sample_weight=[0]).partial_fit([[3], [5]], ["b", "b"])
    assert model.kept_.tolist() == [0, 1, 4, 5]


def test_sample_weights_that_would_overflow_are_refused():
    X, y, huge = [[0], [1], [2]], [0, 1, 1], [1e308] * 3
    model = api.KNNClassifier().fit(X, y)
    for method in (model.score, model.partial_fit, model.fit):
        with pytest.raises(api.IbkError, match="sample_weight: the largest row weight is 1e\\+308"):
            method(X, y, sample_weight=huge)


def test_scoring_rows_of_no_weight_is_one_clear_error():
    model = api.KNNClassifier().fit([[0], [1]], ["a", "b"])
    with pytest.raises(api.IbkError, match="sample_weight of zero"):
        model.score([[0], [1]], ["a", "b"], sample_weight=[0, 0])
