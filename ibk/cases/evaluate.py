"""Leave-one-out: each case is solved from all the others, with its solution hidden."""

import numpy as np

from ibk.cases.base import CaseBase
from ibk.cases.case import written
from ibk.cases.nearest_others import NearestOthers
from ibk.cases.reuse import Target
from ibk.cases.units import in_unit
from ibk.core.arrays import Floats, Ints, distinct_rows
from ibk.core.conventions import TEXTBOOK
from ibk.core.dataset import Attribute, Dataset, Schema
from ibk.core.prediction import Prediction
from ibk.errors import caution, counted, error_at, note, quoted
from ibk.evaluation.predictions import OutOfFoldPredictions
from ibk.evaluation.priors import priors_without_each
from ibk.formats.limits import MOST_CLASSES
from ibk.runtime.progress import in_progress

_FEW_NUMBERS = 10


class LeaveOneOut:
    """The evaluation of a case base on its first solution fact. `data` describes the cases to reports."""

    def __init__(self, base: CaseBase) -> None:
        self._base = base
        solution = base.solution
        if not solution:
            raise error_at(base.name, "no fact stands out as the solution; name one with --class")
        self._target = target = Target(base, solution[0])
        name = quoted(target.fact.name)
        if len(target.rows) < 2:
            raise error_at(base.name, f"fewer than 2 cases have {name}; name another fact with --class")
        if len(target.classes) > MOST_CLASSES:
            raise error_at(base.name, f"{name} has over {MOST_CLASSES:,} values; name another with --class")
        self._evidence = [
            fact
            for fact in base.facts.values()
            if fact not in solution and base.is_evidence(fact) and len(fact.rows) > 1
        ]
        if not self._evidence:
            raise error_at(base.name, f"the cases share no fact to infer {name} from")
        if target.is_numeric and len(target.fact.values) <= _FEW_NUMBERS < len(target.rows):
            note(f"{name} holds numbers, so its answers are means (--task classify makes them classes)")
        self._unit = target.unit_of(target.rows).unit if target.is_numeric else ""
        self.data = self._dataset()

    def _in_one_unit(self, outcomes: Floats) -> Floats:
        return in_unit(outcomes, self._unit, self._base.knowledge.units)

    def _dataset(self) -> Dataset:
        """What scores and reports need to know of the cases. Facts are not numbers, so its cells are blank."""
        base, target = self._base, self._target
        outcome = Attribute(target.fact.name, "nominal", tuple(map(written, target.classes)))
        if target.is_numeric:
            outcome = Attribute(target.fact.name + (f" in {self._unit}" if self._unit else ""))
        inputs = tuple(Attribute(fact.name, "text") for fact in self._evidence)
        return Dataset(
            base.name,
            Schema(inputs, outcome, Attribute(base.id.name, "text") if base.id else None),
            np.broadcast_to(np.nan, (base.size, len(inputs))),
            self._in_one_unit(target.outcomes),
            base.weights,
            np.arange(1, base.size + 1),
            np.array([base.case_name(row) for row in range(base.size)], object) if base.id else None,
        )

    def _distinct_cases(self) -> tuple[Ints, Ints]:
        """`distinct_rows` of the cases. Those with equal evidence, solution and weight get equal answers."""
        kinds, used = np.zeros(self._base.size), 1
        for fact in self._evidence:
            leaders, finer = distinct_rows(np.column_stack([kinds[fact.rows], fact.codes]))
            kinds[fact.rows], used = used + finer, used + len(leaders)
        return distinct_rows(np.column_stack([kinds, self._target.outcomes, self._base.weights]))

    def run(self, k: int) -> OutOfFoldPredictions:
        """Each case's answer from the k nearest others."""
        base, target = self._base, self._target
        prediction = Prediction.empty(base.size, self.data.schema)
        prediction.values[:] = np.nan
        leaders, kinds = self._distinct_cases()
        with in_progress("Solving cases", len(leaders)) as progress:
            for rows, similar in NearestOthers(base, self._evidence, target.rows).blocks(leaders, k):
                solved, counts = np.unique(rows[similar.queries], return_counts=True)
                if len(solved):
                    prediction.put(
                        solved, target.votes(similar.rows, similar.similarities, counts, solved)[1]
                    )
                progress.done += len(rows)
        prediction = prediction.take(leaders[kinds])
        if unsolved := int(np.isnan(prediction.values).sum()):
            caution(f"{counted(unsolved, 'case')} had nothing in common with any other, and got no answer")
        prediction = prediction._replace(values=self._in_one_unit(prediction.values))
        priors, prior_of_row = priors_without_each(self.data, TEXTBOOK)
        rows, facts = np.arange(base.size), [{"stored": 1.0}]
        return OutOfFoldPredictions(
            self.data, rows, prediction, priors, prior_of_row, facts, scores_unanswered=True
        )
