"""Inputs that give the target away are named, and inputs that are merely good are not."""

import shlex

import numpy as np
import pandas as pd
import pytest

import ibk as library
from ibk.errors import Caution
from ibk.inspection.leaks import find_leaks

SIZE = 300
RANDOM = np.random.default_rng(5)
NOISE = {"a": RANDOM.normal(size=SIZE), "b": RANDOM.choice(list("pqr"), SIZE)}
JITTER, CHANCE = RANDOM.normal(size=SIZE), RANDOM.random(SIZE)
TWO, FIVE, RARE = (
    RANDOM.integers(2, size=SIZE),
    RANDOM.integers(5, size=SIZE),
    (np.arange(SIZE) % 37 == 0) * 1,
)
MANY = np.array([f"c{n % 30}" for n in range(SIZE)])
PRICE = np.exp(RANDOM.normal(10, 0.6, SIZE))
WORDS = np.array(["no", "yes", "maybe", "never", "always", "ajar", "odd", "even", "up", "down"])

LEAKS = {
    "recoded labels": (WORDS[1 - TWO], TWO, "copy"),
    "five classes": (WORDS[(3 * FIVE) % 5], FIVE, "copy"),
    "numbers for labels": ((3 * FIVE) % 5 * 2.5, WORDS[FIVE], "copy"),
    "a few flipped": (WORDS[TWO ^ (CHANCE < 0.03)], TWO, "copy"),
    "a rare class": (WORDS[RARE], RARE, "copy"),
    "partly blank": (np.where(CHANCE < 0.3, "", WORDS[TWO]), TWO, "copy"),
    "a noisy indicator": (TWO + JITTER / 50, TWO, "copy"),
    "finer labels": (WORDS[TWO * 5 + FIVE], TWO, "rule"),
    "what the class was cut from": (PRICE, WORDS[(PRICE > 25_000) * 1], "rule"),
    "blank for a class": (np.where(TWO, JITTER, np.nan), TWO, "blank"),
    "blank for one of five": (np.where(FIVE == 3, "", WORDS[TWO]), FIVE, "blank"),
    "blank for one of thirty": (np.where(MANY == "c7", np.nan, JITTER), MANY, "blank"),
    "blank for a rare class": (np.where(RARE, np.nan, JITTER), RARE, "blank"),
    "filled for one of five": (np.where(FIVE == 3, JITTER, np.nan), FIVE, "filled"),
    "rescaled": (7 - PRICE / 1000, PRICE, "copy"),
    "a logarithm": (np.log(PRICE), PRICE, "copy"),
    "a noisy number": (PRICE * (1 + JITTER / 30), PRICE, "copy"),
    "bands of a number": (WORDS[(CHANCE * 10).astype(int)], CHANCE, "copy"),
}


def found(**columns):
    data = library.load(pd.DataFrame(columns).replace("", None), target="y")
    return [(data.schema.inputs[leak.column].name, leak.kind) for leak in find_leaks(data)]


@pytest.mark.parametrize(("column", "target", "kind"), LEAKS.values(), ids=LEAKS)
def test_a_leak_is_found_in_any_order_of_rows_and_columns(column, target, kind):
    columns = {**NOISE, "late": column, "y": target}
    assert found(**columns) == [("late", kind)]
    order = np.argsort(target, kind="stable")
    assert found(**{name: columns[name][order] for name in reversed(columns)}) == [("late", kind)]


HONEST = {
    "a good label": {"x": WORDS[TWO ^ (CHANCE < 0.1)], "y": TWO},
    "a good number": {"x": PRICE * (1 + JITTER / 5), "y": PRICE},
    "classes that lie far apart": {"x": 8 * TWO + JITTER, "z": 8 * TWO + JITTER[::-1], "y": TWO},
    "a constant beside a rare class": {"x": np.ones(SIZE), "y": RARE},
    "labels that seldom repeat": {"x": [f"c{n % 280}" for n in range(SIZE)], "y": TWO},
    "gaps at random": {"x": np.where(CHANCE < 0.5, np.nan, JITTER), "y": TWO},
    "one extreme row": {"x": np.append(1e9, JITTER[1:]), "y": np.append(1e9, CHANCE[1:])},
}


@pytest.mark.parametrize("columns", HONEST.values(), ids=HONEST)
def test_an_honest_column_is_no_leak(columns):
    assert found(**NOISE, **columns) == []


def test_among_many_columns_chance_is_no_leak_and_a_copy_is():
    cells = np.random.default_rng(1).integers(2, size=(30, 3000))
    columns = {f"g{n}": column for n, column in enumerate(cells.T)}
    assert found(**columns, y=TWO[:30]) == []
    assert found(**columns, late=TWO[:30], y=TWO[:30]) == [("late", "copy")]


@pytest.mark.parametrize("name", ["iris", "vote", "glass", "soybean", "labor", "cpu"])
def test_classic_sets_have_no_leak(ibk, name):
    assert not any(word in ibk("crossval", name).err for word in ("leak", "duplicate", "order"))


@pytest.mark.parametrize("name", ["alive", "still alive", "alive, or $not " + "x" * 40])
def test_the_remedy_works_when_pasted(ibk, table, name):
    path = table(**NOISE, **{name: WORDS[TWO]}, survived=TWO)
    (warning,) = (line for line in ibk("crossval", path).err.splitlines() if "leak" in line)
    assert "copies the target 'survived'" in warning
    mended = ibk("crossval", path, *shlex.split(warning.partition("consider ")[2]), "--format", "json")
    assert mended.json["data"]["inputs"] == list(NOISE)
    assert "leak" not in mended.err


@pytest.mark.parametrize("command", ["classify", "experiment", "weights", "train -o m.ibk", "plot k"])
def test_every_command_warns_unless_quiet(ibk, table, command):
    path = table(**NOISE, alive=WORDS[TWO], survived=TWO)
    assert "column 'alive' copies" in ibk(*command.split(), path).err
    assert ibk(*command.split(), path, "-q").err == ""


def test_info_and_python_warn_too(ibk, table):
    path = table(**NOISE, alive=WORDS[TWO], survived=TWO)
    assert "column 'alive' copies" in ibk("info", path).out
    with pytest.warns(Caution, match="column 'alive' copies"):
        library.crossval(library.load(path))


def test_a_column_without_weight_leaks_nothing(ibk, table):
    path = table(**NOISE, alive=WORDS[TWO], survived=TWO)
    assert "leak" not in ibk("crossval", path, "--weights", "alive=0").err


def test_sample_numbers_without_a_header(ibk, table):
    numbers = np.random.default_rng(2).choice(10**7, SIZE, replace=False)
    path = table(header=False, n=numbers, a=JITTER, y=WORDS[TWO])
    assert "'column1' looks like sample numbers" in ibk("crossval", path).err
    assert "sample numbers" not in ibk("crossval", path, "--ignore", "column1").err
    path = table(header=False, n=numbers % 900, a=JITTER, y=WORDS[TWO])
    assert "sample numbers" not in ibk("crossval", path).err


def test_an_amount_that_is_zero_for_one_class_is_a_leak(ibk, table):
    random = np.random.default_rng(5)
    left, misfiled = random.random(600) < 0.3, np.arange(600) % 100 == 0
    fee = np.where(left ^ misfiled, random.uniform(5, 200, 600).round(2), 0)
    path = table(age=random.normal(size=600), fee=fee, left=np.where(left, "yes", "no"))
    assert "'fee' is 0 nearly exactly where 'left' is 'no'" in ibk("crossval", path).err
