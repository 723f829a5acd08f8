"""The two learned distances. Each places rows as points, and passes gradients back to its parameters.

Stretches, radii and slopes are learned as logarithms, so every parameter's prior is centred on 0.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ibk.core.arrays import Floats, sum_by
from ibk.learners.auto.encoding import EncodedRows, Encoding
from ibk.learners.auto.layers import CURVE_TERMS, Curves, by_resolution, linear, linear_gradient
from ibk.learners.auto.points import Points

Parameters = dict[str, Floats]
Precisions = dict[str, Floats | float]
Backward = Callable[[Floats, Floats], Parameters]

_DIRECTIONS = 8
_FARTHEST = 40.0  # beyond it similarities would be subnormal numbers, which are slow
_SCORE_UNIT, _RANK_UNIT = 0.4, 1.4  # both then have a deviation of about 0.4


class LearnedDistance(Protocol):
    """A distance with parameters that gradient descent can learn."""

    encoding: Encoding
    squared: bool  # whether points are apart by squared Euclidean distance, or by Manhattan distance

    def __init__(self, encoding: Encoding) -> None: ...

    def initial(self, random: np.random.Generator) -> Parameters:
        """The parameters from which learning starts."""

    def precisions(self) -> Precisions:
        """The precision of each parameter's normal prior."""

    def place(self, parameters: Parameters, rows: EncodedRows) -> tuple[Points, Backward]:
        """The points, and a function from gradients by their coordinates and radii to those by the parameters."""

    def similarity(self, separations: Floats) -> tuple[Floats, Floats, float]:
        """Similarities, from 1 down to 0. Also their derivatives, as an array and a factor to multiply it by."""


def _zeros(encoding: Encoding) -> Parameters:
    """The parameters that both distances have, all at 0."""
    shapes = {
        "scale": (1,),
        "columns": (len(encoding.attributes),),
        "labels": (len(encoding.label_columns),),
        "curves": (len(encoding.numeric), CURVE_TERMS),
    }
    return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}


class WarpedDistance:
    """Manhattan distance d with similarity exp(−d). It learns thresholds, as trees do.

    Each number goes through a rising curve, and each label has a radius and a position.
    """

    squared = False

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self._unit = 1 / max(len(encoding.numeric) / 3 + encoding.mismatches, 1e-3)  # d starts near 1
        # Label columns with more than two labels also get an axis, on which similar labels can lie close together.
        self.ordered = np.flatnonzero(sum_by(encoding.label_columns, 1.0 * (encoding.label_shares > 0)) > 2)
        count = len(encoding.numeric)
        self.axis_columns = np.append(np.arange(count), count + self.ordered)

    def initial(self, random: np.random.Generator) -> Parameters:
        shares = self.encoding.label_shares
        is_placed = (shares > 0) & np.isin(self.encoding.label_columns, self.ordered)
        positions = random.normal(0, 0.05, len(shares)) * is_placed
        return _zeros(self.encoding) | {"positions": positions.astype(np.float32)}

    def precisions(self) -> Precisions:
        return {"columns": 0.5, "labels": 1.5, "curves": by_resolution((5, 3, 1.5)), "positions": 5.0}

    def label_table(self, parameters: Parameters) -> tuple[Floats, Floats]:
        """Each label's position and radius, as stretched."""
        owners = self.encoding.label_columns
        columns = parameters["columns"][len(self.encoding.numeric) + owners]
        stretches = self._unit * np.exp(parameters["scale"] + columns)
        return stretches * parameters["positions"], stretches * np.exp(parameters["labels"]) / 2

    def place(self, parameters: Parameters, rows: EncodedRows) -> tuple[Points, Backward]:
        count, owners = len(self.encoding.numeric), self.encoding.label_columns
        stretches = self._unit * np.exp(parameters["scale"] + parameters["columns"])
        curves = Curves(parameters["curves"], rows.ranks)
        axes, ordered = stretches[self.axis_columns, None], rows.labels[self.ordered]
        coordinates = np.vstack([curves.values, parameters["positions"].take(ordered)]) * axes
        radii = self.label_table(parameters)[1].take(rows.labels)

        def backward(by_coordinate: Floats, by_radius: Floats) -> Parameters:
            by_label = sum_by(rows.labels.ravel(), (by_radius * radii).ravel(), len(owners))
            by_column, by_value = sum_by(count + owners, by_label, len(stretches)), by_coordinate * axes
            by_column[self.axis_columns] += np.einsum("ij,ij->i", by_coordinate, coordinates)
            return {
                "scale": by_column.sum(keepdims=True),
                "columns": by_column,
                "labels": by_label,
                "curves": curves.gradient(by_value[:count]),
                "positions": sum_by(ordered.ravel(), by_value[count:].ravel(), len(owners)),
            }

        return Points(coordinates, rows.labels, radii), backward

    def similarity(self, separations: Floats) -> tuple[Floats, Floats, float]:
        values = np.minimum(separations, _FARTHEST)
        np.exp(np.negative(values, out=values), out=values)
        return values, values, -1.0


