"""Reading and adding cases."""

import gzip
import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibk.cases.case import nest
from ibk.cases.files.jsonl import write_object
from ibk.cases.files.read import parse_cases
from ibk.cases.files.sexp import write_sexp
from ibk.cases.units import amount
from ibk.errors import DataError

SEXP = """; two tickets
(a1 (complaint no-boot) (memory 48 meg) (apps Excel Netscape) (disk (size 1gig)) (cause ram))
((id a2) (complaint slow) (memory 1gig) (apps Word) (disk ((size 2gig))) (note "say \\"hi\\"; (now)") (cause disk))
"""
OBJECTS = [
    {"id": "a1", "complaint": "no-boot", "memory": "48 meg", "apps": ["Excel", "Netscape"]}
    | {"disk": {"size": "1gig"}, "gap": None, "cause": "ram"},
    {"id": "a2", "complaint": "slow", "memory": "1gig", "apps": "Word"}
    | {"disk": {"size": "2gig"}, "note": 'say "hi"; (now)', "cause": "disk"},
]
JSONL = "".join(json.dumps(case) + "\n" for case in OBJECTS)
QUERY = "((complaint no-boot) (memory 64meg) (apps Excel Word) (disk (size 1.5gig)) (cause ???))"


def solved(ibk, base, query=QUERY, *words):
    document = ibk("cases", "solve", base, query, "--format", "json", *words).json
    return document["answers"], [
        (case["case"], case["similarity"], case["facts"]) for case in document["cases"]
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("base.jsonl", JSONL.encode()),
        ("base.json", json.dumps(OBJECTS, indent=2).encode()),
        ("base.txt", ("\ufeff" + SEXP).replace("\n", "\r\n").encode()),
        ("base", ("\ufeff# export\n\n" + JSONL).replace("\n", "\r\n").encode()),
        ("base.cases.gz", gzip.compress(SEXP.encode())),
    ],
)
def test_every_form_of_a_base_gives_the_same_result(ibk, write, name, content):
    answers, cases = solved(ibk, write(content, name))
    assert (answers, cases) == solved(ibk, write(SEXP.encode(), "plain.cases"))
    assert answers == {"cause": "ram"}
    assert cases[0][1] == pytest.approx((1 + (1 - 16 / 976) + 1 / 3 + 1 / 2) / 4)
    assert cases[1][2]["note"] == 'say "hi"; (now)'


def test_every_form_of_a_query_gives_the_same_result(ibk, write):
    base = write("id;memory;town;price / a;48 MB;Leeds;1,5 / b;64 MB;York;2,5 / c;;Leeds;4,5")
    queries = [
        "((memory 0.05gig) (town leeds) (price ???))",
        '{"Memory": "0.05gig", "town": "LEEDS", "price": "???"}',
        "memory=0.05gig, town=Leeds, price=???",
        "memory=0.05gig,town=Leeds",
        write("memory,town,price / 0.05gig,Leeds,???", "query.csv"),
    ]
    for query in queries:
        answers, cases = solved(ibk, base, query)
        assert answers == {"price": 1.5}
        assert [case[:2] for case in cases] == [
            ("a", pytest.approx(0.9)),
            ("c", 0.5),
            ("b", pytest.approx(0.1)),
        ]


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("1gig", "1024 MB"),
        ("90min", "1.5h"),
        ("1ft", "12in"),
        ("212°F", "100°C"),
        ("1,024kb", "1meg"),
        ("50%", ".5"),
        ("1MW", "1e9mW"),
        ("$1,200", "1200 $"),
        ("2024-03-01", "2024-03-01T01:00+01:00"),
    ],
)
def test_units_convert(text, same):
    assert amount(text).dimension == amount(same).dimension
    assert amount(text).magnitude == pytest.approx(amount(same).magnitude, rel=1e-12)


