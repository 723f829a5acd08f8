"""Cross-validating settings on benches: find what is left to do, have it done, and put the pieces together."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from ibk.core import progress
from ibk.errors import IbkError, Note, counted, note
from ibk.evaluation.units import error_unit
from ibk.experiment.bench import Bench
from ibk.experiment.local import run_locally
from ibk.experiment.outcome import Cell, Outcome
from ibk.experiment.task import Pieces, Task
from ibk.experiment.worker import Runner
from ibk.formats.columns.labels import natural_key
from ibk.options import ModelOptions

if TYPE_CHECKING:
    from ibk.experiment.store import Store


class Measurements:
    def __init__(self, store: "Store | None" = None) -> None:
        self._store = store
        self._outcomes: dict[tuple[Bench, ModelOptions, int], Outcome] = {}
        self._pieces: dict[tuple[Bench, tuple[ModelOptions, ...], int], Pieces] = defaultdict(dict)
        self.errors: dict[Bench, list[IbkError]] = defaultdict(list)

    def make(self, wanted: Mapping[Bench, Sequence[ModelOptions]], runner: Runner = run_locally) -> None:
        tasks = [task for bench, settings in wanted.items() for task in self._tasks(bench, settings)]
        if self._outcomes:
            note(f"reusing {counted(len(self._outcomes), 'saved result')}")
        if not tasks:
            return
        notes: dict[str, list[Note]] = {bench.data.name: [] for bench in wanted}
        fits = sum(len(task.fits) for task in tasks)
        with progress.task("Testing", fits) as counter, closing(runner(tasks, counter)) as answers:
            for task, (pieces, heard) in answers:
                notes[task.bench.data.name] += heard
                if isinstance(pieces, IbkError):
                    self.errors[task.bench].append(pieces)
                else:
                    self._collect(task, pieces)
        for name, heard in notes.items():
            pass_on(name, _one_of_each_kind(heard))

    def cell(self, bench: Bench, options: ModelOptions) -> Cell:
        size = error_unit(bench.data.schema).size
        repeats = (self._outcomes[bench, options, seed] for seed in bench.seeds)
        return Cell([outcome._replace(totals=outcome.totals.in_units_of(size)) for outcome in repeats])

    def _tasks(self, bench: Bench, settings: Sequence[ModelOptions]) -> Iterator[Task]:
        sharing = defaultdict(list)
        for options in dict.fromkeys(settings):
            alone = bench.fits_once(options)
            sharing[alone, options if alone else options.without_voting()].append(options)
        for variants in sharing.values():
            fits = tuple(bench.fits(variants[0]))
            for seed in bench.seeds:
                if lacking := tuple(each for each in variants if not self._recall(bench, each, seed)):
                    yield Task(bench, lacking, seed, fits)

    def _recall(self, bench: Bench, options: ModelOptions, seed: int) -> bool:
        if saved := self._store and self._store.get(bench, options, seed):
            self._outcomes[bench, options, seed] = saved
        return bool(saved)

    def _collect(self, task: Task, pieces: Pieces) -> None:
        bench, variants, seed, _ = task
        self._pieces[bench, variants, seed] |= pieces
        if len(self._pieces[bench, variants, seed]) < len(bench.fits(variants[0])):
            return
        outcomes = dict(zip(variants, task.outcomes(self._pieces.pop((bench, variants, seed))), strict=True))
        self._outcomes |= {(bench, options, seed): outcome for options, outcome in outcomes.items()}
        if self._store:
            self._store.add(bench, seed, outcomes)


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
