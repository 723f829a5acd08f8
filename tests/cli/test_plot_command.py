"""`ibk plot` as users meet it."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len

KINDS = [
    "voronoi iris",
    "regions soybean -k 1,3",
    "k labor",
    "k weather --loo",
    "learning iris -k 1,5",
    "confusion iris",
    "roc glass -k 5",
    "fit cpu -k 1,9",
    "curves labor",
    "curves cpu --normalize learned -x MMAX",
]
ODD_LABELS = ["$5-$10^{", "_hidden", "<b>&[/x]", "\x1b[31mred", "漢字"]


def texts_of(path):
    return ["".join(node.itertext()) for node in ElementTree.parse(path).iter() if node.tag.endswith("text")]


@pytest.fixture
def odd(write):
    lines = [f"{i % 7},{i * i % 11},{ODD_LABELS[i % 5]}" for i in range(60)]
    return write(" / ".join([r"$\bad{$,幅の広い名前,class", *lines]))


@pytest.mark.parametrize("words", KINDS)
def test_every_kind_draws_in_the_terminal_and_in_a_file(ibk, words):
    name = words.split()[1]
    result = ibk("plot", *words.split())
    assert (result.status, result.out.split()[0]) == (0, name)
    assert max(map(cell_len, result.out.splitlines()[1:])) <= 80
    assert "\x1b" not in result.out
    assert ibk("plot", *words.split(), "-o", "plot.svg")[:2] == (0, "")
    assert any(text.startswith(f"{name} · ") for text in texts_of("plot.svg"))


@pytest.mark.parametrize(("suffix", "start"), [("PNG", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_the_same_input_gives_the_same_bytes(ibk, monkeypatch, suffix, start):
    for name, moment in (("a", "0"), ("b", "86400")):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", moment)  # which matplotlib takes for today
        ibk("plot", "regions", "weather", "-o", f"{name}.{suffix}")
    assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()
    assert Path(f"a.{suffix}").read_bytes().startswith(start)


@pytest.mark.parametrize("kind", ["voronoi", "roc", "confusion"])
def test_labels_stay_text(ibk, odd, kind):
    assert ibk("plot", kind, odd, "-o", "odd.svg").status == 0
    terminal = ibk("plot", kind, odd).out
    for drawn in (" ".join(texts_of("odd.svg")), terminal):
        assert all(label.replace("\x1b", r"\x1b") in drawn for label in ODD_LABELS)
    assert "\x1b" not in terminal


def test_characters_that_the_font_lacks_are_noted(ibk, odd):
    assert "font lacks" in ibk("plot", "voronoi", odd, "-o", "odd.png").err


def test_a_title_says_only_what_holds_for_every_panel(ibk):
    def title(*words):
        return ibk("plot", "fit", "cpu", "--window", 50, *words).out.splitlines()[0].split(" · ")[2]

    assert (title(), title("--model", "knn,rbf")) == ("k=1 window=50", "window=50")


def test_the_choice_of_inputs_and_the_gaps_are_told(ibk):
    assert "'petalwidth' and 'petallength', the most informative" in ibk("plot", "regions", "iris").err
    assert ibk("plot", "regions", "iris", "-x", 1, "-y", 2).err == ""
    assert (
        "leaving out 7 rows" in ibk("plot", "regions", "labor", "-x", "duration", "-y", "working-hours").err
    )


@pytest.mark.parametrize(
    "table",
    [
        "day,size,class / 2024-01-01,1,a / 2024-03-01,2,b / 2024-06-01,5,a",
        "x,y,class / 1,1,a / 1,1,a / 1,1,a",
        "x,y,class / 1,2,a / 2,1,b / 3,3,? / 4,?,b / 5,0,a",
        "x,y,class / 1,2,0.5 / 2,1,0.5 / 3,3,0.5",
        " / ".join(["x,y,class", *(f"{i % 9},{i % 8},c{i % 30}" for i in range(90))]),
    ],
    ids=["dates", "constant", "gaps", "constant target", "30 classes"],
)
@pytest.mark.parametrize("words", ["voronoi", "regions", "k --folds 2", "learning --folds 2"])
def test_odd_tables_draw(ibk, write, table, words):
    result = ibk("plot", *words.split(), write(table))
    assert (result.status, "└" in result.out) == (0, True), result.err


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("region iris", 2, "did you mean 'regions'"),
        ("regions iris -o plot.jpg", 2, ".png, .svg or .pdf"),
        ("regions iris -o nowhere/plot.png", 1, "folder does not exist"),
        ("regions iris -x petalwith", 2, "did you mean 'petalwidth'"),
        ("regions iris -x class", 2, "not an input"),
        ("regions iris -x 1 -y 1", 2, "same column"),
        ("regions iris --use 1", 1, "needs 2 inputs"),
        ("regions iris -k 1..20", 2, "20 panels"),
        ("regions iris --folds 5", 2, "--folds"),
        ("regions iris --weka", 2, "no fixed regions"),
        ("voronoi iris -k 3", 2, "-k"),
        ("voronoi iris --normalize rank", 2, "regions"),
        ("voronoi vote", 1, "regions"),
        ("voronoi weather -x outlook", 2, "has labels"),
        ("voronoi iris -x 1 -y 2 --weights 1=1e12", 1, "too thin"),
        ("k iris -k auto", 2, "numbers for -k"),
        ("k iris --model rbf", 2, "this plot needs --model knn or lwr"),
        ("regions iris --weights sepalwidth=2", 2, "not plotted"),
        ("k iris -x 1", 2, "-x"),
        ("learning iris -k 1..9", 2, "9 curves"),
        ("roc cpu", 2, "needs classes"),
        ("roc iris --positive Iris-setos", 2, "did you mean 'Iris-setosa'"),
        ("confusion cpu", 2, "needs classes"),
        ("fit iris", 2, "numeric target"),
    ],
)
def test_refusals(ibk, words, status, message):
    assert ibk("plot", *words.split()).fails_with(status, message)


def test_only_files_need_matplotlib(ibk, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert ibk("plot", "voronoi", "iris", "-o", "cells.png").fails_with(
        1, "needs the package matplotlib", "pip install"
    )
    assert ibk("plot", "voronoi", "iris").status == 0


def test_a_failure_leaves_the_old_image(ibk, write):
    old = write(b"old", "plot.png")
    assert ibk("plot", "voronoi", "vote", "-o", old).status == 1
    assert old.read_bytes() == b"old"


def test_experiment_draws_ranks(ibk):
    quick = ("--repeats", 1, "--no-nested", "--plot", "ranks.svg")
    assert ibk("experiment", "iris", "-k", "1,3", *quick).fails_with(2, "two data sets")
    assert ibk("experiment", "iris", "labor", "-k", "1,3", *quick, "-o", "ranks.svg").fails_with(2, "replace")
    assert "Ranking" in ibk("experiment", "iris", "labor", "-k", "1,3", *quick).out
    assert {"k=1", "k=3"} <= set(texts_of("ranks.svg"))


def test_the_second_input_is_no_copy_of_the_first(ibk, write):
    rows = (f"{n % 20},{n % 20 * 2.54},{n * 7 % 11},{'ab'[n % 20 > 9]}" for n in range(60))
    path = write(" / ".join(["inches,cm,other,y", *rows]))
    assert "drawing 'cm' and 'other'" in ibk("plot", "regions", path).err
    assert "drawing 'other'" in ibk("plot", "regions", path, "-x", "inches").err
