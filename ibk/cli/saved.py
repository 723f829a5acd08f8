"""`ibk train` and `ibk predict`."""

from functools import partial
from itertools import chain, starmap
from typing import Any

import click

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
    show,
    start,
    text_output,
    write_rows,
)
from ibk.errors import UsageError
from ibk.formats.classes import with_class_options
from ibk.formats.load import read_training, rows_to_predict
from ibk.formats.output import check_output, named_format, sole_writer
from ibk.formats.source import locate
from ibk.formats.update import CONFIRMING, with_rows_of
from ibk.inspection.cautions import review_inputs
from ibk.model.fit import Model
from ibk.model.store import load_model, save_model
from ibk.options import ClassOptions, DataOptions, ModelOptions, OutputOptions
from ibk.options.data import READING
from ibk.options.output import ClusterOptions
from ibk.options.registry import ADJUSTABLE
from ibk.report.machine import write_json_list
from ibk.report.predictions import prediction_columns, predictions_table, with_empty_rows
from ibk.report.training import TrainingReport


@command("ibk train iris -k auto -o iris.ibk", "ibk train today.csv --update sales.ibk --window 5000")
@data_argument
@output_option("MODEL", "The file to write.")
@click.option(
    "--update", type=click.Path(), metavar="MODEL", help="Add the rows to this model, and fit it again."
)
@options("given", ModelOptions, raw=True)
@options("classes", ClassOptions)
@options("reading", DataOptions)
@options("output", OutputOptions, REPORT_OPTIONS)
def train(
    data: str,
    destination: str | None,
    update: str | None,
    given: dict[str, Any],
    classes: ClassOptions,
    reading: DataOptions,
    output: OutputOptions,
) -> None:
    """Fit a model and save it, for predict and explain.

    The file holds the training rows, so share it as you would share them.
    """
    start(output)
    destination = destination or update
    if destination is None or destination == "-":
        raise UsageError("name the model file with -o, as in: ibk train iris -o iris.ibk")
    check_output(destination, [locate(data), classes.cost_file], "ibk")
    if update is None:
        settings = ModelOptions.parse(given)
        rows = read_training(data, reading, classes, weka=settings.weka)
        if not output.quiet:
            review_inputs(rows, settings)
        model = Model(rows, settings)
    else:
        reading.check_only_reads("--update", also=CONFIRMING)
        # Without the lock, one update could undo another.
        click.get_current_context().with_resource(sole_writer(destination))
        model = load_model(update)
        rows = with_rows_of(data, model.train, reading, model.options.weka).judged_like(model.train)
        model = Model(with_class_options(rows, classes), model.options.updated(given))
    save_model(model, destination)
    emit(TrainingReport(model, destination), output)


@command("ibk predict iris.ibk new.csv", "cat new.csv | ibk predict iris.ibk -k 5 --weighting inverse")
@click.argument("model_file", metavar="MODEL", type=click.Path())
@data_argument
@output_option("FILE", "Where to write, instead of standard output.", "-")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["csv", "json", "table"]),
    help="By default csv, or what the name of FILE says: .json, .xlsx, .parquet and others.",
)
@options("given", ModelOptions, ADJUSTABLE, raw=True)
@options("classes", ClassOptions)
@options("reading", DataOptions, READING)
@options("output", ClusterOptions, ["no_header", "quiet", "jobs", "cluster"])
def predict(
    model_file: str,
    data: str,
    destination: str,
    kind: str | None,
    given: dict[str, Any],
    classes: ClassOptions,
    reading: DataOptions,
    output: ClusterOptions,
) -> None:
    """Label the rows of a file with a saved model, one line for each row.

    Columns are matched by name. The model options, such as -k and --threshold, replace the model's own for this run.
    Piped CSV or ARFF is answered as it arrives.
    """
    start(output)
    check_single_pipe(model_file, data, "MODEL and DATA")
    kind = kind or ("json" if named_format(destination) == "json" else None)
    inputs = [model_file, data, classes.cost_file]
    if kind is None:
        check_rows_output(destination, inputs)
    else:
        check_output(
            destination, [path and locate(path) for path in inputs], "txt" if kind == "table" else kind
        )
    model = adjusted_model(model_file, given, classes)
    streams = destination == "-" and kind != "table"
    queries = rows_to_predict(data, model.train.schema, reading, streams)
    queries = flushed_after_each(queries) if streams else queries
    if output.cluster is None:
        batches = with_empty_rows(model.predict_each(queries))
    else:
        from ibk.model.on_cluster import predict_on

        batches = with_empty_rows(model.predict_each(queries, partial(predict_on, connect(output.cluster))))
    batches = chain([next(batches)], batches)  # most faults show here, before anything is written
    if kind in (None, "csv"):
        write_rows(destination, starmap(prediction_columns, batches), output)
        return
    with text_output(destination) as file:
        if kind == "json":
            rows = (row for batch in batches for row in prediction_columns(*batch).records())
            write_json_list(file, "predictions", rows)
        else:
            show(starmap(predictions_table, batches), None if destination == "-" else file)


def adjusted_model(path: str, given: dict[str, Any], classes: ClassOptions) -> Model:
    """A saved model under the options of this run."""
    if fixed := [ModelOptions.specs()[name].flag for name in given if name not in ADJUSTABLE]:
        raise UsageError(f"{fixed[0]} cannot change a saved model; train a new one")
    model = load_model(path)
    return model.with_options(given, with_class_options(model.train, classes) if classes.changed() else None)
