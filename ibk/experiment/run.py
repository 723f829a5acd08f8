"""Running a whole experiment."""

from typing import TYPE_CHECKING

from ibk.errors import IbkError
from ibk.experiment.definition import Experiment
from ibk.experiment.fold_plan import FoldPlan
from ibk.experiment.local import run_locally
from ibk.experiment.measure import Measurements, reissue_notes, with_data_name
from ibk.experiment.result import Comparison, ExperimentResult
from ibk.experiment.worker import Runner, recorded_notes
from ibk.formats.costs import read_costs
from ibk.formats.load import read_training
from ibk.runtime import progress

if TYPE_CHECKING:
    from ibk.experiment.store import ResultsFile


def run_experiment(
    experiment: Experiment, store: "ResultsFile | None" = None, runner: Runner = run_locally
) -> ExperimentResult:
    """Tests every setting on every data set. One that fails is left out, and its error is kept in the result."""
    settings = [setting.options for setting in experiment.settings]
    # --weka orders the labels of a CSV file differently, so a file may be read twice.
    conventions = sorted({options.weka for options in settings})
    fold_plans: dict[str, dict[bool, FoldPlan]] = {}
    errors: dict[str, IbkError] = {}
    for path in progress.tracked(experiment.paths, "Reading", len(experiment.paths)):
        try:
            fold_plans[path] = {weka: _fold_plan(experiment, path, weka) for weka in conventions}
        except IbkError as error:
            errors[path] = error

    wanted = {
        fold_plan: [options for options in settings if options.weka == weka]
        for readings in fold_plans.values()
        for weka, fold_plan in readings.items()
    }
    measured, comparisons = Measurements(store), []
    measured.run(wanted, runner)
    for path, readings in fold_plans.items():
        if met := [error for fold_plan in readings.values() for error in measured.errors[fold_plan]]:
            errors[path] = min(met, key=str)  # the same one, whichever came first
        else:
            results = [measured.results(readings[options.weka], options) for options in settings]
            comparisons.append(Comparison(readings[conventions[0]].data, results, experiment))
    return ExperimentResult(
        experiment,
        comparisons,
        {path: _named(path, errors[path]) for path in experiment.paths if path in errors},
    )


def _fold_plan(experiment: Experiment, path: str, weka: bool) -> FoldPlan:
    """Reads a data set and its costs, and plans its folds."""
    with recorded_notes() as notes:
        data = read_training(path, experiment.reading, experiment.sampling.group, weka)
    reissue_notes(data.name, notes)
    costs = (
        None if experiment.comparison.costs is None else read_costs(experiment.comparison.costs, data.schema)
    )
    return FoldPlan(data, experiment.sampling, experiment.nested, costs)


def _named(path: str, error: IbkError) -> IbkError:
    return type(error)(with_data_name("standard input" if path == "-" else path, error))
