"""java.util.Random, as its API documentation specifies it, so that a seed draws the rows that WEKA draws."""

import numpy as np

from ibk.core.arrays import Ints

_MULTIPLIER = 0x5DEECE66D
_INCREMENT = 11
_MASK = (1 << 48) - 1


class JavaRandom:
    """The generator for one seed. It draws many numbers at once, since a loop in Python would be slow."""

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ _MULTIPLIER) & _MASK

    def below(self, bounds: Ints) -> Ints:
        """nextInt(bound) for each bound in turn."""
        drawn = [bounds[:0]]
        while len(bounds):
            batch = bounds[:8192]
            # After i steps the state is aⁱ·s + c·(1 + a + … + aⁱ⁻¹). Wrapping at 2⁶⁴ keeps the low 48 bits.
            powers = np.cumprod(np.full(len(batch), _MULTIPLIER, np.uint64))
            sums = np.cumsum(powers) - powers + np.uint64(1)
            states = (powers * np.uint64(self._state) + sums * np.uint64(_INCREMENT)) & np.uint64(_MASK)
            bits = (states >> np.uint64(17)).astype(np.int64)
            values = np.where(batch & (batch - 1), bits % batch, (batch * bits) >> 31)
            # A draw from the incomplete last cycle of the bound is thrown away, which shifts all later ones.
            rejected = np.flatnonzero(bits - bits % batch + batch > 1 << 31)
            accepted = int(rejected[0]) if len(rejected) else len(batch)
            self._state = int(states[min(accepted, len(batch) - 1)])
            drawn.append(values[:accepted])
            bounds = bounds[accepted:]
        return np.concatenate(drawn)

    def permutation(self, size: int) -> Ints:
        """The descending Fisher–Yates shuffle of 0 … size − 1."""
        order = list(range(size))
        partners = self.below(np.arange(size, 1, -1)).tolist()
        for place, partner in zip(range(size - 1, 0, -1), partners, strict=True):
            order[place], order[partner] = order[partner], order[place]
        return np.fromiter(order, np.intp, size)
