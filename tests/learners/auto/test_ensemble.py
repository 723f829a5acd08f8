"""The ensemble of `--model auto`, on tables whose pattern is known."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from ibk.core.dataset import Attribute, Dataset, Schema
from ibk.errors import DataError
from ibk.learners.auto.ensemble import Ensemble
from ibk.learners.auto.fitting import fit_ensemble, learned_warp
from ibk.runtime.parallel import using_jobs

SHAPES = [(150, 0), (150, 2), (150, 3), (150, 8), (1100, 0), (1100, 2)]


def table(size, classes, seed=0):
    """The target follows a step in `a`, a line in `b` and one label of `d`. `c` is noise."""
    random = np.random.default_rng(seed)
    inputs = np.column_stack([random.normal(size=(size, 3)).round(2), random.integers(0, 4, size)])
    target = 2 * (inputs[:, 0] > 0) + inputs[:, 1] / 2 + (inputs[:, 3] == 1) + 0.1 * random.normal(size=size)
    if classes:
        target = np.digitize(target, np.linspace(-1, 3.5, classes + 1)[1:-1]).astype(float)
    inputs[::11, 2:] = np.nan
    attributes = (*map(Attribute, "abc"), Attribute("d", "nominal", tuple("wxyz")))
    return Dataset.of("made", Schema(attributes, target_of(classes)), inputs, target)


def target_of(classes):
    return Attribute("y", "nominal", tuple(map(str, range(classes)))) if classes else Attribute("y")


def numbers(inputs, target, classes=0):
    attributes = tuple(Attribute(f"x{index}") for index in range(inputs.shape[1]))
    return Dataset.of("made", Schema(attributes, target_of(classes)), inputs, np.asarray(target, float))


def warp_of(train):
    return learned_warp(train, np.ones(len(train.schema.inputs)), lambda _, step: np.asarray(step()))


def model_of(train):
    return Ensemble(fit_ensemble(train), train)


@cache
def fitted(size, classes):
    train = table(size, classes)
    return train, fit_ensemble(train), table(200, classes, seed=1)


@pytest.mark.parametrize(("size", "classes"), SHAPES)
def test_saved_arrays_predict_well_and_row_by_row(size, classes):
    train, arrays, test = fitted(size, classes)
    predicted, file = Ensemble(arrays, train).predict(test.inputs), io.BytesIO()
    if classes:
        assert np.mean(predicted.argmax(axis=1) == test.target) > (0.55 if classes > 3 else 0.85)
        np.testing.assert_allclose(predicted.sum(axis=1), 1)
    else:
        assert np.std(predicted[:, 0] - test.target) < 0.3 * test.target.std()
    np.savez(file, **arrays)
    file.seek(0)
    model = Ensemble(dict(np.load(file, allow_pickle=False)), train)
    singly = np.concatenate([model.predict(row[None]) for row in test.inputs[:20]])
    np.testing.assert_allclose(singly, predicted[:20], atol=1e-9, rtol=0)
    assert len(model.predict(test.inputs[:0])) == 0


@pytest.mark.parametrize(("size", "classes"), SHAPES)
def test_layout_units_weights_and_threads_change_nothing(size, classes):
    train, arrays, test = fitted(size, classes)

    def changed(inputs):
        return np.column_stack([3 - inputs[:, 3], 2.54 * inputs[:, 2::-1] + 7])

    attributes = (Attribute("d", "nominal", tuple("zyxw")), *map(Attribute, "cba"))
    schema = Schema(attributes, train.schema.target._replace(labels=train.schema.classes[::-1]))
    target = classes - 1 - train.target if classes else 1.8 * train.target + 32
    other = replace(Dataset.of("other", schema, changed(train.inputs), target), weights=np.full(size, 0.37))
    with using_jobs(3):
        predicted = model_of(other.take(np.random.default_rng(0).permutation(size))).predict(
            changed(test.inputs)
        )
    predicted = predicted[:, ::-1] if classes else (predicted - 32) / 1.8
    np.testing.assert_allclose(predicted, Ensemble(arrays, train).predict(test.inputs), atol=1e-9, rtol=0)


@pytest.mark.parametrize(("size", "classes"), SHAPES)
def test_contributions_explain_the_answer(size, classes):
    train, arrays, test = fitted(size, classes)
    model = Ensemble(arrays, train)
    explained = [model.explain(row) for row in test.inputs[:40]]
    predicted = model.predict(test.inputs[:40])[:, 0]
    answers = np.array([each.scores[0] for each in explained]) if classes else predicted
    if classes:
        assert answers[predicted > 0.5].min(initial=9) > answers[predicted < 0.1].max()
    else:
        assert explained[0].base == pytest.approx(train.target.mean(), abs=1e-3)
    np.testing.assert_allclose([each.base + each.parts.sum() for each in explained], answers, atol=1e-9)


@pytest.mark.parametrize(("size", "classes"), [(150, 0), (150, 2), (1100, 0), (1100, 2)])
def test_the_largest_votes_go_to_rows_on_the_same_side_of_the_step(size, classes):
    train, arrays, test = fitted(size, classes)
    model, agreements = Ensemble(arrays, train), []
    for query in test.inputs[np.abs(test.inputs[:, 0]) > 0.5][:10]:
        votes = model.explain(query).votes
        assert votes.sum() == pytest.approx(1, abs=0.15)
        agreements.append((train.inputs[np.argsort(-votes)[:5], 0] > 0) == (query[0] > 0))
    assert np.mean(agreements) > 0.8


def test_a_row_adds_its_vote_times_its_distance_from_the_mean():
    train, arrays, test = fitted(150, 0)
    votes, parts, base, _ = Ensemble(arrays, train).explain(test.inputs[1])
    np.testing.assert_allclose(parts, votes * (train.target - base), atol=2e-3)


@pytest.mark.parametrize("classes", [0, 2])
def test_a_rule_over_few_distinct_rows_is_learned(classes):
    inputs = np.random.default_rng(0).integers(0, 2, (200, 2)) * 1.0
    predicted = model_of(numbers(inputs, inputs[:, 0] != inputs[:, 1], classes)).predict(inputs)[:, -1]
    np.testing.assert_allclose(predicted, inputs[:, 0] != inputs[:, 1], atol=0.1)


@pytest.mark.parametrize("classes", [0, 2])
def test_copies_are_weights_and_rows_without_weight_or_target_are_ignored(classes):
    train, queries = table(90, classes), table(20, classes, seed=1).inputs
    counts = np.arange(90) % 4
    target = np.where(np.arange(90) == 1, np.nan, train.target)
    weighted = model_of(replace(train, weights=counts * 1.0, target=target))
    copied = model_of(train.take(np.repeat(np.arange(2, 90), counts[2:])))
    np.testing.assert_allclose(weighted.predict(queries), copied.predict(queries), atol=1e-9)
    assert not weighted.explain(queries[0]).parts[[0, 1, 4]].any()


def test_heavier_rows_prevail():
    inputs = np.tile(np.linspace(0, 1, 40), 2)[:, None]
    train = replace(numbers(inputs, np.repeat([0, 1], 40)), weights=np.repeat([1.0, 9.0], 40))
    assert model_of(train).predict(inputs).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(("size", "width", "classes"), [(300, 10, 2), (100, 200, 3), (300, 10, 8)])
def test_unrelated_classes_get_their_shares(size, width, classes):
    random = np.random.default_rng(0)
    data = numbers(
        random.normal(size=(size + 2000, width)), random.integers(0, classes, size + 2000), classes
    )
    train, test = data.take(slice(size)), data.take(slice(size, None))
    loss = -np.log(model_of(train).predict(test.inputs)[np.arange(2000), test.codes]).mean()
    assert loss < 1.02 * -np.log(train.class_weights()[test.codes] / size).mean()


@pytest.mark.parametrize("size", [1, 2, 3, 4, 10])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_handful_of_rows(size, classes):
    train = numbers(np.arange(size)[:, None] * 1.0, np.arange(size) >= size / 2, classes)
    model = model_of(train)
    predicted = model.predict(np.array([[0], [size - 1], [np.nan]]))
    predicted = predicted[:, 1 if classes else 0]
    assert (predicted[0] < predicted[1]) == (size > 1)
    assert 0 <= predicted[2] <= 1
    assert np.isfinite(model.explain(np.zeros(1)).parts).all()


@pytest.mark.parametrize("classes", [0, 2])
def test_two_columns_and_a_label_are_found_among_hundreds(classes):
    random = np.random.default_rng(0)
    inputs = np.column_stack([random.normal(size=(500, 200)), random.integers(0, 3, (500, 100))])
    signal = inputs[:, 0] + inputs[:, 1] + 2 * (inputs[:, 200] == 1)
    data = numbers(inputs, signal > 0.7 if classes else signal, classes)
    labelled = (each._replace(kind="nominal", labels=tuple("abc")) for each in data.schema.inputs[200:])
    data = replace(data, schema=data.schema._replace(inputs=(*data.schema.inputs[:200], *labelled)))
    model, test = model_of(data.take(slice(300))), data.take(slice(300, None))
    assert np.corrcoef(model.predict(test.inputs)[:, -1], test.target)[0, 1] > 0.88


def test_too_many_rows_and_classes_for_memory_are_refused_at_once(monkeypatch):
    monkeypatch.setattr("ibk.runtime.memory.available_memory", lambda: 1 << 26)
    with pytest.raises(DataError, match="a value for each row and class"):
        fit_ensemble(numbers(np.arange(20_000.0)[:, None], np.arange(20_000) % 1000, 1000))


def test_constant_inputs_give_the_mean():
    train = numbers(np.column_stack([np.ones(4), np.full(4, np.nan)]), [1, 2, 3, 6])
    model = model_of(train)
    assert model.predict(np.zeros((1, 2))) == pytest.approx(3)
    assert not model.importances().any()
    assert model.warp() == warp_of(train) == {}


def test_huge_values():
    train, arrays, test = fitted(150, 0)
    scale = np.array([1e300, 1e-300, 1, 1])
    huge = model_of(replace(train, inputs=train.inputs * scale, target=train.target * 1e307))
    np.testing.assert_allclose(
        huge.predict(test.inputs * scale) / 1e307, Ensemble(arrays, train).predict(test.inputs)
    )
    assert np.isfinite(huge.predict(np.array([[-1.7e308, 1.7e308, 1e300, 99]]))).all()


def test_many_labels_and_new_ones():
    random = np.random.default_rng(0)
    labels, effects = random.integers(0, 300, 900), random.normal(size=300)
    schema = Schema((Attribute("shop", "nominal", tuple(map(str, range(300)))),), Attribute("y"))
    train = Dataset.of("made", schema, labels[:, None] * 1.0, effects[labels] + 0.1 * random.normal(size=900))
    model, repeated = model_of(train), np.flatnonzero(np.bincount(labels) > 1)
    assert np.std(model.predict(repeated[:, None] * 1.0)[:, 0] - effects[repeated]) < 0.2
    assert np.abs(model.predict(np.array([[300], [5000], [np.nan]]))).max() < 0.4


def test_what_was_learned_shows_the_step_and_the_noise():
    train, arrays, _ = fitted(1100, 0)
    model = Ensemble(arrays, train)
    importances = model.importances()
    assert (importances.argmax(), importances.argmin(), importances.sum()) == (0, 2, pytest.approx(1))
    for warp in (model.warp(), warp_of(train)):
        assert np.diff(warp[0].heights_at(np.array([-0.15, 0.15]))) > 1 / 2
        assert warp[3].radii[:4].argmax() == 1


def test_one_class_is_certain():
    model = model_of(numbers(np.arange(5.0)[:, None], np.ones(5), 3))
    assert model.predict(np.zeros((1, 1))).tolist() == [[0, 1, 0]]
    assert model.explain(np.zeros(1), lambda _: 1).scores[1] == 1
