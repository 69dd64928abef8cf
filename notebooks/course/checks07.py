"""Checks for the coding exercises of chapter 7."""

from collections.abc import Callable

import numpy as np

from course import check


@check
def held_out_scores(answer: Callable) -> None:
    """Exercise 7.2: three settings and three sets, on which each way of peeking shows."""
    scores = np.array([[90.0, 50, 50], [60, 70, 55], [40, 65, 75]])
    result = answer(scores.copy())
    assert np.shape(result) == (3,), "return one score for each data set, that is, each column."
    assert not np.allclose(result, scores.max(axis=0)), (
        "each set got its own best setting. Choose the setting from the other columns."
    )
    assert not np.allclose(result, scores[0]), (
        "the setting with the best mean over all sets has seen the held-out one. Leave it out."
    )
    assert np.allclose(result, [40, 50, 50]), f"expected [40, 50, 50], got {result}."
    wide = answer(np.array([[1.0, 5, 5, 5], [9, 4, 4, 4]]))
    assert np.array_equal(wide, [1, 4, 4, 4]), "rows are settings, and columns are data sets."


@check
def sign_flip_p_value(answer: Callable) -> None:
    """Exercise 7.3: cases small enough to count by hand."""
    wins = answer(np.array([1.0, 2, 4]))
    assert not np.isclose(wins, 0), "count the observed signs too: use >=, not >."
    assert not np.isclose(wins, 1 / 8), "that is one-sided. Compare the absolute values of sums."
    assert np.isclose(wins, 2 / 8), f"2 of the 8 sums of ±1 ±2 ±4 reach 7 in size; got {wins:.3g}."
    for differences, expected in (([-1.0, 2, 4], 4 / 8), ([1.0, 2, -4], 1), ([-1.0] * 5, 2 / 32)):
        result = answer(np.array(differences))
        assert np.isclose(result, expected), (
            f"for {differences} expected {expected}, got {result:.3g}. Use sizes as well as signs."
        )
