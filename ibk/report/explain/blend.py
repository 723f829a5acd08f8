"""A prediction of `--model auto` explained: the training rows with the largest votes, and what each view says."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ibk.core.arrays import sum_by
from ibk.errors import counted
from ibk.formats.cells import cell_values
from ibk.model.blend.blend import BlendAccount
from ibk.model.explain import Explanation
from ibk.report.describe import row_columns, value_style
from ibk.report.explain.working import input_values, value_text
from ibk.report.sections import Heading, Section, Table
from ibk.report.views import view_phrases

_LEAST_LISTED = 10
_MOST_DIFFERENCES = 3


class View:
    def __init__(self, explanation: Explanation, worked: int) -> None:
        self._explanation, self._listed = explanation, max(worked, _LEAST_LISTED)
        self._account: BlendAccount = explanation.account
        self._voters = explanation.model.learner.train.take(self._account.rows)
        self._target = self._voters.schema.target

    def sections(self) -> list[Section]:
        votes, top = self._account.votes, self._voters.take(slice(self._listed))
        columns = [
            *row_columns(top),
            (Heading(self._target.name, value_style(self._target)), cell_values(self._target, top.target)),
            (Heading("Vote", "decimal"), votes[: top.size].tolist()),
            (Heading("Differs from the query in"), [self._differences(row) for row in range(top.size)]),
        ]
        remark = f"of {counted(len(votes), 'row')}, whose votes sum to 1; a vote can be negative"
        sections: list[Section] = [Table.of_columns("Largest votes", columns, remark)]
        if self._target.has_labels:
            shares = self._explanation.prediction.probabilities[0]
            ranked = [
                code for code in np.argsort(-shares, kind="stable")[:_LEAST_LISTED] if shares[code] >= 5e-4
            ]
            rows = [
                (self._target.labels[code], self._tally()[code], shares[code], shares[code])
                for code in ranked
            ]
            headings = [
                Heading("Class"),
                Heading("Votes", "decimal"),
                Heading("Probability", "decimal"),
                Heading("", "bar"),
            ]
            sections.append(Table("Tally", headings, rows, remark="a total below 0 counts as 0"))
        views = [(view["share"], view["description"], view["predicted"]) for view in self._views()]
        headings = [Heading("Share", "percent"), Heading("View"), Heading("Says", value_style(self._target))]
        return [*sections, Table("Views averaged", headings, views)]

    def document(self) -> dict[str, Any]:
        tally = dict(zip(self._target.labels, self._tally(), strict=True)) if self._target.has_labels else {}
        return {"neighbours": self.records(), "tally": tally, "views": self._views()}

    def records(self) -> list[Mapping[str, Any]]:
        voters = self._voters
        ids = [None] * voters.size if voters.ids is None else voters.ids.tolist()
        columns = zip(
            voters.numbers.tolist(),
            ids,
            cell_values(self._target, voters.target),
            self._account.votes,
            strict=True,
        )
        return [dict(zip(("row", "id", "target", "vote"), row, strict=True)) for row in columns]

    def _tally(self) -> list[float]:
        return sum_by(self._voters.codes, self._account.votes, len(self._target.labels)).tolist()

    def _views(self) -> list[dict[str, Any]]:
        facts, fitted = self._explanation.model.facts(), self._account.fitted
        says = cell_values(
            self._target, fitted.argmax(axis=1) * 1.0 if self._target.has_labels else fitted[:, 0]
        )
        views = zip(facts["views"], view_phrases([facts]), says, strict=True)
        return [{**view, "description": phrase, "predicted": predicted} for view, phrase, predicted in views]

    def _differences(self, row: int) -> str:
        asked, values = input_values(self._explanation.query, 0), input_values(self._voters, row)
        differing = [
            f"{name} = {value_text(value)}" for name, value in values.items() if value != asked[name]
        ]
        rest = len(differing) - _MOST_DIFFERENCES
        return (", ".join(differing[:_MOST_DIFFERENCES]) or "nothing") + f" +{rest}" * (rest > 0)
