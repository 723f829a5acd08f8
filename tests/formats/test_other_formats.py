"""The field's formats are read as their specifications say, and any other is named."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from samples import contents
from sklearn.datasets import dump_svmlight_file

from ibk.formats.load import read_table, read_test
from ibk.options import DataOptions


def read(path, **options):
    """Each used column's role and cells."""
    table = read_table(path, DataOptions(**options))
    used = [field for field in table.fields if field.values is not None]
    cells, *_ = contents(table._replace(fields=used))
    return {field.attribute.name: (field.role, cells[field.attribute.name]) for field in used}


KEEL = (
    "@relation birds / @attribute kind{great tit, wren} / @attribute span real[1.0,9.5]"
    " / @attribute eggs integer [1, 9] / @attribute ring integer / @inputs span, eggs / @output kind / @data"
    " / great tit, 2.5, <null>, 7 / % moulting / wren,?,4,8"
)
ORANGE = (
    "name\tkind\tspan\teggs\tring\tw / s\tgreat\\ tit wren\tc\tcontinuous\tc\tc / meta\tclass\tunit=cm\t\ti\tweight"
    " / Ada\tgreat tit\t2.5\t~\t7\t2 / Bo\twren\t?\t4\t8\t1"
)
BIRDS = {
    "kind": ("target", ["great tit", "wren"]),
    "span": ("input", [2.5, None]),
    "eggs": ("input", [None, 4]),
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.dat", KEEL),
        ("b.txt", KEEL.replace("@output kind / ", "").replace("span, eggs", "span, eggs, ring")),
        ("b.tab", ORANGE),
        ("b.csv", ORANGE.replace("\t", ",")),
        ("b.csv", "cD#kind,C#span,eggs,i#ring / great tit,2.5,,7 / wren,,4,8"),
    ],
)
def test_a_header_gives_types_roles_and_gaps(write, name, text):
    columns = read(write(text, name))
    assert {name: columns[name] for name in BIRDS} == BIRDS
    assert ("ring" in columns) == ("eggs, ring" in text)


def test_orange_has_ids_weights_and_numbers_as_labels(write):
    data = read_table(write(ORANGE, "b.tab"), DataOptions()).dataset()
    assert (data.ids.tolist(), data.weights.tolist()) == (["Ada", "Bo"], [2, 1])
    assert read(write("a\tb / d\td /  / 1\tx / 2\ty", "t.tab"))["a"] == ("input", ["1", "2"])


def test_letters_that_could_be_oranges_types_are_rows_of_a_csv_file(write):
    assert read(write("a,b / c,d / m,c / c,c"))["a"] == ("input", ["c", "m", "c"])


@pytest.mark.parametrize("given", ["b.data", "b.names", "b.test"])
def test_c45(write, given):
    write(
        "| Birds: two / great tit, /  wren. | classes / span: continuous. / ring: ignore. / call: a\\,b, c",
        "b.names",
    )
    for name in ("b.data", "b.test"):
        path = write("| checked / 2.5, 7, a\\,b, great  tit. / ?,8,c,wren.|12", name)
    assert read(path.with_name(given)) == {
        "span": ("input", [2.5, None]),
        "call": ("input", ["a,b", "c"]),
        "Class": ("target", ["great tit", "wren"]),
    }


@pytest.mark.parametrize("names", ["1. Title: Birds / 2. Sources: / (a) a garden", "a, b. / x: continuous."])
def test_a_names_file_that_does_not_fit_leaves_the_rows_plain(write, names):
    write(names, "b.names")
    assert read(write("a,1.5 / b,2.5 / a,3.5", "b.data"))["column2"] == ("target", [1.5, 2.5, 3.5])


def test_neither_file_of_a_c45_pair_is_overwritten(ibk, write):
    write("a, b. / x: continuous.", "b.names")
    write("1,a / 2,b", "b.data")
    assert ibk("train", "b.data", "-o", "b.names").fails_with(2, "is an input")


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_as_scikit_learn_writes_it(tmp_path, zero_based):
    rng = np.random.default_rng(0)
    inputs, target = rng.normal(size=(40, 9)).round(6) * (rng.random((40, 9)) < 0.3), rng.random(40).round(6)
    path = str(tmp_path / "rows")
    dump_svmlight_file(inputs, target, path, zero_based=zero_based, comment="seeded", query_id=np.arange(40))
    data = read_table(path, DataOptions()).dataset()
    assert (data.inputs.tolist(), data.target.tolist()) == (inputs.tolist(), target.tolist())


