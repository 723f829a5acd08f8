"""Every back end finds the neighbours that the slow reference finds."""

import subprocess
import sys
import tracemalloc
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
import reference
from back_ends import forced
from hypothesis import given
from hypothesis import strategies as st
from samples import LABELS, METRICS, NUMBERS, dataset, datasets, mixed, model_options, unlabelled
from scipy.spatial.distance import cdist

from ibk.distance.pairwise import PairwiseDistances
from ibk.distance.space import FeatureSpace
from ibk.model.evaluate import cross_validate
from ibk.options import FoldOptions, ModelOptions
from ibk.runtime.compiled import compiled
from ibk.runtime.parallel import using_jobs
from ibk.search import Search
from ibk.search.embedding import Embedding
from ibk.search.kd_tree import KDTreeIndex
from ibk.search.matrix_product import MatrixProductIndex
from ibk.search.projection import principal_axes
from ibk.search.scan import ScanIndex
from ibk.search.scan.quantized_filter import LEAST_COLUMNS

COMPLETE_NUMBERS = {"kinds": (*NUMBERS, "ordinal"), "missing": (0,)}
# What each back end can serve: the data, and the metrics.
BACK_ENDS = {
    "exhaustive": (None, {}, METRICS),
    "product": (MatrixProductIndex, {}, METRICS[:1]),
    "product on labels": (MatrixProductIndex, {"kinds": tuple(LABELS)[:3]}, [*METRICS[:2], *METRICS[3:5]]),
    "scan": (ScanIndex, {}, METRICS),
    "tree": (partial(KDTreeIndex, successor=ScanIndex), COMPLETE_NUMBERS, METRICS),
}


def projected(embedding):
    """On axes that suit nothing, which must still give true bounds."""
    columns = np.count_nonzero(~embedding.nominal)
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(columns, (columns + 1) // 2)))[0].astype(
        np.float32
    )
    return MatrixProductIndex(embedding, axes if embedding.gaps == "farthest" else None)


BACK_ENDS["projection"] = (projected, {}, METRICS[:1])


def weights_for(data, seed):
    return np.random.default_rng(seed).choice([1, 1, 1, 0.01, 40.0], data.inputs.shape[1])


@pytest.mark.parametrize("name", BACK_ENDS)
@given(st.data())
def test_back_end_equals_the_reference(name, draws):
    back_end, shape, metrics = BACK_ENDS[name]
    data = draws.draw(datasets([110, 300], **shape))
    options = draws.draw(model_options(metrics, weka=(False, False, True)))
    train, queries = data.take(slice(10, None)), data.inputs[:10].copy()
    numeric = [attribute.kind == "numeric" for attribute in data.schema.inputs]
    queries[7, numeric] *= draws.draw(st.sampled_from([1, 50, 1e15]))
    weights = weights_for(data, draws.draw(st.integers(0, 9)))
    space = FeatureSpace.fit(train, options, weights)
    with forced(back_end):
        found = Search(space).neighbours(space.queries(unlabelled(queries)), options.k)
    for query, expected in enumerate(
        reference.neighbours(train, queries, options.k, options, weights.tolist())
    ):
        mine = found.query_indices == query
        assert dict(zip(found.rows[mine], found.distances[mine], strict=True)) == pytest.approx(
            expected, rel=1e-11, abs=0
        )
        assert (np.diff(found.distances[mine]) >= 0).all()


@pytest.mark.parametrize("name", list(BACK_ENDS)[1:])
@given(st.data())
def test_back_end_block_size_and_threads_change_no_bit(name, draws):
    back_end, shape, metrics = BACK_ENDS[name]
    data = draws.draw(datasets([200, 1300], **shape))
    options = draws.draw(model_options(metrics, normalize=("range", "zscore", "none"), weka=(False, True)))
    space = FeatureSpace.fit(
        data.take(slice(60, None)), options, weights_for(data, draws.draw(st.integers(0, 9)))
    )
    queries = (
        space.own_queries(rescale=True) if draws.draw(st.booleans()) else space.queries(data.take(slice(60)))
    )
    queries = queries._replace(values=queries.values[:60])
    with forced(None), using_jobs(1):
        expected = Search(space).neighbours(queries, options.k)
    with (
        forced(back_end, draws.draw(st.sampled_from([1, 500, 1 << 18]))),
        using_jobs(draws.draw(st.integers(1, 3))),
    ):
        found = Search(space).neighbours(queries, options.k)
    for field in ("rows", "distances", "counts"):
        np.testing.assert_array_equal(getattr(found, field), getattr(expected, field))


