"""The check of chapter 10's coding exercise."""

from collections.abc import Callable

import numpy as np

from course import check


@check
def check_prepare_new(prepare_new: Callable) -> None:
    """Check a function that fills and standardises new rows by what the old rows show."""
    # Once filled, the old columns have means 3 and 20, and standard deviations 3 and 10.
    old = np.array([[0, 10], [2, 10], [np.nan, 30], [8, 30]], dtype=float)
    new = np.array([[6, 0], [9, 50], [12, 20]], dtype=float)

    def answer(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        given = old.copy(), new.copy()
        with np.errstate(all="ignore"):
            result = np.asarray(prepare_new(*given))
        assert result.shape == new.shape, (
            f"expected the shape of new, {new.shape}, not {result.shape}."
        )
        assert np.array_equal(np.vstack(given), np.vstack([old, new]), equal_nan=True), (
            "your function changed its arguments. Work on copies."
        )
        return result

    result = answer(old, new)
    assert np.isfinite(result).all(), "NaN came out. Fill the gaps in old before taking its mean."
    assert np.allclose(answer(old, new[:2]), result[:2]), (
        "a new row's result depends on the other new rows. Take every statistic from old."
    )
    assert np.allclose(result, [[1, -2], [2, 3], [3, 0]]), (
        "the old column (0, 2, NaN, 8) fills to (0, 2, 2, 8), with mean 3 and standard deviation 3 "
        f"(divisor n), so a new 6 should become 1. Your first row is {result[0].round(2)}."
    )
    new[0, 0] = np.nan
    assert np.isclose(answer(old, new)[0, 0], -1 / 3), "fill a gap in new with the median of old."
    assert np.allclose(answer(np.full((3, 1), 5.0), np.array([[5.0], [7.0]])), [[0], [2]]), (
        "a column that is constant in old should be centred and divided by 1."
    )
