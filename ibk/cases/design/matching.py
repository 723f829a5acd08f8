"""The ways in which a device fits a query: their largest shared subgraphs.

Each pairing of a device's influence with a like one of the query is a node of the product graph, and two
are joined if they can hold together. A maximal clique is then a shared subgraph that cannot grow.
The match is not induced: the query may relate the same quantities in further ways. The device may not.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from ibk.cases.design.function import Budget, Function, Influence

Binding = tuple[str, str]  # a device's quantity, and the query's
_CLIQUE_STEPS = 10  # a clique takes about as long as this many tests of a pair


class Part(NamedTuple):
    """A device in a place."""

    device: Function
    bindings: Mapping[str, str]
    provides: tuple[Influence, ...]  # of the query, in its order

    @property
    def spare(self) -> int:
        """How many of the device's influences go unused."""
        return len(self.device.influences) - len(self.provides)


def placements(device: Function, query: Function, budget: Budget) -> Iterator[Part]:
    @cache
    def agree(first: Binding, second: Binding) -> bool:
        """Bindings are one to one, and the device does nothing between them that the query does not ask."""
        if first[0] == second[0] or first[1] == second[1]:
            return first == second
        return all(
            device.signs.get((a, b)) in (None, query.signs.get((x, y)))
            and (not (signs := device.effects(a, b)) or signs <= query.effects(x, y))
            for (a, x), (b, y) in ((first, second), (second, first))
        )

    pairings = [
        (((own.source, wanted.source), (own.target, wanted.target)), wanted)
        for kind, influences in device.by_kind.items()
        for wanted in query.by_kind.get(kind, ())
        for own in influences
        if agree((own.source, wanted.source), (own.target, wanted.target))
    ]

    def part(clique: Sequence[int]) -> Part:
        bound = {name: to for node in clique for name, to in pairings[node][0]}
        provided = {pairings[node][1] for node in clique}
        bindings = {name: bound[name] for name in device.types if name in bound}
        return Part(device, bindings, tuple(filter(provided.__contains__, query.influences)))

    if len(pairings) > 1 and budget.spend(len(pairings) * (len(pairings) - 1) // 2):
        import networkx

        product = networkx.empty_graph(len(pairings))
        product.add_edges_from(
            (i, j)
            for (i, (these, _)), (j, (those, _)) in combinations(enumerate(pairings), 2)
            if all(agree(this, that) for this in these for that in those)
        )
        for clique in networkx.find_cliques(product):
            if not budget.spend(_CLIQUE_STEPS):
                break
            yield part(clique)
        else:
            return
    # Past the bound, the device still offers its influences one at a time.
    yield from (part([node]) for node in {wanted: node for node, (_, wanted) in enumerate(pairings)}.values())
