"""A prediction of `--model auto` explained: the training rows with the largest votes, and what each view says."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.arrays import Floats, sum_by
from ibk.errors import counted
from ibk.formats.cells import cell_values
from ibk.report.explain.breakdown import input_values, value_text
from ibk.report.explain.tables import MOST_LISTED, class_table, neighbour_records, neighbour_table
from ibk.report.learners.auto_summary import view_phrases
from ibk.report.rows import figure_column, value_style
from ibk.report.sections import Heading, Section, TableSection

if TYPE_CHECKING:
    from ibk.inspection.explanation import Explanation
    from ibk.learners.auto.blend import BlendDetails

_MOST_DIFFERENCES = 3


class BlendExplanation:
    """The `Report` of one prediction of `--model auto`."""

    def __init__(self, explanation: "Explanation", breakdowns: int) -> None:
        self._explanation, self._listed = explanation, max(breakdowns, MOST_LISTED)
        self._details: BlendDetails = explanation.details
        self._voters = explanation.model.stored.take(self._details.rows)
        self._target = self._voters.schema.target

    def sections(self) -> list[Section]:
        votes, top = self._details.votes, self._voters.take(slice(self._listed))
        figures = [
            figure_column("Vote", "decimal", votes[: top.size]),
            (Heading("Differs from the query in"), [self._differences(row) for row in range(top.size)]),
        ]
        remarks = [f"of {counted(len(votes), 'row')}, whose votes sum to 1", "a vote can be negative"]
        sections = [neighbour_table("Largest votes", top, figures, remarks)]
        if self._target.has_labels:
            shares = self._explanation.prediction.probabilities[0]
            likely = [
                code for code in np.argsort(-shares, kind="stable")[:MOST_LISTED] if shares[code] >= 5e-4
            ]
            heading, remark = Heading("Votes", "decimal"), "a total below 0 counts as 0"
            sections.append(class_table(self._explanation, "Tally", heading, self._tally(), likely, remark))
        views = [(view["share"], view["description"], view["predicted"]) for view in self._views()]
        headings = [Heading("Share", "percent"), Heading("View"), Heading("Says", value_style(self._target))]
        return [*sections, TableSection("Views averaged", headings, views)]

    def document(self) -> dict[str, Any]:
        tally = dict(zip(self._target.labels, self._tally(), strict=True)) if self._target.has_labels else {}
        return {"neighbours": self.records(), "tally": tally, "views": self._views()}

    def records(self) -> list[dict[str, Any]]:
        return neighbour_records(self._voters, vote=self._details.votes)

    def _tally(self) -> Floats:
        return sum_by(self._voters.codes, self._details.votes, len(self._target.labels))

    def _views(self) -> list[dict[str, Any]]:
        fitted_params, fitted = self._explanation.model.fitted_params(), self._details.fitted
        says = cell_values(
            self._target, fitted.argmax(axis=1) * 1.0 if self._target.has_labels else fitted[:, 0]
        )
        views = zip(fitted_params["views"], view_phrases([fitted_params]), says, strict=True)
        return [{**view, "description": phrase, "predicted": predicted} for view, phrase, predicted in views]

    def _differences(self, row: int) -> str:
        asked, values = input_values(self._explanation.query, 0), input_values(self._voters, row)
        differing = [
            f"{name} = {value_text(value)}" for name, value in values.items() if value != asked[name]
        ]
        rest = len(differing) - _MOST_DIFFERENCES
        return (", ".join(differing[:_MOST_DIFFERENCES]) or "nothing") + (f" +{rest}" if rest > 0 else "")
