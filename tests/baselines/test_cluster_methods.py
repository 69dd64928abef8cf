"""What LLCFS, NDFS and RUFS, which learn clusters as they select, have in common."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fsasl_lib.baselines import LLCFS, NDFS, RUFS, _ndfs, _rufs
from fsasl_lib.datasets import make_planted

each_method = pytest.mark.parametrize("kind", [LLCFS, NDFS, RUFS])


@each_method
@pytest.mark.parametrize("n_clusters, at_least", [(3, 5), (None, 4)])
def test_informative_columns_are_found(kind, reference, n_clusters, at_least):
    # Of six columns drawn at random, four or more are informative 2% of the time; five, 0.1%.
    support = kind(6, n_clusters=n_clusters).fit(reference["X"]).get_support()
    assert support[[1, 5, 8, 13, 17, 22]].sum() >= at_least


@each_method
@pytest.mark.parametrize("seed", range(3))
def test_planted_features_are_recovered(kind, seed):
    data = make_planted(n_samples=210, n_noise=50, separation=1.5, random_state=seed)
    assert kind(10, n_clusters=3).fit(data.X).get_support()[data.informative].sum() >= 8


@each_method
@pytest.mark.parametrize("standardize", [True, False])
def test_units_do_not_matter(kind, reference, standardize):
    X, selector = reference["X"], kind(6, n_clusters=3, standardize=standardize)
    units = np.geomspace(1e-6, 1e6, 24) if standardize else 1e-6
    expected = selector.fit(X).scores_
    assert_allclose(selector.fit((X + 100) * units).scores_, expected, atol=1e-2 * expected.max())


@each_method
def test_more_blobs_than_clusters_give_one_warning(kind):
    X = np.random.default_rng(0).normal(size=(80, 8))
    X[:, :4] += 100 * np.eye(4)[np.arange(80) % 4]
    with pytest.warns(UserWarning, match="4 separate pieces.*Raise n_clusters to 4") as caught:
        kind(3, n_clusters=2).fit(X[:, :4])
    assert len(caught) == 1


@pytest.mark.parametrize(
    "kind, module, graph", [(NDFS, _ndfs, "normalized_graph"), (RUFS, _rufs, "kernel_predictions")]
)
def test_scrambling_the_graph_changes_the_answer(kind, module, graph, reference, monkeypatch):
    """Both fits start from the same clusters, so only the objective's graph term differs."""
    before = kind(6, n_clusters=3).fit(reference["X"])
    order, build = np.random.default_rng(0).permutation(60), getattr(module, graph)
    monkeypatch.setattr(module, graph, lambda *arguments: build(*arguments)[order][:, order])
    after = kind(6, n_clusters=3).fit(reference["X"])
    moved = np.linalg.norm(after.projection_ - before.projection_)
    assert moved > 0.2 * np.linalg.norm(before.projection_)
    assert after.ranking_.tolist() != before.ranking_.tolist()
