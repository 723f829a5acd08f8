"""From a path to a TypedTable or a Dataset, whatever the format."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from ibk.core.dataset import Dataset, Schema
from ibk.errors import DataError, UsageError, error_at, note, recorded_notes
from ibk.formats.arguments import remedies_through_convert
from ibk.formats.columns.cautions import review
from ibk.formats.columns.roles import typed_table
from ibk.formats.limits import check_row_weights
from ibk.formats.recognition import file_format
from ibk.formats.registry import FORMATS
from ibk.formats.sheet import Sheet
from ibk.formats.source import BLOCK_CHARACTERS, Source
from ibk.formats.table import TypedTable
from ibk.options import ClassOptions, DataOptions, FoldOptions, HoldoutOptions
from ibk.runtime.blocks import slices
from ibk.runtime.memory import require_memory

Path = str | os.PathLike[str]

_BATCH_CELLS = 1 << 21
_TELLING_LINES = 64  # of a CSV file, which show its dialect and any titles


def sheets(source: Source, options: DataOptions, training: Schema | None = None) -> Iterator[Sheet]:
    """The file's rows, a bounded number at a time where the format allows."""
    entry = FORMATS[file_format(source, options, training)]
    return entry.load(entry.reader)(source, options, training)


def _note_empty_rows(sheet: Sheet, before: int = 0) -> None:
    """Tells the user of gaps in the sheet's row numbers. `before` is the number of the last earlier row."""
    if (
        sheet.row_numbers is not None
        and sheet.size
        and (count := sheet.row_numbers[-1] - before - sheet.size)
    ):
        first = (
            before + 1 + int(np.argmax(sheet.row_numbers != np.arange(before + 1, before + 1 + sheet.size)))
        )
        which = (
            f"row {first} is empty, so it is"
            if count == 1
            else f"{count:,} rows from row {first} on are empty, so they are"
        )
        note(f"{sheet.name}: {which} neither learned from nor predicted")


def whole_sheet(source: Source, options: DataOptions, training: Schema | None = None) -> Sheet:
    """All of the file's rows as one Sheet. A file without rows, or too large for memory, is an error."""
    return joined_sheet(source, sheets(source, options, training))


