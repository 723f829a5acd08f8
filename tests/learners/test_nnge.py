"""NNge against the obvious way, which looks at every box for every row."""

import numpy as np
import pytest
from samples import mixed

from ibk.learners.nnge import growth, nearest
from ibk.learners.nnge.boxes import Boxes, ScaledRows
from ibk.model.fit import Model
from ibk.options import ModelOptions

COSTS = np.array([0.5, 0.001])


def random_points(seed, size, columns, steps):
    """Numbers on a grid, so that boxes touch and distances tie, and two nominal columns of three labels."""
    rng = np.random.default_rng(seed)
    numbers = rng.integers(0, steps, (size, columns)) / steps
    return ScaledRows(numbers, rng.integers(0, 3, (size, 2)) + np.array([0, 3])), rng.integers(0, 3, size)


def obvious_boxes(points, codes):
    numbers, allows, boxes = points.numbers, np.eye(6, dtype=bool)[points.labels], []

    def extent(rows):
        return numbers[rows].min(axis=0), numbers[rows].max(axis=0), allows[rows].any(axis=0)

    def meeting(rows):
        low, high, labels = extent(rows)
        shared = (all_labels & labels).any(axis=2).all(axis=1)
        return np.flatnonzero(((lows <= high) & (highs >= low)).all(axis=1) & shared)

    def put(box, rows):
        boxes[box : box + 1], classes[box] = [rows], codes[rows[0]]
        lows[box], highs[box], all_labels[box] = extent(rows)

    lows, highs, all_labels = np.zeros_like(numbers), np.zeros_like(numbers), np.zeros_like(allows)
    classes = np.full(len(codes), -1)
    for row, code in enumerate(codes):
        holding = meeting([row])
        for box in holding[classes[holding] != code]:
            for index, piece in enumerate(growth.pieces_without(points, boxes[box], row)):
                put(len(boxes) if index else box, piece)
        if len(homes := holding[classes[holding] == code]):
            boxes[homes[0]].append(row)
            continue
        own = np.flatnonzero(classes == code)
        gaps = numbers[row].clip(lows[own], highs[own]) - numbers[row]
        squares = (gaps**2).sum(axis=1) + ~(all_labels[own] & allows[row]).any(axis=2) @ COSTS
        for box in own[np.argsort(squares.round(11), kind="stable")[:5]]:
            if (classes[meeting([*boxes[box], row])] == code).all():
                put(box, [*boxes[box], row])
                break
        else:
            put(len(boxes), [row])
    return boxes


@pytest.mark.parametrize(("columns", "steps"), [(2, 8), (3, 1000), (20, 2), (0, 1)])
def test_boxes_grow_as_if_every_box_were_tested(monkeypatch, columns, steps):
    monkeypatch.setattr(growth, "_FEW_BOXES", 5)
    monkeypatch.setattr(growth, "_BLOCK", 40)
    points, codes = random_points(columns, 500, columns, steps)
    assert growth.grow(points, COSTS, codes, np.arange(500)) == obvious_boxes(points, codes)


def test_a_split_cuts_where_most_rows_stay_together():
    points = ScaledRows(np.array([[0.0, 0], [1, 3], [3, 4], [4, 5], [2, 1]]), np.empty((5, 0), np.intp))
    assert growth.pieces_without(points, [0, 1, 2, 3], 4) == [[0], [1, 2, 3]]


@pytest.mark.parametrize(("columns", "steps"), [(2, 8), (3, 1000), (0, 1)])
def test_pruning_loses_no_nearest_box(monkeypatch, columns, steps):
    monkeypatch.setattr(nearest, "_CELLS", 2000)
    stored, queries = (random_points(seed, 600, columns, steps)[0] for seed in (1, 2))
    boxes = Boxes.around(stored, np.arange(600) % 500, 6, COSTS)
    found = np.zeros((600, 500), bool)
    for group in nearest.groups(queries, np.arange(600), COSTS):
        for places, counts, listed in nearest.nearest_boxes(boxes, queries.take(group), 1e-9):
            found[np.repeat(group[places], counts), listed] = True
    assert (found == nearest.measured(boxes, queries, 1e-9)[1]).all()


def test_rows_get_the_same_prediction_together_as_alone():
    data = mixed(3, 300, missing=0.1)
    model = Model(data.take(slice(260)), ModelOptions(model="nnge"))
    rows = np.random.default_rng(0).integers(260, 300, 60)
    alone = [model.predict(data.take(np.array([row]))).probabilities[0] for row in rows]
    assert (model.predict(data.take(rows)).probabilities == alone).all()
