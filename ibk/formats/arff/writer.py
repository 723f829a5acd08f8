"""Writing ARFF that WEKA opens."""

from collections.abc import Sequence
from typing import TextIO

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Attribute
from ibk.formats.arff.header import TARGET_COMMENT
from ibk.formats.arff.tokens import quote
from ibk.formats.sheet import Texts, number_text
from ibk.runtime.blocks import slices


def write_arff(
    file: TextIO,
    relation: str,
    attributes: Sequence[Attribute],
    columns: Sequence[Texts],
    weights: Floats,
    target: str | None = None,
) -> None:
    """Writes a whole file. A date's `spelling` is the pattern of its cells, and `target` is named in a comment."""
    if target is not None:
        file.write(f"{TARGET_COMMENT}{quote(target)}\n")
    file.write(f"@relation {quote(relation)}\n\n")
    for attribute in attributes:
        weight = "" if attribute.weight == 1 else f" {{{number_text(attribute.weight)}}}"
        file.write(f"@attribute {quote(attribute.name)} {_type(attribute)}{weight}\n")
    file.write("\n@data\n")
    escaped = [
        np.array([*(texts.cells if attribute.kind == "numeric" else map(quote, texts.cells)), "?"], object)
        for attribute, texts in zip(attributes, columns, strict=True)
    ]
    for block in slices(len(weights), 1_000_000 // len(columns)):
        cells = [each[texts.codes[block]].tolist() for each, texts in zip(escaped, columns, strict=True)]
        ends = [
            "\n" if weight == 1 else f",{{{number_text(weight)}}}\n" for weight in weights[block].tolist()
        ]
        file.writelines(",".join(row) + end for row, end in zip(zip(*cells, strict=True), ends, strict=True))


def _type(attribute: Attribute) -> str:
    if attribute.kind == "date":
        pattern = attribute.spelling.replace("\\", "\\\\").replace('"', '\\"')
        return f'date "{pattern}"'
    if attribute.kind == "text":
        return "string"
    return "{" + ",".join(map(quote, attribute.labels)) + "}" if attribute.has_labels else "numeric"
