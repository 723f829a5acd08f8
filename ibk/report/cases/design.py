"""The report of `ibk cases design`."""

import os
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from ibk.cases.design.elaborate import Rewrite
from ibk.cases.design.function import Influence, arrow
from ibk.cases.design.matching import Part
from ibk.cases.design.search import Design
from ibk.errors import counted
from ibk.report.sections import Heading, Line, Section, Span, TableSection

_STAGES = {"exact": "an exact match", "partial": "a partial match"}
_MOST_LISTED = 3
_PROSE_WIDTH = 38


class DesignReport:
    """The devices that a design uses, how they connect, and what could replace them."""

    def __init__(self, design: Design) -> None:
        self._design, self._plan = design, design.plan
        self._size = len(design.query.influences)

    def sections(self) -> list[Section]:
        design = self._design
        about: list[Span | str] = [
            Span(design.query.name, "title"),
            counted(self._size, "influence"),
            f"library {os.path.basename(design.library.name)}, {counted(len(design.library.devices), 'case')}",
        ]
        tables = [self._rewrites(), self._parts(), self._connections(), self._alternatives(), self._matches()]
        return [Line(about, " · "), *self._verdict(), *(table for table in tables if table.rows)]

    def document(self) -> dict[str, Any]:
        design, plan = self._design, self._plan
        return {
            "query": {"name": design.query.name, "influences": _fields(design.query.influences)},
            "library": {"name": design.library.name, "devices": len(design.library.devices)},
            "stage": design.stage,
            "complete": not plan.uncovered,
            "bounded": design.bounded,
            "cases": [_part_fields(part) | {"alternatives": plan.substitutes(part)} for part in plan.parts],
            "uncovered": _fields(plan.uncovered),
            "rewrites": _rewrite_fields(plan.rewrites),
            "quantities": [link._asdict() for link in plan.links()],
            "other_rewrites": [
                {"rewrites": _rewrite_fields(rival.rewrites), "cases": [p.device.name for p in rival.parts]}
                for rival in design.rivals
            ],
            "matches": [_part_fields(part) for part in design.matches[:_MOST_LISTED]],
        }

    def records(self) -> list[Mapping[str, Any]]:
        """A row for each influence and each part that provides it."""
        providers = [(n, part.device.name, part.provides) for n, part in enumerate(self._plan.parts, 1)]
        return [
            {"part": number, "device": name, **fields}
            for number, name, influences in [*providers, (None, None, self._plan.uncovered)]
            for fields in _fields(influences)
        ]

    def _verdict(self) -> Iterator[Line]:
        design, plan = self._design, self._plan
        parts, covered = counted(len(plan.parts), "part"), self._size - len(plan.uncovered)
        share = f"{covered} of {counted(self._size, 'influence')} covered by {parts}"
        if plan.uncovered:
            yield Line([Span("No complete design", "bad"), f"at best, {share}" if covered else ""], "   ")
            yield Line([Span("Uncovered:", "strong"), *map(str, plan.uncovered)], "   ")
        else:
            yield Line([Span(f"Solved by {_STAGES.get(design.stage, design.stage)}", "good"), share], "   ")
        if design.bounded:
            remark = "so a better design may exist; --max-steps raises it."
            yield Line([Span("The search hit its bound,", "bad"), remark], " ")

    def _rewrites(self) -> TableSection:
        types = self._plan.function.types
        rows = [
            (
                str(rewrite.original),
                _chain(rewrite),
                ", ".join(types[step.target] for step in rewrite.steps[:-1]),
            )
            for rewrite in self._plan.rewrites
        ]
        return TableSection(
            "Rewrites", [Heading("Asked for"), Heading("Becomes"), Heading("By way of")], rows
        )

    def _parts(self) -> TableSection:
        rows: list[Sequence[Any]] = []
        for number, part in enumerate(self._plan.parts, 1):
            names = {bound: own for own, bound in part.bindings.items()}
            used = {
                wanted: Influence(names[wanted[0]], wanted.sign, names[wanted[2]]) for wanted in part.provides
            }
            influences: list[tuple[Span | str, Span]] = [
                *((str(wanted), Span(str(own), "quiet")) for wanted, own in used.items()),
                *(
                    (Span("unused", "quiet"), Span(str(own), "quiet"))
                    for own in part.device.influences
                    if own not in used.values()
                ),
            ]
            prose = [Span(line, "quiet") for line in textwrap.wrap(part.device.structure, _PROSE_WIDTH)]
            rows += [["", "", "", ""]] if rows else []
            for line, (text, pair) in enumerate(
                zip_longest([Span(part.device.name, "title"), *prose], influences)
            ):
                rows.append(["" if line else str(number), text, *(pair or ("", ""))])
        return TableSection(
            "Parts", [Heading("#", "value"), *map(Heading, ("Device", "Provides", "As its own"))], rows
        )

    def _named(self, number: int) -> str:
        return f"{number} {self._plan.parts[number - 1].device.name}"

    def _ends(self, numbers: Sequence[int], otherwise: str) -> list[Span]:
        return [Span(self._named(number)) for number in numbers] or [Span(otherwise, "quiet")]

    def _connections(self) -> TableSection:
        rows: list[Sequence[Any]] = []
        for link in self._plan.links() if self._plan.parts else ():
            sources = self._ends(link.set_by, "input" if link.is_input else "–")
            sinks = self._ends(link.drives, "output" if link.is_output else "–")
            rows += zip_longest([link.name], [Span(link.type, "quiet")], sources, sinks, fillvalue="")
        return TableSection("Connections", list(map(Heading, ("Quantity", "Type", "Set by", "Drives"))), rows)

    def _alternatives(self) -> TableSection:
        rows: list[Sequence[Any]] = []
        for number, part in enumerate(self._plan.parts, 1):
            if devices := self._plan.substitutes(part):
                rows.append((self._named(number), ", or ".join(map(" + ".join, devices[:_MOST_LISTED]))))
        for rival in self._design.rivals[:_MOST_LISTED]:
            devices_in_order = " + ".join(dict.fromkeys(part.device.name for part in rival.parts))
            rows.append((str(rival.rewrites[0].original), f"{_chain(rival.rewrites[0])}: {devices_in_order}"))
        return TableSection("Alternatives", [Heading("For"), Heading("Instead")], rows)

    def _matches(self) -> TableSection:
        rows = [
            (part.device.name, f"{len(part.provides)} of {self._size}", len(part.provides) / self._size)
            for part in self._design.matches[:_MOST_LISTED]
            if len(self._plan.parts) > 1
        ]
        return TableSection(
            "Closest single devices", [Heading("Device"), Heading("Covers"), Heading("", "bar")], rows
        )


def _chain(rewrite: Rewrite) -> str:
    return " ".join([rewrite.original.source, *(f"{arrow(s.sign)} {s.target}" for s in rewrite.steps)])


def _fields(influences: Iterable[Influence]) -> list[dict[str, str]]:
    return [{"from": source, "sign": "+" if sign > 0 else "-", "to": to} for source, sign, to in influences]


def _rewrite_fields(rewrites: Iterable[Rewrite]) -> list[dict[str, Any]]:
    return [{"influence": _fields([r.original])[0], "steps": _fields(r.steps)} for r in rewrites]


def _part_fields(part: Part) -> dict[str, Any]:
    return {
        "name": part.device.name,
        "structure": part.device.structure,
        "bindings": part.bindings,
        "covers": _fields(part.provides),
        "unused": part.spare,
    }
