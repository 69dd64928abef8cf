"""What several of the methods need: a prepared table, and limits on size."""

import numpy as np

from fsasl_lib._checks import check_choice, check_count
from fsasl_lib._table import centre_and_scale
from fsasl_lib._types import Array

MOST_DENSE_ROWS = 5000  # a square matrix of this size takes 200 MB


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


def count_components(n_components: int | None, default: int, most: int, X: Array) -> int:
    """Check ``n_components`` against the most that X allows, or choose it."""
    if n_components is None:
        return min(default, most)
    because = f"X has n_samples={X.shape[0]} and {X.shape[1]} features that vary"
    return check_count("n_components", n_components, at_most=most, because=because)
