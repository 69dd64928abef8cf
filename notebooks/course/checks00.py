"""The check of chapter 0's practice exercise."""

from collections.abc import Callable

import numpy as np

from course import check


@check
def check_row_norms(row_norms: Callable) -> None:
    """Check a function that returns the Euclidean norm of each row."""
    answer = row_norms(np.array([[3.0, -4.0], [0.0, 0.0], [5.0, 12.0]]))
    assert np.shape(answer) == (3,), (
        f"a W with 3 rows should give 3 norms, not shape {np.shape(answer)}. Check the axis."
    )
    assert np.allclose(answer, [5, 0, 13]), f"the row (3, -4) has norm 5, and you gave {answer[0]}."
