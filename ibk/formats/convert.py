"""Writing a table as ARFF or CSV."""

import os
from typing import TextIO

from ibk.core.arrays import Floats
from ibk.core.binning import bin_codes, learn_bins
from ibk.core.dataset import Attribute
from ibk.errors import UsageError, caution, listed, note
from ibk.formats.arff.writer import write_arff
from ibk.formats.delimited.writer import write_csv
from ibk.formats.output import named_format
from ibk.formats.table import Table

FORMATS = ("arff", "csv")


def output_format(path: str, otherwise: str | None = None) -> str:
    """By the name, or else the given format."""
    kind = named_format(path) or otherwise or ("csv" if path == "-" else None)
    if kind not in FORMATS:
        raise UsageError(f"ibk writes ARFF and CSV; end the name {path} in .arff or .csv")
    return kind


def write_table(file: TextIO, table: Table, kind: str) -> None:
    """Columns that the options ignore are left out. Inputs to discretize are cut on all the rows."""
    attributes: list[Attribute] = []
    columns: list[Floats] = []
    bins = {}
    if any(field.attribute.binning for field in table.fields):
        bins = {attribute.name: attribute for attribute in learn_bins(table.dataset().labelled()).values()}
        note("the bins were learned from every row, so cross-validating the new file can flatter them")
    for attribute, values, _ in table.fields:
        if values is not None:
            attributes.append(bins.get(attribute.name, attribute))
            columns.append(bin_codes(bins[attribute.name], values) if attribute.name in bins else values)

    if kind == "arff":
        write_arff(
            file, os.path.basename(table.name).partition(".")[0] or "data", attributes, columns, table.weights
        )
        return
    if (table.weights != 1).any() or any(attribute.weight != 1 for attribute in attributes):
        caution("CSV has no place for weights, so they are left out; write ARFF to keep them")
    gaps = [
        a.name
        for a, values in zip(attributes, columns, strict=True)
        if any(label.strip() in ("", "?") and (values == code).any() for code, label in enumerate(a.labels))
    ]
    if gaps:
        caution(
            f"in CSV the labels '?' and '' of {listed(gaps)} will read as missing; write ARFF to keep them"
        )
    write_csv(file, attributes, columns, missing="?")
