"""`ibk neighbours`."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import click
import numpy as np

from ibk.cli.command import command, options
from ibk.cli.common import (
    REPORT_OPTIONS,
    check_rows_output,
    check_single_pipe,
    connect,
    data_argument,
    emit,
    flushed_after_each,
    output_option,
    start,
    text_output,
    write_rows,
)
from ibk.cli.saved import adjusted_model
from ibk.core.dataset import Dataset
from ibk.core.neighbours import Neighbours
from ibk.errors import UsageError, counted, error_at, note
from ibk.formats.listed_rows import ListedRows, with_columns, with_columns_in_batches
from ibk.formats.load import opened_test, read_batches, remedies_for_test_file
from ibk.formats.optional_target import opened_rows
from ibk.formats.output import check_output, named_format
from ibk.formats.query import parse_query
from ibk.formats.sheet import Sheet
from ibk.formats.source import locate
from ibk.inspection.cautions import review_numbering
from ibk.inspection.queries import named_row, narrowed_to, row_title
from ibk.model.fit import Model
from ibk.model.neighbour_model import NeighbourModel, distance_options
from ibk.model.store import is_model
from ibk.options import ClassOptions, DataOptions, ModelOptions
from ibk.options.neighbours import QueryOptions
from ibk.options.output import ClusterOptions
from ibk.options.registry import DISTANCE
from ibk.report.comparison import MOST_ACROSS
from ibk.report.machine import write_json_list
from ibk.report.neighbours import ComparisonReport, PairsReport


@command(
    "ibk neighbours iris --row 71",
    'ibk neighbours houses.csv --query "area=1500,rooms=6,district=North" --columns price',
    "ibk neighbours customers.csv --test leads.csv -k 1 --columns email -o matches.xlsx",
    "ibk neighbours cpu --all --radius 0.01",
)
@data_argument
@output_option("FILE", "Where to write the pairs: .csv, .json, .xlsx, .parquet and others.", "-")
@options("asking", QueryOptions)
@options("given", ModelOptions, DISTANCE, raw=True)
@options("reading", DataOptions)
@options("printing", ClusterOptions, (*REPORT_OPTIONS, "cluster"), raw=True, shown_defaults={"format": None})
def neighbours(
    data: str,
    destination: str,
    asking: QueryOptions,
    given: dict[str, Any],
    reading: DataOptions,
    printing: dict[str, Any],
) -> None:
    """List the rows that are most like a given one, or like each row of a file.

    DATA is a data set or a saved model, and needs no target. A row is not its own neighbour. One query gets a table,
    and many get CSV, unless --format says otherwise. CSV or ARFF piped to --test - is answered as it arrives.
    """
    check_single_pipe(data, asking.test)
    output = _output_options(printing, destination, asking, [data, asking.test])
    start(output)
    saved, sheet = None, None
    if is_model(data):
        reading.check_only_reads("a saved model")
        saved = adjusted_model(data, given, ClassOptions())
        settings, rows = distance_options(saved.options), saved.train
    else:
        settings = ModelOptions.parse(given)
        sheet, rows = click.get_current_context().with_resource(opened_rows(data, reading))
    if _is_in_batches(asking, output, destination):
        stored, batches = with_columns_in_batches(
            asking.columns, (sheet, rows), _batches(rows, asking, reading), reading
        )
    else:
        stored, queries = _listed_rows(sheet, rows, asking, reading)
        batches = iter([queries])
    report = _report(stored, batches, asking, settings, saved, output.cluster)

    if output.format == "csv":
        write_rows(destination, report.listings(), output)
    elif output.format == "json" and not (asking.is_single and destination == "-"):
        with text_output(destination) as file:
            write_json_list(file, "neighbours", report.each_record())
    else:
        emit(report, output)


def _output_options(
    given: dict[str, Any], destination: str, asking: QueryOptions, inputs: list[str | None]
) -> ClusterOptions:
    """The options with the format that suits the queries and the file, which is checked before any work."""
    usual = "json" if named_format(destination) == "json" else "csv"
    output = ClusterOptions.parse(
        {"format": "table" if asking.is_single and destination == "-" else usual, **given}
    )
    if asking.is_single and output.cluster is not None:
        raise UsageError("--cluster shares out many queries, so it applies only to --test FILE and --all")
    if destination != "-" and output.format not in ("csv", "json"):
        raise UsageError(f"-o writes the pairs as rows; to keep --format {output.format}, redirect it with >")
    if "format" in given or output.format == "json":
        check_output(destination, [path and locate(path) for path in inputs], output.format)
    else:
        check_rows_output(destination, inputs)
    return output


def _is_in_batches(asking: QueryOptions, output: ClusterOptions, destination: str) -> bool:
    """Whether `--test` is answered a batch at a time, which needs output that declares no column's width or type."""
    is_untyped = output.format == "csv" or (output.format == "json" and not asking.columns)
    return asking.test is not None and not asking.is_single and destination == "-" and is_untyped


