"""A kNN prediction explained: the neighbours, their votes, the tally and each distance."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ibk.core.arrays import divide
from ibk.core.kernels import KERNEL_FORMULAS
from ibk.errors import counted
from ibk.formats.cells import cell_values
from ibk.learners.account import Account, Working
from ibk.model.explain import Explanation
from ibk.report.describe import (
    row_columns,
    value_style,
)
from ibk.report.explain.working import attribute_records, formula, value_text, working_table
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
        self._predicted = cell_values(self._target, explanation.prediction.values)[0]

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
                **self._facts(account.rival, 0),
                "attributes": attribute_records(account.rival, 0, self._train),
            },
        }

    def records(self) -> list[Mapping[str, Any]]:
        votes = self._account.votes
        return [
            {**self._facts(self._account.neighbours, place), "vote": vote, "vote_share": share}
            for place, (vote, share) in enumerate(zip(votes, divide(votes, votes.sum()), strict=True))
        ]

    def _facts(self, working: Working, place: int) -> dict[str, Any]:
        row = self._train.take(working.rows[[place]])
        return {
            "row": int(row.numbers[0]),
            "id": None if row.ids is None else row.ids[0],
            "target": cell_values(self._target, row.target)[0],
            "distance": working.distances[place],
            "weight": row.weights[0],
        }

    def _name(self, working: Working, place: int) -> str:
        facts = self._facts(working, place)
        return (
            f"Row {facts['row']}"
            + (f" ({facts['id']})" if facts["id"] else "")
            + f", {value_text(facts['target'])}"
        )

    def _neighbour_table(self) -> Table:
        account, most = self._account, max(_MOST_LISTED, self._worked)
        rows, count = self._train.take(account.neighbours.rows[:most]), len(account.votes)
        shares = divide(account.votes, account.votes.sum())[:most].tolist()
        columns: list[tuple[Heading, Sequence[Any]]] = [
            *row_columns(rows),
            (Heading(self._target.name, value_style(self._target)), cell_values(self._target, rows.target)),
            (Heading("Distance", "number"), account.neighbours.distances[:most].tolist()),
            *([(Heading("Weight", "number"), rows.weights.tolist())] if (rows.weights != 1).any() else []),
            (Heading("Vote", "number"), account.votes[:most].tolist()),
            (Heading("Share", "percent"), shares),
            (Heading("", "bar"), shares),
        ]
        extra = count - account.k
        remarks = [f"{extra} more than k, tied with the last"] * (extra > 0) + [
            f"the nearest {most} shown"
        ] * (count > most)
        return Table.of_columns(
            counted(count, "neighbour"), columns, "; ".join([self._vote_rule(), *remarks])
        )

    def _vote_rule(self) -> str:
        options, distances = self._model.options, self._account.neighbours.distances
        if options.weka and options.weighting != "none":
            return (
                f"vote = {_WEKA_VOTES[options.weighting]}, d = distance / √{len(self._train.schema.inputs)}"
            )
        if options.weighting.startswith("inverse") and distances[0] == 0:
            return "rows at distance 0 share the whole vote"
        rule = "vote = " + _VOTES[options.weighting].format(widest=shown(self._account.widest, "number"))
        if (
            options.weighting not in (*_WEKA_VOTES.keys() - {"similarity"}, "gaussian")
            and distances[0] >= self._account.widest
        ):
            return rule + " is nowhere above 0, so all count equally"
        return rule + " × weight" * bool((self._train.weights != 1).any())

    def _count(self) -> list[Section]:
        account = self._account
        if not self._target.has_labels:
            working = f"Σ share × {self._target.name} = {value_text(self._predicted)}"
            return [Line([Span("Weighted mean", "strong"), working], "  ")]
        labels, probabilities = self._target.labels, self._explanation.prediction.probabilities[0]
        ranked = [code for code in np.argsort(-account.tally, kind="stable") if account.tally[code]][
            :_MOST_LISTED
        ]
        rows = [
            (labels[code], account.tally[code], probabilities[code], probabilities[code]) for code in ranked
        ]
        headings = [
            Heading("Class"),
            Heading("Votes", "number"),
            Heading("Probability", "decimal"),
            Heading("", "bar"),
        ]
        remark = f"each class starts with 1/{self._train.size}" * self._model.options.weka
        sections: list[Section] = [Table("Tally", headings, rows, remark=remark)]
        if account.tie_rule:
            tied = " and ".join(labels[code] for code in account.tied)
            tie = f"{tied} tie; {self._predicted} {_TIE_RULES[account.tie_rule]}."
            sections.append(Line([Span("Tie", "strong"), tie], "  "))
        if account.rival:
            rival = f"{self._name(account.rival, 0)}, at {shown(account.rival.distances[0], 'number')}"
            sections.append(Line([Span("Nearest of another class", "strong"), rival], "  "))
        return sections
