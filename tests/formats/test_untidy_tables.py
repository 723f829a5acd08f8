"""Delimited files and workbooks whose spacing, quoting, header or sheets could be misread."""

import csv
import io
import random
from unittest.mock import patch

import openpyxl
import pytest
from samples import contents

from ibk.formats import bulk
from ibk.formats.load import read_table
from ibk.options import DataOptions


def cells(path, **options):
    return contents(read_table(path, DataOptions(**options)))[0]


@pytest.mark.parametrize(
    "text",
    [
        '1.5   8   ?\t"red van" / 22.5  4   3.5\t"old bus" / 3.5   6   1.5\t"red van"',
        '1.5\t8\t?\t"red van" / 22.5\t\t4\t3.5\t"old bus" / 3.5\t6\t1.5\t"red van"',
        '1.5 8 ? "red van" / 22.5\t4 3.5 "old bus" / 3.5 6 1.5 "red van"',
    ],
)
def test_tabs_among_spaces(write, text):
    assert list(cells(write(text)).values()) == [
        [1.5, 22.5, 3.5],
        [8, 4, 6],
        [None, 3.5, 1.5],
        ["red van", "old bus", "red van"],
    ]


def test_spaces_within_the_cells_of_a_tab_separated_file(write):
    assert cells(write("1 234 567\ta b / 2 345 678\tc d / 3 456 789\ta b"))["column1"][0] == 1234567


@pytest.mark.parametrize("in_bulk", [False, True])
@pytest.mark.parametrize("text_first", [False, True])
def test_stray_quotes_in_a_tab_separated_file_are_text(write, in_bulk, text_first):
    texts = ["hi", '"Wait, he said', 'and left"', '"Go" she said', '5" of rain', '"', "bye", '"never closed']
    rows = [["kind", "text"], *(["ab"[n % 2], text] for n, text in enumerate(texts))]
    path = write("".join("\t".join(row[::-1] if text_first else row) + "\n" for row in rows).encode())
    with patch.object(bulk, "WORTH_LOADING", 0 if in_bulk else 1e9):
        assert cells(path)["text"] == texts


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_quotes_doubled_or_escaped_far_down_the_file(write, seed, delimiter, escaped):
    rng = random.Random(seed)
    hard = [
        'say "hi"',
        '"a", "b"',
        '5"',
        f'a"{delimiter}b',
        "C:\\dir",
        *["two\nlines", "end\\"] * (not escaped),
    ]
    rows = [["p", "q", "r"], *[["x", "y", "z"]] * 400, *(rng.choices(hard, k=3) for _ in range(20))]
    file = io.StringIO()
    if escaped:  # as R's write.table does
        file.writelines(
            delimiter.join('"' + cell.replace('"', '\\"') + '"' for cell in row) + "\n" for row in rows
        )
    else:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
    assert list(zip(*cells(write(file.getvalue().encode())).values(), strict=True)) == list(
        map(tuple, rows[1:])
    )


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("area,2010,2020 / n,2134.2,1979.7 / s,1482.1,2338.7 / e,3298.8,3295.4", "area 2010 2020", 3),
        ("area,1990,2000,2005 / n,12,2500,7 / s,3400,14,9 / e,80,90,6000", "area 1990 2000 2005", 3),
        ("area,2020 / n,1.5 / s,2.5 / e,3.5", "area 2020", 3),
        ('"450","470","y" / 455,460,"a" / 440,480,"b"', "450 470 y", 2),
        ("n,1999,2001 / s,2004,2010 / e,2003,2007 / w,2000,2002", "column1 column2 column3", 4),
        ('"","x" / "1","oak" / "2","elm" / "3","oak"', "column1 x", 3),
        ('"","x" / "p","oak" / "q","elm" / "r","oak"', "column1 x", 3),
        (",0 / 0,oak / 1,elm / 2,oak", "column1 0", 3),
        ("girth,height,tree / cm,m, / 4.5,7,oak / 1.5,5,elm", "girth height tree", 2),
        ("Survey / rate,heat,tree / [mg/L],°C,- / 4.5,7,oak / 1.5,5,elm", "rate heat tree", 2),
        ("id,girth,tree / ,-, / p,4.5,oak / q,1.5,elm", "id girth tree", 2),
        ("size,fit,y / m,l, / s,l,a / m,s,b", "size fit y", 3),
    ],
)
def test_headers(write, text, names, rows):
    columns = cells(write(text))
    assert (list(columns), {len(column) for column in columns.values()}) == (names.split(), {rows})


def test_rows_are_numbered_from_below_the_units(ibk, write):
    result = ibk("classify", write("girth,tree / cm, / 4.5,oak / 1.5,elm"), "--predictions", "-")
    assert (result.column("row"), "skipped the units on line 2" in result.err) == (["1", "2"], True)


def test_a_numbered_label_is_no_number_with_a_unit(write):
    columns = cells(write("sex,mass,y / 1. Male,70 kg,a / 1. Male,80.5 kg,b"))
    assert (columns["sex"], columns["mass"]) == (["1. Male"] * 2, [70, 80.5])


TABLE = [["x", "y"], [1.5, "a"], [2.5, "b"]]
NOTES = [["Measured in May"], ["by the river"]]


