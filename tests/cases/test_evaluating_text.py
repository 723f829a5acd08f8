"""`cases evaluate` on tables of text, and its figures when a case gets no answer."""

import numpy as np
import pytest
from sklearn import metrics

NOTES = (
    "note,team / the printer jams again,office / printer out of toner,office / my password has expired,login / "
    "reset my password please,login / 404,login"
)


def test_a_bare_number_leaves_a_column_text(ibk, write):
    assert ibk("cases", "evaluate", write(NOTES), "--print", "correct").out == "4\n"


def test_a_bare_number_leaves_amounts_numbers(ibk, write):
    path = write("size,kind / 1 kg,light / 2 kg,light / 80 kg,heavy / 90 kg,heavy / 0,light")
    assert ibk("cases", "evaluate", path, "--print", "correct").out == "4\n"


def test_an_unanswered_case_counts_in_every_figure(ibk, write):
    costs = write("2 2 / 0 3 / 1 0", "miss.cost")
    document = ibk("cases", "evaluate", write(NOTES), "--costs", costs, "--format", "json").json
    actual, predicted = ["office"] * 2 + ["login"] * 3, ["office"] * 2 + ["login"] * 2 + ["none"]
    summary, login = document["summary"], document["classes"][0]
    assert summary["kappa"] == pytest.approx(metrics.cohen_kappa_score(actual, predicted))
    assert (login["instances"], login["recall"]) == (3, pytest.approx(2 / 3))
    mcc = metrics.matthews_corrcoef(np.equal(actual, "login"), np.equal(predicted, "login"))
    assert login["mcc"] == pytest.approx(mcc)
    assert (summary["mae"], summary["total_cost"]) == (pytest.approx(0.5 / 5), 3)
    assert "4 of 5 correct, 1 unanswered" in ibk("cases", "evaluate", write(NOTES)).out


def test_an_unanswered_number_has_the_error_of_the_mean(ibk, write):
    path = write("colour,price / red,1.5 / red,1.5 / blue,3.5 / blue,3.5 / green,12.5")
    assert float(ibk("cases", "evaluate", path, "--print", "mae").out) == pytest.approx(10 / 5)


def test_copies_of_a_case_vote_for_each_other_but_not_for_themselves(ibk, write):
    rows = ["red,big,a"] * 2 + ["red,big,b"] * 2 + ["blue,,b"] * 2 + [",small,a"] * 2
    path = write(" / ".join(["colour,size,kind", *rows]))
    lines = ibk("cases", "evaluate", path, "--predictions", "-").out.splitlines()
    predicted = [line.split(",")[lines[0].split(",").index("predicted")] for line in lines[1:]]
    assert predicted == list("bbaabbaa")
