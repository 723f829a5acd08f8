"""The table of file formats. Readers and writers are named as 'module:function', and imported on first use."""

import os
from importlib import import_module
from typing import Any, NamedTuple

from ibk.errors import DataError
from ibk.options.registry import imported


class Format(NamedTuple):
    """A file format, with the code that reads and writes it. One without a reader is only named, and refused."""

    title: str
    reader: str = ""  # takes a Source, DataOptions and the training Schema or None; yields Sheets
    writer: str = ""  # takes a file and an iterable of OutputTables
    is_text: bool = True
    signatures: tuple[bytes, ...] = ()  # how its files start; `recognition` tells the other formats apart
    library: str = ""  # one that not every platform has
    remedy: str = "save it as CSV or Parquet from the program that wrote it"

    def load(self, function: str) -> Any:
        """The function that `reader` or `writer` names."""
        try:
            if self.library:
                import_module(self.library)
        except ImportError:
            problem = f"{self.title} files need {self.library}, which has no build for Windows on ARM"
            raise DataError(f"{problem}; use CSV") from None
        return imported(f"ibk.formats.{function}")


def _refused(title: str, *signatures: bytes, remedy: str = Format._field_defaults["remedy"]) -> Format:
    return Format(title, signatures=signatures, remedy=remedy)


_SAVE = "open it in a spreadsheet, and save it as .xlsx or CSV"
_UNPACK = "unpack it, and name a file from it"

# A format that is written has the suffix of its files as its key.
FORMATS = {
    "csv": Format("CSV", "delimited.reader:read_delimited", "delimited.writer:write_delimited"),
    "tsv": Format("TSV", "delimited.reader:read_delimited", "delimited.writer:write_tab_separated"),
    "arff": Format("ARFF", "arff.reader:read_arff", "arff.writer:write_arff"),
    "xlsx": Format("Excel", "excel.reader:read_excel", "excel.writer:write_excel", False),
    "parquet": Format(
        "Parquet", "arrow_reader:read_parquet", "arrow_writer:write_parquet", False, (b"PAR1",), "pyarrow"
    ),
    "feather": Format(
        "Feather",
        "arrow_reader:read_feather",
        "arrow_writer:write_feather",
        False,
        (b"ARROW1", b"\xff\xff\xff\xff"),
        "pyarrow",
    ),
    "keel": Format("KEEL", "keel:read_keel"),
    "orange": Format("Orange", "orange:read_orange"),
    "c45": Format("C4.5", "c45:read_c45"),
    "libsvm": Format("LibSVM", "libsvm:read_libsvm"),
    "ts": Format("time series", "time_series:read_ts"),
    "ucr": Format("UCR", "time_series:read_label_first"),
    "xrff": Format("XRFF", "xrff:read_xrff"),
    "weka-json": Format("WEKA's JSON", "weka_json:read_weka_json"),
    "xls": _refused("an old .xls workbook, or one with a password", b"\xd0\xcf\x11\xe0", remedy=_SAVE),
    "xlsb": _refused("a binary .xlsb workbook", remedy=_SAVE),
    "ods": _refused("an OpenDocument file, such as .ods", remedy=_SAVE),
    "numbers": _refused("a file of Apple's Numbers", remedy="export it as .xlsx or CSV"),
    "document": _refused(
        "a PDF or Word document", b"%PDF-", b"{\\rtf", remedy="save its table as .xlsx or CSV"
    ),
    "html": _refused("a web page (HTML)", remedy="download the raw file, or save the page's table as CSV"),
    "xml": _refused("XML", remedy="save its table as .xlsx or CSV"),
    "json": _refused(
        "JSON", remedy="save its rows as CSV or Parquet; `ibk cases` reads JSON objects as cases"
    ),
    "tsf": _refused("a .tsf file of series to forecast", remedy="save it as CSV, with a row for each case"),
    "mtx": _refused("a Matrix Market file", b"%%MatrixMarket", remedy="save it as LibSVM or CSV"),
    "java": _refused("a Java object, such as WEKA's .bsi", b"\xac\xed\0\5", remedy="save its rows as ARFF"),
    "sav": _refused("an SPSS file", b"$FL2", b"$FL3"),
    "dta": _refused(
        "a Stata file", b"<stata_dta>", *(b"%c%c\1\0" % (v, o) for v in (113, 114, 115) for o in (1, 2))
    ),
    "sas": _refused("a SAS file", bytes(12) + b"\xc2\xea\x81\x60", b"HEADER RECORD*******LIB"),
    "rds": _refused("an R data file", b"RDX2\n", b"RDX3\n", b"X\n\0\0\0", remedy="save it with write.csv"),
    "mat": _refused("a MATLAB file", b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"),
    "h5": _refused("an HDF5 file", b"\x89HDF"),
    "npy": _refused(
        "a NumPy file", b"\x93NUMPY", remedy="save it as CSV, or pass the array to ibk in Python"
    ),
    "pkl": _refused("a Python pickle", b"\x80\2c", b"\x80\3c", b"\x80\4\x95", b"\x80\5\x95"),
    "sqlite": _refused("an SQLite database", b"SQLite format 3\0", remedy="export a table as CSV"),
    "avro": _refused("an Avro file", b"Obj\1"),
    "feather-1": _refused(
        "a Feather file of version 1", b"FEA1", remedy="save it as version 2, or as Parquet"
    ),
    "image": _refused("a picture", b"\x89PNG", b"\xff\xd8\xff", remedy="give a table, such as a CSV file"),
    "lfs": _refused(
        "a Git LFS pointer", b"version https://git-lfs", remedy="fetch the file with `git lfs pull`"
    ),
    "tar": _refused("a tar archive", remedy=_UNPACK),
    "7z": _refused("a 7z or RAR archive", b"7z\xbc\xaf", b"Rar!\x1a", remedy=_UNPACK),
    "zst": _refused(
        "a .zst, .lz4 or .Z file", b"\x28\xb5\x2f\xfd", b"\4\x22\x4d\x18", b"\x1f\x9d", remedy="unpack it"
    ),
}
WRITTEN = tuple(key for key, each in FORMATS.items() if each.writer)
MODEL_MANIFEST = "ibk-model.json"  # the first member of a saved model, which is a zip file

# The standard library's module for each suffix of a compressed file, and the first bytes of such a file.
COMPRESSIONS = {
    ".gz": ("gzip", (b"\x1f\x8b",)),
    ".bz2": ("bz2", tuple(b"BZh%d1AY&SY" % level for level in range(1, 10))),
    ".xz": ("lzma", (b"\xfd7zXZ\0",)),
    ".zip": ("zipfile", (b"PK\3\4",)),
}


def uncompressed_name(path: str) -> str:
    """The path without a last suffix such as .gz."""
    stem, dot, suffix = path.rpartition(".")
    return stem if dot + suffix.lower() in COMPRESSIONS else path


def suffix_of(path: str) -> str:
    """The suffix that names a file's format, in lower case and without its dot; or ''."""
    return os.path.splitext(uncompressed_name(path))[1][1:].lower()


def c45_companion(path: str) -> str | None:
    """The other file of a C4.5 pair, if it exists: the .names for a .data or .test file, and the .data for a .names."""
    names = (".c45-names", ".names")  # UCI gives the first where the second is prose
    others = {"data": names, "test": names, "names": (".data",), "c45-names": (".data",)}.get(
        suffix_of(path), ()
    )
    stem = os.path.splitext(uncompressed_name(path))[0]
    return next((stem + other for other in others if os.path.isfile(stem + other)), None)
