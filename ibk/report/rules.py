"""The boxes of an NNge model as rules."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Attribute
from ibk.errors import counted
from ibk.formats.cells import cell_values
from ibk.model.fit import Model
from ibk.report.sections import Heading, Section, Span, Table, shown

if TYPE_CHECKING:
    from ibk.learners.nnge import Exemplars

_MOST_RULES = 50


def rules(model: Model, boxes: Iterable[int] | None = None) -> list[dict[str, Any]]:
    """Largest first. Conditions that every training row meets are left out."""
    learner = cast("Exemplars", model.learner)
    attributes, rows = learner.train.schema.inputs, learner.metric.rows
    scale = learner.metric.scale
    kinds = {c: len(np.unique(rows[:, c])) for c in learner.nominal.tolist()}
    medians = dict(zip(learner.numeric.tolist(), learner.medians, strict=True))
    found = []
    for box in range(len(learner.sizes)) if boxes is None else boxes:
        inside, conditions = rows[learner.boxes.members[box]], []
        for column, values in enumerate(inside.T):
            attribute = attributes[learner.metric.columns[column]]
            if column in kinds:
                conditions.append(_among(attribute, np.unique(values), kinds[column]))
            else:
                filled = np.where(np.isnan(values), medians[column], values)
                conditions.append(
                    _between(attribute, filled, scale.low[column], scale.high[column], scale.constant[column])
                )
        label = learner.train.schema.classes[learner.boxes.classes[box]]
        found.append(
            {
                "rule": box + 1,
                "class": label,
                "rows": learner.sizes[box],
                "conditions": list(filter(None, conditions)),
            }
        )
    return found


def _among(attribute: Attribute, codes: Floats, in_training: int) -> str:
    labels = [shown(label, "value") or "?" for label in cell_values(attribute, codes)]
    if len(labels) == in_training:
        return ""
    return (
        f"{attribute.name} = {labels[0]}"
        if len(labels) == 1
        else f"{attribute.name} in {{{', '.join(labels)}}}"
    )


def _between(attribute: Attribute, values: Floats, least: float, most: float, constant: bool) -> str:
    ends = np.array([values.min(), values.max()])
    if constant or (ends[0] <= least and ends[1] >= most):
        return ""
    low, high = (shown(end, "value") for end in cell_values(attribute, ends))
    return f"{attribute.name} = {low}" if low == high else f"{low} ≤ {attribute.name} ≤ {high}"


def rule_text(rule: dict[str, Any]) -> str:
    return " and ".join(rule["conditions"]) or "always"


def rule_sections(model: Model, most: int = _MOST_RULES) -> list[Section]:
    if model.options.model != "nnge":
        return []
    count = model.facts()["boxes"]
    rows = [
        (rule["rule"], Span(rule["class"], "strong"), rule["rows"], rule_text(rule))
        for rule in rules(model, range(min(count, most)))
    ]
    headings = [Heading("#", "count"), Heading("Class"), Heading("Rows", "count"), Heading("If")]
    remark = f"the {most} largest; `ibk train --format json` lists all" if count > most else ""
    return [Table(f"{counted(count, 'rule')} from all rows", headings, rows, remark=remark)]
