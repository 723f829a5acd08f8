"""The neighbours of rows that have no labels."""

import numpy as np
import pytest
from samples import dataset
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MinMaxScaler

from ibk.errors import UsageError
from ibk.options import ModelOptions
from ibk.search.neighbours import NeighbourIndex

POINTS = np.random.default_rng(0).normal(size=(300, 4)) * [1, 10, 100, 1000]
ROWS, QUERIES = (dataset(part, np.full(len(part), np.nan)) for part in (POINTS[20:], POINTS[:20]))


@pytest.mark.parametrize("queries", [QUERIES, None])
def test_they_are_scikit_learns(queries):
    scaler = MinMaxScaler().fit(ROWS.inputs)
    peer = NearestNeighbors(metric="manhattan").fit(scaler.transform(ROWS.inputs))
    distances, rows = peer.kneighbors(queries and scaler.transform(queries.inputs), 4)
    found = NeighbourIndex.fit(ROWS, ModelOptions(metric="manhattan")).kneighbors(4, queries)
    np.testing.assert_allclose(found[0], distances)
    np.testing.assert_array_equal(found[1], rows + 1)


def test_a_copy_finds_the_other_copies_and_not_itself():
    copies = dataset([[0.1], [0.1], [0.7], [0.1]], np.full(4, np.nan))
    assert NeighbourIndex.fit(copies, ModelOptions()).kneighbors(2)[1].tolist() == [
        [2, 4],
        [1, 4],
        [1, 2],
        [1, 2],
    ]


def test_what_needs_labels_is_refused():
    with pytest.raises(UsageError, match="need a target"):
        NeighbourIndex.fit(ROWS, ModelOptions(learn_weights="relief"))
