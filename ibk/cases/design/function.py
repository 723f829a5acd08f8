"""What a device does, or what a query asks for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

InfluenceType = tuple[str, int, str]  # an influence's sign between the types of its ends


class Influence(NamedTuple):
    """A signed edge: with all else fixed, more of the source means more (+1) or less (−1) of the target."""

    source: str
    sign: int
    target: str

    def __str__(self) -> str:
        return f"{self.source} {arrow(self.sign)} {self.target}"


def arrow(sign: int) -> str:
    """An influence's sign as it is printed."""
    return "+→" if sign > 0 else "−→"


class Function:
    """A graph of influences between typed quantities, which describes a device or a query."""

    def __init__(
        self, name: str, influences: Sequence[Influence], types: Mapping[str, str], structure: str = ""
    ) -> None:
        self.name, self.influences, self.types, self.structure = name, influences, types, structure
        self.signs = {(source, target): sign for source, sign, target in influences}
        self._effects: dict[tuple[str, str], set[int]] = {}

    def kind(self, influence: Influence) -> InfluenceType:
        """The influence with its quantities replaced by their types."""
        return self.types[influence.source], influence.sign, self.types[influence.target]

    @cached_property
    def by_kind(self) -> Mapping[InfluenceType, list[Influence]]:
        """The influences, grouped by `kind`."""
        groups: dict[InfluenceType, list[Influence]] = {}
        for influence in self.influences:
            groups.setdefault(self.kind(influence), []).append(influence)
        return groups

    @cached_property
    def graph(self) -> Any:
        """The influences as a NetworkX graph."""
        import networkx

        graph = networkx.DiGraph((source, target, {"sign": sign}) for source, sign, target in self.influences)
        networkx.set_node_attributes(graph, dict(self.types), "type")
        return graph

    @cached_property
    def _outgoing(self) -> Mapping[str, list[Influence]]:
        outgoing = defaultdict(list)
        for influence in self.influences:
            outgoing[influence.source].append(influence)
        return outgoing

    def effects(self, source: str, target: str) -> set[int]:
        """The signs of all chains of influences from one quantity to another, that pass neither on the way."""
        if (source, target) not in self._effects:
            reached, frontier = set(), [(source, 1)]
            while frontier:
                quantity, sign = frontier.pop()
                for influence in self._outgoing[quantity] if quantity != target else ():
                    step = influence.target, sign * influence.sign
                    if step not in reached and influence.target != source:
                        reached.add(step)
                        frontier.append(step)
            self._effects[source, target] = {sign for sign in (1, -1) if (target, sign) in reached}
        return self._effects[source, target]


class Budget:
    """A bound on a search. It counts steps, not seconds, so a search cut short gives one answer on any machine."""

    def __init__(self, steps: int) -> None:
        self.left = steps
        self.exceeded = False

    def spend(self, steps: int = 1) -> bool:
        """Takes the steps and returns True; or returns False, and takes none, if too few are left."""
        if steps > self.left:
            self.exceeded = True
            return False
        self.left -= steps
        return True
