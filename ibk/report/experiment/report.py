"""An experiment as JSON and CSV. `tables` has the view for people."""

from collections.abc import Iterator, Mapping
from typing import Any

from ibk.experiment.result import Comparison, Result
from ibk.options.experiment import RunOptions
from ibk.report.describe import data_fields, option_fields
from ibk.report.evaluation import FIGURES
from ibk.report.experiment.tables import Tables
from ibk.report.sections import Section

_FOLD_FIGURES = ("instances", "correct", "accuracy", "mae", "rmse", "rae", "rrse", "stored")


class ExperimentReport:
    def __init__(self, result: Result, output: RunOptions, width: float) -> None:
        self._result, self._plan, self._output = result, result.plan, output
        self._width = width

    def sections(self) -> list[Section]:
        return Tables(self._result, self._output.show, self._width).sections()

    def document(self) -> dict[str, Any]:
        result, plan, ranking = self._result, self._plan, self._result.ranking
        return {
            "options": {
                **option_fields(plan.sampling),
                **plan.reading.changed(),
                "alpha": plan.comparison.alpha,
            },
            "baseline": plan.settings[plan.baseline].name,
            "settings": [
                {
                    "name": name,
                    "options": option_fields(options),
                    "mean_rank": result.mean_ranks[index],
                    "against_baseline": result.record(index),
                }
                for index, (name, options) in enumerate(plan.settings)
            ],
            "data": [self._data_document(comparison) for comparison in result.comparisons],
            "friedman": ranking and ranking.friedman._asdict(),
            "critical_difference": ranking and ranking.critical_difference,
            "failures": [{"data": path, "error": str(error)} for path, error in result.failures.items()],
        }

    def _data_document(self, comparison: Comparison) -> dict[str, Any]:
        names = [setting.name for setting in self._plan.settings]
        nested, differences = comparison.nested, comparison.differences
        return {
            **data_fields(comparison.data),
            "figure": comparison.headline,
            "results": [
                {
                    "setting": name,
                    "summary": cell.summary,
                    "rank": comparison.ranks[index],
                    "against_baseline": differences[index]._asdict() if index in differences else None,
                }
                for index, (name, cell) in enumerate(zip(names, comparison.cells, strict=True))
            ],
            "best": names[comparison.best],
            "nested": nested
            and {
                "score": nested.score,
                "deviation": nested.deviation,
                "choices": [[names[choice] for choice in repeat] for repeat in comparison.choices],
            },
        }

    def records(self) -> list[Mapping[str, Any]]:
        return list(self._records())

    def _records(self) -> Iterator[Mapping[str, Any]]:
        """The columns of `crossval`, then the setting's name."""
        plan = self._plan
        reading = {"data_options": " ".join(plan.reading.arguments())}
        settings = [option_fields(options, plan.sampling) for _, options in plan.settings]
        for comparison in self._result.comparisons:
            for (name, _), options, cell in zip(plan.settings, settings, comparison.cells, strict=True):
                start = {"data": comparison.data.name, **options, **reading}
                if self._output.format == "csv":
                    yield {
                        **start,
                        **{figure: cell.summary.get(figure) for figure in FIGURES},
                        "setting": name,
                    }
                    continue
                for place in range(len(cell.stored)):
                    repeat, fold = divmod(place, plan.sampling.folds)
                    figures = {
                        figure: cell.by_fold[figure][place] if figure in cell.by_fold else None
                        for figure in _FOLD_FIGURES
                    }
                    yield {**start, "repeat": repeat + 1, "fold": fold + 1, **figures, "setting": name}
