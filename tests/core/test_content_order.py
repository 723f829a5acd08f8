import numpy as np
from hypothesis import given
from samples import datasets

from ibk.core.content_order import column_order, row_order
from ibk.core.ties import ascending, first_least


@given(datasets([1, 2, 40], kinds=("few values", "tenths", "constant", "two labels"), weighted=True))
def test_rows_are_sorted_by_every_column(data):
    classes = -data.target if data.schema.classes else data.target  # their names run backwards
    keys = np.column_stack([data.inputs[:, column_order(data)], classes, data.weights])
    keys = np.nan_to_num(keys, nan=np.inf)
    assert keys[row_order(data)].tolist() == sorted(keys.tolist())


def test_ties_within_rounding_go_by_position():
    values = np.array([0.5, 0.1 + 0.2, 0.3, 0, 0.3 - 1e-6])
    assert ascending(values).tolist() == [3, 4, 1, 2, 0]
    assert first_least(values[:3]) == first_least(-values[[3, 2, 1]]) == 1
