"""A case base: the cases of a file, indexed by fact, with what the user knows of their similarity."""

from collections import Counter, defaultdict
from functools import cached_property

import numpy as np

from ibk.cases.case import ASKED, Path, Value, dotted, fact_key, id_key, written
from ibk.cases.fact import Fact
from ibk.cases.files.read import CaseFile
from ibk.cases.knowledge import Knowledge
from ibk.core.columns import find_column
from ibk.errors import error_at
from ibk.formats.columns.choices import TARGET_NAMES


class CaseBase:
    """The cases of a file, with a `Fact` for each name that they use."""

    def __init__(self, file: CaseFile, knowledge: Knowledge) -> None:
        if not file.cases:
            raise error_at(file.name, "it holds no cases; `ibk cases add` adds one")
        self.name, self.cases, self.knowledge = file.name, file.cases, knowledge
        self.size = len(file.cases)
        self.weights = np.ones(self.size) if file.weights is None else file.weights
        self.facts = _index(file, knowledge)
        if not self.facts:
            raise error_at(file.name, "no case has a known fact")
        self.id = self.facts.get(id_key(self.facts, None) or "")
        outer = (fact.path[:depth] for fact in self.facts.values() for depth in range(1, len(fact.path)))
        self.names = list(dict.fromkeys([*(fact.name for fact in self.facts.values()), *map(dotted, outer)]))

    def within(self, key: str) -> list[Fact]:
        """The fact that has this key, or else those nested in it."""
        if key in self.facts:
            return [self.facts[key]]
        return [
            f for f in self.facts.values() if any(fact_key(f.path[:n]) == key for n in range(1, len(f.path)))
        ]

    def find(self, word: str, flag: str) -> Fact:
        """The fact that a name or number, given to the option `flag`, stands for."""
        facts = list(self.facts.values())
        return facts[find_column(word, [fact.name for fact in facts], flag)]

    def weight(self, path: Path) -> float:
        """A fact's weight among the facts at its level of nesting."""
        return self.knowledge.weights.get(fact_key(path), 1.0)

    def is_evidence(self, fact: Fact) -> bool:
        """Whether the fact counts towards similarity: it is not the ID, and has weight at every level."""
        return fact is not self.id and all(self.weight(fact.path[: n + 1]) for n in range(len(fact.path)))

    def declared_solution(self) -> list[Fact]:
        """The facts that the similarity file or --class names as the solution."""
        return [fact for key in self.knowledge.solution for fact in self.within(key)]

    @cached_property
    def solution(self) -> list[Fact]:
        """What a query is about by default: as declared, else a fact named class, else the usual last one."""
        if declared := self.declared_solution():
            return declared
        if named := [self.facts[name] for name in TARGET_NAMES if name in self.facts]:
            return named[:1]
        last = Counter(fact_key(next(reversed(case.facts))) for case in self.cases if case.facts)
        usual = (self.facts.get(key) for key, _ in last.most_common())
        return [fact for fact in usual if fact and fact is not self.id][:1]

    def case_name(self, row: int) -> str:
        """A case's ID, or else its number."""
        name = self.id.value_of(row) if self.id else None
        return written(name) if name else f"#{row + 1}"


def _index(file: CaseFile, knowledge: Knowledge) -> dict[str, Fact]:
    """The file's facts by key. Names that differ only in case are one fact."""
    paths = {fact_key(path): path for path in file.paths}
    rows: dict[str, list[int]] = defaultdict(list)
    values: dict[str, list[Value]] = defaultdict(list)
    for row, case in enumerate(file.cases):
        for path, value in case.facts.items():
            if value != ASKED:
                key = fact_key(path)
                if key not in paths:
                    paths[key] = path
                rows[key].append(row)
                values[key].append(value)
    labelled = set(map(fact_key, file.symbols))
    return {
        key: Fact(path, rows[key], values[key], knowledge, key in labelled) for key, path in paths.items()
    }
