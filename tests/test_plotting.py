from copy import copy
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest

from fsasl_lib import FSASL
from fsasl_lib.datasets import make_planted
from fsasl_lib.plotting import plot_convergence, plot_graph, plot_pixels, plot_scores

DATA = make_planted(n_samples=60, n_informative=4, n_noise=8, separation=3)
NAMES = ["$x_{", "$x_{$", "=1+1", "g" * 200, *"abcdefgh"]


@pytest.fixture(scope="module")
def fitted():
    return FSASL(n_features_to_select=4, n_clusters=3, n_neighbors=8, max_iter=3, tol=0).fit(
        pd.DataFrame(DATA.X, columns=NAMES)
    )


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def scoring(scores, k):
    return SelectKBest(lambda X, y: np.array(scores), k=k).fit(np.zeros((2, len(scores))))


def test_scores_are_named_bars_of_row_norms_and_names_stay_text(fitted, ax):
    assert plot_scores(fitted, ax=ax) is ax
    ax.figure.draw_without_rendering()
    order = np.argsort(fitted.ranking_)
    names = [name if len(name) < 30 else "g" * 29 + "…" for name in np.take(NAMES, order)]
    assert [label.get_text() for label in ax.get_xticklabels()] == names
    norms = np.linalg.norm(fitted.projection_, axis=1)
    assert_allclose([bar.get_height() for bar in ax.patches], norms[order])
    assert len(ax.containers[0]) == 4


def test_other_selectors_keep_negative_scores_and_put_nan_last(ax):
    plot_scores(scoring([np.nan, -2, -1, -3], k=1), top=3, ax=ax)
    assert [bar.get_height() for bar in ax.patches] == [-1, -2, -3]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["2", "1", "3"]


def test_many_scores_are_two_curves(ax):
    plot_scores(scoring(np.arange(50_000.0), k=50), ax=ax)
    assert [len(line.get_xdata()) for line in ax.lines] == [50, 49_950]
    assert ax.get_xscale() == "log"


@pytest.mark.parametrize(("order", "column_and_row"), [("C", (1, 1)), ("F", (2, 0))])
def test_the_mark_lies_on_the_selected_pixel(order, column_and_row, ax):
    sample = np.eye(6)[4]
    assert plot_pixels(scoring(sample, k=1), (2, 3), background=sample, order=order, ax=ax) is ax
    (mark,) = ax.collections[0].get_paths()
    assert_allclose(mark.vertices[:4].mean(axis=0), column_and_row, atol=1e-12)
    assert ax.images[0].get_array()[column_and_row[::-1]] == 1


@pytest.mark.parametrize("background", [DATA.X[:5], DATA.X[:5].mean(axis=0).reshape(3, 4)])
def test_the_background_may_be_a_table_or_an_image(fitted, background, ax):
    plot_pixels(fitted, (3, 4), background=background, ax=ax)
    assert_allclose(ax.images[0].get_array().ravel(), DATA.X[:5].mean(axis=0))


@pytest.mark.parametrize(
    ("structure", "name"), [("local", "neighbors_"), ("global", "representation_")]
)
def test_the_graph_is_its_matrix_grouped_by_class(fitted, structure, name, ax):
    labels = np.take(NAMES, DATA.y)
    assert plot_graph(fitted, structure=structure, labels=labels, ax=ax) is ax
    ax.figure.draw_without_rendering()
    weights = abs(getattr(fitted, name).toarray())
    order = np.argsort(labels, kind="stable")
    assert_allclose(ax.images[0].get_array(), weights[np.ix_(order, order)])
    assert f"{weights[DATA.y[:, None] == DATA.y].sum() / weights.sum():.0%}" in ax.get_title()


def test_without_labels_clusters_still_form_blocks(fitted, ax):
    blocks = plot_graph(fitted, ax=ax).images[0].get_array()
    on_diagonal = np.kron(np.eye(3), np.ones((20, 20)))
    assert (blocks * on_diagonal).sum() > 0.95 * blocks.sum()


def test_a_large_graph_is_pooled_without_losing_weight(fitted, ax):
    large = copy(fitted)
    large.neighbors_ = sparse.eye_array(50_000, k=1, format="csr")
    large.embedding_ = np.random.default_rng(0).random((50_000, 1))
    blocks = plot_graph(large, ax=ax).images[0].get_array()
    assert blocks.shape == (150, 150)
    assert blocks.sum() == 49_999


@pytest.mark.parametrize("quantity", ["change", "objective", "n_nonzero", "gamma"])
def test_convergence_follows_the_history(fitted, quantity, ax):
    assert plot_convergence(fitted, quantity=quantity, ax=ax) is ax
    expected = [(i, getattr(record, quantity)) for i, record in enumerate(fitted.history_, 1)]
    assert_array_equal(ax.lines[0].get_xydata(), expected)


def test_each_term_in_use_has_its_line(fitted, ax):
    edited = copy(fitted)
    edited.history_ = [
        replace(record, terms={"sparsity": 0, "locality": i, "selection": 5})
        for i, record in enumerate(fitted.history_)
    ]
    plot_convergence(edited, quantity="terms", ax=ax)
    lines = {line.get_label(): line.get_ydata().tolist() for line in ax.lines}
    assert lines == {"locality": [0, 1, 2], "selection": [5, 5, 5]}


def test_without_axes_each_plot_has_a_new_figure(fitted):
    plt.switch_backend("agg")
    drawn = [plot(fitted) for plot in (plot_scores, plot_graph, plot_convergence)]
    drawn.append(plot_pixels(fitted, (3, 4)))
    plt.close("all")
    assert len({ax.figure for ax in drawn}) == 4
    assert all(ax.get_xlabel() and ax.get_ylabel() for ax in drawn)


def test_bad_requests_are_explained_and_open_no_figure(fitted):
    one_pass = FSASL(n_clusters=3, max_iter=1).fit(DATA.X)
    local_only = copy(fitted).set_params(structure="local")
    local_only.representation_ = None
    figures = plt.get_fignums()
    for error, message, request in [
        (NotFittedError, "not fitted", lambda: plot_scores(FSASL())),
        (TypeError, "history_", lambda: plot_convergence(scoring([1, 2], k=1))),
        (ValueError, "top", lambda: plot_scores(fitted, top=0)),
        (ValueError, "12 pixels", lambda: plot_pixels(fitted, (4, 4))),
        (ValueError, "not None", lambda: plot_pixels(fitted, None)),
        (ValueError, "background", lambda: plot_pixels(fitted, (3, 4), background=np.eye(5))),
        (ValueError, "60 samples", lambda: plot_graph(fitted, labels=[0, 1])),
        (ValueError, "'both'", lambda: plot_graph(fitted, structure="both")),
        (ValueError, "no global.*'both'", lambda: plot_graph(local_only, structure="global")),
        (ValueError, "no global.*max_iter", lambda: plot_graph(one_pass, structure="global")),
        (ValueError, "None", lambda: plot_graph(fitted, labels=["a", None] * 30)),
        (ValueError, "quantity", lambda: plot_convergence(fitted, quantity="loss")),
    ]:
        with pytest.raises(error, match=message):
            request()
    assert plt.get_fignums() == figures
