"""Retrieval from a large case base, beside cbrkit. Both read one file, and score each case in the same way.

The newest cbrkit may need a newer Python than ibk's; --peer-python names the one that has it.
"""

import argparse
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any

TOP = 10
TARGET = 10
SYMBOLS = {"complaint": 40, "site": 300, "network": 5}
NUMBERS = {"memory": 4096, "hours": 100_000}
FAMILIES = {f"family{f}": [f"system{f}-{s}" for s in range(5)] for f in range(6)}
WEIGHTS = {"complaint": 3, "site": 1, "network": 1, "memory": 1, "hours": 0.5, "system": 2, "applications": 1}

Case = dict[str, Any]
Nearest = Callable[[Case], list[tuple[int, float]]]


def random_case(chance: random.Random) -> Case:
    return {
        **{name: f"{name}{chance.randrange(count)}" for name, count in SYMBOLS.items()},
        **{name: chance.randint(0, most) for name, most in NUMBERS.items()},
        "system": chance.choice(chance.choice(list(FAMILIES.values()))),
        "applications": [f"program{n}" for n in chance.sample(range(30), chance.randint(1, 5))],
    }


def write_files(folder: Path, size: int, queries: int, seed: int) -> None:
    chance = random.Random(seed)
    cases = [random_case(chance) for _ in range(size)]
    cases[0] |= dict.fromkeys(NUMBERS, 0)  # so that the ranges are the ones that cbrkit is given
    cases[1] |= NUMBERS
    (folder / "base.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    (folder / "queries.json").write_text(json.dumps([random_case(chance) for _ in range(queries)]))
    sections = {"weights": WEIGHTS, "taxonomies.system": FAMILIES}
    (folder / "base.similarity.toml").write_text(
        "".join(
            f"[{title}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in entries.items())
            for title, entries in sections.items()
        )
    )


def load_ibk(folder: Path) -> Nearest:
    from ibk.cases.files.read import read_one
    from ibk.cases.opening import open_base
    from ibk.cases.solve import solve
    from ibk.options import DataOptions
    from ibk.options.cases import RetrievalOptions

    base = open_base(str(folder / "base.jsonl"), RetrievalOptions(), DataOptions())

    def nearest(query: Case) -> list[tuple[int, float]]:
        solution = solve(base, read_one(json.dumps(query), "query"), 1)
        return [(row, solution.retrieval.similarities[row]) for row in solution.cases(TOP).tolist()]

    return nearest


def load_cbrkit(folder: Path) -> Nearest:
    import cbrkit

    def prepared(case: Case) -> Case:
        return case | {"applications": frozenset(case["applications"])}

    with open(folder / "base.jsonl") as lines:
        base = {row: prepared(json.loads(line)) for row, line in enumerate(lines)}
    families = [
        {"name": name, "children": [{"name": s} for s in systems]} for name, systems in FAMILIES.items()
    ]
    (taxonomy := folder / "taxonomy.json").write_text(json.dumps({"name": "any", "children": families}))
    measures = {
        **{name: cbrkit.sim.generic.equality() for name in SYMBOLS},
        **{name: cbrkit.sim.numbers.linear(most) for name, most in NUMBERS.items()},
        "system": cbrkit.sim.taxonomy.build(taxonomy, cbrkit.sim.taxonomy.wu_palmer()),
        "applications": lambda x, y: len(x & y) / len(x | y),
    }
    similarity = cbrkit.sim.attribute_value(measures, cbrkit.sim.aggregator("mean", WEIGHTS))
    retriever = cbrkit.retrieval.dropout(cbrkit.retrieval.build(similarity), limit=TOP)

    def nearest(query: Case) -> list[tuple[int, float]]:
        result = cbrkit.retrieval.apply_query(base, prepared(query), retriever)
        return [(row, result.similarities[row].value) for row in result.ranking]

    return nearest


def measure(library: str, folder: Path) -> dict[str, Any]:
    """The first query is timed with the loading, since ibk indexes each fact when it is first used."""
    queries = json.loads((folder / "queries.json").read_text())
    marks = [time.perf_counter()]
    nearest, answers = {"ibk": load_ibk, "cbrkit": load_cbrkit}[library](folder), []
    for query in queries:
        answers.append(nearest(query))
        marks.append(time.perf_counter())
    first, *later = (end - start for start, end in pairwise(marks))
    return {
        "version": version(library),
        "first": first,
        "later": statistics.median(later),
        "answers": answers,
    }


def agree(ours: list[tuple[int, float]], theirs: list[tuple[int, float]]) -> bool:
    """The same similarities in the same order, and the same cases unless they tie with the last."""
    if len(ours) != len(theirs) or not all(
        math.isclose(a[1], b[1]) for a, b in zip(ours, theirs, strict=True)
    ):
        return False
    clear = [{row for row, score in side if not math.isclose(score, side[-1][1])} for side in (ours, theirs)]
    return clear[0] == clear[1]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cases_retrieval", description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="how many cases")
    parser.add_argument("--queries", type=int, default=6)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has cbrkit 1.x")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        print(json.dumps(measure(given.measure[0], Path(given.measure[1]))))
        return 0
    if given.size < 2 or given.queries < 2:
        parser.error("--size and --queries take 2 or more")

    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), given.size, given.queries, given.seed)
        results = []
        for library, python in (("ibk", sys.executable), ("cbrkit", given.peer_python)):
            command = [python, "-m", "benchmarks.cases_retrieval", "--measure", library, folder]
            run = subprocess.run(command, capture_output=True, text=True)
            if run.returncode:
                sys.exit(f"{library} did not run: {run.stderr.strip().splitlines()[-1]}")
            results.append(json.loads(run.stdout))
    ours, theirs = results
    print(f"| {given.size:,} cases | ibk | cbrkit {theirs['version']} | Times faster |\n|---|---|---|---|")
    for title, key in (("One retrieval", "later"), ("Import, load and first retrieval", "first")):
        print(f"| {title} | {ours[key]:.3g} s | {theirs[key]:.3g} s | {theirs[key] / ours[key]:,.1f} |")
    agreeing = sum(map(agree, ours["answers"], theirs["answers"]))
    met = theirs["later"] >= TARGET * ours["later"]
    print(f"\nThe {TOP} nearest cases agree on {agreeing} of {given.queries} queries.", end=" ")
    print(f"The target of {TARGET} times for one retrieval is {'met' if met else 'missed'}.")
    return int(agreeing < given.queries)


if __name__ == "__main__":
    sys.exit(main())
