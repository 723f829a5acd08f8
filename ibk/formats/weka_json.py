"""The JSON that WEKA saves: a header of attributes, and rows whose values are quoted as in ARFF."""

import json
from collections.abc import Iterator
from typing import Any

from ibk.core.dataset import Attribute, Schema
from ibk.errors import error_at
from ibk.formats.arff.tokens import unquote
from ibk.formats.declared import Cell, sparse_row, weka_attribute, weka_sheet
from ibk.formats.sheet import Sheet
from ibk.formats.source import Source
from ibk.formats.text import whole_text
from ibk.options import DataOptions


def read_weka_json(source: Source, options: DataOptions, training: Schema | None) -> Iterator[Sheet]:
    """The file's rows and their weights. The attribute marked as the class is the target."""
    text = whole_text(source)
    try:
        document = json.loads(text)
        declared, instances = document["header"]["attributes"], document["data"]
        attributes = list(map(_attribute, declared))
        rows = [_row(instance, attributes) for instance in instances]
    except (KeyError, ValueError, TypeError, AttributeError, RecursionError) as fault:
        raise error_at(
            source.name, f"WEKA's JSON is cut short or damaged here ({fault}); save it again"
        ) from None
    weights = [instance.get("weight", 1) for instance in instances]
    target = next((each["name"] for each in declared if each.get("class")), None)
    yield weka_sheet(source.name, attributes, rows, weights, target, options.missing)


def _attribute(declared: dict[str, Any]) -> Attribute:
    labels = ["?" if label == "'?'" else str(label) for label in declared.get("labels", ())]
    weight = float(declared.get("weight", 1))
    return weka_attribute(str(declared["name"]), declared["type"], labels, declared.get("dateformat"), weight)


def _cell(value: str) -> Cell:
    return None if value == "?" else value and unquote(value)


def _row(instance: dict[str, Any], attributes: list[Attribute]) -> list[Cell]:
    values = list(map(str, instance["values"]))
    if not instance.get("sparse"):
        return list(map(_cell, values))
    pairs = (value.partition(":") for value in values)
    return sparse_row(attributes, {int(index): _cell(value) for index, _, value in pairs})
