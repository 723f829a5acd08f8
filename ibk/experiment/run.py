"""From a plan to a result: read the data, find what is left to do, and have it done."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from ibk.core import progress
from ibk.core.dataset import Dataset
from ibk.errors import IbkError, Note, counted, note
from ibk.experiment.job import Answers, Job
from ibk.experiment.local import run_locally
from ibk.experiment.plan import Plan
from ibk.experiment.result import Cell, Comparison, Result
from ibk.experiment.task import Outcome, Pieces, Task
from ibk.formats.load import read_training
from ibk.options import ModelOptions

if TYPE_CHECKING:
    from ibk.experiment.store import Store

Runner = Callable[[Sequence[Job], progress.Task], Answers]


def run_experiment(
    plan: Plan, nested: bool, store: "Store | None" = None, runner: Runner = run_locally
) -> Result:
    """A data set that fails is left out, and its error is kept in the result."""
    return _Run(plan, nested and len(plan.settings) > 1 and plan.sampling.folds > 2, store).finish(runner)


class _Run:
    def __init__(self, plan: Plan, nested: bool, store: "Store | None") -> None:
        self._plan, self._nested, self._store = plan, nested, store
        self._seeds = range(plan.sampling.seed, plan.sampling.seed + plan.sampling.repeats)
        self._outcomes: dict[tuple[Dataset, ModelOptions, int], Outcome] = {}
        self._pieces: dict[tuple[Task, Dataset], Pieces] = defaultdict(dict)
        self._failures: dict[str, IbkError] = {}
        # --weka orders the labels of a CSV file differently, so a file may be read twice.
        self._data: dict[str, dict[bool, Dataset]] = {}
        conventions = sorted({setting.options.weka for setting in plan.settings})
        for path in progress.tracked(plan.paths, "Reading", len(plan.paths)):
            try:
                self._data[path] = {weka: self._read(path, weka) for weka in conventions}
            except IbkError as error:
                self._fail(path, error)

    def finish(self, runner: Runner) -> Result:
        work = list(self._jobs())
        if self._outcomes:
            note(f"reusing {counted(len(self._outcomes), 'saved result')}")
        paths = {data: path for path, readings in self._data.items() for data in readings.values()}
        with (
            progress.task("Testing", sum(len(job.fits) for job in work)) as counter,
            closing(runner(work, counter)) as answers,
        ):
            for (task, data, _), answer in answers if work else ():
                if isinstance(answer, IbkError):
                    self._fail(paths[data], answer)
                else:
                    self._collect(task, data, answer)
        comparisons = [self._compare(each) for path, each in self._data.items() if path not in self._failures]
        failures = {path: self._failures[path] for path in self._plan.paths if path in self._failures}
        return Result(self._plan, comparisons, failures)

    def _collect(self, task: Task, data: Dataset, pieces: Pieces) -> None:
        self._pieces[task, data] |= pieces
        if len(self._pieces[task, data]) < task.fits(data.size):
            return
        outcomes = list(zip(task.variants, task.outcomes(self._pieces.pop((task, data))), strict=True))
        self._outcomes |= {(data, options, task.seed): outcome for options, outcome in outcomes}
        if self._store:
            self._store.add(data, task.folds, task.seed, outcomes)

    def _read(self, path: str, weka: bool) -> Dataset:
        with warnings.catch_warnings(record=True, action="always", category=Note) as heard:
            data = read_training(path, self._plan.reading, self._plan.sampling.group, weka)
        for each in heard:
            warnings.warn(_naming(data.name, str(each.message)), each.category, stacklevel=1)
        return data

    def _fail(self, path: str, error: IbkError) -> None:
        """Of several errors the same one is kept, whichever came first."""
        error = type(error)(_naming("standard input" if path == "-" else path, str(error)))
        self._failures[path] = min(error, self._failures.get(path, error), key=str)

    def _jobs(self) -> Iterator[Job]:
        sharing = defaultdict(list)
        for options in dict.fromkeys(setting.options for setting in self._plan.settings):
            sharing[options.without_voting()].append(options)
        for readings in self._data.values():
            for model, variants in sharing.items():
                data = readings[model.weka]
                for seed in self._seeds:
                    if lacking := tuple(each for each in variants if not self._recall(data, each, seed)):
                        task = Task(lacking, self._plan.sampling.folds, seed, self._nested)
                        yield Job(task, data, range(task.fits(data.size)))

    def _recall(self, data: Dataset, options: ModelOptions, seed: int) -> bool:
        saved = self._store.get(data, options, self._plan.sampling.folds, seed) if self._store else None
        if saved is None or (self._nested and not saved.inner_losses.size):
            return False
        self._outcomes[data, options, seed] = saved
        return True

    def _compare(self, readings: dict[bool, Dataset]) -> Comparison:
        cells = [
            Cell([self._outcomes[readings[options.weka], options, seed] for seed in self._seeds])
            for _, options in self._plan.settings
        ]
        return Comparison(next(iter(readings.values())), cells, self._plan, self._nested)


def _naming(name: str, message: str) -> str:
    """Among many data sets, a message must say which one it is about."""
    return message if name in message else f"{name}: {message}"
