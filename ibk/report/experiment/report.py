"""An experiment as JSON and CSV. `tables` has the view for people."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ibk.experiments.fold_results import FoldResults
from ibk.experiments.result import Comparison, ExperimentResult
from ibk.options.experiment import RunOptions
from ibk.report.describe import data_fields, figure_fields, option_fields, score_record
from ibk.report.experiment.tables import ExperimentTables
from ibk.report.sections import Section

if TYPE_CHECKING:
    from ibk.report.plots.marks import Plot

_MOST_PLOTTED_SETS, _MOST_PLOTTED_SETTINGS = 24, 40
_FOLD_FIGURES = (
    *("instances", "correct", "accuracy", "mae", "rmse", "rae", "rrse"),
    *("stored", "total_cost", "average_cost"),
)


class ExperimentReport:
    """The report of an experiment. `width` is the most characters that a table of scores may take."""

    def __init__(self, result: ExperimentResult, output: RunOptions, width: float) -> None:
        self._result, self._experiment, self._output = result, result.experiment, output
        self._width = width

    def sections(self) -> list[Section]:
        return ExperimentTables(self._result, self._output.show, self._width).sections()

    def illustrated(self) -> "list[Section | Plot]":
        """The sections, and then the mean ranks, and the settings' scores on each of the first data sets."""
        from ibk.report.plots.ranks import ranks_plot
        from ibk.report.plots.settings import settings_plot

        result, show = self._result, self._output.show
        names = [setting.short_name for setting in self._experiment.settings]
        plots = [ranks_plot(result, show)] if result.ranking else []
        most = min(_MOST_PLOTTED_SETTINGS, len(names) if isinstance(show, str) else show)
        plots += [settings_plot(each, names, most) for each in result.comparisons[:_MOST_PLOTTED_SETS]]
        return [*self.sections(), *plots]

    def document(self) -> dict[str, Any]:
        result, experiment, ranking = self._result, self._experiment, self._result.ranking
        return {
            "options": {
                **option_fields(experiment.sampling),
                **experiment.reading.changed(),
                "alpha": experiment.comparison.alpha,
                "costs": experiment.classes.costs,
            },
            "baseline": experiment.settings[experiment.baseline].name,
            "settings": [
                {
                    "name": setting.name,
                    "options": option_fields(setting.options),
                    "mean_rank": result.mean_ranks[index],
                    "against_baseline": result.verdict_counts(index),
                }
                for index, setting in enumerate(experiment.settings)
            ],
            "data": [self._data_document(comparison) for comparison in result.comparisons],
            "friedman": ranking and ranking.friedman._asdict(),
            "critical_difference": ranking and ranking.critical_difference,
            "failures": [{"data": path, "error": str(error)} for path, error in result.failures.items()],
        }

    def _data_document(self, comparison: Comparison) -> dict[str, Any]:
        names = [setting.name for setting in self._experiment.settings]
        nested, differences = comparison.nested, comparison.differences
        return {
            **data_fields(comparison.data),
            "figure": comparison.score.name,
            "baseline_score": comparison.results[0].baseline.value,
            "results": [
                {
                    "setting": name,
                    "summary": dict(results.summary),
                    "rank": comparison.ranks[index],
                    "against_baseline": differences[index]._asdict() if index in differences else None,
                }
                for index, (name, results) in enumerate(zip(names, comparison.results, strict=True))
            ],
            "best": names[comparison.best],
            "nested": nested
            and {
                "score": nested.value,
                "deviation": nested.deviation,
                "choices": [[names[choice] for choice in repeat] for repeat in comparison.choices],
            },
        }

    def records(self) -> list[Mapping[str, Any]]:
        """A record for each data set and setting, or each fold: the columns of `crossval`, then the setting's name."""
        experiment, records = self._experiment, list[Mapping[str, Any]]()
        by_fold = self._output.format == "folds"
        sources = {source.name: source for source in experiment.data}
        for name, comparison in zip(self._result.names, self._result.comparisons, strict=True):
            for setting, results in zip(experiment.settings, comparison.results, strict=True):
                options = option_fields(setting.options, experiment.sampling)
                del options["test"]
                for figures in _fold_figures(results) if by_fold else [figure_fields(results.summary)]:
                    record = score_record(comparison.data, options, sources[name].reading, figures)
                    records.append(record | {"setting": setting.name})
        return records


def _fold_figures(results: FoldResults) -> Iterator[dict[str, Any]]:
    by_fold, names = results.figures_by_fold(), dict.fromkeys([*_FOLD_FIGURES, results.score.name])
    for place in range(results.folds * len(results.repeats)):
        repeat, fold = divmod(place, results.folds)
        figures = {name: by_fold[name][place] if name in by_fold else None for name in names}
        yield {"repeat": repeat + 1, "fold": fold + 1, **figures}
