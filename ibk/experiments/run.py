"""Running a whole experiment."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ibk.core.dataset import Dataset
from ibk.errors import IbkError, listed, recorded_notes
from ibk.experiments.definition import DataSource, Experiment
from ibk.experiments.fold_plan import FoldPlan
from ibk.experiments.grid import Setting
from ibk.experiments.local import run_locally
from ibk.experiments.measure import Measurements, reissue_notes, with_data_name
from ibk.experiments.result import Comparison, ExperimentResult
from ibk.experiments.worker import Runner
from ibk.formats.load import read_test, read_training
from ibk.options import ModelOptions
from ibk.runtime import progress

if TYPE_CHECKING:
    from ibk.experiments.store import ResultsFile

# Warns of what could mislead in how rows are tested, given the data, any test rows, a setting and the number of folds.
Review = Callable[[Dataset, Dataset | None, ModelOptions, int | None], None]


def run_experiment(
    experiment: Experiment,
    store: "ResultsFile | None" = None,
    runner: Runner = run_locally,
    with_areas: bool = True,
) -> ExperimentResult:
    """Tests every setting on every data set. One that fails is left out, and its error is kept in the result.

    Without `with_areas`, ROC and PRC areas are worked out only to be saved, or to compare by.
    """
    settings = [setting.options for setting in experiment.settings]
    # --weka orders the labels of a CSV file differently, so a file may be read twice.
    conventions = sorted({options.weka for options in settings})
    fold_plans: dict[str, dict[bool, FoldPlan]] = {}
    errors: dict[str, IbkError] = {}
    for source in progress.tracked(experiment.data, "Reading", len(experiment.data)):
        try:
            fold_plans[source.name] = {
                weka: _fold_plan(experiment, source, weka, with_areas or store is not None)
                for weka in conventions
            }
        except IbkError as error:
            errors[source.name] = error

    wanted = {
        fold_plan: [options for options in settings if options.weka == weka]
        for readings in fold_plans.values()
        for weka, fold_plan in readings.items()
    }
    measured, comparisons = Measurements(store), []
    measured.run(wanted, runner)
    for name, readings in fold_plans.items():
        if met := [error for fold_plan in readings.values() for error in measured.errors[fold_plan]]:
            errors[name] = min(met, key=str)  # the same one, whichever came first
        else:
            results = [measured.results(readings[options.weka], options) for options in settings]
            comparisons.append(Comparison(readings[conventions[0]], results, experiment))
    failures = {name: _named(name, errors[name]) for name, *_ in experiment.data if name in errors}
    return ExperimentResult(experiment, comparisons, failures)


def review_experiment(result: ExperimentResult, review: Review) -> None:
    """Warns, for each data set by name, of what `review` finds and of settings that do not beat the baseline."""
    settings, sampling = result.experiment.settings, result.experiment.sampling
    for each in result.comparisons:
        with recorded_notes() as notes:
            review(
                each.data, each.test, settings[each.best].options, None if sampling.loo else sampling.folds
            )
            _review_gains(each, settings)
        reissue_notes(each.data.name, notes)


def _review_gains(comparison: Comparison, settings: Sequence[Setting]) -> None:
    """Warns of the settings that do no better than the baseline of the score that they are compared by."""
    weak = []
    for setting, results in zip(settings, comparison.results, strict=True):
        summary, score = results.summary, results.score
        if score == summary.headline:
            score = summary.main_score(setting.options.is_cost_sensitive)
        if not summary.beats_baseline(score):
            weak.append(setting.short_name)
    baseline = comparison.results[0].baseline
    if len(weak) == len(settings):
        baseline.warn_of_no_gain("the model does" if len(weak) == 1 else "all the settings do")
    elif weak:
        baseline.warn_of_no_gain(f"{listed(weak, 4)} {'does' if len(weak) == 1 else 'do'}")


def _fold_plan(experiment: Experiment, source: DataSource, weka: bool, with_areas: bool) -> FoldPlan:
    """Reads a data set and any test file, and plans its folds."""
    with recorded_notes() as notes:
        data = read_training(source.source, source.reading, source.classes, experiment.sampling, weka)
        if isinstance(source.source, str) and source.name != source.source:
            data = replace(data, name=source.name)
        test = None if source.test is None else read_test(source.test, data.schema, source.reading)
    reissue_notes(data.name, notes)
    return FoldPlan(data, experiment.sampling, experiment.nested, test=test, with_areas=with_areas)


def _named(name: str, error: IbkError) -> IbkError:
    return type(error)(with_data_name("standard input" if name == "-" else name, error))
