"""An NNge prediction explained: the nearest rules."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.report.learners.nnge_rules import rule_text, rules
from ibk.report.sections import Heading, Section, Span, TableSection

if TYPE_CHECKING:
    from ibk.inspection.explanation import Explanation
    from ibk.learners.nnge.learner import NearestBoxes


class NNgeExplanation:
    """The `Report` of one prediction of `--model nnge`."""

    def __init__(self, explanation: "Explanation", breakdowns: int) -> None:
        nearest: NearestBoxes = explanation.details
        count = max(breakdowns, int(np.count_nonzero(nearest.decides)))
        listed = rules(explanation.model, nearest.boxes[:count].tolist())
        self._rules = [
            {**rule, "distance": distance, "decides": decides}
            for rule, distance, decides in zip(listed, nearest.distances, nearest.decides, strict=False)
        ]

    def sections(self) -> list[Section]:
        headings = [
            Heading("#", "count"),
            Heading("Class"),
            Heading("Distance", "number"),
            Heading("Rows", "count"),
            Heading("If"),
        ]
        rows = [
            (
                rule["rule"],
                Span(rule["class"], "good" if rule["decides"] else ""),
                rule["distance"],
                rule["rows"],
                rule_text(rule),
            )
            for rule in self._rules
        ]
        return [
            TableSection(
                "Nearest rules",
                headings,
                rows,
                remark="the nearest decides; rules as near vote with their rows",
            )
        ]

    def document(self) -> dict[str, Any]:
        return {"rules": self._rules}

    def records(self) -> list[Mapping[str, Any]]:
        return [{**rule, "conditions": rule_text(rule)} for rule in self._rules]
