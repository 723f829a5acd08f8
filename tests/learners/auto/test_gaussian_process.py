"""The parts of the auto model against finite differences and plain linear algebra."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from ibk.core.dataset import Attribute, Dataset, Schema
from ibk.learners.auto.algebra import inverse
from ibk.learners.auto.blending import class_loss, number_loss
from ibk.learners.auto.cells import Cells
from ibk.learners.auto.distances import RotatedDistance, WarpedDistance
from ibk.learners.auto.encoding import Encoding
from ibk.learners.auto.kernel import Kernel
from ibk.learners.auto.learning import leave_one_out
from ibk.learners.auto.likelihoods import ProbitLikelihood
from ibk.learners.auto.member import Member
from ibk.learners.auto.points import Points, separations
from ibk.learners.auto.solving import CellLayout, solve
from ibk.learners.auto.targets import ClassTarget, NumberTarget
from ibk.runtime.progress import Progress


def table(size, classes):
    random = np.random.default_rng(1)
    inputs = np.column_stack([random.normal(size=(size, 3)), random.integers(0, 4, size)])
    target = np.sin(inputs[:, 0]) + inputs[:, 1] * (inputs[:, 3] == 1) + 0.3 * random.normal(size=size)
    if classes:
        target = (target.argsort().argsort() * classes // size).astype(float)
    inputs[::7, 2] = np.nan
    attributes = (*map(Attribute, "abc"), Attribute("d", "nominal", tuple("wxyz")))
    label = Attribute("y", "nominal", tuple(map(str, range(classes)))) if classes else Attribute("y")
    return Dataset.of("made", Schema(attributes, label), inputs, target)


def problem(size, distance, classes=0, loss="log"):
    """A kernel with random parameters, a likelihood and the encoded rows."""
    data, random = table(size, classes), np.random.default_rng(2)
    encoding, likelihood = (
        Encoding.of(data),
        (ClassTarget if classes else NumberTarget).of(data).likelihood(data, loss),
    )
    kernel = Kernel.initial(distance(encoding), likelihood.levels, not classes, random)
    for values in kernel.parameters.values():
        values += random.normal(0, 0.2, values.shape)
    return kernel, likelihood, encoding.encode(data.inputs)


@pytest.mark.parametrize("distance", [WarpedDistance, RotatedDistance])
@pytest.mark.parametrize(
    ("classes", "loss"), [(0, "log"), (0, "squared"), (2, "log"), (3, "log"), (7, "log")]
)
def test_gradients_match_finite_differences(distance, classes, loss):
    kernel, likelihood, encoded = problem(40, distance, classes, loss)

    def evaluate():
        return leave_one_out(kernel, likelihood, likelihood.groups[-1], encoded, np.arange(40))

    gradients, step = evaluate()[1], 0.02
    assert gradients.keys() == kernel.parameters.keys()
    for name, start in list(kernel.parameters.items()):
        # A random direction, tilted along the gradient so that the slope stands clear of rounding.
        direction = np.random.default_rng(3).normal(size=start.shape)
        direction = 0.7 * direction / np.linalg.norm(direction) + gradients[name] / np.linalg.norm(
            gradients[name]
        )
        losses = []
        for sign in (1, -1):
            kernel.parameters[name] = (start + sign * step * direction).astype(np.float32)
            losses.append(evaluate()[0])
        kernel.parameters[name] = start
        slope = (losses[0] - losses[1]) / (2 * step)
        assert slope == pytest.approx((gradients[name] * direction).sum(), rel=0.02, abs=2e-3), name


@pytest.mark.parametrize("classes", [0, 2, 3, 7])
def test_blending_gradients_match_finite_differences(classes):
    data, random = table(50, classes), np.random.default_rng(0)
    if classes:
        target = ClassTarget.of(data)
        views = random.normal(size=(2, 50, len(target.baseline)))
        loss = class_loss(target, views, target.outputs(data), random.random(50))
    else:
        loss = number_loss(random.normal(size=(4, 50)), data.target, random.random(50))
    at = random.random(4 + classes)
    slopes = [(loss(at + step)[0] - loss(at - step)[0]) / 2e-6 for step in 1e-6 * np.eye(len(at))]
    np.testing.assert_allclose(loss(at)[1], slopes, rtol=1e-5)


@pytest.mark.parametrize(("squared", "metric"), [(False, "cityblock"), (True, "sqeuclidean")])
def test_separations_match_scipy(squared, metric):
    random = np.random.default_rng(0)
    coordinates, radii = random.random((7, 600), np.float32), random.random((2, 600), np.float32)
    labels = random.integers(0, 3, (2, 600), np.int32)
    points = Points(coordinates, labels, radii)
    mismatches = (labels[:, :5, None] != labels[:, None]) * (radii[:, :5, None] + radii[:, None])
    expected = cdist(coordinates.T[:5], coordinates.T, metric) + mismatches.sum(axis=0)
    np.testing.assert_allclose(separations(points.take(slice(5)), points, squared), expected, rtol=1e-5)


def test_inverse_matches_numpy():
    points = np.random.default_rng(0).random((301, 3))
    covariances = np.exp(-cdist(points, points))
    expected = np.linalg.inv(covariances + 0.5 * np.eye(301))
    np.testing.assert_allclose(inverse(covariances, np.full(301, 0.5)), expected, atol=1e-4)


@pytest.mark.parametrize("distance", [WarpedDistance, RotatedDistance])
@pytest.mark.parametrize(("layout", "tolerance"), [(CellLayout(400, 0), 1e-3), (CellLayout(100, 150), 0.04)])
def test_solution_matches_a_dense_gaussian_process(distance, layout, tolerance):
    kernel, likelihood, encoded = problem(450, distance)
    everything, rows = kernel.place(encoded), np.arange(400)
    placed = everything.take(rows)
    likelihood.information = lambda: np.ones(400)
    cells, solution, left_out = solve(
        kernel, likelihood, placed, layout, np.random.default_rng(0), Progress("", 1)
    )
    values, noise = likelihood.observations(slice(None), rows, placed.noise)
    covariances = kernel.between(everything, placed) + 1.0
    precision = np.linalg.inv(covariances[:400].astype(float) + np.diag(noise))
    scores = Member(kernel, cells, solution).scores(encoded.take(rows), encoded.take(slice(400, None)))
    assert np.abs(scores - covariances[400:] @ precision @ values).mean() < tolerance
    assert np.abs(left_out - values + precision @ values / precision.diagonal()[:, None]).mean() < tolerance


def test_probit_sites_match_the_posterior_by_quadrature():
    likelihood, rows = ProbitLikelihood(np.array([[1.0], [-1.0]]), np.ones(2)), np.arange(2)
    (group,), mean, variance = likelihood.groups, 0.4, 2.0
    for _ in range(30):
        noise = likelihood.observations(group, rows, np.ones(2))[1]
        likelihood.refine(group, rows, np.full((2, 1), mean), variance + noise)
    values, noise = likelihood.observations(group, rows, np.ones(2))
    grid = np.linspace(-12, 12, 4001)
    for row, sign in enumerate((1, -1)):
        density = ndtr(sign * grid) * np.exp(-np.square(grid - mean) / (2 * variance))
        precision = 1 / variance + 1 / noise[row]
        centre = (mean / variance + values[row, 0] / noise[row]) / precision
        assert centre == pytest.approx(np.average(grid, weights=density), abs=1e-4)
        assert 1 / precision == pytest.approx(np.average(np.square(grid - centre), weights=density), abs=1e-4)


def test_each_row_is_located_in_its_own_cell():
    kernel, _, encoded = problem(500, WarpedDistance)
    points = kernel.place(encoded).points
    cells = Cells.of(points, False, 7, np.random.default_rng(0))
    located = dict(cells.locate(points, False))
    assert {cell: set(rows) for cell, rows in located.items()} == {c: set(cells.members(c)) for c in range(7)}
    assert {len(rows) for rows in located.values()} == {71, 72}
