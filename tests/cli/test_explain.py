"""explain agrees with the predictions, and its arithmetic can be redone from what it prints."""

import math
import re

import pytest


@pytest.mark.parametrize(
    "options",
    [
        "-k 3 --weighting inverse",
        "-k 4 --metric manhattan --normalize zscore --weights 2=3",
        "-k 2 --weighting similarity --metric chebyshev",
        "-k 3 --weka --weighting inverse",
    ],
)
def test_agrees_with_classify_on_every_row_of_mixed_data(ibk, options):
    power = 1 if "manhattan" in options else math.inf if "chebyshev" in options else 2
    start = 1 / 56 if "weka" in options else 0
    for row in ibk("classify", "labor", *options.split(), "--predictions", "-").rows:
        document = ibk("explain", "labor", "--row", row["row"], *options.split(), "--format", "json").json
        assert document["predicted"] == row["predicted"]
        for neighbour in document["neighbours"]:
            assert neighbour["row"] != int(row["row"])
            terms = [
                each["weight"] * each["difference"] ** (power if power < 3 else 1)
                for each in neighbour["attributes"]
            ]
            assert neighbour["distance"] == pytest.approx(
                sum(terms) ** (1 / power) if power < 3 else max(terms)
            )
            assert sum(each["share"] for each in neighbour["attributes"]) == pytest.approx(1)
        votes = {
            label: sum(n["vote"] for n in document["neighbours"] if n["target"] == label)
            for label in ("bad", "good")
        }
        assert document["tally"] == pytest.approx(votes)
        assert (start + votes["bad"]) / (2 * start + sum(votes.values())) == pytest.approx(
            float(row["p_bad"])
        )


def test_neighbours_keep_their_row_numbers(ibk, write):
    document = ibk("explain", write("0,a / 5,b / 6,b"), "--row", 2, "--format", "json").json
    assert [neighbour["row"] for neighbour in document["neighbours"]] == [3]
    assert document["nearest_other_class"]["row"] == 1


@pytest.mark.parametrize("options", ["", "--normalize zscore", "--normalize rank", "--normalize none"])
def test_printed_working_gives_the_printed_difference(ibk, options):
    text = ibk("explain", "labor", "--row", 3, "-k", 3, *options.split()).out
    steps = re.findall(r"  (\(?[\d.]+ [−+] [\d.]+\)?(?: / [\d.]+)?) +([\d.]+) ", text)
    assert len(steps) > 10
    for working, difference in steps:
        assert eval(working.replace("−", "-")) == pytest.approx(float(difference), rel=1e-3)


def test_votes_are_the_textbooks(ibk, write):
    rows = ibk(
        "explain",
        write("0,a / 1,a / 5,b / 10,b"),
        "--query",
        "3",
        "-k",
        3,
        "--weighting",
        "inverse",
        "--format",
        "csv",
    ).rows
    assert [float(row["vote"]) for row in rows] == pytest.approx([5, 5, 10 / 3])


@pytest.mark.parametrize(
    ("rows", "options", "winner", "rule"),
    [
        ("1,z / 9,a", "-k 2", "z", "nearest"),
        ("1,z / 3,a / 9,z", "", "z", "commoner"),
        ("1,z / 3,a", "", "a", "name"),
        ("1,z / 3,a", "--weka", "z", "declared"),
    ],
)
def test_a_tie_says_how_it_was_settled(ibk, write, rows, options, winner, rule):
    document = ibk("explain", write(rows), "--query", "2", *options.split(), "--format", "json").json
    assert (document["predicted"], document["tie"]["rule"]) == (winner, rule)
    assert f"tie; {winner} " in ibk("explain", "data.csv", "--query", "2", *options.split()).out


def test_a_far_query_is_flagged_and_few_ordinary_rows_are(ibk):
    assert "unusually far" in ibk("explain", "iris", "--query", "9,1,1,3").out
    flags = [ibk("explain", "iris", "--row", row, "--format", "json").json["far"] for row in range(1, 151, 3)]
    assert sum(flags) <= 2


def test_queries_by_name(ibk):
    result = ibk(
        "explain",
        "credit-g",
        "--query",
        "Checking_Status=0<=X<200, age=31,purpose=new car",
        "--format",
        "json",
    )
    assert result.json["query"] == {"checking_status": "0<=X<200", "age": 31, "purpose": "new car"}
    assert "does not mention" in result.err


def test_a_saved_model_and_a_test_row(ibk, write):
    ibk("train", "cpu", "-k", 3, "-o", "m.ibk")
    assert ibk("explain", "m.ibk", "--row", 9).out == ibk("explain", "cpu", "-k", 3, "--row", 9).out
    test = write("1,2,3,4,5,6 / 125,256,6000,256,16,128")
    assert (
        ibk("explain", "m.ibk", "--test", test, "--row", 2, "-k", 1, "--format", "json").json["predicted"]
        == 198
    )
    assert ibk("explain", "m.ibk", "--row", 9, "--metric", "manhattan").fails_with(2, "--metric")


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("", "--row"),
        ("--row 151", "150 rows"),
        ("--query sepal=1", "'sepal'"),
        ("--query 1,2", "a value for each"),
        ("--query sepalwidth=wide", "'wide'"),
    ],
)
def test_refusals(ibk, words, hint):
    assert ibk("explain", "iris", *words.split()).fails_with(2, hint)
