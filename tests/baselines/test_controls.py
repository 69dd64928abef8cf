import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fsasl_lib.baselines import MaxVariance, RandomSelector


def test_variance_by_hand():
    X = np.array([[0, 0, 100], [2, 6, 100], [0, 0, 104], [2, 6, 104]])
    for table in (X, sparse.csr_array(X)):
        selector = MaxVariance(2).fit(table)
        assert_allclose(selector.scores_, [1, 9, 4])
        assert selector.ranking_.tolist() == [3, 1, 2]


def test_random_draws_follow_the_seed_and_not_the_data(reference):
    X = reference["X"]
    ranking = RandomSelector().fit(X).ranking_
    assert_array_equal(RandomSelector().fit(X[:9] ** 3).ranking_, ranking)
    assert np.any(RandomSelector(random_state=1).fit(X).ranking_ != ranking)


def test_every_feature_is_drawn_equally_often():
    X = np.arange(8.0).reshape(2, 4) ** 2
    draws = [RandomSelector(1, random_state=seed).fit(X).get_support() for seed in range(400)]
    assert_allclose(np.mean(draws, axis=0), 0.25, atol=0.07)
