"""`--model auto` and `--normalize learned`, as users meet them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from samples import METRICS, bundled, datasets, mixed

import ibk as library
from ibk.distance.warp import NumberWarp
from ibk.inspection.explanation import explain
from ibk.learners.auto.ensemble import Ensemble
from ibk.model.evaluate import cross_validate
from ibk.model.fit import Model
from ibk.options import FoldOptions, ModelOptions
from ibk.search.neighbours import NeighbourIndex

AUTO = ModelOptions(model="auto")
LEARNED = ModelOptions.parse({"k": 5, "normalize": "learned"})


@pytest.fixture(scope="module")
def dosing():
    """Whether a dose works depends on a threshold at 60, and on the ward. Age, height and shift are noise."""
    rng = np.random.default_rng(0)
    numbers = {name: rng.uniform(0, 100, 400).round(1) for name in ("age", "dose", "height")}
    frame = pd.DataFrame(
        {**numbers, "shift": rng.choice(list("abc"), 400), "ward": rng.choice(list("pqr"), 400)}
    )
    return frame.assign(works=np.where((frame.dose > 60) | (frame.ward == "q"), "yes", "no"))


@pytest.fixture
def dosing_file(dosing, tmp_path):
    dosing.to_csv(tmp_path / "dosing.csv", index=False)
    return tmp_path / "dosing.csv"


@settings(max_examples=40)
@given(datasets([1, 2, 3, 9, 40], missing=(0, 0.3, 1), weighted=True))
def test_odd_data_is_predicted_and_explained(data):
    for options in (AUTO, LEARNED):
        model = Model(data, options)
        prediction = model.predict(data)
        assert np.isfinite(prediction.values).all()
        assert (prediction.probabilities >= 0).all()
        assert explain(model, data.take(slice(1))).prediction.values == pytest.approx(prediction.values[0])


@pytest.mark.parametrize("name", ["glass", "cpu"])
def test_auto_beats_tuned_knn(name):
    tuned = ModelOptions(k="auto", weighting="inverse")
    auto, knn = (cross_validate(bundled(name), each, FoldOptions(folds=5)).summary for each in (AUTO, tuned))
    assert auto["rmse"] < 0.95 * knn["rmse"]


def test_the_learned_scale_helps_knn_among_noise(ibk, dosing_file):
    plain, learned = (
        float(ibk("crossval", dosing_file, "-k", 5, "--folds", 3, "--print", "accuracy", *words).out)
        for words in (["--metric", "manhattan"], ["--normalize", "learned"])
    )
    assert 1 - learned < (1 - plain) / 2


def warped_difference(warp, one, other):
    if isinstance(warp, NumberWarp):
        first, second = (
            np.interp(warp.median if np.isnan(v) else v, warp.values, warp.heights) for v in (one, other)
        )
        return abs(first - second)
    first, second = (-2 if np.isnan(label) else int(label) for label in (one, other))
    apart = abs(warp.positions[first] - warp.positions[second]) + warp.radii[first] + warp.radii[second]
    return apart * (first != second)


@pytest.mark.parametrize("metric", METRICS[:3], ids=str)
@pytest.mark.parametrize(
    "kinds", [("smooth", "five labels"), ("tenths", "ordinal", "many labels", "two labels", "constant")]
)
def test_neighbours_under_the_learned_scale_are_those_of_a_slow_search(metric, kinds):
    data = mixed(3, 900, kinds, missing=0.2)
    model = Model(data.take(slice(200, None)), ModelOptions.parse({"k": 5, "normalize": "learned", **metric}))
    warp, order = (
        model.learner.warp(),
        {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}[metric["metric"]],
    )
    found = NeighbourIndex(model.stored, model.search).kneighbors(5, data.take(slice(200)))[0]
    for query, distances in zip(data.inputs[:6], found, strict=False):
        differences = [
            [warped_difference(each, query[c], row[c]) for c, each in warp.items()]
            for row in model.stored.inputs
        ]
        np.testing.assert_allclose(
            distances, np.sort(np.linalg.norm(differences, order, axis=1))[:5], atol=1e-9
        )


def test_weights_shows_what_matters_to_auto(ibk, dosing_file):
    scores = ibk("weights", dosing_file, "--model", "auto", "--format", "json").json["scores"]
    assert sum(scores.values()) == pytest.approx(1)
    assert min(scores["dose"], scores["ward"]) > 10 * max(scores["age"], scores["height"], scores["shift"])
    argument = ibk("weights", dosing_file, "--model", "auto", "--print", "weights").out.strip()
    assert float(ibk("crossval", dosing_file, "--weights", argument, "--print", "accuracy").out) > 0.95


def test_the_estimator_has_importances_and_curves(dosing):
    model = library.AutoClassifier().fit(dosing.iloc[:, :-1], dosing.works)
    assert set(model.feature_names_in_[np.argsort(model.feature_importances_)[-2:]]) == {"dose", "ward"}
    dose = model.curves_["dose"]
    assert dose.is_monotonic_increasing
    assert dose.index[[0, -1]].tolist() == [dosing.dose.min(), dosing.dose.max()]
    assert set(model.curves_["ward"].index) == set("pqr")


@pytest.mark.parametrize(("given", "metric"), [({}, "manhattan"), ({"metric": "euclidean"}, "euclidean")])
def test_the_learned_scale_is_manhattan_unless_a_metric_is_named(given, metric):
    assert (
        library.KNNClassifier(normalize="learned", **given).fit(library.load("iris")).model_.options.metric
        == metric
    )


def test_explain_lists_the_rows_and_their_sum(ibk, dosing_file):
    words = ["explain", dosing_file, "--model", "auto", "--query", "age=5,dose=90,height=5,shift=a,ward=p"]
    text, document = ibk(*words).out, ibk(*words, "--format", "json").json
    assert "Score of yes" in text
    assert "Rows that matter most" in text
    assert document["total"] == pytest.approx(document["scores"]["yes"])
    assert document["neighbours"][0]["target"] == "yes"


def test_curves_are_drawn_from_a_saved_model_as_from_its_data(ibk):
    ibk("train", "labor", "-o", "m.ibk", "--model", "auto")
    assert (
        ibk("plot", "curves", "m.ibk").out.splitlines()[1:]
        == ibk("plot", "curves", "labor").out.splitlines()[1:]
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("crossval iris --model auto -k 3", "-k applies only to --model knn"),
        ("crossval iris --normalize learned --nominal-distance vdm", "without --normalize learned"),
        ("crossval iris --normalize learned --weka", "--weka"),
        ("plot curves iris --model knn", "only --model auto and --normalize learned"),
        ("plot voronoi iris --normalize learned", "bends the edges"),
        ("weights iris --model auto --folds 3", "--folds applies only"),
    ],
)
def test_what_does_not_apply_is_refused(ibk, words, message):
    assert ibk(*words.split()).fails_with(2, message)


def test_weights_stay_equal_where_no_input_matters(ibk, write):
    path = write("flat,y / 1,0.5 / 1,1.5 / 1,2.25")
    assert ibk("weights", path, "--model", "auto", "--print", "weights").out == "flat=1.0\n"


def test_explaining_makes_no_prediction_of_its_own(ibk, monkeypatch):
    calls, outputs = [], Ensemble._outputs
    ibk("train", "iris", "--model", "auto", "-o", "m.ibk")
    monkeypatch.setattr(Ensemble, "_outputs", lambda *given: calls.append(1) or outputs(*given))
    found = ibk("explain", "m.ibk", "--test", "iris", "--row", 120, "--format", "json").json
    assert found["total"] == pytest.approx(found["scores"][found["predicted"]])
    assert len(calls) == 2  # for the answer, and for its parts
