"""Designs, checked from their JSON by code that shares nothing with the search."""

import itertools
import math
import random
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibk.cases.design.function import Budget
from ibk.cases.design.matching import placements
from ibk.cases.design.notation import parse_library, read_library, read_query
from ibk.errors import DataError

BUNDLED = Path(__file__).parents[2] / "datasets" / "cases"


def edges_in(text):
    return {(a, sign, b) for a, sign, b in re.findall(r"(\w+) ([+-])-> (\w+)", text)}


def devices_in(text):
    blocks = re.split(r"^device ", text, flags=re.MULTILINE)[1:]
    return {block.split(":")[0]: edges_in(block) for block in blocks}


def edges_of(records):
    return [(edge["from"], edge["sign"], edge["to"]) for edge in records]


def names_in(edges):
    return sorted({name for a, _, b in edges for name in (a, b)})


def path_signs(edges, start, end, avoided=()):
    for a, sign, b in edges:
        if a == start and b not in avoided:
            rest = [1] if b == end else path_signs(edges, b, end, (*avoided, start))
            yield from (int(f"{sign}1") * other for other in rest)


def check(design, query, devices):
    """Types, signs and bindings agree, and every influence is provided, rewritten or reported."""
    wanted = set(query)
    for rewrite in design["rewrites"]:
        (source, sign, target), steps = edges_of([rewrite["influence"]])[0], edges_of(rewrite["steps"])
        assert [source, *(b for _, _, b in steps)] == [*(a for a, _, _ in steps), target]
        assert math.prod(int(f"{s}1") for _, s, _ in steps) == int(f"{sign}1")
        assert not {a for a, _, _ in steps[1:]} & set(names_in(query))
        wanted.remove((source, sign, target))
        wanted |= set(steps)
    provided = set()
    for case in design["cases"]:
        bound, own = case["bindings"], devices[case["name"]]
        assert len(set(bound.values())) == len(bound)
        assert all(name[0] == to[0] for name, to in bound.items())
        mapped = {(bound[a], sign, bound[b]) for a, sign, b in own if a in bound and b in bound}
        assert mapped == set(edges_of(case["covers"]))
        assert mapped - provided
        assert case["unused"] == len(own) - len(mapped)
        provided |= mapped
    uncovered = set(edges_of(design["uncovered"]))
    assert (provided | uncovered, provided & uncovered) == (wanted, set())
    assert uncovered <= query
    assert design["complete"] == (not uncovered)


def designed(ibk, query, *words):
    return ibk("cases", "design", query, "--format", "json", *words).json


@pytest.fixture(scope="module")
def devices():
    return devices_in((BUNDLED / "devices.library").read_text())


@pytest.mark.parametrize(
    ("name", "stage", "uncovered"),
    [
        ("junction", "exact", []),
        ("faucet", "composition", []),
        ("hydraulic-brake", "composition", []),
        ("thermostatic-valve", "elaboration", []),
        ("governor", "elaboration", []),
        ("sun-blind", "elaboration", [("Ssky", "-", "Xslats")]),
    ],
)
def test_bundled_queries(ibk, devices, name, stage, uncovered):
    design = designed(ibk, name)
    check(design, edges_in((BUNDLED / f"{name}.query").read_text()), devices)
    assert (design["stage"], edges_of(design["uncovered"]), design["bounded"]) == (stage, uncovered, False)
    assert ("No complete design" in ibk("cases", "design", name).out) == bool(uncovered)
    assert name in ibk("cases", "design", "--help").out.replace("-\n      ", "-")


def test_the_faucet_is_composed_from_the_junction_and_others(ibk, devices):
    assert len(devices) == 75
    assert max(map(len, devices.values())) < 10
    cases = designed(ibk, "faucet")["cases"]
    assert len({edge for case in cases for edge in edges_of(case["covers"])}) == 10
    assert "T-junction pipe" in [case["name"] for case in cases]


