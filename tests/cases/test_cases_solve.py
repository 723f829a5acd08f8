"""Similarity, answers and leave-one-out, against a slow and obvious reference."""

import json
import math
import random

import pytest

PARENTS = {"95": "9x", "98": "9x", "9x": "windows", "nt": "windows", "os8": "mac"}
KNOWLEDGE = """
[weights]
colour = 3
disk = 2
disk.size = 4
[taxonomies.system]
windows = ["9x", "nt"]
9x = ["95", "98"]
mac = ["os8"]
[similarities.colour]
red = { pink = 0.75 }
[orders]
load = ["low", "mid", "high"]
""".replace("disk.size", '"disk.size"')
WEIGHTS = {"colour": 3, "disk": 2, "size": 4}
SIZES = {"meg": 1, "gig": 1024}


def random_case(chance):
    facts = {
        "colour": chance.choice(["red", "pink", "blue"]),
        "system": chance.choice([*PARENTS, "windows", "beos"]),
        "load": chance.choice(["low", "mid", "high"]),
        "apps": chance.sample(["a", "b", "c", "d"], chance.randint(0, 3)),
        "notes": " ".join(chance.sample(["it", "will", "not", "start", "print", "today"], 3)),
        "disk": {"size": f"{chance.randint(1, 900)}{chance.choice(list(SIZES))}", "bus": chance.choice("xy")},
    }
    if chance.random() < 0.3:
        del facts["disk"][chance.choice(["size", "bus"])]
    kept = {name: value for name, value in facts.items() if chance.random() < 0.8}
    return kept | {"age": chance.randint(0, 9)}


def lineage(term):
    return [term, *lineage(PARENTS[term])] if term in PARENTS else [term]


def number(value):
    return int(value[:-3]) * SIZES[value[-3:]] if isinstance(value, str) else value


def reference(query, case, everyone):
    """`everyone` is the cases and the query, at this level of nesting."""

    def local(name, x):
        if name not in case:
            return 0
        y, column = case[name], [other[name] for other in everyone if name in other]
        if name == "disk":
            return reference(x, y, column)
        if name in ("age", "size"):
            span = max(map(number, column)) - min(map(number, column))
            return 1 - abs(number(x) - number(y)) / span if span else 1
        if name == "apps":
            return len({*x} & {*y}) / len({*x, *y}) if x or y else 1
        if name == "system":
            ancestor = next((term for term in lineage(x) if term in lineage(y)), None)
            return 2 * len(lineage(ancestor)) / (len(lineage(x)) + len(lineage(y))) if ancestor else 0
        if name == "load":
            return 1 - abs(["low", "mid", "high"].index(x) - ["low", "mid", "high"].index(y)) / 2
        if name == "notes":

            def mass(words):
                return sum(
                    math.log(1 + len(column) / sum(w in text.split() for text in column)) for w in words
                )

            return mass({*x.split()} & {*y.split()}) / mass({*x.split(), *y.split()})
        return 0.75 if {x, y} == {"red", "pink"} else x == y

    total = sum(WEIGHTS.get(name, 1) * local(name, value) for name, value in query.items())
    return total / sum(WEIGHTS.get(name, 1) for name in query)


def voters(query, cases, k):
    scores = [reference(query, case, [*cases, query]) for case in cases]
    least = sorted(scores)[-k] * (1 - 1e-9)
    return [(case, score) for case, score in zip(cases, scores, strict=True) if score >= least]


def lines(cases):
    return "".join(json.dumps(case) + "\n" for case in cases).encode()


@pytest.fixture
def desk(write):
    def create(seed, size=25):
        chance = random.Random(seed)
        cases = [random_case(chance) | {"hours": chance.randint(1, 99)} for _ in range(size)]
        write(KNOWLEDGE.encode(), "desk.similarity.toml")
        return write(lines(cases), "desk.jsonl"), cases, random_case(chance)

    return create


@pytest.mark.parametrize("seed", range(12))
def test_similarities_and_means_equal_the_reference(ibk, desk, seed):
    path, cases, query = desk(seed)
    asked = json.dumps(query | {"hours": "???"})
    result = ibk("cases", "solve", path, asked, "-k", 3, "--show", 99, "--format", "json").json
    expected = {row: reference(query, case, [*cases, query]) for row, case in enumerate(cases, 1)}
    found = {case["number"]: case["similarity"] for case in result["cases"]}
    assert found == pytest.approx({row: score for row, score in expected.items() if score})
    assert [round(score, 9) for score in found.values()] == sorted(round(s, 9) for s in found.values())[::-1]
    for case in result["cases"]:
        assert sum(fact["weight"] * fact["similarity"] for fact in case["why"]) == pytest.approx(
            case["similarity"]
        )
    near = voters(query, cases, 3)
    mean = sum(case["hours"] * score for case, score in near) / sum(score for _, score in near)
    assert result["answers"] == {"hours": pytest.approx(mean)}