def _batches(rows: Dataset, asking: QueryOptions, reading: DataOptions) -> Iterator[tuple[Sheet, Dataset]]:
    """The rows of `--test`, as they are read or arrive."""
    assert asking.test is not None
    with remedies_for_test_file(asking.test):
        batches = read_batches(asking.test, rows.schema, reading, streams=True, may_lack_inputs=True)
        for sheet, queries in flushed_after_each(batches):
            if not queries.size:
                raise error_at(sheet.name, "there are column names but no rows")
            yield sheet, queries


def _listed_rows(
    sheet: Sheet | None, rows: Dataset, asking: QueryOptions, reading: DataOptions
) -> tuple[ListedRows, ListedRows]:
    """The rows to search and the queries, each with the `--columns` that they have."""
    tables = [(sheet, rows)]
    if asking.test is not None:
        opened = opened_test(asking.test, rows.schema, reading, may_lack_inputs=True)
        tables.append(click.get_current_context().with_resource(opened))
    elif asking.query is not None:
        tables.append((None, parse_query(asking.query, rows, reading)))
    listed = with_columns(asking.columns, tables, reading)
    stored, queries = listed[0], listed[-1]
    if asking.row is not None:
        number = named_row(queries.rows, asking.row).row_numbers[0]
        queries = queries.take(np.flatnonzero(queries.rows.row_numbers == number))
    return stored, queries


def _report(
    stored: ListedRows,
    batches: Iterator[ListedRows],
    asking: QueryOptions,
    settings: ModelOptions,
    saved: Model | None,
    address: str | None,
) -> PairsReport:
    """The report on the queries' neighbours. For many queries, the search runs as its lines are written."""
    queries = next(batches)
    if len(queries.rows.schema.inputs) < len(stored.rows.schema.inputs):
        rows, settings = narrowed_to(queries.rows, stored.rows, settings)
        stored, saved = stored._replace(rows=rows), None
    review_numbering(stored.rows, settings)
    model = NeighbourModel(stored.rows, saved) if saved else NeighbourModel.fit(stored.rows, settings)
    is_own = asking.test is None and asking.query is None
    own_rows = np.searchsorted(stored.rows.row_numbers, queries.rows.row_numbers) if is_own else None
    if (asking.k or 0) > (available := stored.rows.size - is_own):
        note(f"k = {asking.k} is more than the {counted(available, 'row')} to choose from")
    search: Callable[..., Iterator[tuple[slice, Neighbours]]] = model.blocks
    if address is not None:
        from ibk.model.on_cluster import neighbours_on

        search = partial(neighbours_on, connect(address), model)
    blocks = (
        (batch.take(block), found)
        for batch in chain([queries], batches)
        for block, found in search(batch.rows, asking.most, asking.radius, own_rows)
    )
    if not asking.is_single:
        return PairsReport(stored, settings, blocks)
    ((_, found),) = blocks
    subject = "The query" if asking.row is None else row_title(queries.rows)
    subject += "" if asking.test is None else f" of {queries.rows.name}"
    breakdown = model.breakdown(queries.rows, found.rows[:MOST_ACROSS])
    stored, query = (each._replace(rows=model.arranged(each.rows)) for each in (stored, queries))
    return ComparisonReport(stored, query, settings, found, breakdown, subject, asking.radius)
