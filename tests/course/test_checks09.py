import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.metrics import cohen_kappa_score

from course.checks09 import check_corrected_overlap, check_shuffle_p_value


def shared(first, second):
    return np.isin(first, second).mean()


def kappa(first, second, d):
    return cohen_kappa_score(np.isin(np.arange(d), first), np.isin(np.arange(d), second))


def test_cohens_kappa_of_the_two_masks_is_accepted():
    check_corrected_overlap(kappa, strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda a, b, d: shared(a, b), "two random selections"),
        (lambda a, b, d: shared(a, b) - len(a) / d, "Divide by"),
        (lambda a, b, d: np.mean(a == b), "sets, not positions"),
        (lambda a, b, d: max(kappa(a, b, d), 0), "Negative scores"),
    ],
)
def test_a_wrong_overlap_is_told_why(wrong, message):
    with pytest.raises(AssertionError, match=message):
        check_corrected_overlap(wrong, strict=True)


def test_the_rank_among_all_values_is_accepted():
    def by_rank(observed, by_chance):
        return rankdata(-np.append(by_chance, observed), "max")[-1] / (len(by_chance) + 1)

    check_shuffle_p_value(by_rank, strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda t, copies: np.mean(copies >= t), "table itself"),
        (lambda t, copies: (1 + np.sum(copies <= t)) / (1 + len(copies)), "stronger evidence"),
        (lambda t, copies: (1 + np.sum(copies >= t)) / len(copies), "number of values"),
        (lambda t, copies: (1 + np.sum(copies > t)) / (1 + len(copies)), "ties"),
    ],
)
def test_a_wrong_p_value_is_told_why(wrong, message):
    with pytest.raises(AssertionError, match=message):
        check_shuffle_p_value(wrong, strict=True)