@pytest.mark.parametrize("name", list(BACK_ENDS)[1:-1])
def test_shortlists_are_tight_on_ordinary_data(name):
    """The other tests would also pass with bounds of 0."""
    back_end, shape, metrics = BACK_ENDS[name]
    kinds = (
        ["smooth"] * 4
        if shape is COMPLETE_NUMBERS
        else shape.get("kinds", ("smooth", "tenths", "five labels"))[:2] * 3
    )
    data = mixed(1, 5000, kinds, missing=0 if shape is COMPLETE_NUMBERS else 0.1)
    space = FeatureSpace.fit(data, ModelOptions(**metrics[0]), np.ones(len(kinds)))
    queries = space.queries(data.take(slice(50)))
    rows, bounds = back_end(Embedding(space, space.scaler.scale, space.scaler.has_missing)).nearest(
        queries.values, 12
    )
    exact = PairwiseDistances(space, queries, np.arange(50)).pairwise()
    assert (bounds <= np.take_along_axis(exact, rows, axis=1)).all()
    np.testing.assert_allclose(bounds, np.sort(exact, axis=1)[:, :12], rtol=1e-3, atol=3e-3)


@pytest.mark.parametrize("count", [40, 41, 64, 700])
@pytest.mark.parametrize("p", [2, 3, 6])
@pytest.mark.parametrize("columns", [2, 12])
def test_the_scans_lists_of_any_length_are_tight_for_whole_powers(columns, p, count):
    points = np.random.default_rng(count).integers(0, 30, (4000, columns)) * 1.0  # with many ties
    options = ModelOptions(metric="minkowski", p=p, normalize="none")
    space = FeatureSpace.fit(unlabelled(points), options)
    index = ScanIndex(Embedding(space, space.scaler.scale, space.scaler.has_missing))
    rows, bounds = index.nearest(points[:50] + 0.25, count)
    exact = cdist(points[:50] + 0.25, points, "minkowski", p=p)
    assert all(len(set(each)) == count for each in rows.tolist())
    assert (bounds <= np.take_along_axis(exact, rows, axis=1)).all()
    np.testing.assert_allclose(bounds, np.sort(exact, axis=1)[:, :count], rtol=1e-4, atol=1e-3)


def hard_points(kind, rng, size, columns):
    points = rng.normal(size=(size, columns))
    if kind == "one outlier":  # leaves the other rows a few int16 steps apart
        points[-1] *= 1000
    elif kind == "tight clusters":
        points = rng.normal(size=(7, columns))[rng.integers(7, size=size)] + points * 1e-4
    elif kind == "corners":  # the largest totals, and many ties
        points = np.sign(points)
    return points


@pytest.mark.parametrize("kind", ["normal", "one outlier", "tight clusters", "corners"])
@pytest.mark.parametrize(("columns", "count"), [(1, 3), (3, 90), (8, 7), (9, 41), (70, 7)])
@pytest.mark.parametrize("p", [1, 2, 3])
def test_scan_skips_no_nearer_row_in_a_deep_tree(kind, columns, count, p):
    rng = np.random.default_rng(columns)
    points = hard_points(kind, rng, 40_000 if columns < 8 else 3000, columns)
    train, queries = points[301:], points[:301] * rng.choice([1, 1, 1, -1, 30], (301, 1))
    options = ModelOptions(metric="minkowski", p=p, normalize="none")
    space = FeatureSpace.fit(dataset(train, np.zeros(len(train))), options, np.ones(columns))
    rows, bounds = ScanIndex(Embedding(space, space.scaler.scale, space.scaler.has_missing)).nearest(
        queries, count
    )
    exact = cdist(queries[::5], train, "minkowski", p=p)
    rows, bounds = rows[::5], bounds[::5]
    assert (np.diff(np.sort(rows)) > 0).all()
    assert (bounds <= np.take_along_axis(exact, rows, axis=1)).all()
    np.put_along_axis(exact, rows, np.inf, axis=1)
    assert (bounds[:, -1] <= exact.min(axis=1)).all()


