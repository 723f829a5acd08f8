"""From a query to a design: match, compose, and elaborate what is still uncovered."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ibk.cases.design.cover import smallest_cover
from ibk.cases.design.elaborate import Chain, Rewrite, chains, rewritten
from ibk.cases.design.function import Budget, Function, Influence
from ibk.cases.design.matching import Part, placements
from ibk.cases.design.notation import Library
from ibk.errors import caution, listed

_SUBSTITUTE_STEPS = 1000  # an alternative need not be the smallest


class Link(NamedTuple):
    """A quantity, and the parts that meet at it, numbered from 1."""

    name: str
    type: str
    set_by: list[int]
    drives: list[int]
    is_input: bool
    is_output: bool


class Composition(NamedTuple):
    """The best cover of a query after some rewrites."""

    function: Function
    rewrites: list[Rewrite]
    offers: list[Part]
    parts: list[Part]
    uncovered: list[Influence]

    def cost(self) -> tuple[int, int, int]:
        """A sort key: the influences that rewrites made, then the parts, then their unused influences."""
        added = sum(len(rewrite.steps) for rewrite in self.rewrites)
        return added, len(self.parts), sum(part.spare for part in self.parts)

    def links(self) -> list[Link]:
        """Each quantity with the parts that set it and that it drives, inputs first and outputs last."""
        parts, influences = list(enumerate(self.parts, 1)), self.function.influences
        links = [
            Link(
                name,
                kind,
                [number for number, part in parts if any(i.target == name for i in part.provides)],
                [number for number, part in parts if any(i.source == name for i in part.provides)],
                all(influence.target != name for influence in influences),
                all(influence.source != name for influence in influences),
            )
            for name, kind in self.function.types.items()
        ]
        return sorted(links, key=lambda link: (link.is_output, not link.is_input))

    def substitutes(self, part: Part) -> list[list[str]]:
        """Other devices that could do what only this part does: each one that could alone, or else a few together."""
        shared = {influence for other in self.parts if other is not part for influence in other.provides}
        needed = [influence for influence in part.provides if influence not in shared]
        offers = [
            offer._replace(provides=useful)
            for offer in self.offers
            if offer.device is not part.device and (useful := tuple(i for i in offer.provides if i in needed))
        ]
        alone = sorted((o for o in offers if len(o.provides) == len(needed)), key=lambda offer: offer.spare)
        if alone or len({influence for offer in offers for influence in offer.provides}) < len(needed):
            return [[name] for name in dict.fromkeys(offer.device.name for offer in alone)]
        return [[other.device.name for other in smallest_cover(offers, needed, Budget(_SUBSTITUTE_STEPS))]]


class Design(NamedTuple):
    """The best composition for a query, with the alternatives that were considered."""

    query: Function
    library: Library
    plan: Composition
    matches: list[Part]  # each device's largest share of the query as it was asked, best first
    rivals: list[Composition]  # that cover as much by other rewrites
    bounded: bool

    @property
    def stage(self) -> str:
        """How the design was reached: exact, partial, composition, elaboration or none."""
        parts = self.plan.parts
        if self.plan.rewrites:
            return "elaboration"
        if len(parts) != 1:
            return "composition" if parts else "none"
        return "partial" if parts[0].spare or self.plan.uncovered else "exact"


def find_design(query: Function, library: Library, depth: int, max_steps: int) -> Design:
    """The best design for the query. `depth` is how many quantities elaboration may add to one influence."""
    known_types = {name for device in library.devices for name in device.types.values()}
    if strange := [quantity for quantity, name in query.types.items() if name not in known_types]:
        caution(
            f"no device has a quantity like {listed(strange)}; the library's types are "
            f"{listed(sorted(library.letter(name) for name in known_types), 20)}, "
            "and a name starts with its type or is written as inlet:Q"
        )
    # Each step has its own share of the bound, so that none can starve the next.
    budgets = matching, covering, elaborating = [Budget(max_steps // 3) for _ in range(3)]
    direct = _compose(query, {}, library, matching, covering)
    plan, rivals = _elaborate(direct, library, depth, elaborating)
    largest: dict[Function, Part] = {}
    for offer in sorted(direct.offers, key=lambda offer: (-len(offer.provides), offer.spare)):
        largest.setdefault(offer.device, offer)
    design = Design(query, library, plan, list(largest.values()), rivals, False)
    return design._replace(bounded=design.stage != "exact" and any(budget.exceeded for budget in budgets))


def _compose(
    query: Function, chosen: Mapping[Influence, Chain], library: Library, matching: Budget, covering: Budget
) -> Composition:
    """The smallest cover of the query after the chosen rewrites."""
    function, rewrites = rewritten(query, chosen, library.letter)
    devices = sorted(library.devices, key=lambda device: (len(device.influences), device.name))
    offers = [offer for device in devices for offer in placements(device, function, matching)]
    parts = smallest_cover(offers, function.influences, covering)
    provided = {influence for part in parts for influence in part.provides}
    return Composition(
        function, rewrites, offers, parts, [i for i in function.influences if i not in provided]
    )


def _elaborate(
    direct: Composition, library: Library, depth: int, budget: Budget
) -> tuple[Composition, list[Composition]]:
    """The composition after rewriting uncovered influences, and its rivals.

    Influences of one kind get the same chain: of the shortest that work, the one with fewest parts.
    """
    query, plan = direct.function, direct
    known = {kind for device in library.devices for kind in device.by_kind}
    chosen: dict[Influence, Chain] = {}
    rivals: list[Composition] = []
    for kind, influences in query.by_kind.items():
        open_ = [influence for influence in influences if influence in direct.uncovered]
        working: list[tuple[Composition, Chain]] = []
        for tried, chain in enumerate(chains(kind, known, depth) if open_ else ()):
            if working and len(chain) > len(working[0][1]):
                break
            # The first chain is tried even past the bound, so that every influence has its chance.
            if not budget.spend(_composition_steps(query, library)) and tried:
                break
            candidate = _compose(query, chosen | dict.fromkeys(open_, chain), library, budget, budget)
            if set(candidate.uncovered) <= set(plan.uncovered):
                working.append((candidate, chain))
        if working:
            working.sort(key=lambda option: option[0].cost())
            plan = working[0][0]
            chosen |= dict.fromkeys(open_, working[0][1])
            rivals += [_restricted_to(candidate, open_) for candidate, _ in working[1:]]
    return plan, rivals


def _composition_steps(query: Function, library: Library) -> int:
    """What one more composition is charged to the budget."""
    return 4 * len(library.devices) + 10 * len(query.influences)


def _restricted_to(plan: Composition, influences: Sequence[Influence]) -> Composition:
    """The composition with only the rewrites of these influences, and the parts that serve them."""
    rewrites = [rewrite for rewrite in plan.rewrites if rewrite.original in influences]
    steps = {step for rewrite in rewrites for step in rewrite.steps}
    return plan._replace(rewrites=rewrites, parts=[p for p in plan.parts if steps.intersection(p.provides)])
