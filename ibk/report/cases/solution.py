"""The report of `ibk cases solve`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ibk.cases.case import Value, value_key, written
from ibk.cases.fact import Fact
from ibk.cases.retrieve import QueryFact
from ibk.cases.reuse import Target, Vote
from ibk.cases.solve import Solution
from ibk.errors import counted
from ibk.options.cases import SolveOptions
from ibk.report.describe import option_fields
from ibk.report.rows import value_text
from ibk.report.sections import Heading, Line, Section, Span, TableSection, format_value
from ibk.runtime.blocks import slices

_CASES_ABREAST = 3
_MOST_FACTS = 15  # beyond these, facts on which the shown cases all match share a row
_MOST_NAMED = 4
_LONGEST_CELL = 60


class SolutionReport:
    """The inferred facts, the nearest cases, and how each of those compares with the query fact by fact."""

    def __init__(self, solution: Solution, options: SolveOptions) -> None:
        self._solution, self._options = solution, options
        self._base, self._clues = solution.base, solution.retrieval.query_facts
        count = self._base.size if options.show == "all" else int(options.show)
        self._rows: list[int] = solution.cases(count).tolist()

    def sections(self) -> list[Section]:
        base = self._base
        about: list[Span | str] = [
            Span(os.path.basename(base.name), "title"),
            f"{counted(base.size, 'case')}, {counted(len(base.facts), 'fact')}",
            f"k = {self._options.k}",
            *([os.path.basename(base.knowledge.name)] if base.knowledge.name else []),
        ]
        sections: list[Section] = [
            Line(about, " · "),
            *(self._answer(*pair) for pair in self._solution.votes),
        ]
        if question := self._solution.question:
            values = [_short(value) for value in question.values]
            sections.append(
                Line(
                    [
                        Span(f"Ask next: {question.fact.name}", "title"),
                        f"({_some(values)})",
                        Span(f"to tell apart the {question.contenders:,} closest cases", "quiet"),
                    ],
                    " ",
                )
            )
        if self._rows:
            sections.append(self._nearest())
            sections += [self._why(self._rows[part]) for part in slices(len(self._rows), _CASES_ABREAST)]
        return sections

    def document(self) -> dict[str, Any]:
        base, votes, question = self._base, self._solution.votes, self._solution.question
        return {
            "data": {"name": base.name, "cases": base.size, "facts": [f.name for f in base.facts.values()]},
            "options": option_fields(self._options),
            "answers": {target.fact.name: target.value(vote.outcome, vote.voters) for target, vote in votes},
            "support": {target.fact.name: self._support(target, vote) for target, vote in votes},
            "ask": question
            and {
                "fact": question.fact.name,
                "about": question.about.name,
                "bits": question.bits,
                "values": question.values,
            },
            "cases": [self._case(row) for row in self._rows],
        }

    def records(self) -> list[Mapping[str, Any]]:
        records: list[Mapping[str, Any]] = []
        for target, vote in self._solution.votes:
            answer, support = target.value(vote.outcome, vote.voters), self._support(target, vote)
            records.append(
                {
                    "fact": target.fact.name,
                    "answer": written(answer) if isinstance(answer, tuple) else answer,
                    "share": support["share"],
                    "similarity": support["similarity"],
                    "voters": len(vote.voters),
                }
            )
        return records or [
            {"case": self._base.case_name(row), "similarity": self._score(row)} for row in self._rows
        ]

    def _score(self, row: int) -> float:
        return float(self._solution.retrieval.similarities[row])

    def _support(self, target: Target, vote: Vote) -> dict[str, Any]:
        tally = np.empty(0) if target.is_numeric else target.tally(vote)
        ranked = sorted(np.flatnonzero(tally).tolist(), key=lambda code: (code != vote.outcome, -tally[code]))
        return {
            "share": tally[ranked[0]] if ranked else None,
            "similarity": self._score(vote.voters[0]) if len(vote.voters) else None,
            "voters": [self._base.case_name(row) for row in vote.voters.tolist()],
            "votes": [{"value": target.classes[code], "share": tally[code]} for code in ranked],
        }

    def _case(self, row: int) -> dict[str, Any]:
        why = [
            {
                "fact": clue.fact.name,
                "kind": clue.fact.kind,
                "query": clue.value,
                "case": clue.fact.value_of(row),
                "weight": clue.share,
                "similarity": clue.similarity(row),
            }
            for clue in self._clues
        ]
        held = ((fact.name, fact.value_of(row)) for fact in self._base.facts.values())
        return {
            "case": self._base.case_name(row),
            "number": row + 1,
            "line": self._base.cases[row].line,
            "similarity": self._score(row),
            "facts": {name: value for name, value in held if value is not None},
            "why": why,
        }

    def _answer(self, target: Target, vote: Vote) -> Line:
        name = Span(target.fact.name + ":", "strong")
        answer = target.value(vote.outcome, vote.voters)
        if answer is None:
            return Line([name, Span("unknown", "bad")], " ")
        support = self._support(target, vote)
        voters = _some(support["voters"])
        if len(vote.voters) == 1:
            reason = f"from case {voters}"
        elif target.is_numeric:
            reason = f"the weighted mean of cases {voters}"
        else:
            reason = f"{support['share']:.0%} of the vote of cases {voters}"
            if others := [f"{_short(each['value'])} {each['share']:.0%}" for each in support["votes"][1:]]:
                reason += f"; then {_some(others)}"
        text = format_value(answer, "number") if isinstance(answer, float) else written(answer) or "none"
        return Line([name, Span(text, "good"), Span(f"({reason})", "quiet")], " ")

    def _nearest(self) -> TableSection:
        asked = [target.fact for target, _ in self._solution.votes][:_CASES_ABREAST]
        asked = [fact for fact in asked if fact.kind != "text"] or asked[:1]
        headings = [Heading("Case"), Heading("Similarity", "decimal"), Heading("", "bar")]
        rows = [
            [self._base.case_name(row), self._score(row), self._score(row), *(_held(f, row) for f in asked)]
            for row in self._rows
        ]
        return TableSection("Nearest cases", [*headings, *(Heading(fact.name) for fact in asked)], rows)

    def _why(self, rows: Sequence[int]) -> TableSection:
        first = rows[0] == self._rows[0]
        return TableSection(
            "Why" if first else "",
            [
                *(Heading("Fact"), Heading("Weight", "decimal"), Heading("Query")),
                *(Heading(self._base.case_name(row)) for row in rows),
            ],
            list(self._fact_rows(rows)),
            ["Similarity", "", "", *(Span(f"{self._score(row):.3f}", "strong") for row in rows)],
            "each fact's similarity and the case's value; ✓ is the same value" if first else "",
        )

    def _fact_rows(self, rows: Sequence[int]) -> Iterator[list[Any]]:
        same, matched = Span("✓", "good"), []
        for clue in self._clues:
            cells = [_comparison(clue, row) or same for row in rows]
            if len(self._clues) > _MOST_FACTS and all(cell is same for cell in cells):
                matched.append(clue.share)
            else:
                yield [clue.fact.name, clue.share, _short(clue.value), *cells]
        if matched:
            yield [Span(counted(len(matched), "other fact"), "quiet"), sum(matched), "", *[same] * len(rows)]


def _comparison(clue: QueryFact, row: int) -> Span | None:
    value, similarity = clue.fact.value_of(row), clue.similarity(row)
    if value is None:
        return Span("not given", "quiet")
    if similarity == 1 and value_key(value) == value_key(clue.value):
        return None
    return Span(f"{similarity:.2f} {_short(value)}", "" if similarity else "quiet")


def _held(fact: Fact, row: int) -> str:
    value = fact.value_of(row)
    return "–" if value is None else _short(value)


def _short(value: Value) -> str:
    return value_text(written(value) or "none", _LONGEST_CELL)


def _some(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    rest = len(names) - _MOST_NAMED
    separator = "; " if any("," in name for name in names) else ", "
    return separator.join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
