"""A local regression explained: the fitted function term by term, and the neighbours it was fitted to."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ibk.core.kernels import KERNEL_FORMULAS
from ibk.errors import counted
from ibk.formats.cells import cell_values
from ibk.learners.local.account import LocalAccount
from ibk.model.explain import Explanation
from ibk.report.describe import row_columns, value_style
from ibk.report.explain.working import formula, working_table
from ibk.report.sections import Heading, Line, Section, Span, Table, shown

_MOST_TERMS = 25
_MOST_LISTED = 10


class View:
    def __init__(self, explanation: Explanation, worked: int) -> None:
        self._explanation = explanation
        self._worked = worked
        self._account: LocalAccount = explanation.account
        self._train = explanation.model.learner.train
        self._target = self._train.schema.target

    def sections(self) -> list[Section]:
        neighbours, query = self._account.neighbours, self._explanation.query
        sections: list[Section] = [self._term_table()]
        if self._account.restrained:
            held = "Inputs more than one training range outside the training values are held at that limit."
            sections.append(Line([Span(held, "quiet")]))
        if self._target.has_labels:
            sections.append(class_table(self._explanation, self._account.fitted))
        numbers = self._train.numbers[neighbours.rows[: self._worked]]
        worked = [
            working_table(f"Row {number}", neighbours, place, self._train, query)
            for place, number in enumerate(numbers)
        ]
        return [*sections, self._neighbour_table(), *[formula(neighbours)] * bool(worked), *worked]

    def document(self) -> dict[str, Any]:
        account = self._account
        return {
            "local_mean": account.mean,
            "coefficients": [term._asdict() for term in account.terms],
            "fitted": dict(zip(self._target.labels, account.fitted, strict=True)),
            "neighbours": self.records(),
        }

    def records(self) -> list[Mapping[str, Any]]:
        account = self._account
        rows = self._train.take(account.neighbours.rows)
        columns = {
            "row": rows.numbers.tolist(),
            "id": [None] * rows.size if rows.ids is None else rows.ids,
            "target": cell_values(self._target, rows.target),
            "distance": account.neighbours.distances,
            "weight": account.weights,
            "vote": account.votes,
        }
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def _term_table(self) -> Table:
        """A term that is constant among the neighbours has no coefficient, and is left out."""
        account, options = self._account, self._explanation.model.options
        terms = sorted(
            (term for term in account.terms if term.coefficient), key=lambda t: -abs(t.contribution)
        )
        blanks, rest = [None] * 3, terms[_MOST_TERMS:]
        rows: list[Sequence[Any]] = [["Weighted mean", *blanks, account.mean], *terms[:_MOST_TERMS]]
        if rest:
            rows.append(
                [Span(counted(len(rest), "other"), "quiet"), *blanks, sum(t.contribution for t in rest)]
            )
        predicted = cell_values(self._target, self._explanation.prediction.values)[0]
        subject = self._target.name + f" = {predicted}" * self._target.has_labels
        return Table(
            f"Local {'line' if options.degree == 1 else 'quadratic'} for {subject}",
            [
                Heading("Term"),
                *(Heading(name, "number") for name in ("Query", "Centre", "Coefficient", "Adds")),
            ],
            rows,
            ["Sum", *blanks, account.mean + sum(term.contribution for term in terms)],
            "adds = coefficient × (query − centre)" + "; Δx = x − its centre" * (options.degree == 2),
        )

    def _neighbour_table(self) -> Table:
        account, most = self._account, max(_MOST_LISTED, self._worked)
        rows, count = self._train.take(account.neighbours.rows[:most]), len(account.votes)
        columns: list[tuple[Heading, Sequence[Any]]] = [
            *row_columns(rows),
            (Heading(self._target.name, value_style(self._target)), cell_values(self._target, rows.target)),
            (Heading("Distance", "number"), account.neighbours.distances[:most].tolist()),
            (Heading("Weight", "number"), account.weights[:most].tolist()),
            (Heading("Vote", "number"), account.votes[:most].tolist()),
        ]
        options, remarks = self._explanation.model.options, ["Σ vote × value gives the same fit"]
        if options.weighting in KERNEL_FORMULAS and not options.weka:
            kernel = f"weight = {KERNEL_FORMULAS[options.weighting]}"
            remarks.insert(0, f"{kernel}, u = distance / {shown(account.reach, 'number')}")
        remarks += [f"the nearest {most} shown"] * (count > most)
        return Table.of_columns(counted(count, "neighbour"), columns, "; ".join(remarks))


def class_table(explanation: Explanation, fitted: np.ndarray) -> Table:
    """For any model that fits an indicator of each class."""
    labels, probabilities = explanation.model.train.schema.classes, explanation.prediction.probabilities[0]
    ranked = np.argsort(-fitted, kind="stable")[:_MOST_LISTED]
    return Table(
        "Classes",
        [
            Heading("Class"),
            Heading("Fitted", "decimal"),
            Heading("Probability", "decimal"),
            Heading("", "bar"),
        ],
        [(labels[code], fitted[code], probabilities[code], probabilities[code]) for code in ranked],
        remark="probabilities are shares of the fitted values above 0",
    )
