"""Cost matrices in WEKA's two layouts."""

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Schema
from ibk.errors import UsageError, error_at, quoted
from ibk.formats.source import Source


def read_costs(path: str, schema: Schema) -> Floats:
    """The cost matrix, of shape (actual classes, predicted classes).

    The file is a line `K K` and K rows of K costs; or lines of `actual predicted cost`, with classes from 0.
    """
    if schema.is_regression:
        raise UsageError("a cost matrix needs classes, and the target is numeric")
    classes = len(schema.classes)
    rows = []
    with Source(path) as source:
        for block in source.blocks():
            for line, text in enumerate(block.text.split("\n"), block.line):
                words = text.partition("%")[0].replace(",", " ").split()
                if words:
                    rows.append([_cost(word, source.name, line) for word in words])
    if rows[:1] == [[classes, classes]] and [len(row) for row in rows[1:]] == [classes] * classes:
        return np.array(rows[1:])
    if rows and all(len(row) == 3 and set(row[:2]) <= set(range(classes)) for row in rows):
        costs = 1 - np.eye(classes)
        for actual, predicted, cost in rows:
            costs[int(actual), int(predicted)] = cost
        return costs
    raise error_at(
        path,
        f"expected the line '{classes} {classes}' and then {classes} rows of {classes} costs, "
        "a row for each actual class and a column for each predicted one",
    )


def _cost(word: str, source: str, line: int) -> float:
    try:
        if np.isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    raise error_at(source, f"{quoted(word)} is not a cost; write plain numbers, separated by spaces", line)