class RotatedDistance:
    """Euclidean distance d on stretched columns and a few learned directions, with similarity (1 + d) exp(−d).

    Each number enters as its z-score and through a curve. It learns smooth and oblique functions.
    """

    squared = True

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self._unit = max(0.64 * len(encoding.numeric) + encoding.mismatches, 1e-3) ** -0.5
        numeric = np.arange(len(encoding.numeric))
        # of each feature
        self._owners = np.concatenate([numeric, numeric, len(numeric) + encoding.label_columns])

    def _gains(self, parameters: Parameters) -> Floats:
        """Each feature's factor along the directions. A column that shrinks on its own axis shrinks along them too."""
        return self._unit * np.exp(parameters["columns"])[self._owners]

    def initial(self, random: np.random.Generator) -> Parameters:
        used: Floats = np.append(np.ones(2 * len(self.encoding.numeric)), self.encoding.label_shares > 0)
        return _zeros(self.encoding) | {
            "axes": np.zeros(2 * len(self.encoding.numeric), np.float32),
            "directions": (random.normal(0, 0.1, (_DIRECTIONS, len(used))) * used).astype(np.float32),
        }

    def precisions(self) -> Precisions:
        curves = by_resolution((8, 16, 50))
        return {"columns": 1.5, "labels": 1.5, "curves": curves, "axes": 1.5, "directions": 33.0}

    def place(self, parameters: Parameters, rows: EncodedRows) -> tuple[Points, Backward]:
        count, owners = len(self.encoding.numeric), self.encoding.label_columns
        stretches = self._unit * np.exp(parameters["scale"] + parameters["columns"])
        axes = (np.tile(stretches[:count], 2) * np.exp(parameters["axes"]))[:, None]
        curves, gains = Curves(parameters["curves"], rows.ranks), self._gains(parameters)
        directions = parameters["directions"] * gains
        numbers = np.vstack([rows.scores * _SCORE_UNIT, curves.values * _RANK_UNIT])
        coordinates = np.vstack([numbers * axes, linear(directions, numbers, rows.labels)])
        radii = (np.square(stretches[count + owners] * np.exp(parameters["labels"])) / 2).take(rows.labels)

        def backward(by_coordinate: Floats, by_radius: Floats) -> Parameters:
            by_label = 2 * sum_by(rows.labels.ravel(), (by_radius * radii).ravel(), len(owners))
            along, across = by_coordinate[: 2 * count], by_coordinate[2 * count :]
            by_axis = np.einsum("ij,ij->i", along, coordinates[: 2 * count])
            by_column = np.append(by_axis[:count] + by_axis[count:], sum_by(owners, by_label))
            by_curve = along[count:] * axes[count:] + directions[:, count : 2 * count].T @ across
            by_direction = linear_gradient(across, numbers, rows.labels, len(owners))
            return {
                "scale": by_column.sum(keepdims=True),
                "columns": by_column + sum_by(self._owners, (by_direction * directions).sum(axis=0)),
                "labels": by_label,
                "curves": curves.gradient(by_curve * _RANK_UNIT),
                "axes": by_axis,
                "directions": by_direction * gains,
            }

        return Points(coordinates, rows.labels, radii), backward

    def similarity(self, separations: Floats) -> tuple[Floats, Floats, float]:
        values = np.minimum(separations, _FARTHEST**2)
        decay = np.negative(np.sqrt(values, out=values))
        values += 1
        values *= np.exp(decay, out=decay)
        return values, decay, -0.5