def test_the_junction_fits_the_faucet_whole_in_four_ways():
    library = read_library("devices")
    parts = list(placements(library.devices[0], read_query("faucet", library), Budget(1000)))
    assert [len(part.provides) for part in parts if not part.spare] == [4, 4, 4, 4]


def test_without_elaboration_the_thermostat_has_no_design(ibk):
    design = designed(ibk, "thermostatic-valve", "--depth", 0)
    assert (design["cases"], edges_of(design["uncovered"])) == ([], [("Troom", "-", "Qwater")])


def random_edges(chance, names, count):
    """No loops, so that every chain is a simple path."""
    order = chance.sample(names, len(names))
    pairs = chance.sample(list(itertools.combinations(order, 2)), count)
    return {(a, chance.choice("++-"), b) for a, b in pairs}


def text_of(edges):
    return " ".join(f"{a} {sign}-> {b}" for a, sign, b in sorted(edges))


def library_of(write, devices):
    return write(
        " / ".join(f"device {name}: / {text_of(edges)}" for name, edges in devices.items()), "x.library"
    )


def every_cover(device, query):
    """By trying every binding of every subset of the device's quantities."""
    own = names_in(device)
    for targets in itertools.product(*([None, *(q for q in names_in(query) if q[0] == n[0])] for n in own)):
        bound = {name: to for name, to in zip(own, targets, strict=True) if to}
        mapped = {(bound[a], sign, bound[b]) for a, sign, b in device if a in bound and b in bound}
        harmless = all(
            set(path_signs(device, a, b)) <= set(path_signs(query, bound[a], bound[b]))
            for a, b in itertools.permutations(bound, 2)
        )
        if mapped and mapped <= query and len(set(bound.values())) == len(bound) and harmless:
            yield frozenset(mapped)


@pytest.mark.parametrize("seed", range(40))
def test_random_libraries(ibk, write, seed):
    chance = random.Random(seed)
    names = ["A1", "A2", "B1", "B2", "C1"]
    devices = {
        f"d{n}": random_edges(chance, names, chance.randint(1, 4)) for n in range(chance.randint(3, 9))
    }
    query = random_edges(chance, ["Aa", "Ab", "Ac", "Ba", "Bb", "Ca"], chance.randint(2, 8))
    words = (text_of(query), "--library", library_of(write, devices))

    direct = designed(ibk, *words, "--depth", 0)
    check(direct, query, devices)
    covers = {cover for device in devices.values() for cover in every_cover(device, query)}
    coverable = frozenset().union(*covers)
    reached, fewest = {frozenset()}, 0
    while coverable not in reached:
        reached, fewest = {have | cover for have in reached for cover in covers}, fewest + 1
    assert (len(direct["cases"]), set(edges_of(direct["uncovered"]))) == (fewest, query - coverable)

    elaborated = designed(ibk, *words)
    check(elaborated, query, devices)
    assert len(elaborated["uncovered"]) == len(direct["uncovered"]) - len(elaborated["rewrites"])
    check(designed(ibk, *words, "--max-steps", chance.randint(1, 60)), query, devices)


def test_the_cover_is_smaller_than_a_greedy_one(ibk, write):
    query = {(f"{letter}1", "+", f"{letter}2") for letter in "ABCDEFGHIJKLMN"}
    groups = {"eight": "ABCDEFGH", "four": "IJKL", "two": "MN", "left": "ACEGIKM", "right": "BDFHJLN"}
    devices = {name: {(f"{x}1", "+", f"{x}2") for x in letters} for name, letters in groups.items()}
    design = designed(ibk, text_of(query), "--library", library_of(write, devices))
    assert [case["name"] for case in design["cases"]] == ["left", "right"]
    assert design["cases"][0]["alternatives"] == [["eight", "four", "two"]]


def test_a_device_may_not_act_against_the_query_behind_the_scenes(ibk, write):
    library = library_of(write, {"sly": edges_in("A +-> B  A +-> X  X --> B")})
    assert not designed(ibk, "A +-> B", "--library", library)["complete"]


