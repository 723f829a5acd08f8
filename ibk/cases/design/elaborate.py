"""Elaboration: A → B becomes A → x → B, with signs that multiply to the original."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count
from typing import NamedTuple

from ibk.cases.design.function import Function, Influence, InfluenceType

Chain = tuple[InfluenceType, ...]


class Rewrite(NamedTuple):
    """An influence of the query, and the chain of influences that replaces it."""

    original: Influence
    steps: tuple[Influence, ...]


def chains(kind: InfluenceType, known: Collection[InfluenceType], depth: int) -> Iterator[Chain]:
    """The chains of `known` influence types that have the ends and overall sign of `kind`, shortest first."""
    start, sign, end = kind
    kinds = sorted(known)
    # finishing[n] holds the (type, sign still owed) from which n more steps reach the end.
    finishing = [{(end, 1)}]
    for _ in range(depth + 1):
        finishing.append(
            {(a, s * owed) for a, s, b in kinds for owed in (1, -1) if (b, owed) in finishing[-1]}
        )

    def walks(here: str, owed: int, length: int) -> Iterator[Chain]:
        if not length:
            yield ()
        for a, s, b in kinds if length else ():
            if a == here and (b, owed * s) in finishing[length - 1]:
                yield from (((a, s, b), *rest) for rest in walks(b, owed * s, length - 1))

    for length in range(2, depth + 2):
        yield from walks(start, sign, length)


def rewritten(
    query: Function, chosen: Mapping[Influence, Chain], letter: Callable[[str], str]
) -> tuple[Function, list[Rewrite]]:
    """The query with each chosen influence replaced by its chain, and the rewrites made.

    Chains that leave one quantity in the same way share their new quantities. `letter` shortens a type's name.
    """
    types = dict(query.types)
    fresh: dict[tuple[str, InfluenceType], str] = {}
    influences: list[Influence] = []
    rewrites = []
    for influence in query.influences:
        if influence not in chosen:
            influences.append(influence)
            continue
        *inner, last = chosen[influence]
        here, steps = influence.source, []
        for kind in inner:
            if (here, kind) not in fresh:
                names = (f"{letter(kind[2])}x{n if n > 1 else ''}" for n in count(1))
                fresh[here, kind] = next(name for name in names if name not in types)
                types[fresh[here, kind]] = kind[2]
            reached = fresh[here, kind]
            steps.append(Influence(here, kind[1], reached))
            here = reached
        steps.append(Influence(here, last[1], influence.target))
        rewrites.append(Rewrite(influence, tuple(steps)))
        influences += steps
    return Function(query.name, list(dict.fromkeys(influences)), types, query.structure), rewrites
