"""Typing an input or the target: as the options ask, or else as it looks."""

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.errors import UsageError, listed, note, quoted
from ibk.formats.columns.choices import ColumnChoices
from ibk.formats.columns.labels import clean_label
from ibk.formats.columns.parser import ColumnParser, ParsedColumn
from ibk.formats.limits import MOST_CLASSES
from ibk.formats.sheet import Column, Sheet
from ibk.options import DataOptions
from ibk.preprocessing.binning import bin_codes, binned_attribute, find_cuts

_MOST_NUMBERS_LIKE_CLASSES = 100  # with more, nobody is surprised by regression


class AttributeReader:
    """Types the columns of a training file. Call `target` first, since binning an input can need classes."""

    def __init__(
        self, sheet: Sheet, options: DataOptions, choices: ColumnChoices, parser: ColumnParser
    ) -> None:
        self._sheet, self._options, self._choices, self.parser = sheet, options, choices, parser
        self.weights = sheet.row_weights()
        self._has_classes = True

    def input(self, index: int, column: Column) -> ParsedColumn:
        """The column at this index as an input. Its bins, if it has any, are learned later from training rows."""
        if index in self._choices.ordinal:
            return self._ordinal(column, self._choices.ordinal[index])
        if index in self._choices.nominal:
            return self.parser.labels(column)
        if index in self._choices.place or (index in self._choices.numeric and not column.declared):
            return self.parser.values(column, is_demanded=True)
        if index not in self._choices.discretize:
            return self.parser.infer(column)
        attribute, values = self._to_discretize(column)
        if attribute.has_labels:
            return ParsedColumn(attribute, values)
        if self._options.binning == "mdl" and not self._has_classes:
            raise UsageError("--binning mdl needs classes, and the target is numeric; use width or frequency")
        return ParsedColumn(attribute._replace(binning=(self._options.binning, self._options.bins)), values)

    def target(self, column: Column) -> ParsedColumn:
        """The column as the target: classes or numbers."""
        index, options = self._choices.target, self._options
        if index in self._choices.discretize:
            typed = self._cut_target(column)
        elif index in self._choices.ordinal:
            typed = self.input(index, column)
        elif options.task == "regress" or index in self._choices.numeric:
            typed = (
                self.parser.infer(column)
                if column.declared and not column.declared.has_labels
                else self.parser.values(column, is_demanded=True)
            )
        elif options.task == "classify" or index in self._choices.nominal:
            typed = self.parser.labels(column)
        else:
            typed = self._inferred_target(column)
        attribute = typed.attribute
        if len(attribute.labels) > MOST_CLASSES:
            problem = f"{len(attribute.labels):,} classes are past ibk's limit of {MOST_CLASSES:,}; is --class right?"
            raise self._sheet.error(problem, column)
        self._has_classes = attribute.has_labels
        return (
            ParsedColumn(attribute._replace(kind="nominal"), typed.values)
            if attribute.kind == "text"
            else typed
        )

    def _inferred_target(self, column: Column) -> ParsedColumn:
        """The target when no option says what it is. A few whole numbers are taken as classes."""
        typed = self.parser.infer(column, is_target=True)
        if typed.attribute.kind != "numeric" or column.declared:
            return typed
        present = typed.values[~np.isnan(typed.values)]
        if not len(present) or not are_whole(present):
            return typed
        counted = np.unique(present, return_counts=True)
        if are_classes(*counted):
            note(
                f"the whole numbers in {quoted(column.name)} are taken as classes (--task regress overrides)"
            )
            return self.parser.labels(column, numeric=True)
        if len(counted[0]) <= _MOST_NUMBERS_LIKE_CLASSES:
            note(
                f"{quoted(column.name)} has {len(counted[0]):,} different whole numbers, "
                "so this is regression (--task classify overrides)"
            )
        return typed

    def _to_discretize(self, column: Column) -> ParsedColumn:
        """A column that --discretize names, before it is cut. One of labels gets a note, since it will not be."""
        typed = self.parser.infer(column, codes=False)
        if typed.attribute.has_labels:
            note(f"--discretize leaves column {quoted(column.name)} as it is, since it holds labels")
        return typed

    def _cut_target(self, column: Column) -> ParsedColumn:
        """The target cut into bins. This is done once, on the whole file, since the bins define the task."""
        attribute, values = self._to_discretize(column)
        if attribute.has_labels:
            return ParsedColumn(attribute, values)
        if self._options.binning == "mdl":
            raise UsageError(
                "--binning mdl cuts by the class, so it cannot cut the target; use width or frequency"
            )
        attribute = binned_attribute(
            attribute, find_cuts(self._options.binning, self._options.bins, values, self.weights)
        )
        return ParsedColumn(attribute, bin_codes(attribute, values))

    def _ordinal(self, column: Column, given: tuple[str, ...]) -> ParsedColumn:
        attribute, values = self.parser.labels(column)
        ordinal = attribute._replace(kind="ordinal", labels=tuple(map(clean_label, given)))
        return ParsedColumn(
            ordinal, ordinal_codes(self._sheet, column, ParsedColumn(attribute, values), ordinal.labels)
        )


def ordinal_codes(sheet: Sheet, column: Column, typed: ParsedColumn, levels: tuple[str, ...]) -> Floats:
    """Each row's rank among the levels. A label that is not a level is an error."""
    ranks = {level: rank for rank, level in enumerate(levels)}
    recoded = typed.recoded([ranks.get(label, -1) for label in typed.attribute.labels])
    if (recoded < 0).any():
        row = int(np.argmax(recoded < 0))
        label = typed.attribute.labels[int(typed.values[row])]
        raise sheet.error(
            f"{quoted(label)} has no place in the order {listed(levels)}; add it to --ordinal", column, row
        )
    return recoded


def are_classes(values: Floats, counts: Ints) -> bool:
    """Whether a target's distinct values, ascending and with their numbers of rows, look like classes.

    Classes are few whole numbers. Counts and amounts can be few too, but they trail off into rare values far apart.
    """
    distinct, rows = len(values), int(counts.sum())
    if not (distinct <= 10 or distinct <= min(20, rows / 5)) or not are_whole(values):
        return False
    rare = np.count_nonzero(counts <= (2 if rows >= 30 else 1))
    return not (rare >= max(3, distinct / 3) and values[-1] - values[0] > 3 * distinct)


def are_whole(values: Floats) -> bool:
    """Whether every value is a whole number or missing."""
    return not (values != np.round(values))[~np.isnan(values)].any()