@pytest.mark.parametrize("seed", range(3))
def test_leave_one_out_equals_solving_from_the_other_cases(ibk, desk, seed):
    path, cases, _ = desk(seed)
    expected = []
    for row, case in enumerate(cases):
        query = {name: value for name, value in case.items() if name != "hours"}
        near = voters(query, cases[:row] + cases[row + 1 :], 2)
        expected.append(
            sum(other["hours"] * score for other, score in near) / sum(score for _, score in near)
        )
    predicted = ibk("cases", "evaluate", path, "-k", 2, "--predictions", "-").column("predicted")
    assert list(map(float, predicted)) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["weather", "glass"])
def test_on_a_full_table_the_nearest_case_is_the_nearest_row_by_manhattan_distance(ibk, name):
    """With WEKA's conventions the held-out row is inside the ranges, as it is here."""
    ours = ibk("cases", "evaluate", name, "--predictions", "-").column("predicted")
    theirs = ibk("crossval", name, "--loo", "--weka", "--metric", "manhattan", "--predictions", "-")
    assert ours == theirs.column("predicted")


def test_the_order_of_cases_and_facts_changes_nothing(ibk, write):
    chance = random.Random(5)
    cases = [
        {"id": f"c{n}", **{f: chance.choice("xy") for f in "abc"}, "class": chance.choice("pqr")}
        for n in range(30)
    ]

    def predictions():
        rows = ibk("cases", "evaluate", write(lines(cases), "b.jsonl"), "--predictions", "-").rows
        return {row["id"]: row["predicted"] for row in rows}

    before = predictions()
    cases = [dict(chance.sample(list(case.items()), 5)) for case in chance.sample(cases, 30)]
    assert predictions() == before


def test_the_solution_is_hidden_from_leave_one_out(ibk, write):
    chance = random.Random(1)
    causes = [chance.choice("pq") for _ in range(200)]
    cases = [{"x": chance.random(), "cause": cause, "remedy": f"fix-{cause}"} for cause in causes]
    path = write(lines(cases), "b.jsonl")
    assert ibk("cases", "evaluate", path, "--class", "cause", "--print", "accuracy").out == "1\n"
    write('solution = ["cause", "remedy"]', "b.similarity.toml")
    assert 0.35 < float(ibk("cases", "evaluate", path, "--print", "accuracy").out) < 0.65


def answers(ibk, base, query, *words):
    return ibk("cases", "solve", base, query, "--format", "json", *words).json["answers"]


def test_tied_cases_all_vote_and_a_tied_vote_goes_to_the_commoner_answer(ibk, write):
    base = write(
        "((x a) (y q)) ((x a) (y P)) ((x a) (y p)) ((x b) (y p)) ((x b) (y z)) ((x c) (y z))", "b.cases"
    )
    support = ibk("cases", "solve", base, "x=a,y=???", "--format", "json").json["support"]["y"]
    assert support["votes"] == [{"value": "P", "share": 2 / 3}, {"value": "q", "share": 1 / 3}]
    assert answers(ibk, base, "x=b,y=???") == {"y": "P"}


def test_each_fact_is_inferred_from_the_nearest_cases_that_have_it(ibk, write):
    base = write(
        "((x 0) (y p)) ((x 4) (disk (size 1gig) (bus ide))) ((x 4) (disk (size 512meg))) ((x 9))", "b.cases"
    )
    assert answers(ibk, base, "x=0,y=???,disk=???") == {"y": "p", "disk.size": "0.75gig", "disk.bus": "ide"}


