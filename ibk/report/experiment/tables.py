"""An experiment for people: scores, a ranking, and what choosing the best is really worth."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ibk.errors import counted
from ibk.experiments.fold_results import FoldResults
from ibk.experiments.grid import option_text, varying
from ibk.experiments.result import Comparison, ExperimentResult
from ibk.report.describe import baseline_text, title_in_sentence
from ibk.report.experiment.scores import aligned, in_parts, score_text, score_title
from ibk.report.names import data_names, shared_values
from ibk.report.sections import Heading, Line, Section, Span, TableSection

_MARKS = {"win": ("▲", "good"), "tie": (" ", ""), "loss": ("▼", "bad")}


class ExperimentTables:
    """The sections of the report. They list the baseline, and the best `most` settings or all of them."""

    def __init__(self, result: ExperimentResult, most: int | str, width: float) -> None:
        self._width = width
        self._result, self._experiment, self._comparisons = result, result.experiment, result.comparisons
        settings = self._experiment.settings
        self._options = [setting.options for setting in settings]
        self._varying = varying(self._options)
        self._names = [setting.short_name for setting in settings]
        self._data_names = data_names([comparison.data.name for comparison in self._comparisons])
        by_rank = np.argsort(result.mean_ranks, kind="stable").tolist()
        listed = {*(by_rank if isinstance(most, str) else by_rank[:most]), self._experiment.baseline}
        self._ranked = [index for index in by_rank if index in listed]
        self._partial = len(self._ranked) < len(settings)
        # A fold of one row is right or wrong, so the deviation between such folds says nothing.
        self._deviations = not self._experiment.sampling.loo or self._experiment.sampling.group is not None

    def sections(self) -> list[Section]:
        sections: list[Section] = [self._title(), *self._scores(), *self._legend(), self._targets()]
        if len(self._names) > 1:
            sections += [*self._ranking(), *self._effects(), *self._best()]
        return sections

    def _title(self) -> Line:
        size = f"{counted(len(self._comparisons), 'data set')} × {counted(len(self._names), 'setting')}"
        parts: list[Span | str] = [
            Span(size, "title"),
            self._experiment.sampling.phrase(bool(self._experiment.sampling.group)),
            *shared_values(self._options),
        ]
        if failures := self._result.failures:
            parts.append(Span(f"{counted(len(failures), 'data set')} left out", "bad"))
        return Line(parts, " · ")

    def _targets(self) -> TableSection:
        rows = []
        for name, each in zip(self._data_names, self._comparisons, strict=True):
            baseline = baseline_text(each.results[0].summary, each.score, each.data.schema)
            rows.append((name, each.data.schema.target.name, f"{title_in_sentence(each.score)} {baseline}"))
        return TableSection("", [Heading("Data"), Heading("Target"), Heading("Baseline score")], rows)

    def _scores(self) -> Iterator[TableSection]:
        """Tables of data sets against settings, for each kind of score. The longer side runs down the page."""
        listed, remark = sorted(self._ranked), ""
        if self._partial:
            listed = self._ranked
            remark = f"{len(listed)} of {len(self._names):,} settings, by rank; --show all lists all"
        names = list(map(self._name, listed))
        every = list(zip(self._data_names, self._comparisons, strict=True))
        for title in sorted({score_title(comparison.score) for comparison in self._comparisons}):
            sets = {name: comparison for name, comparison in every if score_title(comparison.score) == title}
            cells = [[self._marked(each, index) for index in listed] for each in sets.values()]
            if len(listed) <= max(3, len(sets)):
                tables = in_parts("Data", list(sets), names, list(zip(*cells, strict=True)), self._width)
            else:
                tables = in_parts("Setting", names, list(sets), cells, self._width)
            for part, table in enumerate(tables):
                yield table if part else table._replace(title=title, remark=remark)

    def _text(self, comparison: Comparison, results: FoldResults, with_unit: bool = False) -> str:
        return score_text(results, comparison.data.schema, self._deviations, with_unit)

    def _name(self, index: int) -> str:
        return self._names[index] + (
            " *" if index == self._experiment.baseline and len(self._names) > 1 else ""
        )

    def _marked(self, comparison: Comparison, index: int) -> Span:
        """A score, with a mark if it differs significantly from that of the baseline setting."""
        difference = comparison.differences.get(index)
        mark, tone = _MARKS[difference.verdict if difference else "tie"]
        return Span(f"{self._text(comparison, comparison.results[index])} {mark}", tone)

    def _legend(self) -> list[Line]:
        sampling = self._experiment.sampling
        between = (
            "parts of the test rows" if sampling.test else "repeats" if sampling.repeats > 1 else "folds"
        )
        kind = "paired" if sampling.test else "corrected resampled"
        parts = [f"± deviation between {between}"] if self._deviations else []
        if len(self._names) > 1:
            parts += [
                "* baseline setting",
                "▲ better, ▼ worse than that setting",
                f"{kind} t-test with Holm's correction, p < {self._experiment.comparison.alpha:g}",
            ]
        return [Line([Span(part, "quiet") for part in parts], "   ")] if parts else []

    def _ranking(self) -> Iterator[Section]:
        result, ranking = self._result, self._result.ranking
        if ranking is None:
            return
        ranks, (statistic, p) = result.mean_ranks, ranking.friedman
        differ = p < self._experiment.comparison.alpha
        behind = differ & (ranks - ranks.min() > ranking.critical_difference)
        rows = [
            [
                self._name(index),
                Span(f"{ranks[index]:.2f}", "bad" if behind[index] else ""),
                *(record.values() if (record := result.verdict_counts(index)) else [None] * 3),
                *(["behind the first" if behind[index] else ""] if behind[self._ranked].any() else []),
            ]
            for index in self._ranked
        ]
        counts = [Heading(title, "count") for title in ("Mean rank", "Wins", "Ties", "Losses")]
        headings = [Heading("Setting"), *counts, Heading("Nemenyi")][: len(rows[0])]
        yield TableSection(
            "Ranking", headings, rows, remark="rank 1 is best; wins and losses are against the setting *"
        )
        finding = "the settings differ" if differ else "no overall difference found"
        yield Line(
            [
                f"Friedman: {finding} (chi-square {statistic:.2f}, p = {p:.2g}).",
                f"Nemenyi's critical difference in mean rank is {ranking.critical_difference:.2f}.",
            ],
            " ",
        )

    def _effects(self) -> Iterator[Section]:
        """The mean rank of each value of each option, which sums up the settings that are not listed."""
        if not self._partial or len(self._varying) < 2:
            return
        rows = []
        for name in self._varying:
            ranks = defaultdict(list)
            for options, rank in zip(self._options, self._result.mean_ranks, strict=True):
                if text := option_text(options, name):
                    ranks[text].append(rank)
            means = sorted(
                ((float(np.mean(each)), text) for text, each in ranks.items()), key=lambda pair: pair[0]
            )
            texts = [f"{text} ({mean:.1f})" for mean, text in means]
            rows.append([name, ", ".join(texts if len(texts) <= 5 else [*texts[:3], "…", texts[-1]])])
        headings = [Heading("Option"), Heading("Values, best first")]
        yield TableSection(
            "Each option", headings, rows, remark="mean rank of all the settings with that value"
        )

    def _best(self) -> Iterator[Section]:
        """The best setting on each data set, beside the nested estimate."""
        comparisons = self._comparisons
        columns: list[tuple[Heading, Sequence[Span | str]]] = [
            (Heading("Data"), self._data_names),
            (Heading("Best setting"), [self._names[each.best] for each in comparisons]),
            (
                Heading("Its score", "number"),
                aligned([Span(self._text(c, c.results[c.best], True)) for c in comparisons]),
            ),
        ]
        nested = [Span(self._text(each, each.nested, True), "strong") for each in comparisons if each.nested]
        columns += [(Heading("Nested", "number"), aligned(nested))] if nested else []
        yield TableSection.of_columns(
            "Choosing the best" if self._experiment.sampling.test else "Choosing by cross-validation", columns
        )
        remedy = (
            "The nested estimate is fair: each fold chooses a setting by cross-validating its training rows alone."
            if nested
            else "For a fair, nested estimate, use 3 folds or more, without --loo, --test or --no-nested."
        )
        tested = "rows" if self._experiment.sampling.test else "folds"
        caveat = f"The best of {len(self._names):,} scores is optimistic, since the same {tested} chose it."
        yield Line([Span(f"{caveat} {remedy}", "quiet")])
