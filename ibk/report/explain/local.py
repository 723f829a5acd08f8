"""A local regression explained: the fitted function term by term, and the neighbours it was fitted to."""

from collections.abc import Sequence
from typing import Any

from ibk.core.kernels import KERNEL_FORMULAS
from ibk.errors import counted
from ibk.learners.local.account import LocalAccount
from ibk.model.explain import Explanation
from ibk.report.explain.tables import (
    MOST_LISTED,
    fitted_subject,
    fitted_table,
    neighbour_records,
    neighbour_table,
)
from ibk.report.explain.working import formula, working_table
from ibk.report.rows import figure_column
from ibk.report.sections import Heading, Line, Section, Span, Table, shown

_MOST_TERMS = 25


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
            sections.append(fitted_table(self._explanation, self._account.fitted))
        sections.append(self._neighbour_table())
        if self._worked:
            sections.append(formula(neighbours))
        for place, number in enumerate(self._train.numbers[neighbours.rows[: self._worked]]):
            sections.append(working_table(f"Row {number}", neighbours, place, self._train, query))
        return sections

    def document(self) -> dict[str, Any]:
        account = self._account
        return {
            "local_mean": account.mean,
            "coefficients": [term._asdict() for term in account.terms],
            "fitted": dict(zip(self._target.labels, account.fitted, strict=True)),
            "neighbours": self.records(),
        }

    def records(self) -> list[dict[str, Any]]:
        account = self._account
        rows, distances = self._train.take(account.neighbours.rows), account.neighbours.distances
        return neighbour_records(rows, distance=distances, weight=account.weights, vote=account.votes)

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
        return Table(
            f"Local {'line' if options.degree == 1 else 'quadratic'} for {fitted_subject(self._explanation)}",
            [
                Heading("Term"),
                *(Heading(name, "number") for name in ("Query", "Centre", "Coefficient", "Adds")),
            ],
            rows,
            ["Sum", *blanks, account.mean + sum(term.contribution for term in terms)],
            "adds = coefficient × (query − centre)" + "; Δx = x − its centre" * (options.degree == 2),
        )

    def _neighbour_table(self) -> Table:
        account, most = self._account, max(MOST_LISTED, self._worked)
        rows, count = self._train.take(account.neighbours.rows[:most]), len(account.votes)
        figures = [
            figure_column("Distance", "number", account.neighbours.distances[:most]),
            figure_column("Weight", "number", account.weights[:most]),
            figure_column("Vote", "number", account.votes[:most]),
        ]
        options, remarks = self._explanation.model.options, []
        if options.weighting in KERNEL_FORMULAS and not options.weka:
            kernel, reach = KERNEL_FORMULAS[options.weighting], shown(account.reach, "number")
            remarks.append(f"weight = {kernel}, u = distance / {reach}")
        remarks.append("Σ vote × value gives the same fit")
        if count > most:
            remarks.append(f"the nearest {most} shown")
        return neighbour_table(counted(count, "neighbour"), rows, figures, remarks)