def test_a_thin_query_gets_the_question_that_settles_it(ibk, write):
    cases = [
        {
            "complaint": "slow",
            "serial": f"s{n}",
            "floor": "ab"[n % 2],
            "noise": "xy"[n // 4],
            "cause": "pq"[n // 4],
        }
        for n in range(8)
    ]
    base = write(lines(cases), "b.jsonl")
    ask = ibk("cases", "solve", base, "complaint=slow,cause=???", "--format", "json").json["ask"]
    assert ask == {"fact": "noise", "about": "cause", "bits": pytest.approx(1), "values": ["x", "y"]}
    assert (
        ibk("cases", "solve", base, "complaint=slow,noise=y,cause=???", "--format", "json").json["ask"]
        is None
    )


def test_the_bundled_desk_gives_a_remedy_that_suits_its_cause(ibk):
    result = ibk("cases", "solve", "helpdesk", "complaint=no-boot", "--show", 99, "--format", "json").json
    pairs = {(case["facts"]["cause"], case["facts"]["remedy"]) for case in result["cases"]}
    assert (result["answers"]["cause"], result["answers"]["remedy"]) in pairs
    assert len(result["support"]["cause"]["votes"]) > 1
    assert "Ask next: signal" in ibk("cases", "solve", "helpdesk", "complaint=no-boot").out


def test_slips_in_a_query_are_pointed_out(ibk):
    result = ibk(
        "cases", "solve", "helpdesk", "complaint=no-bot,memory=48,sistem=nt4,cause=???", "--format", "json"
    )
    assert result.json["answers"] == {"cause": None}
    for words in (
        "did you mean 'no-boot'",
        "write it like '64meg'",
        "did you mean 'system'",
        "anything in common",
    ):
        assert words in result.err
    assert ibk("cases", "solve", "helpdesk", "cause=???").fails_with(1, "nothing to compare")
    assert ibk("cases", "solve", "helpdesk", "cpu=i486,cuase=???").fails_with(1, "did you mean 'cause'")
    assert ibk("cases", "solve", "helpdesk", "cpu=i486,CPU=p2").fails_with(2, "given twice")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[weights] / x = -1", "line 2: 'x' must be a weight"),
        (" / [weight] / x = 1", "line 2: 'weight' is not a section; did you mean 'weights'"),
        ('[kinds] / x = "nmber"', "line 2: 'x' has an unknown kind; did you mean 'number'"),
        ('[taxonomies.x] / a = ["b"] / b = ["a"]', "its own ancestor"),
        ('[taxonomies.x] / a = ["c"] / b = ["c"]', "line 3: 'b' is a second parent"),
        ("[similarities.x] / a = { b = 2 }", "line 2: 'b' must be a similarity"),
        ("[weights] / x = ", "line 2"),
        ("x = " + "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_in_the_similarity_file(ibk, write, text, words):
    base = write("((x 1) (y 2))", "b.cases")
    assert ibk("cases", "solve", base, "x=1", "--similarity", write(text, "s.toml")).fails_with(
        1, "s.toml", words
    )


def test_users_own_units_and_kinds(ibk, write):
    base = write("paper,code,tags,y / 1ream,404,a;b,p / 100sheets,405,c,q / 2ream,500,b;c,r")
    write('[units] / ream = "500 sheets" / [kinds] / code = "symbol" / tags = "set"', "data.similarity.toml")
    query = "((paper 550sheets) (code 405) (tags b))"
    why = ibk("cases", "solve", base, query, "--format", "json").json["cases"]
    scores = {case["facts"]["y"]: [fact["similarity"] for fact in case["why"]] for case in why}
    assert scores == {"p": [pytest.approx(1 - 50 / 900), 0, 0.5], "q": [0.5, 1, 0], "r": [0.5, 0, 0.5]}


def test_users_text_stays_text(ibk, write):
    base = write(lines([{"id": "[/x]", "x": "a", "y": "=cmd\x1b[2J"}]), "b.jsonl")
    report = ibk("cases", "solve", base, "x=a,y=???").out
    assert ("[/x]" in report, "\x1b" in report, "=cmd\\x1b[2J" in report) == (True, False, True)
    assert ibk("cases", "solve", base, "x=a,y=???", "--format", "csv").column("answer") == ["'=cmd\x1b[2J"]


SHOP = (
    "((id b1) (type road) (extras lights rack) (frame (size 54) (metal steel)) (price $1200)) / "
    "((id b2) (type city) (extras bell) (frame (size 50) (metal alloy)) (price $450)) / "
    "((id b3) (type road) (extras rack) (frame (size 50) (metal alloy)) (price $801))"
)


def test_a_price_keeps_its_sign_in_front_and_can_be_a_class(ibk, write):
    words = ("cases", "solve", write(SHOP, "shop.cases"), "type=road", "--format", "json")
    assert ibk(*words).json["answers"] == {"price": "$1000.50"}
    assert ibk(*words, "--task", "classify").json["answers"] == {"price": "$801"}
    assert ibk(*words, "--class", "type", "--task", "regress").fails_with(1, "needs numbers")


def test_pairs_can_hold_a_set(ibk, write):
    words = ("cases", "solve", write(SHOP, "shop.cases"), "extras=rack,lights,price=???", "--show", "all")
    cases = ibk(*words, "--format", "json").json["cases"]
    assert [(case["case"], case["similarity"]) for case in cases] == [("b1", 1), ("b3", 0.5)]


def test_use_names_the_only_facts_that_count(ibk, write):
    words = (
        "cases",
        "solve",
        write(SHOP, "shop.cases"),
        "type=city,extras=bell,frame.size=54,frame.metal=steel",
    )
    (case,) = ibk(*words, "--use", "frame", "--format", "json").json["cases"]
    assert (case["case"], case["similarity"]) == ("b1", 1)
    assert ibk(*words[:3], "type=city", "--use", "frame").fails_with(1, "'type' has a weight of 0")


def test_options_for_tables_are_refused_elsewhere(ibk, write):
    base = write(SHOP, "shop.cases")
    assert ibk("cases", "solve", base, "type=road", "--missing", "-").fails_with(2, "--missing", "a table")
    assert ibk("cases", "add", base, "type=road", "--delimiter", ";").fails_with(2, "--delimiter", "a table")


def test_a_correction_says_what_it_drops(ibk, write):
    result = ibk("cases", "add", write(SHOP, "shop.cases"), "id=b2,type=city,price=$500", "--replace")
    assert "no longer has 'extras', 'frame.size', 'frame.metal'" in result.err


def test_an_evaluation_claims_no_option_of_a_distance(ibk):
    (row,) = ibk("cases", "evaluate", "helpdesk", "-k", 3, "--format", "csv").rows
    assert (row["k"], row["weighting"], row["metric"], row["normalize"]) == ("3", "similarity", "", "")
