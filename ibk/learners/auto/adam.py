"""Adam (Kingma and Ba 2015) on named arrays with normal priors."""

import numpy as np

from ibk.learners.auto.distances import Parameters, Precisions

_MOMENTUM, _MEMORY = 0.8, 0.98


class Adam:
    """The optimiser. Each step is scaled partly by the value's own past gradients, and partly by its whole array's.

    A value with little evidence then moves little, where plain Adam would move all alike.
    """

    def __init__(self, parameters: Parameters, precisions: Precisions, rates: dict[str, float]) -> None:
        """The arrays named in `rates` are replaced by ones that `step` changes in place."""
        self._names = [name for name in rates if parameters[name].size]
        arrays = [parameters[name] for name in self._names]
        self._sizes = np.array([array.size for array in arrays])
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._values = np.concatenate(arrays, axis=None)
        self._rates = np.repeat([rates[name] for name in self._names], self._sizes).astype(np.float32)
        spread = [np.broadcast_to(precisions[name], parameters[name].shape) for name in self._names]
        self._precisions = np.concatenate(spread, axis=None).astype(np.float32)
        for name, part in zip(self._names, np.split(self._values, self._starts[1:]), strict=True):
            parameters[name] = part.reshape(parameters[name].shape)
        # The stretches of columns are drawn to where screening started them, and all else to 0.
        self._centres = self._values * np.repeat([name == "columns" for name in self._names], self._sizes)
        self._means, self._squares, self._count = np.zeros_like(self._values), np.zeros_like(self._values), 0

    def step(self, gradients: Parameters, rate_factor: float) -> None:
        """`gradients` are the loss's, without the priors. `rate_factor` multiplies the rates."""
        gradient = np.concatenate([gradients[name] for name in self._names], axis=None, dtype=np.float32)
        gradient += self._precisions * (self._values - self._centres)
        self._count += 1
        self._means += (1 - _MOMENTUM) * (gradient - self._means)
        self._squares += (1 - _MEMORY) * (np.square(gradient) - self._squares)
        shared = (np.add.reduceat(self._squares, self._starts) / self._sizes).astype(np.float32)
        sizes = np.sqrt((self._squares + shared.repeat(self._sizes)) / (2 - 2 * _MEMORY**self._count)) + 1e-8
        self._values -= rate_factor / (1 - _MOMENTUM**self._count) * self._rates * self._means / sizes
