"""XRFF, which is ARFF written as XML."""

from collections.abc import Iterator
from xml.etree import ElementTree

from ibk.core.dataset import Attribute, Schema
from ibk.errors import error_at
from ibk.formats.declared import Cell, sparse_row, weka_attribute, weka_sheet
from ibk.formats.sheet import Sheet
from ibk.formats.source import Source
from ibk.formats.text import whole_text
from ibk.options import DataOptions


def read_xrff(source: Source, options: DataOptions, training: Schema | None) -> Iterator[Sheet]:
    """The file's rows and their weights. The attribute marked as the class is the target."""
    text = whole_text(source)
    try:
        root = ElementTree.fromstring(text)
        declared = root.findall("header/attributes/attribute")
        instances = root.findall("body/instances/instance")
        attributes = list(map(_attribute, declared))
        rows = [_row(instance, attributes) for instance in instances]
    except (ElementTree.ParseError, KeyError, ValueError) as fault:
        raise error_at(
            source.name, f"the XRFF file is cut short or damaged ({fault}); save it again"
        ) from None
    weights = [instance.get("weight", 1) for instance in instances]
    target = next((each.get("name") for each in declared if each.get("class") == "yes"), None)
    yield weka_sheet(source.name, attributes, rows, weights, target, options.missing)


def _attribute(element: ElementTree.Element) -> Attribute:
    labels = [(label.text or "").strip() for label in element.findall("labels/label")]
    weight = float(element.findtext("metadata/property[@name='weight']", "1"))
    return weka_attribute(
        element.attrib["name"], element.attrib["type"], labels, element.get("format"), weight
    )


def _row(instance: ElementTree.Element, attributes: list[Attribute]) -> list[Cell]:
    cells = [None if value.get("missing") == "yes" else (value.text or "").strip() for value in instance]
    if instance.get("type") != "sparse":
        return cells
    return sparse_row(
        attributes,
        {int(value.attrib["index"]) - 1: cell for value, cell in zip(instance, cells, strict=True)},
    )
