"""Composition: the fewest parts that provide every influence that any part can, with the fewest unused."""

import math
from collections.abc import Sequence

from ibk.cases.design.function import Budget, Influence
from ibk.cases.design.matching import Part


def smallest_cover(parts: Sequence[Part], wanted: Sequence[Influence], budget: Budget) -> list[Part]:
    """The fewest parts that provide all that can be provided of `wanted`, or the best found within the budget.

    It is branch and bound from a greedy start. Sets of influences are bit masks.
    """
    bits = {influence: 1 << place for place, influence in enumerate(wanted)}
    best_part: dict[int, Part] = {}
    for part in sorted(parts, key=lambda part: (-len(part.provides), part.spare)):
        best_part.setdefault(sum(map(bits.__getitem__, part.provides)), part)
    offers: dict[int, list[int]] = {}
    for mask, part in best_part.items():
        for influence in part.provides:
            offers.setdefault(bits[influence], []).append(mask)
    scarcest_first = sorted(offers, key=lambda bit: (len(offers[bit]), bit))
    # An influence takes up at least this share of a part.
    shares = {bit: 1 / masks[0].bit_count() for bit, masks in offers.items()}

    def cost(chosen: Sequence[int]) -> tuple[int, int]:
        return len(chosen), sum(best_part[mask].spare for mask in chosen)

    def branches(missing: int) -> list[int]:
        bit = next(bit for bit in scarcest_first if bit & missing)
        return sorted(offers[bit], key=lambda mask: (-(mask & missing).bit_count(), best_part[mask].spare))

    best: list[int] = []
    missing = everything = sum(offers)
    while missing:
        best.append(branches(missing)[0])
        missing &= ~best[-1]

    cheapest_way_to: dict[int, tuple[int, int]] = {}

    def extend(chosen: list[int], missing: int) -> None:
        nonlocal best
        count, spare = cost(chosen)
        if cheapest_way_to.get(missing, (math.inf, 0)) <= (count, spare):
            return
        cheapest_way_to[missing] = count, spare
        needed = math.ceil(sum(share for bit, share in shares.items() if bit & missing) - 1e-9)
        if (count + needed, spare) >= cost(best):
            return
        if not missing:
            best = chosen
            return
        for mask in branches(missing):
            if not budget.spend(2 + len(shares) // 8):
                return
            extend([*chosen, mask], missing & ~mask)

    extend([], everything)
    for mask in best[::-1]:  # only a search that was cut short can leave a part that does nothing
        others = [other for other in best if other != mask]
        if all(any(bit & other for other in others) for bit in offers if bit & mask):
            best = others
    return [best_part[mask] for mask in sorted(best, key=lambda mask: (mask & -mask, mask))]
