"""One local fit laid open: its neighbours, and its coefficients in the units of the file."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, sum_by
from ibk.learners.account import Working, found_for
from ibk.learners.local.fit import LocalFit
from ibk.learners.local.neighbourhood import factors

if TYPE_CHECKING:
    from ibk.learners.local.regression import LocalRegression


class Term(NamedTuple):
    """It adds coefficient × (value − centre). A product's factors are each measured from their own centre."""

    name: str
    value: float  # at the query, as the fit uses it
    centre: float  # the weighted mean of the neighbours
    coefficient: float
    contribution: float


class LocalAccount(NamedTuple):
    neighbours: Working
    weights: Floats  # of each neighbour's squared error
    votes: Floats  # of each neighbour's target in the fitted value
    reach: float  # the distance that scales the kernel
    mean: float  # of the target or, for classes, of the predicted one's indicator
    terms: list[Term]
    fitted: Floats  # for each class, before those below 0 are dropped
    restrained: bool  # whether the query lies too far out to be used as it is


@np.errstate(all="ignore")  # in the file's units, a coefficient may leave the range of floats
def account(model: "LocalRegression", inputs: Floats) -> LocalAccount:
    fit, train, found = model.fit, model.train, found_for(model.search, inputs, model.k)
    neighbours, weights = found.neighbours, fit.weights(found, model.weighting, model.bandwidth)
    votes = fit.votes(neighbours, weights, inputs, np.array([model.ridge]))[0]
    targets, unit, fitted = train.target[neighbours.rows], fit.voters.target_unit, votes[:0]
    if not train.schema.is_regression:
        fitted = sum_by(targets.astype(np.intp), votes, len(train.schema.classes))
        targets, unit = (targets == fit.decide(neighbours, votes).values[0]) * 1.0, 1.0

    ((entries, stack),) = fit.stacks(neighbours, weights, inputs, model.ridge)
    targets = targets[entries] / unit
    coefficients = stack.coefficients(targets, model.ridge, fit.solver)[0] * unit
    first, second = factors(fit.squared)
    steps = fit.terms.steps()
    steps = np.append(steps, steps[first] * steps[second])
    centres = np.append(fit.terms.origins(), np.zeros(len(first))) + stack.centres[0] * steps
    offsets = stack.offsets[0]
    figures = np.column_stack(
        [centres + offsets * steps, centres, coefficients / steps, coefficients * offsets]
    )
    used = fit.terms.of(inputs, fit.restrains(model.ridge))
    return LocalAccount(
        Working.of(found.ruler, neighbours.rows),
        weights,
        votes,
        fit.voters.reach(found, model.weighting, model.bandwidth)[0],
        (stack.shares * targets).sum() * unit,
        [Term(name, *row) for name, row in zip(_names(fit), figures.tolist(), strict=True)],
        fitted,
        not np.array_equal(used, fit.terms.of(inputs), equal_nan=True),
    )


def _names(fit: LocalFit) -> list[str]:
    attributes = [fit.train.schema.inputs[column] for column in fit.terms.columns]
    numbers, nominal = attributes[: fit.terms.numbers], attributes[fit.terms.numbers :]
    names = [attribute.name for attribute in numbers]
    labels = [f"{a.name} = {a.labels[code]}" for a, code in zip(nominal, fit.terms.codes, strict=True)]
    pairs = zip(*factors(fit.squared), strict=True)
    return names + labels + [f"Δ{names[i]}²" if i == j else f"Δ{names[i]} × Δ{names[j]}" for i, j in pairs]
