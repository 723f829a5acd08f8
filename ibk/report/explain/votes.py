"""A kNN prediction explained: the neighbours, their votes, the tally and each distance."""

from typing import Any

import numpy as np

from ibk.core.arrays import Floats, divide
from ibk.core.kernels import KERNEL_FORMULAS
from ibk.errors import counted
from ibk.learners.account import Account, Working
from ibk.model.explain import Explanation
from ibk.report.explain.tables import class_table, neighbour_records, neighbour_table
from ibk.report.explain.working import attribute_records, formula, value_text, working_table
from ibk.report.rows import figure_column
from ibk.report.sections import Heading, Line, Section, Span, Table, shown

_MOST_LISTED = 30
_TIE_RULES = {
    "nearest": "has the nearest voter",
    "commoner": "is as near, and commoner in training",
    "name": "is as near and as common, and comes first by name",
    "declared": "is declared first",
}
_VOTES = {
    **{name: f"{formula}, u = distance / {{widest}}" for name, formula in KERNEL_FORMULAS.items()},
    "none": "1",
    "inverse": "1 / distance",
    "inverse-square": "1 / distance²",
    "similarity": "1 − distance / {widest}",
}
_REACH_ZERO = ("similarity", "linear", "epanechnikov", "tricube")
_WEKA_VOTES = {
    "none": "1",
    "inverse": "1 / (d + 0.001)",
    "inverse-square": "1 / (d + 0.001)²",
    "similarity": "1 − d",
}


class View:
    def __init__(self, explanation: Explanation, worked: int) -> None:
        self._explanation = explanation
        self._worked = worked
        self._model, self._query = explanation.model, explanation.query
        self._account: Account = explanation.account
        self._train = explanation.model.learner.train
        self._target = self._train.schema.target
        self._predicted = explanation.predicted
        self._shares = divide(self._account.votes, self._account.votes.sum())

    def sections(self) -> list[Section]:
        neighbours = self._account.neighbours
        sections = [self._neighbour_table(), *self._count(), formula(neighbours)]
        worked = [(neighbours, place) for place in range(min(self._worked, len(neighbours.rows)))]
        sections += [
            working_table(self._name(w, place), w, place, self._train, self._query) for w, place in worked
        ]
        if len(worked) < len(neighbours.rows):
            sections.append(
                Line([Span(f"--show {len(neighbours.rows)} works out every neighbour.", "quiet")])
            )
        return sections

    def document(self) -> dict[str, Any]:
        account, labels = self._account, self._target.labels
        return {
            "k": account.k,
            "neighbours": [
                {**record, "attributes": attribute_records(account.neighbours, place, self._train)}
                for place, record in enumerate(self.records())
            ],
            "tally": dict(zip(labels, account.tally, strict=True)),
            "tie": account.tie_rule
            and {"labels": [labels[code] for code in account.tied], "rule": account.tie_rule},
            "nearest_other_class": account.rival
            and {
                **self._facts(account.rival, [0])[0],
                "attributes": attribute_records(account.rival, 0, self._train),
            },
        }

    def records(self) -> list[dict[str, Any]]:
        account = self._account
        return self._facts(account.neighbours, slice(None), vote=account.votes, vote_share=self._shares)

    def _facts(self, working: Working, places: slice | list[int], **more: Floats) -> list[dict[str, Any]]:
        rows = self._train.take(working.rows[places])
        return neighbour_records(rows, distance=working.distances[places], weight=rows.weights, **more)

    def _name(self, working: Working, place: int) -> str:
        (facts,) = self._facts(working, [place])
        identity = f" ({facts['id']})" if facts["id"] else ""
        return f"Row {facts['row']}{identity}, {value_text(facts['target'])}"

    def _neighbour_table(self) -> Table:
        account, most = self._account, max(_MOST_LISTED, self._worked)
        rows, count = self._train.take(account.neighbours.rows[:most]), len(account.votes)
        figures = [
            figure_column("Distance", "number", account.neighbours.distances[:most]),
            figure_column("Vote", "number", account.votes[:most]),
            figure_column("Share", "percent", self._shares[:most]),
            figure_column("", "bar", self._shares[:most]),
        ]
        if (rows.weights != 1).any():
            figures.insert(1, figure_column("Weight", "number", rows.weights))
        remarks = [self._vote_rule()]
        if count > account.k:
            remarks.append(f"{count - account.k} more than k, tied with the last")
        if count > most:
            remarks.append(f"the nearest {most} shown")
        return neighbour_table(counted(count, "neighbour"), rows, figures, remarks)

    def _vote_rule(self) -> str:
        options, distances = self._model.options, self._account.neighbours.distances
        if options.weka and options.weighting != "none":
            return (
                f"vote = {_WEKA_VOTES[options.weighting]}, d = distance / √{len(self._train.schema.inputs)}"
            )
        if options.weighting.startswith("inverse") and distances[0] == 0:
            return "rows at distance 0 share the whole vote"
        rule = "vote = " + _VOTES[options.weighting].format(widest=shown(self._account.widest, "number"))
        if options.weighting in _REACH_ZERO and distances[0] >= self._account.widest:
            return f"{rule} is nowhere above 0, so all count equally"
        return f"{rule} × weight" if (self._train.weights != 1).any() else rule

    def _count(self) -> list[Section]:
        account = self._account
        if not self._target.has_labels:
            working = f"Σ share × {self._target.name} = {value_text(self._predicted)}"
            return [Line([Span("Weighted mean", "strong"), working], "  ")]
        labels, tally = self._target.labels, account.tally
        voted = [code for code in np.argsort(-tally, kind="stable")[:_MOST_LISTED] if tally[code]]
        remark = f"each class starts with 1/{self._train.size}" if self._model.options.weka else ""
        sections: list[Section] = [
            class_table(self._explanation, "Tally", Heading("Votes", "number"), tally, voted, remark)
        ]
        if account.tie_rule:
            tied = " and ".join(labels[code] for code in account.tied)
            tie = f"{tied} tie; {self._predicted} {_TIE_RULES[account.tie_rule]}."
            sections.append(Line([Span("Tie", "strong"), tie], "  "))
        if account.rival:
            rival = f"{self._name(account.rival, 0)}, at {shown(account.rival.distances[0], 'number')}"
            sections.append(Line([Span("Nearest of another class", "strong"), rival], "  "))
        return sections
