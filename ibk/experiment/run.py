"""From a plan to a result."""

from typing import TYPE_CHECKING

from ibk.errors import IbkError
from ibk.experiment.fold_plan import FoldPlan
from ibk.experiment.local import run_locally
from ibk.experiment.measure import Measurements, naming, pass_on
from ibk.experiment.plan import Experiment
from ibk.experiment.result import Comparison, Result
from ibk.experiment.worker import Runner, recorded_notes
from ibk.formats.costs import read_costs
from ibk.formats.load import read_training
from ibk.runtime import progress

if TYPE_CHECKING:
    from ibk.experiment.store import Store


def run_experiment(plan: Experiment, store: "Store | None" = None, runner: Runner = run_locally) -> Result:
    """A data set that fails is left out, and its error is kept in the result."""
    settings = [setting.options for setting in plan.settings]
    # --weka orders the labels of a CSV file differently, so a file may be read twice.
    conventions = sorted({options.weka for options in settings})
    fold_plans: dict[str, dict[bool, FoldPlan]] = {}
    errors: dict[str, IbkError] = {}
    for path in progress.tracked(plan.paths, "Reading", len(plan.paths)):
        try:
            fold_plans[path] = {weka: _fold_plan(plan, path, weka) for weka in conventions}
        except IbkError as error:
            errors[path] = error

    wanted = {
        fold_plan: [options for options in settings if options.weka == weka]
        for readings in fold_plans.values()
        for weka, fold_plan in readings.items()
    }
    measured, comparisons = Measurements(store), []
    measured.make(wanted, runner)
    for path, readings in fold_plans.items():
        if met := [error for fold_plan in readings.values() for error in measured.errors[fold_plan]]:
            errors[path] = min(met, key=str)  # the same one, whichever came first
        else:
            results = [measured.results(readings[options.weka], options) for options in settings]
            comparisons.append(Comparison(readings[conventions[0]].data, results, plan))
    return Result(
        plan, comparisons, {path: _named(path, errors[path]) for path in plan.paths if path in errors}
    )


def _fold_plan(plan: Experiment, path: str, weka: bool) -> FoldPlan:
    with recorded_notes() as notes:
        data = read_training(path, plan.reading, plan.sampling.group, weka)
    pass_on(data.name, notes)
    costs = None if plan.comparison.costs is None else read_costs(plan.comparison.costs, data.schema)
    return FoldPlan(data, plan.sampling, plan.nested, costs)


def _named(path: str, error: IbkError) -> IbkError:
    return type(error)(naming("standard input" if path == "-" else path, error))
