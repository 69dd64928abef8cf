"""What several of the methods need: a prepared table, a graph, and limits on size."""

import numpy as np
from scipy import sparse

from fsasl_lib._checks import check_choice, check_count, check_number
from fsasl_lib._graphs import _map_distances, _smallest, neighbor_matrix
from fsasl_lib._table import centre_and_scale
from fsasl_lib._types import Array

MOST_DENSE_ROWS = 5000  # a square matrix of this size takes 200 MB
_FAINTEST_EDGE = 1e-12


def centred(X: Array, standardize: bool) -> Array:
    """Return a centred copy of X, with columns of unit variance if asked."""
    check_choice("standardize", standardize, (True, False))
    return np.ascontiguousarray(centre_and_scale(X, standardize)[0].features.T)


def check_dense_size(method: str, X: Array, size: int) -> None:
    """Refuse X, before any work is done, if the method's square matrix would be too large."""
    if size > MOST_DENSE_ROWS:
        raise ValueError(
            f"X has {X.shape[0]} samples and {X.shape[1]} features that vary, so {method} would "
            f"need a dense {size} x {size} matrix, and its limit is {MOST_DENSE_ROWS} x "
            f"{MOST_DENSE_ROWS}. Fit it on fewer samples, or use FSASL."
        )


def scaled_heat_graph(X: Array, k: int, width: float) -> sparse.csr_array:
    """Return the heat graph whose width is ``width`` times the mean distance.

    No edge is allowed to underflow, so that even an outlier has a degree to divide by.
    """
    check_number("width", width)
    # The distances are most of the cost, so one sweep finds both the neighbours and the mean.
    parts = _map_distances(X, lambda block, at: (*_smallest(block, at, k), np.sqrt(block).sum()))
    indices, distances, sums = zip(*parts, strict=True)
    t = width * sum(sums) / len(X) ** 2
    weights = np.maximum(np.exp(-np.vstack(distances) / (2 * t**2)), _FAINTEST_EDGE)
    graph = neighbor_matrix(np.vstack(indices), weights)
    return graph.maximum(graph.T).tocsr()


def count_components(n_components: int | None, default: int, most: int, X: Array) -> int:
    """Check ``n_components`` against the most that X allows, or choose it."""
    if n_components is None:
        return min(default, most)
    because = f"X has n_samples={X.shape[0]} and {X.shape[1]} features that vary"
    return check_count("n_components", n_components, at_most=most, because=because)
