"""A kNN prediction explained: the neighbours, their votes, the tally and each distance."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.arrays import Floats, divide
from ibk.core.conventions import conventions_for
from ibk.errors import counted
from ibk.report.comparison import comparison_table
from ibk.report.explain.breakdown import attribute_records, breakdown_sections, formula
from ibk.report.explain.tables import MOST_LISTED, class_table, is_wide, neighbour_records, neighbour_table
from ibk.report.rows import figure_column, value_text
from ibk.report.sections import Heading, Line, Section, Span, TableSection, format_value

if TYPE_CHECKING:
    from ibk.distance.breakdown import DistanceBreakdown
    from ibk.inspection.explanation import Explanation
    from ibk.learners.knn.explanation import VoteDetails

_MOST_VOTERS = 30
_TIE_RULES = {
    "nearest": "has the nearest voter",
    "commoner": "is as near, and commoner in training",
    "name": "is as near and as common, and comes first by name",
    "declared": "is declared first",
}


class KNNExplanation:
    """The `Report` of one kNN prediction. It works out the first `breakdowns` distances."""

    def __init__(self, explanation: "Explanation", breakdowns: int) -> None:
        self._explanation = explanation
        self._breakdowns = breakdowns
        self._model, self._query = explanation.model, explanation.query
        self._details: VoteDetails = explanation.details
        self._train = explanation.model.stored
        self._smooth = conventions_for(self._model.options.weka).smooth_votes
        self._target = self._train.schema.target
        self._predicted = explanation.predicted
        self._shares = divide(self._details.votes, self._details.votes.sum())

    def sections(self) -> list[Section]:
        neighbours = self._details.neighbours
        sections = [self._neighbour_table(), *self._tally_sections()]
        if is_wide(self._query) and not self._breakdowns:
            sections.append(
                comparison_table("Side by side", self._query, self._train, neighbours, MOST_LISTED)
            )
        else:
            sections.append(formula(neighbours))
        for place in range(min(self._breakdowns, len(neighbours.rows))):
            title = self._name(neighbours, place)
            sections += breakdown_sections(title, neighbours, place, self._train, self._query)
        if self._breakdowns < len(neighbours.rows):
            sections.append(
                Line([Span(f"--show {len(neighbours.rows)} works out every neighbour.", "quiet")])
            )
        return sections

    def document(self) -> dict[str, Any]:
        details, labels = self._details, self._target.labels
        return {
            "k": details.k,
            "neighbours": [
                {**record, "attributes": attribute_records(details.neighbours, place, self._train)}
                for place, record in enumerate(self.records())
            ],
            "tally": dict(zip(labels, details.tally, strict=True)),
            "tie": details.tie_rule
            and {"labels": [labels[code] for code in details.tied], "rule": details.tie_rule},
            "nearest_other_class": details.rival
            and {
                **self._records(details.rival, [0])[0],
                "attributes": attribute_records(details.rival, 0, self._train),
            },
        }

    def records(self) -> list[dict[str, Any]]:
        details = self._details
        return self._records(details.neighbours, slice(None), vote=details.votes, vote_share=self._shares)

    def _records(
        self, breakdown: "DistanceBreakdown", places: slice | list[int], **more: Floats
    ) -> list[dict[str, Any]]:
        rows = self._train.take(breakdown.rows[places])
        return neighbour_records(rows, distance=breakdown.distances[places], weight=rows.weights, **more)

    def _name(self, breakdown: "DistanceBreakdown", place: int) -> str:
        (record,) = self._records(breakdown, [place])
        identity = f" ({record['id']})" if record["id"] else ""
        return f"Row {record['row']}{identity}, {value_text(record['target'])}"

    def _neighbour_table(self) -> TableSection:
        details = self._details
        most = max(MOST_LISTED if is_wide(self._query) else _MOST_VOTERS, self._breakdowns)
        rows, count = self._train.take(details.neighbours.rows[:most]), len(details.votes)
        figures = [
            figure_column("Distance", "number", details.neighbours.distances[:most]),
            figure_column("Vote", "number", details.votes[:most]),
            figure_column("Share", "percent", self._shares[:most]),
            figure_column("", "bar", self._shares[:most]),
        ]
        if (rows.weights != 1).any():
            figures.insert(1, figure_column("Weight", "number", rows.weights))
        remarks = [self._vote_rule()]
        if count > details.k:
            remarks.append(f"{count - details.k} more than k, tied with the last")
        if count > most:
            remarks.append(f"the nearest {most} shown")
        return neighbour_table(counted(count, "neighbour"), rows, figures, remarks)

    def _vote_rule(self) -> str:
        details, weighting = self._details, self._details.weighting
        if self._smooth and weighting.scale:
            return f"vote = {weighting.ibk_formula}, d = distance / √{len(self._train.schema.inputs)}"
        if weighting.inverse_power and details.neighbours.distances[0] == 0:
            return "rows at distance 0 share the whole vote"
        rule = "vote = " + weighting.formula.format(scale=format_value(details.scale, "number"))
        if details.all_silent:
            return f"{rule} is nowhere above 0, so all count equally"
        return f"{rule} × weight" if self._train.is_weighted else rule

    def _tally_sections(self) -> list[Section]:
        details = self._details
        if not self._target.has_labels:
            working = f"Σ share × {self._target.name} = {value_text(self._predicted)}"
            return [Line([Span("Weighted mean", "strong"), working], "  ")]
        labels, tally = self._target.labels, details.tally
        voted = [code for code in np.argsort(-tally, kind="stable")[:_MOST_VOTERS] if tally[code]]
        remark = f"each class starts with 1/{self._train.size}" if self._smooth else ""
        sections: list[Section] = [
            class_table(self._explanation, "Tally", Heading("Votes", "number"), tally, voted, remark)
        ]
        if details.tie_rule:
            tied = " and ".join(labels[code] for code in details.tied)
            tie = f"{tied} tie; {self._predicted} {_TIE_RULES[details.tie_rule]}."
            sections.append(Line([Span("Tie", "strong"), tie], "  "))
        if details.rival:
            rival = f"{self._name(details.rival, 0)}, at {format_value(details.rival.distances[0], 'number')}"
            sections.append(Line([Span("Nearest of another class", "strong"), rival], "  "))
        return sections
