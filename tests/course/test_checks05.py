import numpy as np
import pytest
from scipy.spatial.distance import cdist

from course.checks05 import check_merge_views, check_shuffled_edge


def stack(views, factors):
    return np.hstack([factor * view for view, factor in zip(views, factors, strict=True)])


def merged(views, weights):
    return stack(views, np.sqrt(weights / weights.sum()))


def compressed(views, weights):
    left, values, _ = np.linalg.svd(merged(views, weights), full_matrices=False)
    return (left * values)[:, values > 1e-10]


@pytest.mark.parametrize("right", [merged, compressed])
def test_any_matrix_with_the_mean_distances_is_accepted(right):
    check_merge_views(right, strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda views, weights: np.average(views, axis=0, weights=weights), "cancelled"),
        (lambda views, weights: stack(views, weights / weights.sum()), r"t\^2"),
        (lambda views, weights: np.hstack(views) / np.sqrt(len(views)), "its own weight"),
        (lambda views, weights: stack(views, np.sqrt(weights)), "total weight"),
        (lambda views, weights: np.vstack(views), "one row for each"),
        (lambda views, weights: cdist(views[0], views[0]), "not distances"),
    ],
)
def test_wrong_merges_are_explained(wrong, message):
    with pytest.raises(AssertionError, match=message):
        check_merge_views(wrong, strict=True)


def top(X):
    return np.linalg.norm(X, 2) ** 2


def test_shuffling_each_column_is_accepted():
    check_shuffled_edge(
        lambda X, rng: top(np.array([rng.permutation(x) for x in X.T])), strict=True
    )


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda X, rng: top(rng.permutation(X)), "its own order"),
        (lambda X, rng: top(rng.permuted(X, axis=0, out=X)), "changed X"),
        (lambda X, rng: np.linalg.norm(rng.permuted(X, axis=0), 2), "Square it"),
        (lambda X, rng: np.sum(X**2), "about 900"),
        (lambda X, rng: np.linalg.svd(X, compute_uv=False), "one number"),
        (lambda X, rng: X.var() * np.sum(np.sqrt(X.shape)) ** 2, "instead of using the formula"),
    ],
)
def test_wrong_edges_are_explained(wrong, message):
    with pytest.raises(AssertionError, match=message):
        check_shuffled_edge(wrong, strict=True)