def test_a_libsvm_test_file_takes_the_columns_of_training(write):
    train = read_table(write("+1 1:2 3:4 # first / -1 2:1 / -1", "train.txt"), DataOptions()).dataset()
    assert train.inputs.tolist() == [[2, 0, 4], [0, 1, 0], [0, 0, 0]]
    for rows in ("1 2:5", "1 2:5 9:1"):
        test = read_test(write(rows, "test.txt"), train.schema, DataOptions())
        assert (test.inputs.tolist(), test.schema.classes[test.codes[0]]) == ([[0, 5, 0]], "1")


TS = "# Gaits / @problemName Gait / @timeStamps false / @univariate true / @classLabel true 2 1 / @data / "


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.ts", TS + "0.5,?,2.5:1 / 1.5,3.5:2"),
        ("Gait_TRAIN.tsv", "1\t0.5\tNaN\t2.5 / 2\t1.5\t3.5\tNaN"),
        ("Gait_TRAIN.tsv", "1\t0.5\tNaN\t2.5 / 2\t1.5\t3.5"),
        ("Gait_TRAIN.txt", "  1.0000000e+00  5.0e-01  NaN  2.5 /   2.0000000e+00  1.5  3.5  NaN"),
    ],
)
def test_series_are_padded_at_their_end(write, name, text):
    assert read(write(text, name)) == {
        "t1": ("input", [0.5, 1.5]),
        "t2": ("input", [None, 3.5]),
        "t3": ("input", [2.5, None]),
        "class": ("target", ["1", "2"]),
    }


def test_series_to_predict_take_the_length_of_training(ibk, write):
    write(TS + "0.5,1,2.5:1 / 9,9,9:2", "train.ts")
    for name, rows in [("test.ts", TS + "9,9:2 / 0,1,2,3:1"), ("test.tsv", "2\t9\t9 / 1\t0\t1\t2\t3")]:
        result = ibk("classify", "train.ts", "--test", write(rows, name), "--predictions", "-")
        assert result.column("predicted") == result.column("actual") == ["2", "1"]
        assert "series are cut" in result.err


def test_only_long_rows_of_fractions_are_taken_for_series_by_their_content(write):
    rows = np.random.default_rng(0).random((8, 12)).round(3)
    rows[:, 0] = [1, 2] * 4
    for width, target in [(12, "class"), (4, "column4")]:
        path = write(" / ".join("\t".join(f"{value:g}" for value in row[:width]) for row in rows), "t.tsv")
        assert read(path)[target][0] == "target"


XRFF = """<?xml version="1.0"?><dataset name="b"><header><attributes>
<attribute name="kind" type="nominal" class="yes">
<labels><label>great tit</label><label>wren</label></labels></attribute>
<attribute name="span" type="numeric"/><attribute name="seen" type="date" format="dd.MM.yyyy"/>
</attributes></header><body><instances>
<instance weight="2"><value>wren</value><value missing="yes"/><value>02.01.1970</value></instance>
<instance type="sparse"><value index="2">2.5</value></instance></instances></body></dataset>"""
WEKA_JSON = {
    "header": {
        "attributes": [
            {"name": "kind", "type": "nominal", "class": True, "labels": ["great tit", "wren"]},
            {"name": "span", "type": "numeric"},
            {"name": "seen", "type": "date", "dateformat": "dd.MM.yyyy"},
        ]
    },
    "data": [
        {"weight": 2, "values": ["wren", "?", "02.01.1970"]},
        {"sparse": True, "values": ["0:'great tit'", "1:2.5"]},
    ],
}


@pytest.mark.parametrize("text", [XRFF, json.dumps(WEKA_JSON)])
def test_wekas_xml_and_json(ibk, write, text):
    assert read(path := write(text, "b")) == {
        "kind": ("target", ["wren", "great tit"]),
        "span": ("input", [None, 2.5]),
        "seen": ("input", [86_400_000, 0]),
    }
    assert read_table(path, DataOptions()).weights.tolist() == [2, 1]
    assert ibk("info", write(text[:-30], "b")).fails_with(1, "cut short")


@pytest.mark.parametrize("weight", ["-1", "NaN"])
def test_an_attribute_weight_must_be_0_or_more(ibk, write, weight):
    metadata = f'<metadata><property name="weight">{weight}</property></metadata>'
    text = XRFF.replace('type="numeric"/>', f'type="numeric">{metadata}</attribute>')
    assert ibk("info", write(text, "b")).fails_with(1, "the weight of 'span' must be a number, 0 or more")


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