@pytest.mark.parametrize("text", ["007", "win95", "1e999", "10.0.0.1", "2024-13-01", "3-4", "nan"])
def test_codes_are_not_amounts(text):
    assert amount(text) is None


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("((a 1)) / ((a 1) (b 2) / ", 2, "never closed"),
        ("((a 1)) / ((a 1)))", 2, "closes nothing"),
        ('((a 1)) /  / ((a "x))', 3, "never ends"),
        ("((a 1)) / stray", 2, "outside any case"),
        ("((a 1)) / (a 1)", 2, "not a fact"),
        ("((a 1) / (b 2 (c 3)))", 2, "both values and facts"),
        ("((a 1)) / ((a 1) (A 2))", 2, "twice"),
        ("((a 1)) / ()", 2, "no facts"),
        ("((a 1)) / ((a x ???))", 2, "whole of"),
        ("((a 1)) / " + "(a " * 100_000, 2, "nested more than 32"),
        ('{"a": 1} / {"a": }', 2, "not valid JSON"),
        ('{"a": 1} / {"a": 1, "a": 2}', 2, "twice"),
        ('{"a": 1} / 7', 2, "JSON object"),
        ('{"a": 1} / {"a": [[1]]}', 2, "list in a list"),
        ('[{"a": 1}, / {"a": 2}', 2, "never closed"),
        ('{"a": 1} / ' + '{"a":' * 40 + "1" + "}" * 40, 2, "nested more than 32"),
        ('{"a": 1} / ' + '{"a":' * 100_000, 2, "nested more than 32"),
        (b"((a 1))\n((a caf\xe9))\n", 2, "--encoding"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_file_gets_its_line(ibk, write, text, line, words):
    assert ibk("cases", "solve", write(text, "bad.cases"), "a=1").fails_with(
        1, f"bad.cases, line {line}:", words
    )


NAMES = st.text(min_size=1, max_size=4).filter(str.strip)
ATOMS = st.text(min_size=1, max_size=6).filter(
    lambda text: text not in ("?", "???") and not text[0].isdigit()
)
VALUES = ATOMS | st.integers().map(str) | st.lists(ATOMS, min_size=2, max_size=3).map(tuple)


@given(st.lists(st.tuples(NAMES, st.lists(NAMES, max_size=2), VALUES), min_size=1, max_size=5))
def test_what_is_written_reads_back(entries):
    facts = {(f"{place}{name}", *inner): value for place, (name, inner, value) in enumerate(entries)}
    for syntax, writer in (("sexp", write_sexp), ("json", write_object)):
        assert [case.facts for case in parse_cases(writer(nest(facts.items())), syntax, "text")] == [facts]


PIECES = [
    *'()"\\;{}[]:,\n ?#',
    "???",
    "a",
    "1",
    "null",
    "NaN",
    "1e999",
    '"\\ud800"',
    "\u2028",
    "(" * 40,
    "[" * 40,
]
EDITS = st.tuples(st.integers(0, 400), st.integers(0, 12), st.lists(st.sampled_from(PIECES), max_size=4))


def test_damaged_files_are_solved_or_refused_with_a_line(ibk, write):
    statuses = set()

    @given(st.sampled_from([("f.cases", SEXP), ("f.jsonl", JSONL)]), st.lists(EDITS, min_size=1, max_size=3))
    def check(sample, edits):
        name, text = sample
        for place, length, pieces in edits:
            place %= len(text)
            text = text[:place] + "".join(pieces) + text[place + length :]
        result = ibk(
            "cases", "solve", write(text.encode(), name), "complaint=slow,memory=1meg", "--format", "json"
        )
        statuses.add(result.status)
        if result.status:
            assert result.fails_with(1)
            line = re.search(r", line (\d+):", result.err)
            assert 1 <= int(line[1]) <= text.count("\n") + 1 if line else "no case" in result.err

    check()
    assert statuses == {0, 1}


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30), st.sampled_from(["sexp", "json"])
)
def test_any_text_is_parsed_or_refused_with_a_line(pieces, syntax):
    try:
        outcome = parse_cases("".join(pieces), syntax, "text")
    except DataError as error:
        outcome = str(error)
    assert (
        re.match(r"text, line \d+: .+$", outcome)
        if isinstance(outcome, str)
        else all(c.facts for c in outcome)
    )


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("b.cases", "; kept\n(a (x 1) (y p))", '; kept\n(a (x 1) (y p))\n((id b) (x 2) (y "q, r"))\n'),
        (
            "b.jsonl",
            '\ufeff{"id":"a","X":1}\r\n',
            '\ufeff{"id":"a","X":1}\r\n{"id": "b", "X": 2, "y": "q, r"}\r\n',
        ),
        ("b.json", '[\n  {"id": "a"}\n]\n', '[\n  {"id": "a"},\n  {"id": "b", "x": 2, "y": "q, r"}\n]\n'),
        ("b.csv", "y,id,z,x\r\np,a,u,1\r\ns,c,v,3\r\n", 'y,id,z,x\r\np,a,u,1\r\ns,c,v,3\r\n"q, r",b,,2\r\n'),
    ],
)
def test_adding_and_correcting_leave_the_rest_of_the_file(ibk, write, name, before, after):
    base = write(before.encode(), name)
    assert ibk("cases", "add", base, "((id b) (x 2) (y ???))", "--set", "y=q, r").status == 0
    assert base.read_bytes().decode() == after
    assert solved(ibk, base, "x=2,y=???")[0] == {"y": "q, r"}

    assert ibk("cases", "add", base, "id=B,x=2,y=t").fails_with(1, "already", "--replace")
    assert ibk("cases", "add", base, "id=d,x=2,y=t", "--replace").fails_with(1, "no case 'd'")
    assert ibk("cases", "add", base, "id=d,x=2,y=???").fails_with(2, "--set")
    assert base.read_bytes().decode() == after
    assert ibk("cases", "add", base, "id=b,x=2,y=t", "--replace").status == 0
    assert base.read_bytes().decode() == after.replace('"q, r"', '"t"' if ".json" in name else "t")


