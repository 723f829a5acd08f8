"""`ibk weights` and `ibk reduce`."""

from dataclasses import replace
from typing import Any

import click

from ibk.cli.command import command, options
from ibk.cli.common import REPORT_OPTIONS, data_argument, emit, output_option, start, text_output
from ibk.errors import UsageError
from ibk.feature_weights import weights_from
from ibk.feature_weights.chance import within_chance
from ibk.formats.convert import OriginalFile
from ibk.formats.load import read_training
from ibk.formats.output import check_output
from ibk.formats.source import locate
from ibk.formats.write import output_format, write_table
from ibk.inspection.cautions import review_evaluation, review_inputs
from ibk.inspection.mislabelled import mislabelled
from ibk.model.compounds import as_measured, check_compounds
from ibk.model.evaluate import cross_validate
from ibk.model.fit import Model
from ibk.options import ClassOptions, DataOptions, FoldOptions, ModelOptions, OutputOptions
from ibk.options.registry import DISTANCE
from ibk.report.importances import ImportanceReport
from ibk.report.reduction import ReductionReport
from ibk.report.weights import WeightsReport, weights_argument


@command(
    "ibk weights glass -k 3",
    "ibk weights vote --learn-weights nca",
    "ibk weights credit-g --model auto",
    'ibk train vote -o vote.ibk --weights "$(ibk weights vote --print weights)"',
)
@data_argument
@click.option(
    "--print", "bare", type=click.Choice(["weights"]), help="Print only the weights, as --weights takes them."
)
@options("given", ModelOptions, raw=True)
@options("sampling", FoldOptions)
@options("classes", ClassOptions)
@options("reading", DataOptions)
@options("output", OutputOptions, REPORT_OPTIONS)
def weights(
    data: str,
    bare: str | None,
    given: dict[str, Any],
    sampling: FoldOptions,
    classes: ClassOptions,
    reading: DataOptions,
    output: OutputOptions,
) -> None:
    """Learn attribute weights, and cross-validate with and without them.

    The method is relief unless --learn-weights names another. With --model auto, it shows each input's importance
    to that model.
    """
    start(output)
    if bare and output.format != "table":
        raise UsageError("--print applies only without --format")
    own = ModelOptions.restore(given).entry.has_importances
    if own and sampling.changed():
        raise UsageError(f"{sampling.arguments()[0]} applies only where weights are cross-validated")
    settings = ModelOptions.parse(given if own else {"learn_weights": "relief", **given})
    rows = read_training(data, reading, classes, sampling, settings.weka)
    check_compounds(rows.schema, settings)
    rows = as_measured(rows, settings)  # each of these inputs gets a weight
    model = Model(rows, settings)
    importances = model.learner.importances() if own else None
    learned = model.attribute_weights if importances is None else weights_from(importances)
    if bare:
        with text_output() as file:
            print(weights_argument(model, learned), file=file)
        return
    if importances is not None:
        if not output.quiet:
            review_inputs(rows, settings)
        emit(ImportanceReport(model, importances, learned), output)
        return
    if "folds" not in sampling.changed() and rows.size < sampling.folds:
        sampling = replace(sampling, loo=True, repeats=1)
    unweighted = replace(settings, learn_weights=None)
    before, after = (cross_validate(rows, each, sampling) for each in (unweighted, settings))
    if not output.quiet:
        review_evaluation(after)
    chosen = replace(settings, warp=model.fitted_params().get("warp", settings.warp))
    emit(WeightsReport(model, before, after, within_chance(model.preprocess(model.train), chosen)), output)


@command(
    "ibk reduce glass -o few.arff",
    "ibk reduce data.csv --keep enn -o clean.csv",
    "ibk reduce iris --mislabelled",
)
@data_argument
@output_option("OUT", "Where to write the kept rows. With - they replace the report.")
@click.option(
    "--mislabelled",
    "--mislabeled",
    "list_suspects",
    is_flag=True,
    help="List the rows whose neighbours disagree with their label.",
)
@options("given", ModelOptions, ["keep", *DISTANCE], raw=True)
@options("reading", DataOptions)
@options("output", OutputOptions, REPORT_OPTIONS)
def reduce(
    data: str,
    destination: str | None,
    list_suspects: bool,
    given: dict[str, Any],
    reading: DataOptions,
    output: OutputOptions,
) -> None:
    """Write the rows worth keeping, or list those that look mislabelled.

    The method is drop3 unless --keep names another. OUT has every column, in the format of DATA unless its
    name ends in .csv, .tsv, .arff, .xlsx, .parquet or .feather.
    """
    start(output)
    if destination is None and (not list_suspects or "keep" in given):
        raise UsageError("name a file for the kept rows with -o, as in: ibk reduce iris -o few.arff")
    if destination == "-" and (list_suspects or output.format != "table"):
        raise UsageError("-o - replaces the report, so it cannot go with --mislabelled or --format")
    settings = ModelOptions.parse({"keep": "drop3" if destination else None, **given})
    if destination is not None:
        check_output(destination, [locate(data)])
    original = click.get_current_context().with_resource(OriginalFile.opened(data, reading))
    rows, kind = original.table.dataset(), original.format
    if rows.schema.is_regression:
        raise UsageError(
            "reduce needs classes, and the target is numeric; --discretize can make classes of it"
        )
    kind = kind if destination is None else output_format(destination, kind)
    model = Model(rows, settings)
    if destination is not None:
        write_table(destination, [original.rows(model.stored.row_numbers)], kind, text_output)
    if destination != "-":
        emit(ReductionReport(model, destination, mislabelled(model) if list_suspects else None), output)
