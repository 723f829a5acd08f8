"""Cross-validating settings on benches: find what is left to do, have it done, and put the pieces together."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from ibk.errors import IbkError, Note, counted, note
from ibk.evaluation.units import error_unit
from ibk.experiment.fold_plan import FoldPlan
from ibk.experiment.fold_results import FoldResults, RepeatResults
from ibk.experiment.local import run_locally
from ibk.experiment.task import FitTask, Pieces
from ibk.experiment.worker import Runner
from ibk.formats.columns.labels import natural_key
from ibk.options import ModelOptions
from ibk.runtime import progress

if TYPE_CHECKING:
    from ibk.experiment.store import Store


class Measurements:
    def __init__(self, store: "Store | None" = None) -> None:
        self._store = store
        self._outcomes: dict[tuple[FoldPlan, ModelOptions, int], RepeatResults] = {}
        self._pieces: dict[tuple[FoldPlan, tuple[ModelOptions, ...], int], Pieces] = defaultdict(dict)
        self.errors: dict[FoldPlan, list[IbkError]] = defaultdict(list)

    def make(self, wanted: Mapping[FoldPlan, Sequence[ModelOptions]], runner: Runner = run_locally) -> None:
        tasks = [task for fold_plan, settings in wanted.items() for task in self._tasks(fold_plan, settings)]
        if self._outcomes:
            note(f"reusing {counted(len(self._outcomes), 'saved result')}")
        if not tasks:
            return
        notes: dict[str, list[Note]] = {fold_plan.data.name: [] for fold_plan in wanted}
        fits = sum(len(task.fits) for task in tasks)
        with progress.in_progress("Testing", fits) as counter, closing(runner(tasks, counter)) as answers:
            for task, (pieces, heard) in answers:
                notes[task.fold_plan.data.name] += heard
                if isinstance(pieces, IbkError):
                    self.errors[task.fold_plan].append(pieces)
                else:
                    self._collect(task, pieces)
        for name, heard in notes.items():
            pass_on(name, _one_of_each_kind(heard))

    def results(self, fold_plan: FoldPlan, options: ModelOptions) -> FoldResults:
        """How a setting that was measured did, with errors in the unit that reports use."""
        schema, repeats = fold_plan.data.schema, []
        for seed in fold_plan.seeds:
            repeat = self._outcomes[fold_plan, options, seed]
            unit = repeat.statistics.unit / error_unit(schema).size
            repeats.append(repeat._replace(statistics=repeat.statistics._replace(unit=unit)))
        return FoldResults(schema, fold_plan.score(options), repeats)

    def _tasks(self, fold_plan: FoldPlan, settings: Sequence[ModelOptions]) -> Iterator[FitTask]:
        sharing = defaultdict(list)
        for options in dict.fromkeys(settings):
            alone = fold_plan.fits_once(options)
            sharing[alone, options if alone else options.without_swept()].append(options)
        for variants in sharing.values():
            fits = tuple(fold_plan.fits(variants[0]))
            for seed in fold_plan.seeds:
                if lacking := tuple(each for each in variants if not self._recall(fold_plan, each, seed)):
                    yield FitTask(fold_plan, lacking, seed, fits)

    def _recall(self, fold_plan: FoldPlan, options: ModelOptions, seed: int) -> bool:
        if saved := self._store and self._store.get(fold_plan, options, seed):
            self._outcomes[fold_plan, options, seed] = saved
        return bool(saved)

    def _collect(self, task: FitTask, pieces: Pieces) -> None:
        fold_plan, variants, seed, _ = task
        self._pieces[fold_plan, variants, seed] |= pieces
        if len(self._pieces[fold_plan, variants, seed]) < len(fold_plan.fits(variants[0])):
            return
        outcomes = dict(
            zip(variants, task.results(self._pieces.pop((fold_plan, variants, seed))), strict=True)
        )
        self._outcomes |= {(fold_plan, options, seed): outcome for options, outcome in outcomes.items()}
        if self._store:
            self._store.add(fold_plan, seed, outcomes)


def naming(name: str, message: object) -> str:
    """Among many data sets, a message must say which one it is about."""
    text = str(message)
    return text if text.startswith((f"{name}:", f"{name},", f"{name} has")) else f"{name}: {text}"


def pass_on(name: str, notes: Iterable[Note]) -> None:
    for each in notes:
        warnings.warn(naming(name, each), type(each), stacklevel=1)


def _one_of_each_kind(notes: Iterable[Note]) -> Iterable[Note]:
    """A range of k could raise one note for each. Of those that differ only in numbers, the least is kept."""
    kinds: dict[str, Note] = {}
    for each in sorted(notes, key=lambda each: natural_key(str(each))):
        kinds.setdefault(re.sub(r"\d+", "", str(each)), each)
    return kinds.values()
