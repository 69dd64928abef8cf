from functools import partial

import numpy as np
import pytest
from numpy.linalg import norm

from course import checks04


def violation(X, Y, W, gamma, *, direction=True, slack=False, combine=max, factor=2):
    breaches = []
    for slope, row in zip(factor * X.T @ (Y - X @ W) / gamma, W, strict=True):
        if row.any():
            breaches.append(norm(slope - row / norm(row)) if direction else abs(norm(slope) - 1))
        else:
            breaches.append(abs(norm(slope) - 1) if slack else max(norm(slope) - 1, 0))
    return combine(breaches)


def divides_by_zero(X, Y, W, gamma):
    with np.errstate(invalid="ignore"):
        return norm(2 * X.T @ (Y - X @ W) / gamma - W / norm(W, axis=1)[:, None], axis=1).max()


def screening(margin, factor=2):
    def surely_zero(X, T, gamma, gap):
        return factor * (norm(X.T @ T, axis=1) + margin(norm(X, axis=0), gap)) < gamma

    return surely_zero


def test_right_answers_pass():
    checks04.violation(violation, strict=True)
    checks04.surely_zero(screening(lambda length, gap: length * gap**0.5), strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (partial(violation, direction=False), "wrong direction"),
        (partial(violation, slack=True), "slack is not a breach"),
        (partial(violation, combine=sum), "only the worst"),
        (partial(violation, combine=np.array), "one number"),
        (partial(violation, factor=1), "Expected 1, got 0"),
        (divides_by_zero, "divide by a zero row"),
    ],
)
def test_violation_names_the_mistake(wrong, message):
    with pytest.raises(AssertionError, match=message):
        checks04.violation(wrong, strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (screening(lambda length, gap: length * gap), "square root"),
        (screening(lambda length, gap: gap**0.5), "the margin is"),
        (screening(lambda length, gap: length**2 * gap**0.5), "not its square"),
        (screening(lambda length, gap: length * gap**0.5, factor=1), "pulls below 1"),
        (lambda X, T, gamma, gap: np.arange(3), "one boolean"),
    ],
)
def test_surely_zero_names_the_mistake(wrong, message):
    with pytest.raises(AssertionError, match=message):
        checks04.surely_zero(wrong, strict=True)
