"""`ibk experiment`."""

import math
import os
import sys
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from ibk.cli.command import command, options
from ibk.cli.common import REPORT_OPTIONS, complete_data, emit, resolve_data, start
from ibk.cli.messages import before_output, say
from ibk.errors import UsageError
from ibk.formats.output import check_output
from ibk.formats.source import locate
from ibk.options import ClassOptions, DataOptions
from ibk.options.experiment import ComparisonOptions, ModelLists, RepeatedFolds, RunOptions
from ibk.options.plot import RankPlotOptions

if TYPE_CHECKING:
    from ibk.experiments.result import ExperimentResult

# In characters, so that tables fit on paper. LaTeX shrinks one to the line, which six settings survive.
_PAGE_WIDTHS = {"latex": 110, "html": 100}


@command(
    "ibk experiment iris glass vote -k 1,3,9",
    "ibk experiment *.arff -k 1..15 --weighting none,inverse,similarity --metric euclidean,manhattan",
    "ibk experiment study.toml -o study.jsonl --format latex",
    "ibk experiment *.csv --model knn,rbf --cluster tcp://127.0.0.1:8786",
)
@click.argument("data", nargs=-1, shell_complete=complete_data)
@options("lists", ModelLists, raw=True)
@options("sampling", RepeatedFolds, raw=True)
@options("comparison", ComparisonOptions, raw=True)
@options("classes", ClassOptions, raw=True)
@options("reading", DataOptions, raw=True)
@options("output", RunOptions, (*REPORT_OPTIONS, "show", "results", "cluster"))
@options("drawing", RankPlotOptions)
def experiment(
    data: tuple[str, ...], output: RunOptions, drawing: RankPlotOptions, **groups: dict[str, Any]
) -> None:
    """Compare settings over data sets, on shared folds, with significance tests.

    A model option takes a list, such as 1,3,9 or 1..15 or 1..15:2, and every combination is tried. In a list,
    none leaves an option out, and each --weights is one alternative. DATA are files or bundled sets, and at
    most one .toml file of data sets, options and named settings.
    """
    from ibk.experiments.definition import make_experiment
    from ibk.experiments.local import run_locally
    from ibk.experiments.run import review_experiment, run_experiment
    from ibk.experiments.worker import Runner
    from ibk.inspection.cautions import review_testing

    start(output)
    context = click.get_current_context()
    arguments = data or [str(resolve_data(context, context.command.params[0], None))]
    given = {name: value for group in groups.values() for name, value in group.items()}
    definition = make_experiment(
        arguments, given | ({"no_nested": True} if output.format in ("csv", "folds") else {})
    )
    if drawing.plot is not None:
        from ibk.report.plots.ranks import check_ranks_plot

        check_ranks_plot(drawing.plot, definition, [output.results] if output.results else [])
    runner: Runner = run_locally
    if output.cluster is not None:
        from ibk.experiments.cluster import run_on_cluster

        runner = partial(run_on_cluster, output.cluster)
    with ExitStack() as stack:
        store = None
        if output.results is not None:
            from ibk.experiments.store import open_results

            _check_results(output.results, [*arguments, *definition.files])
            store = stack.enter_context(open_results(output.results))
        result = run_experiment(definition, store, runner, with_areas=output.format in ("csv", "json"))
    if result.comparisons:
        if not output.quiet:
            review_experiment(result, review_testing)
        _emit(result, output)
        before_output()
    for error in result.failures.values():
        say("error", str(error))
    if drawing.plot is not None and result.comparisons:
        from ibk.report.plots.output import save_image
        from ibk.report.plots.ranks import ranks_plot

        save_image(ranks_plot(result, output.show), drawing.plot)
    if result.failures:
        context.exit(
            1 if result.comparisons else min(error.exit_status for error in result.failures.values())
        )


def _check_results(path: str, inputs: list[str]) -> None:
    """Refuses a path for -o that cannot be read back, or that looks meant for a report."""
    check_output(path, map(locate, inputs))
    if path in ("-", "") or (os.path.exists(path) and not os.path.isfile(path)):
        raise UsageError("-o needs a plain file, since a later run reads it back")
    if path.lower().endswith((".csv", ".json", ".md", ".html", ".tex", ".txt")):
        raise UsageError(
            "-o keeps results for ibk to resume from, as in -o study.jsonl; save a report with > FILE"
        )


def _emit(result: "ExperimentResult", output: RunOptions) -> None:
    import shutil

    from ibk.report.experiment.report import ExperimentReport

    width = (
        shutil.get_terminal_size().columns if output.format == "table" and sys.stdout.isatty() else math.inf
    )
    emit(ExperimentReport(result, output, _PAGE_WIDTHS.get(output.format, width)), output)
