"""Writing ARFF that WEKA opens."""

from collections.abc import Sequence
from typing import TextIO

import numpy as np

from ibk.core.arrays import Floats, slices
from ibk.core.dataset import Attribute
from ibk.formats.arff.tokens import quote
from ibk.formats.cells import cell_texts
from ibk.formats.sheet import number_text


def write_arff(
    file: TextIO, relation: str, attributes: Sequence[Attribute], columns: Sequence[Floats], weights: Floats
) -> None:
    file.write(f"@relation {quote(relation)}\n\n")
    units = [
        "ms" if attribute.kind == "date" and np.nansum(values % 1000) else "s"
        for attribute, values in zip(attributes, columns, strict=True)
    ]
    for attribute, unit in zip(attributes, units, strict=True):
        weight = "" if attribute.weight == 1 else f" {{{number_text(attribute.weight)}}}"
        file.write(f"@attribute {quote(attribute.name)} {_type(attribute, unit)}{weight}\n")
    file.write("\n@data\n")
    for block in slices(len(weights), 1_000_000 // len(columns)):
        cells = [
            cell_texts(attribute, values[block], "?", quote, unit)
            for attribute, values, unit in zip(attributes, columns, units, strict=True)
        ]
        ends = [
            "\n" if weight == 1 else f",{{{number_text(weight)}}}\n" for weight in weights[block].tolist()
        ]
        file.writelines(",".join(row) + end for row, end in zip(zip(*cells, strict=True), ends, strict=True))


def _type(attribute: Attribute, unit: str) -> str:
    if attribute.kind == "date":
        return "date \"yyyy-MM-dd'T'HH:mm:ss" + ('.SSS"' if unit == "ms" else '"')
    if attribute.kind == "text":
        return "string"
    return "{" + ",".join(map(quote, attribute.labels)) + "}" if attribute.has_labels else "numeric"