def joined_sheet(source: Source, blocks: Iterable[Sheet]) -> Sheet:
    """One Sheet from those that a reader yields for the source."""
    parts, cells = [], 0
    for part in blocks:
        parts.append(part)
        cells += part.size * len(part.columns)
        # Two of the three copies are still to come.
        require_memory(0 if part.is_sparse else 8 * cells * 2 // 3, source.name)
    if not cells:
        raise error_at(source.name, "there are column names but no rows")
    sheet = Sheet.join(parts)
    if sheet.weights is not None:
        check_row_weights(source.name, sheet.weights)
    _note_empty_rows(sheet)
    return sheet


@contextmanager
def opened_sheet(
    source: Path | Sheet, options: DataOptions, training: Schema | None = None
) -> Iterator[Sheet]:
    """All the rows of a file, not yet typed. A table from Python is a Sheet already.

    The file stays open meanwhile, since the text of numeric columns is read from it on first use.
    """
    if isinstance(source, Sheet):
        yield source
    else:
        with Source(source, options.encoding) as opened:
            yield whole_sheet(opened, options, training)


def read_table(
    path: Path, options: DataOptions, group: str | None = None, file_order: bool = False
) -> TypedTable:
    """Every column of a file, with its type and role. `file_order` lists labels as WEKA does."""
    with opened_sheet(path, options) as sheet:
        return typed_table(sheet, options, group, file_order)


def read_training(
    source: Path | Sheet | Dataset,
    options: DataOptions,
    classes: ClassOptions | None = None,
    sampling: FoldOptions | HoldoutOptions | None = None,
    weka: bool = False,
) -> Dataset:
    """A file, a sheet or loaded data as training data, with warnings about columns that seem misread.

    It gets the groups or times that `sampling` names, and the positive classes and costs of `classes`.
    """
    group, time = getattr(sampling, "group", None), getattr(sampling, "time", None)
    if isinstance(source, Dataset):
        if options.changed() or (group and source.groups is None) or (time and source.times is None):
            raise UsageError("this data is already loaded; give its data options, group and time to ibk.load")
        data = source if time else replace(source, times=None)
    else:
        with opened_sheet(source, options) as sheet:
            table = typed_table(sheet, options, group, weka)
            data = table.dataset()
            if time is not None:
                from ibk.formats.times import read_times

                data = replace(data, times=read_times(sheet, table, time, options))
        review(data)
    if not (classes and classes.changed()):
        return data
    from ibk.formats.classes import with_class_options

    return with_class_options(data, classes)


def read_batches(
    path: Path, schema: Schema, options: DataOptions, streams: bool = False, may_lack_inputs: bool = False
) -> Iterator[tuple[Sheet, Dataset]]:
    """Queries in sheets of bounded size, each with its rows. There is always a first, though it may be empty.

    If it `streams`, a pipe of CSV or ARFF gives the rows that have arrived whenever it pauses.
    """

    from ibk.formats.pipe import open_stream

    can_start = partial(_shows_layout, schema, options, may_lack_inputs)
    with (
        open_stream(os.fspath(path), options.encoding, can_start)
        if streams
        else Source(path, options.encoding)
    ) as source:
        done = 0
        for sheet in sheets(source, options, schema):
            _note_empty_rows(sheet, done)
            if sheet.size:
                rows = _matched(sheet, schema, options, may_lack_inputs, done + 1)
                yield sheet, rows
                done = int(rows.row_numbers[-1])
        if not done:
            yield sheet, _matched(sheet, schema, options, may_lack_inputs)


def _shows_layout(schema: Schema, options: DataOptions, may_lack_inputs: bool, so_far: Source) -> bool:
    """Whether a pipe's first lines show how to read it: they hold a query, or else are enough to judge by."""
    text = so_far.head(BLOCK_CHARACTERS)
    lines = len(re.findall(r"(?m)^[ \t]*[^%#\s]", text))  # comments may yet lead to another format's header
    with suppress(DataError), recorded_notes():
        if (kind := file_format(so_far, options, schema)) == "arff":
            return bool(re.search(r"(?im)^[ \t]*@data", text))
        if kind == "csv" and lines > _TELLING_LINES + (options.header_row or 0):
            return True
        if kind == "csv" and lines:
            return _matched(whole_sheet(so_far, options, schema), schema, options, may_lack_inputs).size > 0
    return False


def rows_to_predict(path: Path, schema: Schema, options: DataOptions, streams: bool) -> Iterator[Dataset]:
    """The rows of `read_batches`, cut so that their probabilities have a bounded size too."""
    for _, rows in read_batches(path, schema, options, streams):
        yield from map(rows.take, slices(max(1, rows.size), _BATCH_CELLS // (1 + len(schema.classes))))


def _matched(
    sheet: Sheet, schema: Schema, options: DataOptions, may_lack_inputs: bool, first_row: int = 1
) -> Dataset:
    """The sheet's rows with the training columns; or if it `may_lack_inputs`, with those that it has."""
    from ibk.formats.columns.matching import match_schema, shared_inputs

    return match_schema(
        sheet, shared_inputs(sheet, schema) if may_lack_inputs else schema, options, first_row
    )


def read_test(source: Path | Sheet, schema: Schema, options: DataOptions) -> Dataset:
    """A whole file or a sheet as rows to predict, matched to the training schema."""
    with opened_test(source, schema, options) as (_, rows):
        return rows


@contextmanager
def opened_test(
    source: Path | Sheet, schema: Schema, options: DataOptions, may_lack_inputs: bool = False
) -> Iterator[tuple[Sheet, Dataset]]:
    """The open sheet of a test file, and its matched rows. The sheet also has the columns that training lacks."""
    with (
        nullcontext() if isinstance(source, Sheet) else remedies_for_test_file(source),
        opened_sheet(source, options, schema) as sheet,
    ):
        yield sheet, _matched(sheet, schema, options, may_lack_inputs)


def remedies_for_test_file(path: Path) -> AbstractContextManager[None]:
    """Within this context, a message that names an option of one file says how to apply it to this one alone."""
    of_one_file = "encoding|delimiter|header-row|footer-rows|sheet"
    return remedies_through_convert(
        os.fspath(path), of_one_file, "if the option does not suit the training file too"
    )
