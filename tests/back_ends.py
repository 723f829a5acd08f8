"""Making a search use one index, whatever the shape of the job."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from ibk.search import back_ends, engine, job


@contextmanager
def forced(build, block_pairs=job.BLOCK_PAIRS):
    """`build` makes the index from an embedding. None measures every row."""
    offered = [back_ends.BackEnd(build, back_ends.Cost(-np.inf, 0))] if build else []
    with (
        patch.multiple(back_ends, back_ends=lambda *_: offered, _LEAST_BUILD_COST=0),
        patch.multiple(engine, _WORTH_THREADS=-1),
        patch.multiple(job, BLOCK_PAIRS=block_pairs),
    ):
        yield
