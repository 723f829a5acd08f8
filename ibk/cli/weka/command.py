"""`ibk weka`, which fits, tests and prints in the same order as IBk."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

import click
import numpy as np

from ibk.cli.command import Command
from ibk.cli.common import text_output
from ibk.cli.messages import be_quiet
from ibk.cli.weka.flags import Flags, inputs_in_range, listing_style, model_options, model_words, parse_flags
from ibk.core.conventions import WEKA
from ibk.core.dataset import Dataset
from ibk.errors import UsageError
from ibk.evaluation.performance import Performance
from ibk.evaluation.predictions import OutOfFoldPredictions, predict_test_set
from ibk.formats.costs import read_costs
from ibk.formats.output import check_output
from ibk.formats.source import locate
from ibk.formats.weka_reading import read_as_weka, read_test_as_weka
from ibk.model.evaluate import cross_validate, hold_out
from ibk.model.fit import Model
from ibk.options import FoldOptions
from ibk.report.weka.listing import listing_lines
from ibk.report.weka.summary import costs_text, model_text, scores_text, timing

T = TypeVar("T")


@click.command(
    cls=Command,
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
    examples=[
        "ibk weka -t iris.arff -K 3 -I",
        "ibk weka -t train.arff -T test.arff -K 5 -p 0",
        r'ibk weka -t labor.arff -A "LinearNNSearch -A \"ManhattanDistance -R 1-4\""',
    ],
)
@click.argument("words", nargs=-1, type=click.UNPROCESSED, metavar="FLAGS...")
def weka(words: tuple[str, ...]) -> None:
    """Stand in for WEKA's IBk: its flags, its figures and its report.

    \b
    -t FILE  -T FILE  -c N      training file, test file, class column
    -K N  -I  -F  -W N          k, 1/distance, 1 − distance, window
    -X  -E                      choose k up to -K; by squared error
    -A SEARCH                   search and distance, with -D, -R, -V and -P
    -x N  -s N  -no-cv          folds, seed, no cross-validation
    -split-percentage P  -preserve-order  -force-batch-training
    -m FILE  -d FILE  -l FILE   cost matrix; save and load a model
    -v  -o                      omit the training report; the model
    -do-not-output-per-class-statistics
    -p RANGE  -distribution  -classifications 'CSV|PlainText ...'
    """
    if not words or {"-h", "-help"} & set(words):
        click.echo(click.get_current_context().get_help())
        return
    be_quiet()  # the remedies in ibk's notes are options that this command lacks
    text = "".join(_WekaRun(parse_flags(words)).report())
    with text_output() as file:
        file.write(text + "\n")


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


class _WekaRun:
    """One command line of IBk. Constructing it reads the files and fits the model."""

    def __init__(self, flags: Flags) -> None:
        self._flags = flags
        self._style = listing_style(flags)
        self._seed = flags.number("-s", 1, int, -(2**63))
        self._folds = flags.number("-x", 10, int, 2)
        self._percentage = flags.number("-split-percentage", 50.0, float, 0, 100)
        if "-d" in flags:
            check_output(
                flags["-d"], [locate(flags[flag]) for flag in ("-t", "-T", "-m") if flag in flags], "ibk"
            )

        if "-l" in flags:
            from ibk.model.store import load_model

            self._model, self._build_time = load_model(flags["-l"]), 0.0
            self._data = self._model.train
            if not self._model.options.weka or "model" in self._model.options.changed():
                raise UsageError(f"{flags['-l']} is not k-NN trained with --weka; use `ibk predict` with it")
        else:
            self._data = read_as_weka(flags["-t"], flags.get("-c"))
            options = model_options(flags, self._data.schema)
            self._model, self._build_time = _timed(lambda: Model(self._data, options))
        schema = self._data.schema
        self._test = read_test_as_weka(flags["-T"], schema) if "-T" in flags else None
        self._costs = read_costs(flags["-m"], schema) if "-m" in flags else None
        self._reports_training = "-v" not in flags and "-t" in flags and not self._style

    def report(self) -> Iterator[str]:
        """The text that IBk prints, in parts. It saves the model last, if -d asks for that."""
        yield from self._predictions() if self._style else self._figures()
        if "-d" in self._flags:
            from ibk.model.store import save_model

            save_model(self._model, self._flags["-d"])

    def _figures(self) -> Iterator[str]:
        flags = self._flags
        if "-o" not in flags:
            if words := model_words(flags):
                yield f"\nOptions: {' '.join(words)} \n"
            yield model_text(self._model) + timing("build model", self._build_time)
        if self._costs is not None:
            yield costs_text(self._costs)
        if self._reports_training:
            yield self._scored("training data", self._on_training)
        if self._test is not None:
            yield self._scored("test data", self._on_test)
        elif "-no-cv" in flags:
            return
        elif "-split-percentage" in flags:
            yield self._scored("test split", self._on_split)
        else:
            tested, seconds = _timed(self._on_folds)
            title = "Cross-validation" if self._data.schema.is_regression else "Stratified cross-validation"
            yield timing("perform cross-validation", seconds) + "\n" + self._scores(title, tested)

    def _predictions(self) -> Iterator[str]:
        assert self._style is not None
        shown = (
            []
            if self._style.attributes == "0"
            else inputs_in_range(self._style.attributes, self._data.schema, "-p")
        )
        if self._test is not None:
            title, tested = "on test data", self._on_test()
        elif "-no-cv" in self._flags:
            title, tested = "on training data", self._on_training()
        elif "-split-percentage" in self._flags:
            title, tested = "on test split", self._on_split()
        else:
            title, tested = "under cross-validation", self._on_folds()
        return listing_lines(title, tested, self._style, shown)

    def _scored(self, rows: str, run: Callable[[], OutOfFoldPredictions]) -> str:
        tested, seconds = _timed(run)
        return timing(f"test model on {rows}", seconds) + self._scores(f"Error on {rows}", tested)

    def _scores(self, title: str, tested: OutOfFoldPredictions) -> str:
        per_class = "-do-not-output-per-class-statistics" not in self._flags
        return scores_text(
            title, Performance([tested], WEKA, self._costs), per_class, relative="-t" in self._flags
        )

    def _on_training(self) -> OutOfFoldPredictions:
        return predict_test_set(self._data, self._model, self._data, WEKA)

    def _on_test(self) -> OutOfFoldPredictions:
        assert self._test is not None
        if not self._reports_training or self._model.train.size == self._data.size:
            return predict_test_set(self._test, self._model, self._data, WEKA)
        # The training report has widened the model's ranges by the rows that it does not hold.
        both = predict_test_set(Dataset.join([self._data, self._test]), self._model, self._data, WEKA)
        tail = np.arange(self._data.size, both.data.size)
        return both._replace(
            rows=tail, prediction=both.prediction.take(tail), prior_of_row=both.prior_of_row[tail]
        )

    def _on_split(self) -> OutOfFoldPredictions:
        seed = None if "-preserve-order" in self._flags else self._seed
        return hold_out(self._data, self._model.options, self._percentage, seed).repeats[0]

    def _on_folds(self) -> OutOfFoldPredictions:
        return cross_validate(
            self._data, self._model.options, FoldOptions(seed=self._seed, folds=self._folds)
        ).repeats[0]
