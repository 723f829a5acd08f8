"""What row weights mean: shares of the evidence, and no evidence at 0."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from samples import bundled, dataset

import ibk as api
from ibk.core.dataset import weight_unit
from ibk.errors import Note
from ibk.model.fit import Model
from ibk.model.store import load_model, save_model
from ibk.options import ModelOptions

HEADER = "@relation r / @attribute x numeric / @attribute c {a,b} / @data / "


def test_k_is_chosen_by_weight():
    """Heavy rows come in pairs, which only k = 1 gets right. Light rows are noisy, and favour a large k."""
    rng = np.random.default_rng(0)
    pairs = np.repeat(np.arange(20.0), 2) + np.tile([0, 0.01], 20)
    inputs = np.concatenate([pairs, 100 + rng.random(200)])[:, None]
    data = dataset(inputs, np.concatenate([np.floor(pairs) % 2, rng.random(200) < 0.3]), 2)
    heavy = replace(data, weights=np.where(inputs[:, 0] < 100, 1.0, 0.001))
    chosen = [Model(each, ModelOptions(k="auto", max_k=15)).fitted_params()["k"] for each in (data, heavy)]
    assert chosen[0] > 1
    assert chosen[1] == 1


def test_small_weights_leave_information_as_it_is():
    data, options = bundled("diabetes"), ModelOptions(learn_weights="information")
    plain, light = (
        Model(replace(data, weights=data.weights / n), options).attribute_weights for n in (1, 768)
    )
    assert light == pytest.approx(plain)
    assert np.ptp(plain) > 1


@pytest.mark.parametrize(
    ("weights", "unit"), [([1, 1], 1), ([0, 0.2, 0.6], 0.2), ([2, 3], 2.5), ([1e-30, 1, 2], 1), ([0], 1)]
)
def test_the_weight_of_one_row(weights, unit):
    assert weight_unit(np.array(weights, float)) == pytest.approx(unit)


def test_a_row_of_weight_zero_decides_nothing_except_in_weka(ibk, write):
    train = write(HEADER + "0,a / 5,a,{0} / 6,b / 7,b", "train.arff")
    words = ("explain", train, "--query", "x=5", "--format", "json")
    assert [row["row"] for row in ibk(*words).json["neighbours"]] == [3]
    assert [row["row"] for row in ibk(*words, "--weka").json["neighbours"]] == [2]
    assert ibk("classify", train, "--predictions", "-").column("predicted") == list("bbbb")
    data = api.load(train)
    for weka, row in ((False, 2), (True, 1)):
        assert api.KNNClassifier(weka=weka).fit(data).kneighbors([[5]])[1].tolist() == [[row]]


def test_weights_that_are_all_zero_are_refused(ibk, write):
    assert ibk("train", write(HEADER + "0,a,{0} / 5,b,{0}", "d.arff"), "-o", "m").fails_with(
        1, "weight of zero"
    )


def as_format_1(model, path):
    """Format 1 differs only in its number, and in having no weight unit."""
    save_model(model, path)
    with zipfile.ZipFile(path) as new:
        members = {name: new.read(name) for name in new.namelist() if "weight_unit" not in name}
    members["ibk-model.json"] = json.dumps(json.loads(members["ibk-model.json"]) | {"format": 1})
    with zipfile.ZipFile(path, "w") as old:
        for name, content in members.items():
            old.writestr(name, content)
    return path


def test_a_ridge_of_format_1_stays_relative_to_the_weights_as_given(tmp_path):
    data = bundled("cpu")
    light = Model(
        replace(data, weights=data.weights / 8), ModelOptions.parse({"model": "lwr", "k": 20, "ridge": 1})
    )
    expected = Model(data, ModelOptions.parse({"model": "lwr", "k": 20, "ridge": 8})).predict(data).values
    assert load_model(as_format_1(light, tmp_path / "m")).predict(data).values == pytest.approx(expected)


def test_a_model_of_format_1_with_rows_of_weight_zero_is_fitted_again(tmp_path):
    data, options = bundled("iris"), ModelOptions(keep="enn")
    old = Model(data, options)
    old.train = replace(data, weights=(np.arange(150) >= 20) * 1.0)
    with pytest.warns(Note, match="weight 0"):
        loaded = load_model(as_format_1(old, tmp_path / "m"))
    expected = Model(data.take(slice(20, None)), options).stored.row_numbers
    assert loaded.stored.row_numbers.tolist() == expected.tolist()