def test_what_cannot_take_a_case_is_left_alone(ibk, write):
    assert ibk("cases", "add", "helpdesk", "a=1").fails_with(2, "bundled", "copy")
    for name, text, case, words in [
        ("broken.cases", b"((a 1)\n", "a=2", "never closed"),
        ("fine.cases", b"((a 1))\n", '{"a": "x\\u0000"}', "NUL"),
        ("table.arff", b"@relation r\n@attribute a real\n@data\n1\n", "a=2", "only CSV"),
        ("table.csv", b"a,b\n1,x\n2,y\n3,z\n", "a=2,c=3", "no column 'c'"),
        ("table.csv", b"a,b\n1,x\n2,y\n3,z\n", "a=many,b=x", "not a number"),
    ]:
        assert ibk("cases", "add", write(text, name), case).fails_with(1, words)
        with open(name, "rb") as file:
            assert file.read() == text


def test_an_unknown_name_gets_the_likely_one(ibk):
    assert ibk("cases", "solve", "helpdsk", "a=1").fails_with(1, "did you mean 'helpdesk'")
    assert ibk("cases", "solve", "helpdesk", "slow").fails_with(1, "no file 'slow'", "FACT=VALUE")
    assert ibk("cases", "design", "fauct").fails_with(1, "did you mean 'faucet'")


def test_writers_at_once_lose_nothing(tmp_path):
    script = (
        "import sys; from ibk.cli.program import run\n"
        "sys.exit(any(run(['cases', 'add', sys.argv[1], f'id={sys.argv[2]}{n},x=1', '-q']) for n in range(15)))"
    )
    base = tmp_path / "new.jsonl"
    writers = [subprocess.Popen([sys.executable, "-c", script, base, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    names = [json.loads(line)["id"] for line in base.read_text().splitlines()]
    assert sorted(names) == sorted(f"{name}{n}" for name in "abc" for n in range(15))


def test_a_writer_that_dies_leaves_the_file_and_no_lock(ibk, write):
    base = write(SEXP.encode(), "base.cases")
    script = (
        "import os, sys; from ibk.cli.program import run\n"
        "os.fsync = lambda _: os._exit(9)\n"
        "run(['cases', 'add', sys.argv[1], 'id=lost,cause=ram'])"
    )
    assert subprocess.run([sys.executable, "-c", script, base]).returncode == 9
    assert base.read_text() == SEXP
    assert ibk("cases", "add", base, "id=kept,cause=ram").status == 0
    assert base.read_text() == SEXP + "((id kept) (cause ram))\n"
