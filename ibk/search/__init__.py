"""Exact nearest neighbours: shortlist, then measure.

The distance is defined once, in `ibk.distance`, and it alone decides who is a neighbour. Measuring every
pair with it is slow, so a large job first asks a back end for a shortlist: a few rows for each query, in
order of a proven lower bound on their distance, with the promise that no row off the list has a smaller
bound than the last row on it.

A job measures listed rows until the next bound exceeds the k-th exact distance. If the list runs out
first, as it does among many ties, it asks for a longer one, and in the end it measures every row. A back
end can therefore round, hash or project as it likes. A loose bound costs time, and never changes an answer.

    engine      an index for the queries, and their division among threads
    job         the loop above, a block of queries at a time, so memory never grows as rows × rows
    distinct    searching once for queries that are equal
    choice      which back end suits the shape of a job
    pool        one index for all the folds of a cross-validation
    positions   rows as centred float32 coordinates, which all back ends start from
    product     Euclidean distance, or any sum over labels, as one matrix product
    minima      the smallest of those products, without storing them all
    projection  the same on principal components first, for many columns
    scan        any metric, as a compiled loop over the tiles of rows that are within reach
    tree        a k-d tree, for few columns while Numba is not worth loading
"""

from ibk.search.engine import Search
from ibk.search.job import Found

__all__ = ["Found", "Search"]
