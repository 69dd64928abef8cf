"""What several of the methods need: a prepared table, a graph, and limits on size."""

import numpy as np
from scipy import sparse

from fsasl_lib._checks import check_choice, check_number
from fsasl_lib._graphs import mean_distance, nearest_neighbors, neighbor_matrix
from fsasl_lib._table import centre_and_scale
from fsasl_lib._types import Array

MOST_DENSE_ROWS = 5000  # a square matrix of this size takes 200 MB, and its eigenvectors a minute
_FAINTEST_EDGE = 1e-12


def centred(X: Array, standardize: bool) -> Array:
    """Return a centred copy of X, with columns of unit variance if asked."""
    check_choice("standardize", standardize, (True, False))
    return centre_and_scale(X, standardize)[0].features.T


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
    t = check_number("width", width) * mean_distance(X)
    indices, distances = nearest_neighbors(X, k)
    graph = neighbor_matrix(indices, np.maximum(np.exp(-distances / (2 * t**2)), _FAINTEST_EDGE))
    return graph.maximum(graph.T).tocsr()
