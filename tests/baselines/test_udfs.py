import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse

from fsasl_lib.baselines import UDFS, _quadratic_form
from fsasl_lib.baselines._quadratic_form import QuadraticForm
from fsasl_lib.datasets import make_planted

WIDE = make_planted(n_samples=30, n_informative=10, n_noise=110).X


def test_reference_values(reference):
    selector = UDFS(n_clusters=3, gamma=1, ridge=1, standardize=False, max_iter=20, tol=0)
    assert_allclose(selector.fit(reference["X"]).scores_, reference["udfs_row_norms"], atol=1e-9)
    assert selector.n_iter_ == 20


@pytest.mark.parametrize("gamma", [1e-3, 1, 1e3])
def test_objective_falls(reference, gamma):
    for X in (reference["X"], WIDE):
        objectives = UDFS(gamma=gamma, max_iter=15, tol=0).fit(X).objectives_
        assert np.all(np.diff(objectives) <= 1e-6 * objectives[0])
        assert objectives[-1] < objectives[0]


@pytest.mark.parametrize("gamma", [1e-5, 0.1, 1e5])
def test_low_rank_solver_matches_the_dense_one(gamma, monkeypatch):
    dense = UDFS(gamma=gamma, max_iter=12, tol=0).fit(WIDE)
    monkeypatch.setattr(_quadratic_form, "_MOST_DENSE_COLUMNS", 0)
    low_rank = UDFS(gamma=gamma, max_iter=12, tol=0).fit(WIDE)
    assert_allclose(low_rank.scores_, dense.scores_, atol=1e-5)
    assert_allclose(low_rank.objectives_, dense.objectives_, rtol=1e-5)


def test_a_tied_first_step_averages_over_the_null_space():
    norms, trace = QuadraticForm(WIDE, sparse.eye_array(30), 3).first_step()
    assert_allclose(norms**2, 3 * np.mean(linalg.null_space(WIDE) ** 2, axis=1))
    assert trace == 0


def test_a_small_null_space_is_used_whole():
    X = WIDE[:, :31]
    values, vectors = np.linalg.eigh(X.T @ X)
    norms, trace = QuadraticForm(X, sparse.eye_array(30), 4).first_step()
    assert_allclose(norms, np.linalg.norm(vectors[:, :4], axis=1))
    assert trace == pytest.approx(values[:4].sum())


def test_column_order_does_not_matter_on_a_wide_table():
    forwards, backwards = UDFS().fit(WIDE), UDFS().fit(WIDE[:, ::-1])
    assert_allclose(backwards.scores_[::-1], forwards.scores_, atol=1e-6)


def test_a_table_large_both_ways_is_refused():
    X = np.broadcast_to(np.arange(5001, dtype=np.float64)[:, None], (5001, 5001))
    with pytest.raises(ValueError, match="limit is 5000"):
        UDFS().fit(X)


def test_too_many_neighbours_are_refused():
    with pytest.raises(ValueError, match=r"n_neighbors=500 and n_samples=1000.*limit"):
        UDFS(n_neighbors=500).fit(np.arange(1000.0)[:, None])


def test_crowded_eigenvalues_on_a_wide_table():
    X = np.random.default_rng(0).normal(size=(2, 1500))
    selector = UDFS(standardize=False).fit(X)
    assert np.sum(selector.scores_**2) == pytest.approx(2)
    assert selector.objectives_[-1] < selector.objectives_[0]


def test_bad_ridge(reference):
    with pytest.raises(ValueError, match="ridge"):
        UDFS(ridge=0).fit(reference["X"])
