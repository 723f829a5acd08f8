"""The Python API."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import ibk as api

ESTIMATORS = [name for name in api.__all__ if name.endswith(("Classifier", "Regressor"))]


@pytest.fixture
def points():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    return X, np.where(X[:, 0] + X[:, 1] > 0, "up", "down")


@pytest.fixture
def people():
    return pd.DataFrame(
        {
            "age": pd.array([20, 25, None, 60, 65, 70], "Int64"),
            "city": ["Rome", "Rome", "Oslo", None, "Oslo", "Lima"],
            "size": pd.Categorical(["s", "s", "m", "l", "l", "m"], ["s", "m", "l"], ordered=True),
            "member": [True, True, False, False, False, True],
            "joined": pd.to_datetime(
                ["2020-01-01", "2020-06-01", None, "2010-01-01", "2011-01-01", "2012-01-01"]
            ),
            "plan": ["basic", "basic", "basic", "gold", "gold", None],
        }
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ESTIMATORS)
def test_passes_scikit_learns_checks(name):
    results = check_estimator(getattr(api, name)(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_works_in_pipelines_and_searches(points):
    ours = cross_val_score(make_pipeline(StandardScaler(), api.KNNClassifier(5, normalize="none")), *points)
    assert (
        ours.tolist()
        == cross_val_score(make_pipeline(StandardScaler(), KNeighborsClassifier(5)), *points).tolist()
    )
    X, y = points[0], points[0] @ [1, 2, 0, 0]
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(api.KNNRegressor(normalize="none"), {"k": [1, 4, 50]}).fit(X, y)
    peer = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 4, 50]}).fit(X, y)
    assert search.cv_results_["mean_test_score"] == pytest.approx(peer.cv_results_["mean_test_score"])


def test_using_ibk_imports_neither_scikit_learn_nor_pandas():
    program = (
        "import sys, ibk; ibk.KNNClassifier().fit([[0], [1]], [0, 1]).predict([[1]]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "numpy" in loaded
    assert not {"sklearn", "pandas", "click"} & set(loaded)


@pytest.mark.parametrize("own", [False, True])
def test_kneighbors_equals_scikit_learn(points, own):
    X, y = points
    ours = api.KNNClassifier(4, normalize="none").fit(X[20:], y[20:]).kneighbors(None if own else X[:20])
    theirs = NearestNeighbors(n_neighbors=4).fit(X[20:]).kneighbors(None if own else X[:20])
    np.testing.assert_allclose(ours, theirs)


def test_a_mixed_frame_predicts_as_the_same_file_does(ibk, people, tmp_path):
    people.to_csv(tmp_path / "p.csv", index=False)
    rows = ibk(
        "classify",
        "p.csv",
        "--test",
        "p.csv",
        "-k",
        3,
        "--weighting",
        "similarity",
        "--ordinal",
        "size=s,m,l",
        "--predictions",
        "-",
    ).rows
    X = people.drop(columns="plan")
    model = pickle.loads(pickle.dumps(api.KNNClassifier(3, weighting="similarity").fit(X, people["plan"])))
    for queries in (X, people[people.columns[::-1]], X.to_numpy(), X.to_dict("records")):
        assert model.predict_proba(queries)[:, 1].tolist() == [float(row["p_gold"]) for row in rows]
    assert model.feature_names_in_.tolist() == list(X)
    model.save("m.ibk")
    assert ibk("predict", "m.ibk", "p.csv").column("p_gold") == [row["p_gold"] for row in rows]


def test_partial_fit_equals_fit_and_meets_new_classes(points):
    X, y = points[0], np.where(np.arange(300) > 250, "across", points[1])
    grown = api.KNNClassifier(3, window=200)
    for start in range(0, 300, 100):
        grown.partial_fit(X[start : start + 100], y[start : start + 100])
    whole = api.KNNClassifier(3, window=200).fit(X, y)
    assert grown.classes_.tolist() == ["across", "down", "up"]
    np.testing.assert_array_equal(grown.predict_proba(X), whole.predict_proba(X))
    np.testing.assert_array_equal(grown.kneighbors(X), whole.kneighbors(X))


def test_explain(people):
    model = api.KNNClassifier(2).fit(people.drop(columns="plan"), people["plan"])
    explained = model.explain(people.iloc[1])
    assert explained.to_frame()["row"].tolist() == [2, 1]
    assert explained.to_dict()["predicted"] == "basic"
    assert "Predicted basic" in repr(explained)


def test_crossval_equals_the_command(ibk):
    expected = ibk(
        "crossval", "labor", "-k", 3, "--weighting", "inverse", "--seed", 7, "--format", "json"
    ).json
    data = api.load("labor")
    for arguments in (["labor"], [data], [data.to_frame()], [data.X, data.y]):
        result = api.crossval(*arguments, k=3, weighting="inverse", seed=7)
        assert result.to_dict()["summary"] == expected["summary"]
    assert result.accuracy == (result.predictions["actual"] == result.predictions["predicted"]).mean()
    assert result.confusion.to_numpy().tolist() == expected["confusion"]["counts"]
    assert result.classes.loc["good", "recall"] == expected["classes"][1]["recall"]
    assert result.to_frame().loc[0, "k"] == 3


def test_estimators_take_loaded_data():
    data = api.load("cpu")
    assert (
        api.KNNRegressor(3).fit(data).predict(data).tolist()
        == api.KNNRegressor(3).fit(data.inputs, data.target).predict(data.inputs).tolist()
    )


def test_loaded_data_keeps_its_options_and_weights(ibk, write):
    rows = " / ".join(f"{n},{n * 7 % 10},{'ab'[n % 3 > 0]},{{{1 + n % 2}}}" for n in range(30))
    path = write(
        f"@relation r / @attribute id real {{3}} / @attribute x real / @attribute c {{a,b}} / @data / {rows}",
        "w.arff",
    )
    command = ["classify", path, "--test", path, "-k", 4, "--use", "id,x", "--discretize", "x", "--bins", 3]
    data = api.load(path, use="id,x", discretize="x", bins=3)
    model = api.KNNClassifier(4).fit(data)
    assert model.predict_proba(data)[:, 0].tolist() == list(
        map(float, ibk(*command, "--predictions", "-").column("p_a"))
    )
    assert model.score(data) == pytest.approx(float(ibk(*command, "--print", "accuracy").out))


def test_a_gap_in_a_list_of_labels_is_no_class():
    assert api.KNNClassifier().fit([[0], [1], [2]], ["a", np.nan, "b"]).classes_.tolist() == ["a", "b"]


def test_columns_named_by_numbers_are_matched_by_name():
    years = pd.DataFrame({2020: [0, 9], 2021: [9, 0]})
    model = api.KNNClassifier().fit(years, ["rose", "fell"])
    assert model.predict(years[[2021, 2020]]).tolist() == ["rose", "fell"]
    assert model.predict({2021: 1, 2020: 8}).tolist() == ["fell"]


def test_costs_can_be_a_matrix():
    result = api.crossval("labor", costs=[[0, 5], [1, 0]], jobs=-1)
    assert result.total_cost == 5 * result.confusion.loc["bad", "good"] + result.confusion.loc["good", "bad"]


def test_a_note_points_at_the_callers_line():
    with pytest.warns(UserWarning, match="all of them vote") as heard:
        api.KNNClassifier(5).fit([[0], [1]], [0, 1]).predict([[1]])
    assert heard[0].filename == __file__


def test_notebook_output_escapes_users_text():
    html = api.crossval(pd.DataFrame({"x": range(20), "c": ["<b>"] * 10 + ["i"] * 10}))._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.crossval("iris", wieghting="inverse"), "did you mean 'weighting'"),
        (lambda: api.KNNClassifier(0).fit([[0]], [0]), "^k takes"),
        (lambda: api.KNNClassifier().fit([[0], [np.inf]], [0, 1]), "row 2.*infinite"),
        (lambda: api.KNNRegressor().fit([[0], [1]], ["a", "b"]), "classifier"),
        (lambda: api.crossval([[0], [1]], [0, 1], target=1), "without target"),
        (lambda: api.KNNClassifier(ignore=1).fit(api.load("iris")), "already loaded"),
        (lambda: api.load("absent.csv"), "no file"),
    ],
)
def test_errors_are_ibks_own(call, message):
    with pytest.raises(api.IbkError, match=message):
        call()


def test_a_masked_row_among_plain_ones_keeps_its_gap():
    rows = [[0, 0], np.ma.masked_equal([9, -999], -999), [10, 10]]
    model = api.KNNClassifier().fit(rows, ["a", "b", "c"])
    assert model.kneighbors([[0, 5]])[0][0, 0] == pytest.approx(0.5)  # of the range 0 to 10, not from -999


def test_metadata_requests_can_be_changed_and_survive_a_clone():
    with sklearn.config_context(enable_metadata_routing=True):
        model = sklearn.clone(
            api.KNNClassifier().set_fit_request(sample_weight="w").set_score_request(sample_weight=False)
        )
        routing = model.get_metadata_routing()
    assert (routing.fit.requests, routing.score.requests) == (
        {"sample_weight": "w"},
        {"sample_weight": False},
    )


@pytest.mark.filterwarnings("ignore::ibk.errors.Note")
def test_positions_ignore_the_empty_rows_of_a_loaded_file(write):
    data = api.load(write("x,y / 1,p / , / , / 2,q / 9,q"))
    model = api.KNNClassifier().fit(data)
    assert model.kneighbors([[8]], 3, return_distance=False).tolist() == [[2, 1, 0]]
    assert model.partial_fit([[5]], ["p"]).kept_.tolist() == [0, 1, 2, 3]
