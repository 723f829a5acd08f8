"""IB2 and IB3 (Aha, Kibler and Albert 1991): one pass, keeping a row only if the kept rows misclassify it."""

from collections.abc import Iterator

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask
from ibk.core.dataset import Dataset
from ibk.core.ties import first_least, tie_limit
from ibk.distance.pairwise import distances_between
from ibk.distance.space import FeatureSpace
from ibk.runtime.blocks import slices
from ibk.runtime.progress import in_progress
from ibk.search import Search

_BLOCK = 256
_ACCEPT, _REJECT = 0.9, 0.7  # z for the two confidence bounds


def _blocks(size: int) -> Iterator[Ints]:
    """The positions of the rows, a block at a time, with progress."""
    with in_progress("Choosing rows", size) as progress:
        for block in slices(size, _BLOCK):
            yield np.arange(block.start, block.stop)
            progress.done = block.stop


def ib2(train: Dataset, space: FeatureSpace) -> Ints:
    """The positions of the rows that those kept before them misclassify.

    A row that contradicts a kept copy of itself replaces it. Were both kept, rare classes would outvote common ones.
    """
    codes, kept = train.codes, np.zeros(train.size, bool)
    for block in _blocks(train.size):
        nearest, distances = np.full(len(block), -1), np.full(len(block), np.inf)
        if len(stored := np.flatnonzero(kept)):
            queries = space.encoded_queries(space.rows[block])
            rows, found = Search(space.take(stored)).first(queries, 1)
            nearest, distances = stored[rows[:, 0]], found[:, 0]
        among, place = distances_between(space, block, block), 0
        while len(wrong := np.flatnonzero(((codes[nearest] != codes[block]) | (nearest < 0))[place:])):
            place += int(wrong[0])
            closer = (tie_limit(among[place], space.scaler.conventions.tie_tolerance) < distances) | (
                nearest < 0
            )
            if distances[place] == 0:
                kept[nearest[place]] = False
                closer |= nearest == nearest[place]
            kept[block[place]] = True
            nearest[closer], distances[closer] = block[place], among[place, closer]
            place += 1
    return np.flatnonzero(kept)


def wilson_bounds(successes: Floats | float, attempts: Floats | float, z: float) -> tuple[Floats, Floats]:
    """Wilson's interval for a proportion, written in counts so that no attempts gives 0 to 1."""
    margin = z * np.sqrt(successes * (attempts - successes) / np.maximum(attempts, 1) + z * z / 4)
    middle, total = successes + z * z / 2, attempts + z * z
    return (middle - margin) / total, (middle + margin) / total


class _Records:
    """Each kept row's successes and attempts, judged against how common its class is so far."""

    def __init__(self, codes: Ints) -> None:
        self._codes = codes
        self._successes, self._attempts, self._least_accuracy = np.zeros((3, len(codes)))
        self._seen = np.zeros(codes.max() + 1)

    def acceptable(self, rows: Ints) -> Mask:
        """Which of these rows are right significantly more often than their class occurs."""
        most_frequency = wilson_bounds(self._seen, self._seen.sum(), _ACCEPT)[1]
        return self._least_accuracy[rows] > most_frequency[self._codes[rows]]

    def update(self, rows: Ints, code: int) -> Mask:
        """Counts an attempt on a row of this class, and says which of the rows are now significantly poor."""
        self._seen[code] += 1
        classes = self._codes[rows]
        successes, attempts = self._successes[rows] + (classes == code), self._attempts[rows] + 1
        self._successes[rows], self._attempts[rows] = successes, attempts
        self._least_accuracy[rows] = wilson_bounds(successes, attempts, _ACCEPT)[0]
        least_frequency = wilson_bounds(self._seen[classes], self._seen.sum(), _REJECT)[0]
        return wilson_bounds(successes, attempts, _REJECT)[1] < least_frequency


def ib3(train: Dataset, space: FeatureSpace) -> Ints:
    """The positions of the rows that IB3 keeps. Only those with a good record classify, which weeds out noise."""
    codes, random = train.codes, np.random.default_rng(0)
    records, kept = _Records(codes), np.empty(0, np.intp)
    for block in _blocks(train.size):
        rows = np.concatenate([kept, block])
        alive = np.arange(len(rows)) < len(kept)
        for place, distances in enumerate(distances_between(space, block, rows), len(kept)):
            code, judges = codes[rows[place]], np.flatnonzero(alive & records.acceptable(rows))
            if len(judges):
                judge = judges[first_least(distances[judges])]
            else:
                judge = random.choice(np.flatnonzero(alive)) if alive.any() else place
            near = np.flatnonzero(
                alive & (distances <= tie_limit(distances[judge], space.scaler.conventions.tie_tolerance))
            )
            alive[near[records.update(rows[near], code)]] = False
            alive[place] = judge == place or codes[rows[judge]] != code
        kept = rows[alive]
    acceptable = records.acceptable(kept)
    return kept[acceptable] if acceptable.any() else kept
