"""Making compound inputs, taking them apart into columns, and bringing those of several files together."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes
from ibk.core.columns import list_name
from ibk.core.vectors import Vectors
from ibk.errors import caution
from ibk.runtime.memory import require_memory

if TYPE_CHECKING:
    from ibk.core.dataset import Attribute, Dataset

VECTOR_KINDS = ("sparse", "series", "place")


def with_vectors(attribute: "Attribute", rows: Vectors) -> tuple["Attribute", Floats]:
    """The attribute with the distinct ones of these vectors, and each row's code.

    A series without a value is missing, and so is a place that lacks either coordinate.
    """
    present = np.arange(len(rows))
    if attribute.kind != "sparse":
        counts = rows.where(~np.isnan(rows.values)).lengths
        present = np.flatnonzero(counts >= (2 if attribute.kind == "place" else 1))
    codes = np.full(len(rows), np.nan)
    distinct, codes[present] = (rows if len(present) == len(rows) else rows.take(present)).distinct()
    return attribute._replace(vectors=distinct), codes


def span_name(names: Sequence[str]) -> str:
    """The name of an input made of these columns: that of their list, such as v for v[1] and v[2], or their range."""
    return list_name(names[0]) or (names[0] if len(names) == 1 else f"{names[0]}…{names[-1]}")


def with_columns(data: "Dataset", columns: Iterable[tuple[Sequence["Attribute"], Floats]]) -> "Dataset":
    """The rows with other inputs, given in runs as attributes and a matrix of rows × those. They go in file order."""
    runs, matrices = zip(*columns, strict=True)
    attributes = [attribute for run in runs for attribute in run]
    inputs = matrices[0] if len(matrices) == 1 else np.hstack(matrices)
    data = replace(data, schema=data.schema._replace(inputs=tuple(attributes)), inputs=inputs)
    positions = [attribute.position for attribute in attributes]
    return data if positions == sorted(positions) else data.with_inputs(np.argsort(positions, kind="stable"))


def expanded(data: "Dataset", kinds: Collection[str] = VECTOR_KINDS) -> "Dataset":
    """The rows with each compound input of these kinds as its numeric columns."""
    attributes = data.schema.inputs
    chosen = [column for column, each in enumerate(attributes) if each.kind in kinds]
    if not chosen:
        return data
    runs = [_as_columns(data, column) for column in chosen]
    if others := [column for column in range(len(attributes)) if column not in chosen]:
        runs.append(([attributes[column] for column in others], data.inputs[:, others]))
    return with_columns(data, runs)


def _as_columns(data: "Dataset", column: int) -> tuple[list["Attribute"], Floats]:
    attribute, codes = data.schema.inputs[column], label_codes(data.inputs[:, column])
    width, present = len(attribute.components), codes >= 0
    assert attribute.vectors is not None
    # for so many columns, a learner's own arrays are as large
    copies = 4 if attribute.kind == "sparse" else 1
    require_memory(
        8 * data.size * width * copies, f"{data.name}, with a cell for each of its {width:,} columns,"
    )
    vectors = attribute.vectors.take(codes[present])
    if attribute.kind == "series" and (vectors.lengths > width).any():
        caution(
            f"{data.name}: series are cut to the {width:,} steps of the longest in training; "
            "--metric dtw compares them whole"
        )
    matrix = vectors.matrix(width)
    if not present.all():
        matrix, known = np.full((data.size, width), np.nan), matrix
        matrix[present] = known
    positions = {name: position for position, name in enumerate(data.schema.columns, 1)}
    return [type(attribute)(name, position=positions[name]) for name in attribute.components], matrix


def on_common_codes(parts: Sequence["Dataset"]) -> list["Dataset"]:
    """The parts with each compound input coded among the values that any of their rows has, and no others."""
    attributes, inputs = list(parts[-1].schema.inputs), [part.inputs.copy() for part in parts]
    for column in [column for column, attribute in enumerate(attributes) if attribute.is_compound]:
        used = [np.setdiff1d(label_codes(each[:, column]), [-1]) for each in inputs]
        attributes[column], common = _merged([part.schema.inputs[column] for part in parts], used)
        for each, old, new in zip(
            inputs, used, np.split(common, np.cumsum(list(map(len, used)))), strict=False
        ):
            present = ~np.isnan(each[:, column])
            each[present, column] = new[np.searchsorted(old, each[present, column])]
    schema = parts[-1].schema._replace(inputs=tuple(attributes))
    return [replace(part, schema=schema, inputs=each) for part, each in zip(parts, inputs, strict=True)]


def _merged(attributes: Sequence["Attribute"], used: Sequence[Ints]) -> tuple["Attribute", Ints]:
    """One attribute for the values at the `used` codes of each, and the code in it of each of those in turn."""
    pairs = list(zip(attributes, used, strict=True))
    if attributes[0].kind != "text":
        vectors, common = Vectors.join(
            [each.vectors.take(codes) for each, codes in pairs if each.vectors is not None]
        ).distinct()
        return attributes[0]._replace(vectors=vectors), common
    texts: dict[str, int] = {}
    found = [
        texts.setdefault(each.labels[code], len(texts)) for each, codes in pairs for code in codes.tolist()
    ]
    return attributes[0]._replace(labels=tuple(texts)), np.array(found, np.intp)
