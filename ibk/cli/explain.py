"""`ibk explain`."""

from typing import Any

import click

from ibk.cli.command import command, options
from ibk.cli.common import REPORT_OPTIONS, data_argument, emit, start
from ibk.errors import UsageError
from ibk.formats.load import read_test, read_training
from ibk.inspection.explanation import explain as explain_prediction
from ibk.inspection.explanation import numbered_row, on_inputs_of, without_row
from ibk.model.fit import Model
from ibk.model.store import is_model, load_model
from ibk.options import DataOptions, ModelOptions, OutputOptions
from ibk.options.registry import VOTING
from ibk.report.explain.report import DEFAULT_BREAKDOWNS, ExplanationReport


@command(
    "ibk explain iris --row 71 -k 3",
    "ibk explain weather --query 'outlook=sunny,temperature=66,humidity=90,windy=TRUE'",
    "ibk explain iris.ibk --test new.csv --row 2",
)
@data_argument
@click.option(
    "--row", type=click.IntRange(1), metavar="N", help="A row of DATA, or of --test. The first is 1."
)
@click.option(
    "--query",
    metavar="COL=VALUE,...",
    help="A row of your own. Inputs left out play no part; ? is a missing value.",
)
@click.option("--test", type=click.Path(), metavar="FILE", help="The file that --row refers to.")
@click.option(
    "--show",
    type=click.IntRange(0),
    default=DEFAULT_BREAKDOWNS,
    show_default=True,
    metavar="N",
    help="How many distances to work out.",
)
@options("given", ModelOptions, raw=True)
@options("reading", DataOptions)
@options("output", OutputOptions, REPORT_OPTIONS)
def explain(
    data: str,
    row: int | None,
    query: str | None,
    test: str | None,
    show: int,
    given: dict[str, Any],
    reading: DataOptions,
    output: OutputOptions,
) -> None:
    """Show one prediction as a worked example.

    DATA is a data set or a saved model. One of its own rows is left out of its own neighbours.
    """
    start(output)
    if (row is None) == (query is None) or (test is not None and row is None):
        raise UsageError("give --row N, or --test FILE --row N, or --query 'COL=VALUE,...'")
    saved = None
    if is_model(data):
        reading.check_only_reads("a saved model")
        if fixed := [ModelOptions.specs()[name].flag for name in given if name not in VOTING]:
            raise UsageError(f"{fixed[0]} cannot change a saved model; train a new one")
        saved = load_model(data).with_options(given)
    settings = saved.options if saved else ModelOptions.parse(given)
    train = saved.train if saved else read_training(data, reading, weka=settings.weka)

    if row is None:
        from ibk.formats.query import parse_query

        asked, subject = parse_query(query or "", train, reading), "Query"
    else:
        asked = numbered_row(train if test is None else read_test(test, train.schema, reading), row)
        subject = f"Row {row}" + ("" if asked.ids is None else f" ({asked.ids[0]})")
        subject += ", left out" if test is None else f" of {asked.name}"
        if test is None:  # fitted afresh, so that nothing learned has seen the row
            train, saved = without_row(train, row), None
    is_partial = len(asked.schema.inputs) < len(train.schema.inputs)
    model = on_inputs_of(asked, train, settings) if is_partial else saved or Model(train, settings)
    emit(ExplanationReport(explain_prediction(model, asked), subject, show), output)
