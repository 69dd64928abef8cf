"""The checks of chapter 5's coding exercises."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import pdist

from course import check


@check
def check_merge_views(merge_views: Callable) -> None:
    """Check a matrix whose squared distances are the weighted mean of several views' own."""
    rng = np.random.default_rng(0)
    first, second = rng.standard_normal((2, 12, 2))
    squares = "Scaling a view by t scales its squared distances by t^2."
    cases = [
        ([first, -first], [0.5, 0.5], squares),
        ([first, second], [0.2, 0.8], "Does each view get its own weight?"),
        ([first, second, 3 * first], [0.5, 1.0, 1.0], "Divide by the total weight."),
    ]
    for views, weights, advice in cases:
        merged = np.asarray(merge_views([view.copy() for view in views], np.array(weights)))
        assert merged.ndim == 2 and len(merged) == 12, (
            f"return one row for each of the 12 samples, not shape {merged.shape}."
        )
        assert merged.shape[1] <= 2 * len(views), (
            f"{merged.shape[1]} columns are more than the views have together. Return "
            "coordinates, not distances."
        )
        wanted = np.average([pdist(view, "sqeuclidean") for view in views], axis=0, weights=weights)
        assert not np.allclose(merged, 0), (
            "the views Z and -Z cancelled, though they have the same distances. Do not add views."
        )
        assert np.allclose(pdist(merged, "sqeuclidean"), wanted), (
            f"with weights {weights}, the squared distances are not the weighted mean. {advice}"
        )


@check
def check_shuffled_edge(shuffled_edge: Callable) -> None:
    """Check the largest squared singular value of a table with its columns shuffled apart."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 1)) + rng.standard_normal((400, 100))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    given, edge = X.copy(), (20 + 10) ** 2
    answer = shuffled_edge(given, rng)
    assert np.array_equal(given, X), "your function changed X. Shuffle a copy."
    assert np.ndim(answer) == 0 and answer is not None, "return one number."
    assert not np.isclose(answer, np.linalg.norm(X, 2) ** 2), (
        "that is the value for X itself. Moving whole rows or columns changes no singular "
        "value: each column needs its own order."
    )
    assert not 0.9 < answer**2 / edge < 1.1, "that is the singular value. Square it."
    assert 0.85 < answer / edge < 1.15, (
        f"a standardised 400 x 100 table should give about {edge}, not {answer:.0f}."
    )
    X[:, 0] *= 20  # no shuffle removes the size of one large column, but the formula hides it
    assert 0.99 < shuffled_edge(X, rng) / np.sum(X[:, 0] ** 2) < 1.02, (
        "that fails when one column is much larger than the rest. Shuffle within each column, "
        "and measure the result instead of using the formula."
    )
