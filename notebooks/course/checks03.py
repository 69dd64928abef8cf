"""Checks for the coding exercises of chapter 3."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from course import check


@check
def restore_constraint(answer: Callable) -> None:
    """Exercise 3.3: the result meets W'X'XW = I and keeps the span of W."""
    rng = np.random.default_rng(0)
    for n, d in ((30, 6), (5, 8)):
        X, W = rng.standard_normal((n, d)), rng.standard_normal((d, 3))
        W[1] = 0
        result = np.asarray(answer(X.copy(), W.copy()))
        assert result.shape == W.shape, f"return a matrix shaped like W, not {result.shape}."
        gram = result.T @ X.T @ X @ result
        assert not np.allclose(result.T @ result, np.eye(3)), (
            "you made the columns of W orthonormal, but the constraint is on those of XW."
        )
        assert np.allclose(np.diag(gram), 1), "the columns of XW do not have unit length."
        assert np.allclose(gram, np.eye(3)), (
            "the columns of XW have unit length but are not orthogonal: C must mix them."
        )
        assert linalg.subspace_angles(result, W).max() < 1e-6, (
            "the result is not W times a c x c matrix, so it may use other features."
        )


@check
def embed_avoiding(answer: Callable) -> None:
    """Exercise 3.4: Y is feasible, and reaches a minimum that is known by construction."""
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.standard_normal((8, 8)))[0]
    # In these axes N fills the first two, and L is diag(1..6) on the rest. The two parts are
    # coupled, so that no eigenvector of L itself avoids N.
    inner = np.diag([9.0, 9, 1, 2, 3, 4, 5, 6])
    inner[:2, 2:] = 0.5
    inner[2:, :2] = 0.5
    L, N = axes @ inner @ axes.T, axes[:, :2] @ np.array([[2.0, 1], [0, 3]])

    Y = np.asarray(answer(L.copy(), N.copy(), 3))
    assert Y.shape == (8, 3), f"return Y alone, n x c, not an array of shape {Y.shape}."
    assert np.allclose(Y.T @ N, 0), (
        "Y'N is not zero. Remove N before solving the eigenproblem, keep its directions from "
        "coming back with eigenvalue 0, and remember that N is not orthonormal."
    )
    assert np.allclose(Y.T @ Y, np.eye(3)), "the columns of Y are not orthonormal."
    cost = np.trace(Y.T @ L @ Y)
    assert np.isclose(cost, 6), (
        f"Y meets the constraints but costs {cost:.3f}, and the minimum is 6. Take the bottom "
        "eigenvectors of L restricted to the complement of N."
    )
