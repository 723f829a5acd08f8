"""Any Minkowski distance, by a compiled float32 loop over tiles of rows, which skips those that are out of reach.

index             rows and queries laid out for the loop, and its results as bounds
partition         an order in which near rows share a tile
tiles             rows in tiles, and a tree of the boxes around them
walk              the walk down that tree
quantized_filter  a first look at a tile, in int16
distances         the distances to a tile, in float32
inverted          a loop of its own, for sparse vectors
top_k             each query's nearest rows so far
simd              arithmetic on a tile of rows against a group of queries, in vector registers
"""

from ibk.search.scan.index import ScanIndex

__all__ = ["ScanIndex"]
