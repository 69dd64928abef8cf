"""What LLCFS and RUFS share: work on every sample's neighbourhood, and a check of the graph."""

import warnings
from collections.abc import Callable

from scipy.sparse.csgraph import connected_components

from fsasl_lib._threads import Result, map_chunks
from fsasl_lib._types import Array, Matrix

_CHUNK_ENTRIES = 2**17


def map_neighborhoods(
    work: Callable[[Array, slice], Result], X: Array, neighbors: Array
) -> list[Result]:
    """Call ``work(X[neighbors[rows]], rows)`` on slices small enough to stay in the cache."""
    n, k = neighbors.shape
    chunk = max(_CHUNK_ENTRIES // (k * X.shape[1]), 1)
    return map_chunks(lambda rows: work(X[neighbors[rows]], rows), n, chunk)


def warn_if_fragmented(graph: Matrix, n_clusters: int) -> None:
    """Warn if the graph has more separate pieces than there are clusters to describe them."""
    n_pieces = connected_components(graph, directed=False, return_labels=False)
    if n_pieces > n_clusters:
        warnings.warn(
            f"The neighbour graph falls into {n_pieces} separate pieces, but only {n_clusters} "
            "clusters are sought, so the selection may describe only some of them. Raise "
            f"n_clusters to {n_pieces}, or raise n_neighbors.",
            stacklevel=5,
        )
