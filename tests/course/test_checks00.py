import numpy as np
import pytest

from course.checks00 import check_row_norms


def test_row_norms_are_accepted():
    check_row_norms(lambda W: np.sqrt(np.sum(W**2, axis=1)), strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [(lambda W: np.linalg.norm(W, axis=0), "axis"), (lambda W: np.sum(W**2, axis=1), "gave 25")],
)
def test_other_norms_are_rejected(wrong, message):
    with pytest.raises(AssertionError, match=message):
        check_row_norms(wrong, strict=True)