ROWS = b"x,y\n" + b"".join(b"%d.5,%c\n" % (n, b"ab"[n % 2]) for n in range(20))
FRAME = pd.read_csv(io.BytesIO(ROWS))
PACKED = {
    "bz2": lambda: bz2.compress(ROWS),
    "xz": lambda: lzma.compress(ROWS),
    "zip": lambda: zipped({"rows/": "", "rows/a.csv": ROWS, "__MACOSX/rows/._a.csv": "\0"}),
    "gz in zip": lambda: zipped({"a.csv.gz": gzip.compress(ROWS)}),
    "workbook in zip": lambda: zipped({"a.xlsx": saved(lambda file: FRAME.to_excel(file, index=False))}),
    "feather": lambda: saved(FRAME.to_feather),
}


@pytest.mark.parametrize("kind", PACKED)
def test_compressed_files_and_feather(ibk, write, kind):
    content = PACKED[kind]()
    assert ibk("convert", "-", "-", stdin=content).out == ROWS.decode()
    assert ibk("info", write(content[:-25], "cut")).fails_with(1, "damaged")


def test_a_zip_that_is_written_holds_one_file(ibk, write):
    ibk("convert", write(ROWS), "out.csv.zip")
    with zipfile.ZipFile("out.csv.zip") as archive:
        assert archive.read("out.csv") == ROWS


def tarred(file):
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table t (x)")
        return connection.serialize()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), [".xls", "save it as .xlsx"]),
        (lambda: zipped({"mimetype": "spreadsheet", "content.xml": ""}), [".ods", "save it as .xlsx"]),
        (lambda: zipped({"[Content_Types].xml": "", "xl/workbook.bin": ""}), [".xlsb"]),
        (lambda: zipped({"a.csv": ROWS, "b.csv": ROWS}), ["'a.csv', 'b.csv'", "unpack"]),
        (lambda: saved(tarred), ["tar", "unpack"]),
        (lambda: FRAME.to_json().encode(), ["JSON", "CSV"]),
        (lambda: FRAME.to_json(orient="records").encode(), ["JSON"]),
        (lambda: FRAME.to_json(orient="records", lines=True).encode(), ["JSON"]),
        (lambda: FRAME.to_html().encode(), ["HTML"]),
        (lambda: FRAME.to_xml(parser="etree").encode(), ["XML"]),
        (lambda: saved(FRAME.to_stata), ["Stata"]),
        (lambda: pickle.dumps(FRAME), ["pickle"]),
        (lambda: saved(lambda file: np.save(file, np.eye(3))), ["NumPy"]),
        (lambda: saved(lambda file: np.savez(file, np.eye(3), np.eye(2))), ["NumPy"]),
        (database, ["SQLite"]),
        (lambda: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", ["git lfs pull"]),
        (TS.replace("univariate true", "univariate false") + "1,2:3,4:1", ["multivariate"]),
        (TS + "1,2:3,4:1", ["line 7", "multivariate"]),
        (TS.replace("Stamps false", "Stamps true") + "(0,1):1", ["time stamps"]),
        ("1,2 1:5 2:6 / 3 1:4", ["line 1", "several labels"]),
        ("1 1:5 2:6 / 3 1:4 1:5", ["line 2", "twice"]),
        ("1 1:5 2:6 / 3 1:x", ["line 2", "not a number"]),
        ("1 1:5 9999999:6", ["2,000,000 columns"]),
        (KEEL + " / wren,1", ["line 12", "2 values", "4"]),
        (KEEL.replace("@output kind", "@outputs kinds"), ["line 7", "'kinds'"]),
    ],
)
def test_what_is_not_read_is_named(ibk, write, make, words):
    assert ibk("info", write(make if isinstance(make, str) else make())).fails_with(1, *words)


@pytest.mark.parametrize("first", ["PAR1", "[a]", "{a}", "<a>", "<table>", "@a", "#a", "BZh1"])
def test_a_first_name_like_a_signature_is_still_csv(write, first):
    assert list(read(write(f"{first},y / 1,a / 2,b"))) == [first, "y"]


@pytest.mark.parametrize(("name", "text"), [("b.dat", KEEL), ("b.tab", ORANGE), ("b.txt", "1 2:5 / -1 1:4")])
@pytest.mark.parametrize("suffix", ["csv", "arff", "xlsx", "parquet"])
def test_any_format_converts(ibk, write, name, text, suffix):
    assert ibk("convert", write(text, name), f"out.{suffix}").status == 0
    before, after = (read(path) for path in (name, f"out.{suffix}"))
    assert {name: cells for name, (_, cells) in after.items()} == {
        name: cells for name, (_, cells) in before.items()
    }
    assert next(name for name in after if after[name][0] == "target") in ("kind", "class")
