"""Signs in the data that a score would mislead."""

from collections import defaultdict

import numpy as np

from ibk.core.arrays import distinct_rows
from ibk.core.dataset import Attribute, Dataset
from ibk.errors import caution, listed, quoted
from ibk.formats.columns.labels import look_alike_key

_LEAST_ROWS = 10
_MANY_DUPLICATES = 0.15


def review(data: Dataset) -> None:
    for column, attribute in enumerate(data.schema.inputs):
        if attribute.kind == "numeric" and data.size >= _LEAST_ROWS and _counts_rows(data.inputs[:, column]):
            name = quoted(attribute.name)
            caution(
                f"column {name} counts the rows, so it can leak the file's order into the score; "
                f"consider --ignore {name}"
            )
    for attribute in (*data.schema.inputs, data.schema.target):
        _review_labels(attribute)
    if data.size >= _LEAST_ROWS:
        leaders, kinds = distinct_rows(data.inputs)
        if len(leaders) < data.size:
            leaders, _ = distinct_rows(np.column_stack([kinds, data.target]))
        if (copies := data.size - len(leaders)) >= _MANY_DUPLICATES * data.size:
            caution(
                f"{copies:,} of the {data.size:,} rows are duplicates, "
                "and a row that meets its own copy is easy to predict"
            )
    if 0 < 4 * (labelled := np.count_nonzero(data.has_label)) <= data.size:
        target = quoted(data.schema.target.name)
        caution(f"only {labelled:,} of the {data.size:,} rows have a value for {target}; is --class right?")
    if len(data.schema.classes) == 1:
        caution(f"every row has the same class in {quoted(data.schema.target.name)}; is --class right?")
    if len(data.schema.classes) >= max(20, 0.9 * data.size):
        caution(f"nearly every row has its own class in {quoted(data.schema.target.name)}; is --class right?")


def _counts_rows(values: np.ndarray) -> bool:
    if abs(float(values[1]) - float(values[0])) > 3 or values[0] % 1:
        return False
    steps = np.diff(values)
    return bool(((steps > 0).all() or (steps < 0).all()) and np.mean(np.abs(steps) == 1) >= 0.8)


def _review_labels(attribute: Attribute) -> None:
    spellings = defaultdict(list)
    for label in attribute.labels[:5000] if attribute.cuts is None else ():
        spellings[look_alike_key(label)].append(label)
    if alike := next((labels for labels in spellings.values() if len(labels) > 1), None):
        caution(
            f"column {quoted(attribute.name)}: {listed(alike)} differ only in case or punctuation, "
            "yet count as different labels"
        )
