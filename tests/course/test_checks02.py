import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import softmax

from course.checks02 import check_entropy_row, check_project_onto_simplex


def project(v):
    threshold = brentq(lambda t: np.maximum(v - t, 0).sum() - 1, v.min() - 2, v.max())
    return np.maximum(v - threshold, 0)


def test_right_answers_pass():
    check_project_onto_simplex(project, strict=True)
    check_entropy_row(lambda d, mu: softmax(-d / mu), strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda v: np.maximum(v, 0) / np.maximum(v, 0).sum(), "do not rescale"),
        (lambda v: project(-v), "plays minus d"),
        (lambda v: project(np.sort(v)[::-1]), "in their order"),
        (lambda v: v - (v.sum() - 1) / len(v), "not >= 0"),
        (lambda v: np.maximum(v - (v.sum() - 1) / len(v), 0), "not 1"),
        (lambda v: None, "return shape"),
    ],
)
def test_wrong_projections_are_explained(wrong, message):
    with pytest.raises(AssertionError, match=message):
        check_project_onto_simplex(wrong, strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda d, mu: np.exp(-d / mu) / np.exp(-d / mu).sum(), "underflows"),
        (lambda d, mu: softmax(-d / (2 * mu)), "same for all"),
        (lambda d, mu: softmax(-d * mu), "mu = 2.5"),
        (lambda d, mu: np.exp(-d / mu), "not 1"),
        (lambda d, mu: project(-d / (2 * mu)), "exactly 0"),
    ],
)
def test_wrong_entropy_rows_are_explained(wrong, message):
    with pytest.raises(AssertionError, match=message):
        check_entropy_row(wrong, strict=True)
