"""How a row to predict is read depends on training, and never on the rows beside it."""

import pytest

NUMBERS = {
    "plain": "x,z,c / 1.2,0,small / 1200,0,large",
    "point": 'x,z,c / 1.2,0,small / "1,200.5",0,large',
    "comma": "x;z;c / 1,2;0;small / 1200,5;0;large",
}
DATES = {
    "iso": "x,z,c / 2024-01-02,0,jan / 2024-02-01,0,feb",
    "dmy": "x,z,c / 13/01/2024,0,jan / 01/02/2024,0,feb",
}
CASES = [
    *(
        (train, cell, ["1,234,567", "1.234.567", "1,5", "1.5", "1.2345", "850"])
        for train in NUMBERS.values()
        for cell in ("1,234", "1.234")
    ),
    *((train, "01/02/2024", ["25/01/2024", "01/25/2024"]) for train in DATES.values()),
    ("x,z,c / U,0,u / V,0,v / 1,0,one / 2,0,two", "1.0", ["U"]),
]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(("train", "cell", "others"), CASES)
def test_another_row_changes_nothing_or_is_an_error(ibk, write, train, cell, others, delimiter):
    ibk("train", write(train), "-o", "m.ibk")
    answers = set()
    for rows in [[cell], *([cell, other] for other in others)]:
        path = write(" / ".join([f"x{delimiter}z", *(f'"{row}"{delimiter}0' for row in rows)]), "new.csv")
        result = ibk("predict", "m.ibk", path)
        if result.status:
            assert result.fails_with(1, "'x'")
        else:
            answers.add(result.column("predicted")[0])
    assert len(answers) <= 1


@pytest.mark.parametrize(
    ("train", "cell", "predicted"),
    [
        (NUMBERS["point"], "1,234", "large"),
        (NUMBERS["comma"], "1,234", "small"),
        (DATES["dmy"], "01/02/2024", "feb"),
    ],
)
def test_the_notation_comes_from_training(ibk, write, train, cell, predicted):
    ibk("train", write(train), "-o", "m.ibk")
    assert ibk("predict", "m.ibk", write(f"x\tz / {cell}\t0", "new.csv")).column("predicted") == [predicted]