def workbook(path, sheets, hidden=(), merged=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    for span in merged:
        sheet.merge_cells(span)
    book.save(path)
    return path


@pytest.mark.parametrize("first", [[["code", "n"], ["p", 1], ["q", 2]], NOTES, []])
def test_a_hidden_sheet_or_one_of_notes_is_passed_over(tmp_path, first):
    path = workbook(
        tmp_path / "t.xlsx", {"First": first, "Data": TABLE}, hidden=["First"] * (len(first) == 3)
    )
    assert cells(path) == {"x": [1.5, 2.5], "y": ["a", "b"]}


def test_several_tables_behind_notes_are_listed(ibk):
    workbook("t.xlsx", {"Notes": NOTES, "May": TABLE, "June 2": TABLE})
    assert ibk("info", "t.xlsx").fails_with(1, '--sheet May or --sheet "June 2"')
    assert ibk("info", "t.xlsx", "--sheet", "June 2").status == 0


def test_a_merged_cell_fills_its_rows_but_a_title_stays_one(tmp_path):
    rows = [
        ["Trees"],
        ["tree", "girth", "plot"],
        ["oak", 1.5, 7.5],
        [None, 2.5],
        ["elm", 3.5, 8.5],
        [None, 4.5],
    ]
    path = workbook(tmp_path / "t.xlsx", {"Data": rows}, merged=["A1:C1", "A3:A4", "A5:A6", "C5:C6"])
    assert cells(path) == {
        "tree": ["oak", "oak", "elm", "elm"],
        "girth": [1.5, 2.5, 3.5, 4.5],
        "plot": [7.5, None, 8.5, 8.5],
    }


def test_text_in_a_workbook_has_thousands_where_its_neighbours_have_decimal_commas(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx",
        {"Data": [["h", "n", "m", "y"], ["1,5", "27.003", 1.234, "a"], ["2,5", "950", 2, "b"]]},
    )
    assert (cells(path)["n"], cells(path)["m"]) == ([27003, 950], [1.234, 2])


@pytest.mark.parametrize("label", ["a", "a b", "a,b", 'say "a"', "two\nlines", ""])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_wide_file_is_read_in_bulk(ibk, write, label, quoting):
    rng = random.Random(0)
    names = ["kind", *(f"g{n}" for n in range(600)), "y"]
    rows = [
        [
            label if row == 9 else "é",
            *(rng.choice(["", "1.50", "-2", "3e1"]) for _ in range(600)),
            "pq"[row % 2],
        ]
        for row in range(12)
    ]
    csv.writer(file := io.StringIO(), lineterminator="\n", quoting=quoting).writerows([names, *rows])
    path = write(file.getvalue().encode())
    with patch.object(bulk, "WORTH_LOADING", 0):
        found = list(zip(*cells(path).values(), strict=True))
        assert [list(row.values()) for row in ibk("convert", path, "-").rows] == rows
    assert found == [(row[0] or None, *(float(x) if x else None for x in row[1:-1]), row[-1]) for row in rows]


PHRASES = "the short message / see you soon / call me back / lunch at noon"


@pytest.mark.parametrize("header", ["message", "the short message"])
def test_a_csv_file_of_equally_long_phrases_is_one_column(ibk, write, header):
    path = write(PHRASES.replace("the short message", header))
    result = ibk("neighbours", path, "--query", "call me", "-k", 1, "--columns", 1, "--format", "json")
    assert "call me back" in result.out
    assert "--delimiter space overrides" in result.err
    assert cells(path, delimiter=" ", header_row=2)["you"] == ["me", "at"]


@pytest.mark.parametrize(
    ("text", "name", "last"),
    [
        (PHRASES, "words.txt", ["soon", "back", "noon"]),
        ("street number / Main 1.5 / High 2 / Low 3", "streets.csv", [1.5, 2, 3]),
    ],
)
def test_spaces_that_could_lie_within_phrases_separate_cells_with_a_note(ibk, write, text, name, last):
    path = write(text, name)
    assert list(cells(path).values())[-1] == last
    assert "--delimiter , overrides" in ibk("info", path).out
    assert ibk("info", path, "--delimiter", ",").fails_with(1, "only one column")


@pytest.mark.parametrize("text", ["a b y / 1 2 p / 3 4 q / 5 7 p", "a  b  y / r  s  p / t  s  q / r  u  p"])
def test_numbers_or_aligned_cells_show_a_table_without_a_note(ibk, write, text):
    assert cells(write(text))["y"] == ["p", "q", "p"]
    assert "--delimiter" not in ibk("info", write(text)).out


@pytest.mark.parametrize("lines", [b"win cash now\n", b"win 100 dollars\ncash 200 today\n"])
def test_phrases_for_a_model_of_text_are_not_split(ibk, write, lines):
    ibk("train", write("body,y / win cash,spam / see you,ham"), "--text", "body", "-o", "m.ibk")
    assert ibk("predict", "m.ibk", "-", "--header-row", 0, stdin=lines).column("predicted") == [
        "spam"
    ] * lines.count(b"\n")


@pytest.mark.parametrize("mark", [",", ";", "\t", "|", " "])
def test_a_single_line_is_split_at_its_delimiter(ibk, mark):
    ibk("train", "iris", "-o", "m.ibk")
    line = mark.join(["5", "3.4", "1.5", "0.2"]) + "\n"
    assert ibk("predict", "m.ibk", "-", stdin=line.encode()).column("predicted") == ["Iris-setosa"]
