"""The ways in which a device fits a query: their largest shared subgraphs.

Each pairing of a device's influence with a like one of the query is a node of the product graph, and two
are joined if they can hold together. A maximal clique is then a shared subgraph that cannot grow.
The match is not induced: the query may relate the same quantities in further ways. The device may not.
"""

import operator
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import combinations, islice
from typing import NamedTuple

from ibk.cases.design.function import Budget, Function, Influence

Binding = tuple[str, str]  # a device's quantity, and the query's
_CLIQUE_STEPS = 10  # a clique takes about as long as this many tests of a pair
_STEPS_PER_QUANTITY = 50  # to fit a device whole, once the bound is hit


class Part(NamedTuple):
    """A device, with its quantities bound to some of the query's."""

    device: Function
    bindings: Mapping[str, str]
    provides: tuple[Influence, ...]  # of the query, in its order

    @property
    def spare(self) -> int:
        """How many of the device's influences go unused."""
        return len(self.device.influences) - len(self.provides)


def placements(device: Function, query: Function, budget: Budget) -> Iterator[Part]:
    """Each maximal way in which the device provides influences of the query, as far as the budget reaches."""
    device_matcher = _Matcher(device, query)
    count = sum(len(own) * len(query.by_kind.get(kind, ())) for kind, own in device.by_kind.items())
    if count > 1 and budget.spend(count * (count - 1) // 2):
        for bindings in device_matcher.largest():
            if not budget.spend(_CLIQUE_STEPS):
                break
            yield device_matcher.part(bindings)
        else:
            return
    # Past the bound, a device is still offered whole, and one influence at a time.
    if count > 1 and (whole := device_matcher.whole()):
        yield device_matcher.part(whole)
    for wanted in query.influences if count else ():
        yield from map(device_matcher.part, islice(device_matcher.pairings(wanted), 1))


class _Matcher:
    """Finds the subgraphs that one device shares with a query."""

    def __init__(self, device: Function, query: Function) -> None:
        self._device, self._query = device, query

    def _agree(self, first: Binding, second: Binding) -> bool:
        """Whether two bindings are one to one, and the device does nothing between them that is not asked."""
        if first[0] == second[0] or first[1] == second[1]:
            return first == second
        return self._harmless(first, second) and self._harmless(second, first)

    def _harmless(self, source: Binding, target: Binding) -> bool:
        """Whether the query has every effect that the device has from the one quantity to the other."""
        own, wanted = (source[0], target[0]), (source[1], target[1])
        if self._device.signs.get(own) not in (None, self._query.signs.get(wanted)):
            return False
        signs = self._device.effects(*own)
        return not signs or signs <= self._query.effects(*wanted)

    def pairings(self, wanted: Influence) -> Iterator[tuple[Binding, Binding]]:
        """The bindings of both ends, for each influence of the device that can provide the wanted one."""
        for own in self._device.by_kind.get(self._query.kind(wanted), ()):
            ends = (own.source, wanted.source), (own.target, wanted.target)
            if self._agree(*ends):
                yield ends

    def largest(self) -> Iterator[Iterable[Binding]]:
        """The bindings of each maximal shared subgraph."""
        import networkx

        agree = cache(self._agree)
        nodes = [ends for wanted in self._query.influences for ends in self.pairings(wanted)]
        product = networkx.empty_graph(len(nodes))
        product.add_edges_from(
            (i, j)
            for (i, these), (j, those) in combinations(enumerate(nodes), 2)
            if all(agree(this, that) for this in these for that in those)
        )
        return (
            [binding for node in clique for binding in nodes[node]]
            for clique in networkx.find_cliques(product)
        )

    def whole(self) -> Iterable[Binding]:
        """One embedding of all the device's influences, if VF2 finds it soon."""
        if any(
            len(own) > len(self._query.by_kind.get(kind, ())) for kind, own in self._device.by_kind.items()
        ):
            return ()
        import networkx

        budget = Budget(_STEPS_PER_QUANTITY * len(self._device.types))
        matcher = networkx.isomorphism.DiGraphMatcher(
            self._query.graph, self._device.graph, lambda a, b: budget.spend() and a == b, operator.eq
        )
        same_size = len(self._device.influences) == len(self._query.influences)
        found = matcher.isomorphisms_iter() if same_size else matcher.subgraph_monomorphisms_iter()
        return [(own, wanted) for wanted, own in next(found, {}).items()]

    def part(self, bindings: Iterable[Binding]) -> Part:
        """The device under these bindings, with the influences that it then provides."""
        bound = dict(bindings)
        provided = {
            (bound[a], sign, bound[b]) for a, sign, b in self._device.influences if a in bound and b in bound
        }
        return Part(
            self._device,
            {name: bound[name] for name in self._device.types if name in bound},
            tuple(filter(provided.__contains__, self._query.influences)),
        )