@pytest.mark.parametrize("metric", METRICS[:2])
def test_scan_sieves_numbers_beside_labels_and_gaps(metric):
    data = mixed(0, 3000, ["smooth", "tenths"] * 14 + ["five labels", "many labels"], missing=0.05)
    fitted = FeatureSpace.fit(data.take(slice(50, None)), ModelOptions(**metric), weights_for(data, 0))
    queries = fitted.queries(data.take(slice(50)))
    assert np.count_nonzero(~fitted.scaler.has_missing & fitted.scaler.numeric) >= LEAST_COLUMNS
    with forced(ScanIndex):
        found = Search(fitted).neighbours(queries, 5)
    exact = PairwiseDistances(fitted, queries, np.arange(50)).pairwise()
    np.testing.assert_array_equal(found.first(5)[0], exact.argsort(axis=1, kind="stable")[:, :5])


def test_numba_is_not_loaded_for_one_modest_job_but_is_when_it_repeats():
    script = """
import sys, numpy as np, ibk
X = np.random.default_rng(0).random((4000, 10))
model, loaded = ibk.KNNRegressor(metric="manhattan", jobs=1), []
while len(loaded) < 40 and not any(loaded):
    model.fit(X, X[:, 0]).predict(X[:500])
    loaded.append("numba" in sys.modules)
print(loaded[0], loaded[-1])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "True"]


def test_the_tree_hands_crowds_of_ties_to_the_scan():
    rng = np.random.default_rng(0)
    data = dataset(rng.integers(6, size=(8000, 2)) * 1.0, np.zeros(8000))
    space = FeatureSpace.fit(data, ModelOptions(), np.ones(2))
    queries = space.queries(unlabelled(rng.uniform(0, 5, (1500, 2))))
    with (
        forced(BACK_ENDS["tree"][0]),
        patch("ibk.search.kd_tree._MOST_LONG_ENTRIES", 100_000),
        patch.object(ScanIndex, "nearest", autospec=True, side_effect=ScanIndex.nearest) as scan,
    ):
        found = Search(space).neighbours(queries, 1)
    assert scan.called
    distances = cdist(queries.values, data.inputs)
    np.testing.assert_array_equal(
        found.rows, np.nonzero(distances == distances.min(axis=1, keepdims=True))[1]
    )


def test_a_crowd_of_ties_does_not_lengthen_the_lists_of_queries_elsewhere():
    rng = np.random.default_rng(0)
    rows = np.vstack([np.zeros((600, 2)), rng.uniform(1, 2, (10_000, 2))])
    space = FeatureSpace.fit(dataset(rows, np.zeros(len(rows))), ModelOptions(), np.ones(2))
    queries = space.queries(
        unlabelled(np.vstack([rng.uniform(0, 0.1, (1000, 2)), rng.uniform(1, 2, (30_000, 2))]))
    )
    with (
        forced(MatrixProductIndex, 1 << 16),
        using_jobs(1),
        patch.object(
            MatrixProductIndex, "nearest", autospec=True, side_effect=MatrixProductIndex.nearest
        ) as nearest,
    ):
        Search(space).run(queries, 1, lambda _: None)
    listed = sum(call.args[2] * np.count_nonzero(call.args[1][:, 0] > 1) for call in nearest.call_args_list)
    assert 30_000 < listed < 30_000 * 50


def test_a_full_disk_does_not_stop_a_loop_from_being_compiled():
    with patch("numba.core.caching.FunctionCache.save_overload", side_effect=OSError) as save:
        assert compiled(lambda x: x + 1)(1) == 2
    assert save.called


def test_projection_is_used_only_where_few_axes_hold_the_spread():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(3000, 120)).astype(np.float32)
    rows = noise[:, :6] @ rng.normal(size=(6, 120)) + noise / 20
    spaces = (FeatureSpace.fit(unlabelled(each), ModelOptions()) for each in (noise, rows))
    shapeless, embedding = (
        Embedding(space, space.scaler.scale, space.scaler.has_missing) for space in spaces
    )
    assert principal_axes(shapeless) is None
    axes = principal_axes(embedding)
    assert axes.shape == (120, 30)
    quick, full = (MatrixProductIndex(embedding, each).nearest(rows[:40], 7)[0] for each in (axes, None))
    assert (np.sort(quick) == np.sort(full)).mean() > 0.99


@given(st.data())
def test_sharing_a_search_among_folds_changes_no_bit(draws):
    data = draws.draw(datasets([300]))
    options = replace(
        draws.draw(model_options(weka=(False, True))),
        **draws.draw(st.sampled_from([{}, {"k": "auto", "max_k": 5}])),
    )
    sampling = FoldOptions(folds=draws.draw(st.sampled_from([2, 5])), repeats=2)
    with forced(MatrixProductIndex if options.metric == "euclidean" else ScanIndex):
        shared = cross_validate(data, options, sampling)
    with forced(None):
        alone = cross_validate(data, options, sampling)
    for first, second in zip(shared.repeats, alone.repeats, strict=True):
        for one, other in zip(first.prediction, second.prediction, strict=True):
            np.testing.assert_array_equal(one, other)


def test_repeats_and_choosing_k_reuse_one_search():
    data = mixed(0, 4000, ["tenths"] * 10, missing=0)
    with (
        forced(MatrixProductIndex),
        patch.object(
            MatrixProductIndex, "nearest", autospec=True, side_effect=MatrixProductIndex.nearest
        ) as nearest,
    ):
        cross_validate(data, ModelOptions(k="auto", max_k=8), FoldOptions(repeats=2))
    assert (
        data.size <= sum(len(call.args[1]) for call in nearest.call_args_list) < 4 * data.size
    )  # not 20 times


def test_a_large_job_goes_through_a_shortlist():
    data = mixed(0, 6000, ["smooth"] * 12 + ["five labels"])
    with patch.object(PairwiseDistances, "pairwise", side_effect=AssertionError("measured every pair")):
        assert cross_validate(data, ModelOptions(k=3), FoldOptions()).summary["instances"] == 6000


@pytest.mark.parametrize("k", [1, "all"])
def test_memory_does_not_grow_as_rows_times_rows_when_all_rows_tie(k):
    size = 5000
    data = dataset(np.zeros((size, 2)), np.arange(size))
    tracemalloc.start()
    with using_jobs(1):
        cross_validate(data, ModelOptions(k=k), FoldOptions(loo=True))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size * size * 8 / 5


@pytest.mark.parametrize("scale", [1e-200, 1e200, 1.7e308])
@pytest.mark.parametrize("normalize", ["range", "zscore", "rank", "none"])
def test_values_near_the_limits_of_floats(scale, normalize):
    rng = np.random.default_rng(0)
    data = dataset(rng.uniform(-1, 1, (400, 3)), rng.uniform(-1, 1, 400))
    huge = dataset(data.inputs * scale, data.target * scale)
    options = ModelOptions(k=3, weighting="inverse", normalize=normalize)
    plain, scaled = (cross_validate(each, options, FoldOptions()).summary for each in (data, huge))
    assert scaled["rmse"] / scale == pytest.approx(plain["rmse"])
    assert scaled["correlation"] == pytest.approx(plain["correlation"])


def test_the_deviation_between_repeats_survives_a_huge_target():
    data = mixed(0, 60, ["smooth"] * 2, missing=0, classes=0)
    plain, scaled = (
        cross_validate(
            replace(data, target=data.target * scale), ModelOptions(), FoldOptions(repeats=3)
        ).summary
        for scale in (1, 1e200)
    )
    assert scaled["rmse_sd"] / 1e200 == pytest.approx(plain["rmse_sd"])


def test_a_large_power_approaches_the_largest_difference():
    data = mixed(3, 80, ["smooth"] * 3, missing=0)
    spaces = [
        FeatureSpace.fit(data, options, np.ones(3))
        for options in (ModelOptions(metric="minkowski", p=1e5), ModelOptions(metric="chebyshev"))
    ]
    power, largest = (Search(space).neighbours(space.own_queries(), 1).kth_distance(1) for space in spaces)
    np.testing.assert_allclose(power, largest, rtol=1e-4)
