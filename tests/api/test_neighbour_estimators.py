"""The estimators that need no target, `ibk.audit` and `ibk.load_model`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import impute, neighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import ibk as api
from ibk.search import graph

POINTS = np.random.default_rng(0).standard_t(3, size=(400, 4)) * [1, 10, 100, 1000]
ROWS, QUERIES = POINTS[30:], POINTS[:30]
SCALER = MinMaxScaler().fit(ROWS)


@pytest.fixture
def people():
    return pd.DataFrame(
        {
            "name": list("abcdef"),
            "height": np.array([1.5, 1.6, 1.7, 1.8, 1.9, np.nan], np.float32),
            "age": pd.array([20, 25, None, 60, 65, 70], "Int64"),
            "city": ["Rome", None, "Rome", "Oslo", "Oslo", "Oslo"],
            "size": pd.Categorical(["s", "s", "s", "l", None, "l"], ["s", "m", "l"], ordered=True),
            "member": pd.array([None, True, True, False, False, False], "boolean"),
            "joined": pd.to_datetime(
                ["2020-01-01", "2020-06-01", "2020-09-01", None, "2011-01-01", "2012-01-01"], utc=True
            ),
        },
        index=list("uvwxyz"),
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        api.NearestNeighbors(),
        api.KNNImputer(),
        api.LocalOutlierFactor(),
        api.LocalOutlierFactor(novelty=True),
    ],
    ids=repr,
)
def test_passes_scikit_learns_checks(estimator):
    assert sum(result["status"] == "passed" for result in check_estimator(estimator, on_skip=None)) > 35


@pytest.mark.parametrize("queries", [QUERIES, None], ids=["new", "own"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_neighbours_are_scikit_learns(queries, metric):
    ours = api.NearestNeighbors(4, radius=0.15, metric=metric).fit(ROWS)
    peer = neighbors.NearestNeighbors(n_neighbors=4, radius=0.15, metric=metric).fit(SCALER.transform(ROWS))
    scaled = None if queries is None else SCALER.transform(queries)
    np.testing.assert_allclose(ours.kneighbors(queries), peer.kneighbors(scaled))
    for own, theirs in zip(
        ours.radius_neighbors(queries), peer.radius_neighbors(scaled, sort_results=True), strict=True
    ):
        assert list(map(len, own)) == list(map(len, theirs))
        np.testing.assert_allclose(np.concatenate(own), np.concatenate(theirs))
    for method in ("kneighbors_graph", "radius_neighbors_graph"):
        for mode in ("connectivity", "distance"):
            own, theirs = getattr(ours, method)(queries, mode=mode), getattr(peer, method)(scaled, mode=mode)
            np.testing.assert_allclose(own.toarray(), theirs.toarray())


@pytest.mark.parametrize(("k", "contamination"), [(20, "auto"), (1, 0.1), (7, 0.5)])
def test_outlier_factors_are_scikit_learns(k, contamination):
    rows, queries = SCALER.transform(ROWS), SCALER.transform(QUERIES)
    ours = api.LocalOutlierFactor(k, contamination=contamination, novelty=True).fit(ROWS)
    peer = neighbors.LocalOutlierFactor(k, contamination=contamination, novelty=True).fit(rows)
    np.testing.assert_allclose(ours.negative_outlier_factor_, peer.negative_outlier_factor_)
    np.testing.assert_allclose(ours.decision_function(QUERIES), peer.decision_function(queries))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(QUERIES), peer.predict(queries))
    ours, peer = ours.set_params(novelty=False), peer.set_params(novelty=False)
    np.testing.assert_array_equal(ours.fit_predict(ROWS), peer.fit_predict(rows))
    with pytest.raises(AttributeError, match="novelty=True"):
        ours.predict(QUERIES)


@pytest.mark.parametrize("kept", [0, 3])
def test_outlier_factors_among_ties_and_copies_follow_the_paper(monkeypatch, kept):
    monkeypatch.setattr(graph, "_MOST_KEPT", kept)
    points, k = np.random.default_rng(1).poisson(1.5, (150, 2)) * 1.0, 3
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    to_distinct = np.linalg.norm(points[:, None] - np.unique(points, axis=0), axis=2)
    kth = np.sort(to_distinct, axis=1)[:, k]
    near = (distances <= kth[:, None] + 1e-9) & ~np.eye(150, dtype=bool)
    densities = near.sum(axis=1) / (np.maximum(distances, kth) * near).sum(axis=1)
    found = api.LocalOutlierFactor(k, normalize="none").fit(points).negative_outlier_factor_
    np.testing.assert_allclose(-found, near @ densities / near.sum(axis=1) / densities)


def test_the_imputer_can_be_set_to_scikit_learns_rule():
    rows, queries = (
        np.where(np.random.default_rng(2).random(each.shape) < 0.05, np.nan, each) for each in (ROWS, QUERIES)
    )
    ours = api.KNNImputer(5, weighting="none", gaps="skip", normalize="none").fit(rows)
    np.testing.assert_allclose(ours.transform(queries), impute.KNNImputer().fit(rows).transform(queries))
    pipeline = make_pipeline(api.KNNImputer(), StandardScaler()).set_output(transform="pandas")
    assert list(pipeline.fit_transform(rows).dropna(axis=1)) == ["x0", "x1", "x2", "x3"]


def test_a_mixed_frame_comes_back_with_its_own_types(people):
    before, imputer = people.copy(), api.KNNImputer(2, weighting="none", id="name")
    filled = imputer.fit_transform(people)
    pd.testing.assert_frame_equal(people, before)
    pd.testing.assert_frame_equal(filled.mask(people.isna()), people.astype({"age": "Float64"}))
    cells = [
        filled.iloc[row][name]
        for row, name in [(0, "member"), (1, "city"), (2, "age"), (4, "size"), (5, "height")]
    ]
    assert cells == [True, "Rome", 22.5, "l", pytest.approx(1.85)]
    assert filled["joined"].iloc[3].year in (2011, 2012)

    new = pd.DataFrame([dict.fromkeys(people.columns[::-1], np.nan) | {"age": 21, "height": 1.5}])
    assert imputer.transform(new).iloc[0][["city", "size", "member"]].tolist() == ["Rome", "s", True]
    assert imputer.transform(people.to_numpy())[1, 3] == "Rome"


def test_a_column_without_values_stays_empty():
    with pytest.warns(UserWarning, match="no row has a value for 'column2'"):
        filled = api.KNNImputer().fit_transform([[1, np.nan], [np.nan, np.nan], [3, np.nan]])
    np.testing.assert_array_equal(filled, [[1, np.nan], [2, np.nan], [3, np.nan]])


def test_y_counts_only_for_a_distance_that_learns_from_it():
    y = np.where(ROWS[:, 0] > 0, "up", "down")
    plain = api.NearestNeighbors(3)
    np.testing.assert_array_equal(plain.fit(ROWS, y).kneighbors(QUERIES), plain.fit(ROWS).kneighbors(QUERIES))
    learning = api.NearestNeighbors(3, learn_weights="relief")
    expected = api.KNNClassifier(3, learn_weights="relief").fit(ROWS, y).kneighbors(QUERIES)
    np.testing.assert_allclose(learning.fit(ROWS, y).kneighbors(QUERIES), expected)
    with pytest.raises(api.IbkError, match=r"^learn_weights, normalize='learned'.* with y$"):
        learning.fit(ROWS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.NearestNeighbors(0).fit(ROWS), "^k takes a whole number"),
        (lambda: api.NearestNeighbors().fit(ROWS).radius_neighbors(radius=-1), "^radius takes"),
        (lambda: api.NearestNeighbors().fit(ROWS).kneighbors_graph(mode="x"), "^mode takes"),
        (lambda: api.KNNImputer(weights="distance").fit(ROWS), "weighting='inverse'"),
        (lambda: api.LocalOutlierFactor(contamination=2).fit(ROWS), "^contamination takes"),
        (lambda: api.audit("iris", metrik="manhattan"), "did you mean 'metric'"),
        (lambda: api.load_model("iris"), "not an ibk model"),
    ],
)
def test_errors(call, message):
    with pytest.raises(api.IbkError, match=message):
        call()


def test_audit_equals_the_command(ibk):
    expected, data = (
        ibk("audit", "iris", "-k", 7, "--test", "iris", "--format", "json").json,
        api.load("iris"),
    )
    for arguments, test in [(["iris"], "iris"), ([data], data), ([data.X, data.y], data.to_frame())]:
        result = api.audit(*arguments, k=7, test=test)
        for finding in ("leaks", "duplicates", "outliers", "mislabelled", "values"):
            assert result.to_dict()[finding] == expected[finding]
            assert len(getattr(result, finding)) == len(expected[finding])
    assert result.outliers["row"].tolist() == [each["row"] for each in expected["outliers"]]
    assert api.audit(data.X).values["value"].empty


@pytest.mark.parametrize(
    ("flags", "kind"),
    [
        ("-k 3 --weighting inverse --confidence 0.8", "KNNClassifier"),
        ("--model lwr -k 20", "LocalClassifier"),
        ("--model rbf --units 8", "RBFClassifier"),
        ("--model nnge", "NNgeClassifier"),
        ("-k 5 --costs good=3 --least-cost", "KNNClassifier"),
    ],
)
def test_a_loaded_model_predicts_as_the_command_does_with_its_classes_sorted(ibk, write, flags, kind):
    rows = " / ".join(f"{n % 7},{n % 5 / 2},{['good', 'fair', 'bad'][n % 7 % 3]}" for n in range(40))
    path = write(
        f"@relation r / @attribute a real / @attribute b real / @attribute c {{good,bad,fair}} / @data / {rows}",
        "d.arff",
    )
    assert ibk("train", path, *flags.split(), "-o", "m.ibk").status == 0
    expected, model, data = ibk("predict", "m.ibk", path), api.load_model("m.ibk"), api.load(path)
    assert (type(model).__name__, model.classes_.tolist()) == (kind, ["bad", "fair", "good"])
    assert model.predict(data.X).tolist() == expected.column("predicted")
    assert model.predict_proba(data.X)[:, 2].tolist() == list(map(float, expected.column("p_good")))
    if model.confidence:
        assert model.predict_set(data.X)[:, 0].tolist() == ["bad" in each for each in expected.column("set")]
    assert model.feature_names_in_.tolist() == ["a", "b"]
    grown = model.partial_fit(data.X, data.y).predict(data.X)
    refitted = type(model)(**model.get_params()).fit(pd.concat([data.X] * 2), pd.concat([data.y] * 2))
    assert grown.tolist() == refitted.predict(data.X).tolist()


@pytest.mark.parametrize("classes", [[10, 9, -1], [False, True, True], [2.0, 1.0, 0.0], ["01", "1", "x"]])
def test_saving_and_loading_keeps_the_classes_and_the_parameters(tmp_path, classes):
    y = np.array(classes)[np.arange(len(ROWS)) % 3]
    model = api.KNNClassifier(3, metric="manhattan").fit(ROWS, y)
    model.save(tmp_path / "m.ibk")
    loaded = api.load_model(tmp_path / "m.ibk")
    assert (repr(loaded), loaded.n_features_in_) == (repr(model), 4)
    assert repr(loaded.predict(QUERIES).tolist()) == repr(model.predict(QUERIES).tolist())


def test_a_loaded_regressor(ibk):
    ibk("train", "cpu", "-k", "auto", "-o", "m.ibk")
    model = api.load_model("m.ibk")
    assert (repr(model), model.k_) == (
        "KNNRegressor(k='auto')",
        api.KNNRegressor("auto").fit(api.load("cpu")).k_,
    )


def test_the_imputer_fills_the_columns_beside_one_of_lists():
    frame = pd.DataFrame({"vector": [None, [1.0, 2], [1, 3], [9, 9]], "size": [5, 1.5, np.nan, 9]})
    filled = api.KNNImputer(1, gaps="farthest").fit_transform(frame)
    assert filled["size"].tolist() == [5, 1.5, 1.5, 9]
    assert filled["vector"].tolist() == frame["vector"].tolist()
