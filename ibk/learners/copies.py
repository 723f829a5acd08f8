"""Which rows are copies of each other. A row of weight n and n copies of a row are the same evidence."""

from dataclasses import replace

import numpy as np

from ibk.core.arrays import Ints, distinct_rows, sum_by
from ibk.core.dataset import Dataset

_MOST_COPIES = 5
_LEAST_MEASURED_VALUES = 30


def copy_kinds(train: Dataset, equal_inputs: tuple[Ints, Ints] | None = None) -> tuple[Ints, Ints]:
    """The first row of each kind, and each row's kind, where a kind is a row together with its copies.

    Rows with equal inputs are copies only if all their targets agree. Otherwise they are repeated measurements, and
    leaving out just those that agree would tilt the rest against the answer. Nor is a row that occurs many times a
    copy, since it is likely to occur again. `equal_inputs` is `distinct_rows` of the inputs, if that is at hand.
    """
    leaders, places = equal_inputs or distinct_rows(train.inputs)
    if len(leaders) == train.size:
        return leaders, places
    disputed = np.bincount(places, train.target != train.target[leaders[places]]) > 0
    counts = np.bincount(places)
    apart = disputed | (counts > _MOST_COPIES * _repetitions(train, leaders, counts))
    return distinct_rows(np.where(apart[places], -1 - np.arange(train.size), places)[:, None] * 1.0)


def _repetitions(train: Dataset, leaders: Ints, counts: Ints) -> int:
    """How many times the table as a whole seems to be repeated, as a join can leave it.

    That is the usual count of a row, if some input is measured too finely for rows to recur by chance.
    """
    usual = int(np.sort(counts)[len(counts) // 2])
    least = max(_LEAST_MEASURED_VALUES, len(leaders) // 2)
    numbers = (column for column, attribute in enumerate(train.schema.inputs) if not attribute.has_labels)
    return (
        usual if usual > 1 and any(len(np.unique(train.inputs[leaders, c])) >= least for c in numbers) else 1
    )


def merged(train: Dataset) -> tuple[Dataset, Ints]:
    """The rows with each set of copies as one heavier row, and for each row of `train` its position among them."""
    leaders, kinds = copy_kinds(train)
    return replace(train.take(leaders), weights=sum_by(kinds, train.weights)), kinds
