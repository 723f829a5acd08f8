"""The steps from a learner's answer to the prediction: calibration, weights, costs, a threshold, and a region."""

from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.arrays import Floats
from ibk.evaluation.units import error_unit
from ibk.formats.cells import cell_values
from ibk.report.describe import error_text
from ibk.report.explain.tables import MOST_LISTED
from ibk.report.rows import figure_column
from ibk.report.sections import Heading, Line, Section, Span, TableSection, format_value

if TYPE_CHECKING:
    from ibk.inspection.explanation import Explanation

_PARTS = ("constant", "disagreement", "distance")


class DecisionReport:
    """The part of an explanation that all learners share, for a model that has any of those steps."""

    def __init__(self, explanation: "Explanation") -> None:
        assert explanation.decision
        self._explanation, self._details = explanation, explanation.decision
        self._schema, self._prediction = explanation.model.train.schema, explanation.prediction
        self._share = f"{100 * (explanation.model.options.confidence or 0):.10g}%"

    def region_fields(self) -> dict[str, Any]:
        """`lower` and `upper`, or `set`; nothing without --confidence."""
        if (region := self._prediction.region) is None:
            return {}
        if self._schema.classes:
            return {"set": list(compress(self._schema.classes, region[0]))}
        return dict(zip(("lower", "upper"), cell_values(self._schema.target, region[0]), strict=True))

    def region_phrases(self) -> list[str]:
        """The interval or the set in words, if there is one."""
        if "set" in (fields := self.region_fields()):
            return [f"{self._share} set: {', '.join(fields['set'])}"]
        ends = (format_value(end, "number") for end in fields.values())
        return [f"{self._share} interval {' to '.join(ends)}"] if fields else []

    def sections(self) -> list[Section]:
        if not self._schema.classes:
            return [self._interval()]
        shares = self._prediction.probabilities[0]
        chosen = {int(self._prediction.values[0]), *np.argsort(-shares, kind="stable")[:MOST_LISTED].tolist()}
        codes = sorted(chosen, key=lambda code: (-shares[code], code))
        columns = [(Heading("Class"), [self._schema.classes[code] for code in codes])]
        columns += [
            figure_column(
                name.replace("_", " ").capitalize(),
                "number" if "cost" in name or name == "weight" else "decimal",
                each[codes],
            )  # type: ignore[misc]
            for name, each in self._steps().items()
        ]
        return [TableSection.of_columns("Decision", columns), Line(self._reasons(), " ")]

    def document(self) -> dict[str, Any]:
        details, labels = self._details, self._schema.classes
        if details.interval_parts is not None:
            parts = dict(zip(_PARTS, details.interval_parts / error_unit(self._schema).size, strict=True))
            return {**self.region_fields(), "decision": {"half_width": parts}}
        steps = {name: dict(zip(labels, each, strict=True)) for name, each in self._steps().items()}
        rules = {"threshold": details.threshold, "least_in_set": details.least_in_set}
        return {**self.region_fields(), "decision": steps | {n: v for n, v in rules.items() if v is not None}}

    def _steps(self) -> dict[str, Floats]:
        """Each class's figure at every step that the model takes."""
        details = self._details
        steps = {
            "estimated": details.estimated,
            "calibrated": details.calibrated,
            "weight": details.class_weights,
            "weighted": None if details.class_weights is None else self._prediction.probabilities[0],
            "expected_cost": details.expected_costs,
        }
        return {name: each for name, each in steps.items() if each is not None}

    def _reasons(self) -> list[str]:
        details, predicted = self._details, self._explanation.predicted
        reason = f"{predicted} is the most probable."
        if details.expected_costs is not None:
            reason = f"{predicted} has the least expected cost."
        elif details.positive is not None:
            label = self._schema.classes[details.positive]
            share = self._prediction.probabilities[0, details.positive]
            verb = "reaches" if label == predicted else "is below"
            reason = f"{label}, at {share:.4g}, {verb} the threshold of {details.threshold:.4g}."
        if details.least_in_set is None:
            return [reason]
        others = f", and any other from a probability of about {details.least_in_set:.3g}"
        rule = " alone" if details.least_in_set > 1 else others
        holds = f"The set has the predicted and the most probable class{rule}."
        return [reason, holds, f"That covered {self._share} of left-out training rows."]

    def _interval(self) -> Line:
        assert self._details.interval_parts is not None
        parts = self._details.interval_parts / error_unit(self._schema).size
        constant, disagreement, distance = (format_value(part, "number") for part in parts)
        words = [
            f"± {error_text(parts.sum(), self._schema)} = {constant} for any row",
            f"+ {disagreement} for how the {self._details.neighbourhood_size} nearest rows disagree",
            f"+ {distance} for how far they are.",
            f"That covered {self._share} of left-out training rows.",
        ]
        return Line([Span("Interval", "strong"), *words], " ")
