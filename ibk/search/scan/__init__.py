"""Any metric, by a compiled float32 loop over tiles of rows, which skips the tiles that are out of reach.

back_end  rows and queries laid out for the loop, and its results as bounds
cells     an order in which near rows share a tile
tiles     rows in tiles, and a tree of the boxes around them
walk      the walk down that tree
sieve     a first look at a tile, in int16
scores    the distances to a tile, in float32
lists     each query's nearest rows so far
grid      arithmetic on a tile of rows against a group of queries, in vector registers
"""

from ibk.search.scan.index import ScanIndex

__all__ = ["ScanIndex"]
