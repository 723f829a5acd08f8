"""From a path, or from text on the command line, to cases."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ibk.cases.case import Case, Facts, Malformed, Path, fact_key, flatten
from ibk.cases.files.finding import existing
from ibk.cases.files.jsonl import read_json
from ibk.cases.files.sexp import read_sexp
from ibk.core.arrays import Floats
from ibk.errors import DataError, UsageError, counted, error_at, quoted
from ibk.formats.source import Source
from ibk.formats.text import whole_text
from ibk.options import DataOptions
from ibk.options.data import READING

SUFFIX = ".cases"
_READERS = {"sexp": read_sexp, "json": read_json}
_SUFFIXES = dict.fromkeys([SUFFIX, ".sexp", ".lisp"], "sexp") | dict.fromkeys(
    [".jsonl", ".ndjson", ".json"], "json"
)
_SUFFIXES |= dict.fromkeys([".csv", ".tsv", ".arff", ".xlsx", ".parquet"], "table")
_OPENING = re.compile(r"(?:\s++|(?:;|#|//)[^\n]*+)*+(?:(\()|\{|\[\s*[{\[\]])")


class CaseFile(NamedTuple):
    """The cases of a file, and what a table says of its columns and rows."""

    name: str
    cases: Sequence[Case]
    paths: Sequence[Path] = ()  # of a table's columns
    symbols: Sequence[Path] = ()  # facts that a table declares to be labels
    weights: Floats | None = None


def named_syntax(path: str) -> str | None:
    """sexp, json or table, as the path's suffix says; or None."""
    return _SUFFIXES.get(os.path.splitext(path.lower().removesuffix(".gz"))[1])


def _opening_syntax(text: str) -> str | None:
    opening = _OPENING.match(text)
    return opening and ("sexp" if opening[1] else "json")


def syntax_of(source: Source) -> str:
    """The file's syntax: sexp, json or table. A table is known by its name, and the others by how they open."""
    named = named_syntax(source.name)
    if named == "table" or source.starts_with(b"PAR1", b"PK\x03\x04"):
        return "table"
    return _opening_syntax(source.head(1 << 20)) or named or "table"


def parse_cases(text: str, syntax: str, name: str) -> list[Case]:
    """The cases in text whose syntax is sexp or json."""
    return list(_READERS[syntax](text, name))


def refuse_table_options(options: DataOptions, name: str) -> None:
    """Refuses options such as --delimiter, for a file that is no table."""
    for option in READING:
        options.only_with(
            set(options.changed()), option, option == "encoding", f"to a table, which {name} is not"
        )


def read_cases(path: str, options: DataOptions) -> CaseFile:
    """The cases of a file, or of the bundled base of that name."""
    with Source(existing(path, SUFFIX), options.encoding) as source:
        name = source.name if path == "-" else path
        if (syntax := syntax_of(source)) != "table":
            refuse_table_options(options, name)
            return CaseFile(name, parse_cases(whole_text(source), syntax, name))

        from ibk.cases.files.table import table_cases
        from ibk.formats.load import whole_sheet

        sheet = whole_sheet(source, options)
        return CaseFile(name, *table_cases(sheet, options), sheet.weights)


def read_one(given: str, role: str, encoding: str = "utf-8-sig") -> Facts:
    """The facts of one case, given as a file, an S-expression, a JSON object, or name=value pairs."""
    if given == "-" or os.path.exists(given):
        cases = read_cases(given, DataOptions(encoding=encoding)).cases
        name = "standard input" if given == "-" else given
    elif given.lstrip().startswith(("(", "{", "[")):
        name = f"the {role}"
        cases = parse_cases(given, "sexp" if given.lstrip()[0] == "(" else "json", name)
    elif re.match("[^,]*=", given):
        return _assigned_facts(given)
    else:
        raise DataError(
            f"there is no file {quoted(given, 200)}; a {role} can also be written as 'FACT=VALUE,...'"
        )
    if len(cases) != 1:
        problem = f"it holds {counted(len(cases), 'case')}, and the {role} must be one"
        raise error_at(name, problem, cases[1].line if cases else None)
    return cases[0].facts


def with_assigned(facts: Facts, pairs: Iterable[str]) -> Facts:
    """The facts, with each FACT=VALUE filled in, corrected or added. A value may hold commas."""
    facts, paths = dict(facts), {fact_key(path): path for path in facts}
    for pair in pairs:
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or not value:
            raise UsageError(
                f"--set takes a fact and its value, such as 'cause=loose-cable', not {quoted(pair)}"
            )
        facts[paths.setdefault(fact_key((name,)), (name,))] = value
    return facts


def _assigned_facts(text: str) -> Facts:
    """The facts in 'apps=Excel,Word,cause=???'. A comma starts the next fact only if a name and = follow."""
    pairs = (pair.partition("=") for pair in re.split(",(?=[^,=]*=)", text.rstrip(", ")))
    try:
        return flatten([(name.strip(), value.strip()) for name, _, value in pairs])
    except Malformed as fault:
        raise UsageError(f"{quoted(text)}: {fault}") from None
