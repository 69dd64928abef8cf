import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.linear_model import MultiTaskLasso

from fsasl_lib.baselines import SPFS
from fsasl_lib.datasets import make_planted


def kernel_and_columns(X, width):
    distances = cdist(X, X)
    F = X - X.mean(axis=0)
    K = np.exp(-0.5 * (distances / (width * distances.mean())) ** 2)
    return K, F / np.linalg.norm(F, axis=0)


def test_reference_order(reference):
    selector = SPFS(10, form="greedy", width=1, standardize=False).fit(reference["X"])
    assert np.argsort(selector.ranking_)[:10].tolist() == reference["spfs_top10"].tolist()


def test_each_greedy_step_is_the_best_and_scores_what_it_gained(reference):
    X = reference["X"] + 5
    selector = SPFS(form="greedy", width=0.5, standardize=False).fit(X)
    R, F = kernel_and_columns(X, 0.5)
    order = np.argsort(selector.ranking_)
    for step, j in enumerate(order):
        gains = [np.sum(R**2) - np.sum((R - np.outer(f, f)) ** 2) for f in F.T[order[step:]]]
        assert np.argmax(gains) == 0
        assert selector.scores_[j] == pytest.approx(gains[0])
        R = R - np.outer(F[:, j], F[:, j])


@pytest.mark.parametrize("n", [60, 240])
def test_convex_form_matches_scikit_learn(n):
    X = make_planted(n_samples=n, n_informative=5, n_noise=15).X
    K, F = kernel_and_columns(X, 0.7)
    H = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(H @ K @ H)
    Y = vectors[:, -3:] * np.sqrt(values[-3:])
    penalty = 0.3 * np.linalg.norm(F.T @ Y, axis=1).max() / n
    norms = np.linalg.norm(MultiTaskLasso(penalty, tol=1e-12).fit(F, Y).coef_, axis=0)
    assert 3 < np.count_nonzero(norms) < 20
    scores = SPFS(n_clusters=4, gamma=0.3, width=0.7).fit(X).scores_
    assert_allclose(np.maximum(scores, 0), norms, atol=1e-5)


def test_a_very_wide_kernel_tends_to_a_limit():
    X = make_planted(n_informative=5, n_noise=15).X
    wide, wider = (SPFS(width=width).fit(X) for width in (1e3, 1e9))
    assert wide.ranking_.tolist() == wider.ranking_.tolist()


def test_too_many_samples_are_refused():
    with pytest.raises(ValueError, match=r"5001 samples.*limit is 5000"):
        SPFS().fit(np.arange(5001.0)[:, None])


@pytest.mark.parametrize("name, value", [("form", "lasso"), ("gamma", 1.0), ("width", 1e-3)])
def test_bad_arguments(reference, name, value):
    with pytest.raises(ValueError, match=name):
        SPFS(**{name: value}).fit(reference["X"])


def test_columns_that_all_but_repeat_do_not_stall_the_regression():
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(30, 20)), 2) + 1e-7 * rng.normal(size=(30, 40))
    assert np.sum(SPFS().fit(X).scores_ > 0) >= 20
