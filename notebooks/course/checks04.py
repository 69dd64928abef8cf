"""Checks for the coding exercises of chapter 4."""

from collections.abc import Callable

import numpy as np

from course import check


@check
def violation(answer: Callable) -> None:
    """Exercise 4.2: cases worked by hand, each breaking one condition in one way."""
    # Two orthonormal features, so X'R is the top two rows of Y less W.
    X, Y = np.eye(3, 2), np.array([[3.0, 4], [0, 2], [7, 7]])
    cases = [
        ([[0, 0], [0, 0]], 20, 0, "W = 0 is optimal above gamma_max: slack is not a breach"),
        ([[0, 0], [0, 0]], 5, 1, "a zero row has 2 ||X_j'R|| = 10 against gamma = 5"),
        ([[1.5, 2], [0, 0]], 5, 0, "this W is optimal"),
        ([[3, 4], [0, 0]], 5, 1, "a non-zero row has a pull of 0, where it needs 1"),
        ([[4.5, 6], [0, 0]], 5, 2, "a non-zero row has a pull of 1, but in the wrong direction"),
        ([[0, 0], [0, 0]], 2, 4, "two rows breach by 4 and by 1, and only the worst counts"),
    ]
    for W, gamma, expected, reason in cases:
        result = answer(X.copy(), Y.copy(), np.array(W, dtype=float), gamma)
        assert np.ndim(result) == 0, "return one number, the worst breach over all the rows."
        assert np.isfinite(result), "the result is not finite. Did you divide by a zero row's norm?"
        assert np.isclose(result, expected), f"{reason}. Expected {expected}, got {result:.3g}."


@check
def surely_zero(answer: Callable) -> None:
    """Exercise 4.4: four features, on either side of the rule's threshold."""
    # Row j of X'T has length 0.5, 2, 1 and 2.5, and the features have lengths 1, 1, 4 and 1.
    X = np.eye(5, 4) * [1, 1, 4, 1]
    T = np.outer([0.5, 2, 0.25, 2.5, 1], [0.6, 0.8])
    cases = [
        (1e-12, [True, True, True, False], "at a tiny gap, discard just the pulls below 1"),
        (0.36, [True, False, False, False], "the margin is ||X_j|| times the square root of gap"),
        (0.09, [True, True, True, False], "the margin has ||X_j|| itself, not its square"),
    ]
    for gap, expected, reason in cases:
        result = np.asarray(answer(X.copy(), T.copy(), 5.0, gap))
        assert result.shape == (4,) and result.dtype == bool, "return one boolean for each feature."
        assert result.tolist() == expected, f"{reason}. Expected {expected}, got {result.tolist()}."
