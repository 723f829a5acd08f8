"""Gathering columns into compound inputs: places, series and sparse vectors."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, takewhile

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.columns import list_name
from ibk.core.compounds import span_name, with_vectors
from ibk.core.dataset import Attribute
from ibk.core.vectors import Vectors
from ibk.errors import quoted
from ibk.formats.columns.parser import ColumnParser
from ibk.formats.sheet import Column, Sheet, number_text
from ibk.formats.sparse_columns import SparseColumn, is_worth_keeping_sparse, sparse_rows
from ibk.formats.table import TypedColumn

_DEGREES = (("latitude", -90, 90), ("longitude", -180, 360))


def sparse_inputs(sheet: Sheet, columns: Sequence[Column], inputs: Sequence[int]) -> dict[int, SparseColumn]:
    """Those of the inputs that should make one sparse vector, by index. Any with gaps or a weight stay apart."""
    chosen = {
        index: column
        for index in inputs
        if isinstance(column := columns[index], SparseColumn)
        and column.matrix.is_finite[column.index]
        and (column.declared is None or column.declared.weight == 1)
    }
    entries = sum(int(column.matrix.counts[column.index]) for column in chosen.values())
    return chosen if is_worth_keeping_sparse(sheet.size, len(chosen), entries) else {}


def training_compounds(
    sheet: Sheet,
    columns: Sequence[Column],
    fields: Sequence[TypedColumn],
    sparse: Sequence[SparseColumn],
    place: Sequence[int],
) -> Iterator[TypedColumn]:
    """The compound inputs that the typed fields make up, given the `sparse` columns and the two of a `place`."""
    if sparse:
        yield TypedColumn(*with_vectors(_attribute("sparse", sparse), sparse_rows(sparse)), "input")
    steps: dict[str, list[int]] = defaultdict(list)
    for index, (column, field) in enumerate(zip(columns, fields, strict=True)):
        if column.series and field.role == "input" and field.attribute.kind == "numeric":
            steps[column.series] += [] if field.attribute.binning or index in place else [index]
    for kind, indices in [*(("series", each) for each in steps.values()), ("place", place)]:
        if indices:
            parts = [columns[index] for index in indices]
            values = [np.asarray(fields[index].values) for index in indices]
            yield TypedColumn(*_from_values(sheet, _attribute(kind, parts), parts, values), "input")


def _attribute(kind: str, columns: Sequence[Column]) -> Attribute:
    names = tuple(column.name for column in columns)
    name = ",".join(names) if kind == "place" else span_name(names)
    return Attribute(name, kind, position=min(column.position for column in columns), components=names)  # type: ignore[arg-type]


def _from_values(
    sheet: Sheet, attribute: Attribute, columns: Sequence[Column], values: Sequence[Floats]
) -> tuple[Attribute, Floats]:
    """The attribute with the vectors that these values of its columns make, and each row's code."""
    if attribute.kind == "place":
        for (noun, low, high), column, degrees in zip(_DEGREES, columns, values, strict=True):
            if (outside := (degrees < low) | (degrees > high)).any():
                row = int(np.argmax(outside))
                problem = f"{number_text(float(degrees[row]))} is no {noun}, which runs from {low} to {high}"
                raise sheet.error(f"{problem}; --place takes degrees, with the latitude first", column, row)
    matrix = np.column_stack(values)
    if attribute.kind != "sparse":
        return with_vectors(attribute, Vectors.of_matrix(matrix))
    return _finite_sparse(sheet, attribute, columns, Vectors.of_non_zeros(matrix))


def _finite_sparse(
    sheet: Sheet, trained: Attribute, columns: Sequence[Column], rows: Vectors
) -> tuple[Attribute, Floats]:
    """The sparse attribute with these test rows as its vectors, and each row's code. A gap is an error."""
    if not (finite := np.isfinite(rows.values)).all():
        entry = int(np.argmin(finite))
        problem = (
            "a value is missing or infinite, where training had only finite numbers in its sparse columns"
        )
        raise sheet.error(
            f"{problem}; give a number", columns[rows.components()[entry]], int(rows.owners()[entry])
        )
    return with_vectors(trained, rows)


def read_compound(
    sheet: Sheet,
    parser: ColumnParser,
    found: Mapping[str, Column],
    trained: Attribute,
    extra: Mapping[str, Column],
) -> tuple[Attribute, Floats]:
    """A test file's values of a compound input, from the columns that were `found` and the `extra` ones."""
    names = [name for name in trained.components if name in found]  # a series may be shorter
    columns = [found[name] for name in names]
    if trained.kind == "series":
        further = islice(steps_from(trained.components), len(trained.components), None)  # or longer
        columns += [extra[name] for name in takewhile(extra.__contains__, further)]
    sparse = [column for column in columns if isinstance(column, SparseColumn)]
    if trained.kind == "sparse" and len(sparse) == len(columns):
        return _finite_sparse(sheet, trained, columns, sparse_rows(sparse))
    sheet.require_cells(len(columns))
    return _from_values(
        sheet, trained, columns, [parser.values(each, trained=Attribute("")).values for each in columns]
    )


def check_lengths(sheet: Sheet, inputs: Sequence[Attribute], extra: Mapping[str, Column]) -> None:
    """Refuses a list or a series that goes on past the columns that training has as separate inputs."""
    longer = {name: column for name, column in extra.items() if column.series or list_name(name)}
    for attribute in inputs if longer else ():
        if column := longer.get(_next_step(attribute.name)):
            problem = (
                f"training's values end at {quoted(attribute.name)}, and these go on; make them equally long"
            )
            raise sheet.error(problem, column)


def steps_from(names: Sequence[str]) -> Iterator[str]:
    """The names of a series' steps, and those that would follow them."""
    yield from names
    name = names[-1]
    while name := _next_step(name):
        yield name


def _next_step(name: str) -> str:
    """The name after this one in a series, as t8 is after t7; or '' if it has no number."""
    match = re.fullmatch(r"(.*?)([0-9]{1,9})(\]?)", name)
    return f"{match[1]}{int(match[2]) + 1}{match[3]}" if match else ""
