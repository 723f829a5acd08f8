"""An ARFF file as sheets, one for each block of its text."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Attribute, Schema
from ibk.errors import error_at
from ibk.formats.arff.header import Header
from ibk.formats.arff.rows import RowReader, SparseRows, starts_sparse
from ibk.formats.arff.values import Converter
from ibk.formats.limits import check_columns
from ibk.formats.sheet import Column, Sheet, Texts
from ibk.formats.source import Source
from ibk.options import DataOptions


def read_arff(
    source: Source, options: DataOptions, training: Schema | None, verbatim: bool = False
) -> Iterator[Sheet]:
    """A Sheet for each block of the file, or one for all of a sparse file.

    With `verbatim`, numbers and dates are left as the file's text.
    """
    header = Header(source)
    blocks = _data_blocks(source, header)
    first = next((block for block in blocks if starts_sparse(block[0]) is not None), ("", 0))
    converters = [
        _as_text(attribute) if verbatim and not attribute.has_labels else Converter(attribute)
        for attribute in header.attributes
    ]
    reader, blocks = RowReader(source, converters), chain([first], blocks)
    stays_sparse = training is None or any(attribute.kind == "sparse" for attribute in training.inputs)
    if starts_sparse(first[0]) and stays_sparse and not verbatim:
        parts = [reader.read_sparse(*block) for block in blocks]
        yield _sparse_sheet(source.name, converters, parts)._replace(target=header.target)
        return
    check_columns(source.name, len(converters))
    for block in blocks:
        rows = reader.read(*block)
        columns = list(map(_column, converters, rows.columns))
        for converter in converters:
            converter.forget_strings()
        yield Sheet(source.name, columns, len(rows.lines), rows.lines, rows.weights, target=header.target)


def _data_blocks(source: Source, header: Header) -> Iterator[tuple[str, int]]:
    """The text below @data in blocks, each with its first line. The lines above it go to the header."""
    for block in source.blocks():
        start, line = 0, block.line
        while not header.complete and start < len(block.text):
            end = block.text.index("\n", start)
            header.take(block.text[start:end], line)
            start, line = end + 1, line + 1
        if header.complete:
            yield block.text[start:], line
    if not header.complete:
        raise error_at(source.name, "the file ends before its @data line, so it is probably cut short")


def _sparse_sheet(name: str, converters: Sequence[Converter], parts: Sequence[SparseRows]) -> Sheet:
    """The rows of all blocks. Only the numeric columns stay sparse."""
    from ibk.core.vectors import Vectors
    from ibk.formats.sparse_columns import SparseColumn, SparseMatrix

    matrix = SparseMatrix(Vectors.join([part.rows for part in parts]), len(converters))
    lines = np.concatenate([part.lines for part in parts])
    weights = np.concatenate([part.weights for part in parts])
    sheet = Sheet(name, [], len(lines), lines, weights, is_sparse=True)
    sheet.require_cells(sum(each.attribute.kind != "numeric" for each in converters))
    columns = [
        SparseColumn(each.attribute, matrix, index)
        if each.attribute.kind == "numeric"
        else _column(each, matrix.column(index))
        for index, each in enumerate(converters)
    ]
    return sheet._replace(columns=columns)


def _as_text(attribute: Attribute) -> Converter:
    """A converter that keeps numbers or dates as text. Its first label is the zero that a sparse row implies."""
    from ibk.formats.columns.date_patterns import DatePattern

    zero = DatePattern(attribute.spelling).format(0) if attribute.kind == "date" else "0"
    return Converter(Attribute(attribute.name, "text", (zero,)))


def _column(converter: Converter, values: Floats) -> Column:
    attribute = converter.attribute
    if not attribute.has_labels:
        return Column(attribute.name, values, declared=attribute)
    # A sparse row can imply the first label of an attribute that has none.
    codes = np.fmax(values, -1).astype(np.int32) if converter.codes else np.full(len(values), -1)
    if attribute.kind == "nominal":
        return Column(attribute.name, texts=lambda: Texts(attribute.labels, codes), declared=attribute)

    known = converter.codes

    def own_strings() -> Texts:
        used, places = np.unique(codes, return_inverse=True)
        strings = list(known)
        return Texts([strings[code] for code in used.tolist() if code >= 0], places - (codes < 0).any())

    return Column(attribute.name, texts=own_strings, declared=attribute)
