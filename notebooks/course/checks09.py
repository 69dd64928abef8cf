"""The checks of chapter 9's coding exercises."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from course import check


@check
def check_corrected_overlap(corrected_overlap: Callable) -> None:
    """Check an overlap of two selections that is 1 when they are equal and 0 by chance."""
    first = np.array([4, 0, 2])
    same = corrected_overlap(first.copy(), first.copy(), 7)
    assert np.isclose(same, 1), (
        f"two equal selections must score 1, not {same:.2f}. Divide by the most that the overlap "
        "can exceed chance."
    )
    assert np.isclose(corrected_overlap(first.copy(), np.sort(first), 7), 1), (
        "the same features in another order must score 1. Compare sets, not positions."
    )
    for d in (5, 7):
        scores = [
            corrected_overlap(first.copy(), np.array(s), d) for s in combinations(range(d), 3)
        ]
        assert np.isclose(np.mean(scores), 0), (
            f"over every selection of 3 features from {d}, the mean is {np.mean(scores):.2f}, not "
            "0. How many features do two random selections share? Negative scores are allowed."
        )


@check
def check_shuffle_p_value(shuffle_p_value: Callable) -> None:
    """Check the p-value of a statistic among its values on shuffled copies."""
    by_chance = np.array([3.0, 1.0, 4.0, 2.0, 9.0, 6.0, 5.0, 8.0, 7.0])
    highest, lowest, middle, tied = (
        shuffle_p_value(observed, by_chance.copy()) for observed in (10.0, 0.0, 6.5, 7.0)
    )
    assert highest < lowest, "a larger statistic is stronger evidence, so its p-value is smaller."
    assert highest > 0, "nine copies cannot show that p is 0. Count the table itself as one more."
    assert np.allclose([highest, middle, lowest], [0.1, 0.4, 1]), (
        f"the largest, fourth largest and smallest of ten values got {highest:.2f}, {middle:.2f} "
        f"and {lowest:.2f}. Each should get its rank divided by the number of values."
    )
    assert np.isclose(tied, 0.4), (
        "a copy that ties with the table must count against it. Otherwise a statistic that never "
        "changes would look significant."
    )
