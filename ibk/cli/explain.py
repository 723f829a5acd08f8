"""`ibk explain`."""

from typing import Any

import click

from ibk.cli.command import command, options
from ibk.cli.common import REPORT_OPTIONS, data_argument, emit, start
from ibk.cli.saved import adjusted_model
from ibk.errors import UsageError
from ibk.formats.load import read_test, read_training
from ibk.inspection.explanation import explain as explain_prediction
from ibk.inspection.queries import named_row, on_inputs_of, row_title, without_row
from ibk.model.fit import Model
from ibk.model.store import is_model
from ibk.options import ClassOptions, DataOptions, ModelOptions, OutputOptions
from ibk.report.explain.report import USUAL_BREAKDOWNS, ExplanationReport
from ibk.report.explain.tables import WIDE


@command(
    "ibk explain iris --row 71 -k 3",
    'ibk explain weather --query "outlook=sunny,temperature=66,humidity=90,windy=TRUE"',
    "ibk explain iris.ibk --test new.csv --row 2",
)
@data_argument
@click.option("--row", metavar="N|ID", help="A row of DATA, or of --test, by its number from 1 or by its ID.")
@click.option(
    "--query",
    metavar="COL=VALUE,...",
    help="A row of your own. Inputs left out play no part; ? is a missing value.",
)
@click.option("--test", type=click.Path(), metavar="FILE", help="The file that --row refers to.")
@click.option(
    "--show",
    type=click.IntRange(0),
    metavar="N",
    help=f"How many distances to work out. By default {USUAL_BREAKDOWNS}, or none on more than {WIDE} inputs.",
)
@options("given", ModelOptions, raw=True)
@options("classes", ClassOptions)
@options("reading", DataOptions)
@options("output", OutputOptions, REPORT_OPTIONS)
def explain(
    data: str,
    row: str | None,
    query: str | None,
    test: str | None,
    show: int | None,
    given: dict[str, Any],
    classes: ClassOptions,
    reading: DataOptions,
    output: OutputOptions,
) -> None:
    """Show one prediction as a worked example.

    DATA is a data set or a saved model. One of its own rows is left out of its own neighbours.
    """
    start(output)
    if (row is None) == (query is None) or (test is not None and row is None):
        raise UsageError('give --row N, or --test FILE --row N, or --query "COL=VALUE,..."')
    saved = None
    if is_model(data):
        reading.check_only_reads("a saved model")
        saved = adjusted_model(data, given, classes)
    settings = saved.options if saved else ModelOptions.parse(given)
    train = saved.train if saved else read_training(data, reading, classes, weka=settings.weka)

    if row is None:
        from ibk.formats.query import parse_query

        asked, subject = parse_query(query or "", train, reading), "Query"
    else:
        asked = named_row(train if test is None else read_test(test, train.schema, reading), row)
        subject = row_title(asked) + (", left out" if test is None else f" of {asked.name}")
        if test is None:  # fitted afresh, so that nothing learned has seen the row
            train, saved = without_row(train.with_fixed_positive(), asked.row_numbers[0]), None
    is_partial = len(asked.schema.inputs) < len(train.schema.inputs)
    model = on_inputs_of(asked, train, settings) if is_partial else saved or Model(train, settings)
    emit(ExplanationReport(explain_prediction(model, asked), subject, show), output)