def test_elaboration_keeps_to_its_depth_and_shares_quantities(ibk, write):
    chain = {"ab": edges_in("A --> B"), "bc": edges_in("B +-> C"), "cd": edges_in("C --> D")}
    words = ("A +-> D1  A +-> D2", "--library", library_of(write, chain))
    assert len(designed(ibk, *words, "--depth", 1)["uncovered"]) == 2
    assert [case["name"] for case in designed(ibk, *words)["cases"]] == ["ab", "bc", "cd", "cd"]
    assert not designed(ibk, "A --> D", *words[1:], "--depth", 10)["complete"]


def test_a_search_that_hits_its_bound_says_so_and_still_covers(ibk, write):
    chance = random.Random(1)
    names = [f"Q{n}" for n in range(25)]
    devices, query = {"maze": random_edges(chance, names[:9], 12)}, random_edges(chance, names, 60)
    words = ("cases", "design", text_of(query), "--library", library_of(write, devices), "--max-steps", 3000)
    design = ibk(*words, "--format", "json").json
    check(design, query, devices)
    assert (design["bounded"], design["complete"]) == (True, True)
    assert "hit its bound" in ibk(*words).out


def test_a_large_device_is_still_matched_exactly(ibk, write):
    device = random_edges(random.Random(2), [f"{'QT'[n % 2]}{n}" for n in range(30)], 60)
    query = {(f"{a[0]}{99 - int(a[1:])}", sign, f"{b[0]}{99 - int(b[1:])}") for a, sign, b in device}
    design = designed(
        ibk, text_of(query), "--library", library_of(write, {"plant": device}), "--max-steps", 3000
    )
    check(design, query, {"plant": device})
    assert (design["stage"], design["bounded"]) == ("exact", False)


def test_other_spellings_of_a_query(ibk, write):
    text = "\ufeff# mixer\r\ntype K: heat\r\na:Q +→ out:flow, b:Q +→ out; Ta +→ Tout\r\nTb+->Tout  # last\r\n"
    design = designed(ibk, write(text.encode(), "q.txt"))
    assert (design["stage"], design["cases"][0]["bindings"]["Q3"]) == ("exact", "out")


def test_dot_keeps_names_as_text(ibk, write):
    library = write('device a "b" \\N &lt;: / A +-> B', "x.library")
    dot = ibk("cases", "design", "A +-> B  B --> C", "--library", library, "--dot", "-").out
    assert 'q1 -> q2 [label="+ a \\"b\\" \\\\N &amp;lt; (1)"' in dot
    assert 'q2 -> q3 [label="− uncovered"' in dot
    assert ibk("cases", "design", "A +-> B", "--library", library, "--dot", library).fails_with(2, "an input")


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("device a: / A -> B", 2, "not an influence"),
        ("device a: / A +-> B / A --> B", 3, "both raises and lowers"),
        ("device a: / A +-> A", 2, "itself"),
        ("device a: / device b: / A +-> B", 1, "no influences"),
        ("device a: / A +-> B / device A: / A +-> B", 3, "rename one"),
        ("# none / A +-> B", 2, "must follow"),
        ("device a: / A:Q +-> B / A:T +-> C", 3, "two types"),
        ("type Q: flow / type Q: charge", 2, "one meaning"),
        ("device a: / " + " ".join(f"A +-> B{n}" for n in range(201)), 2, "limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_library_gets_its_line(ibk, write, text, line, words):
    result = ibk("cases", "design", "faucet", "--library", write(text, "x.library"))
    assert result.fails_with(1, f"x.library, line {line}:", words)


PIECES = [
    "device a:\n",
    "device ",
    "query ",
    "type ",
    "A",
    "B",
    " +-> ",
    "-->",
    "→",
    ":",
    "\n",
    "#",
    "A +-> B\n",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12))
def test_any_text_is_a_library_or_refused(pieces):
    try:
        outcome = parse_library("".join(pieces), "text")
    except DataError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert re.match(r"text, line \d+: |text: it holds no devices", outcome)
    else:
        assert all(device.name and device.influences for device in outcome.devices)
