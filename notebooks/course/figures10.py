"""Figures and listings for chapter 10. None of them grows with the size of the table."""

from collections.abc import Iterable, Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import NullLocator
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph

from course.figures00 import BLUE, GREY, ORANGE
from fsasl_lib import AutoFSASL
from fsasl_lib.plotting import plot_scores

MOST_BARS = 30
MEASURE = "held-out score"


def listing(names: Iterable[object], most: int = 5) -> str:
    """Return the first few names, and how many more there are."""
    texts = [str(name) for name in names]
    if not texts:
        return "none"
    more = len(texts) - most
    return ", ".join(texts[:most]) + (f" and {more:,} more" if more > 0 else "")


def size_curve(scores: Mapping[int, float], kept: int, with_all: float) -> None:
    """Plot the held-out score against the number of features, and mark the number kept."""
    _, ax = plt.subplots(figsize=(7, 3), layout="constrained")
    ax.plot(list(scores), list(scores.values()), "o-", color=BLUE, label="best-ranked features")
    ax.axhline(with_all, color="black", linestyle=":", label="all features")
    ax.axvline(kept, color=ORANGE, linestyle="--", label=f"kept: {kept}")
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.set(xscale="log", xlabel="number of features", ylabel=f"{MEASURE}, validation rows")
    ax.set_xticks(list(scores), [str(size) for size in scores])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.legend()


def stability(selector: AutoFSASL) -> None:
    """Draw the best features' scores, and under them how often each was selected."""
    best = np.argsort(selector.ranking_)[:MOST_BARS]
    _, (upper, lower) = plt.subplots(2, sharex=True, figsize=(8, 6), layout="constrained")
    plot_scores(selector, top=MOST_BARS, ax=upper)
    colors = [ORANGE if kept else BLUE for kept in selector.get_support()[best]]
    lower.bar(np.arange(1, len(best) + 1), selector.frequencies_[best], color=colors)
    chance = selector.n_features_to_select_ / selector.n_features_in_
    lower.axhline(chance, color="black", linestyle=":", label="a random choice")
    lower.set(xlabel="feature, best first", ylabel="share of refits", ylim=(0, 1.25))
    lower.set_yticks(np.linspace(0, 1, 6))  # the room above is for the legend
    lower.tick_params(axis="x", labelrotation=90, labelsize=8)
    for label in lower.get_xticklabels():
        label.set_parse_math(False)  # a user's name is text, whatever dollar signs it holds
    lower.legend(loc="upper right")
    upper.set_xlabel("")


def before_and_after(X: np.ndarray, kept: np.ndarray) -> None:
    """Draw the samples and their neighbours, by all the features and by those kept."""
    _, axes = plt.subplots(1, 2, figsize=(8, 3.6), layout="constrained")
    panels = {f"Before: all {X.shape[1]:,}": X, f"After: the {len(kept):,} kept": X[:, kept]}
    for ax, (title, table), color in zip(axes, panels.items(), (BLUE, ORANGE), strict=True):
        pca = PCA(min(2, table.shape[1]), random_state=0)
        points = pca.fit_transform(table)
        share = pca.explained_variance_ratio_
        ax.set(title=title, xlabel=f"component 1 ({share[0]:.0%} of the variance)")
        if len(share) == 1:
            ax.hist(points[:, 0], bins=30, color=color)
            ax.set_ylabel("samples")
        else:
            edges = points[np.transpose(kneighbors_graph(table, 3).nonzero())]
            ax.add_collection(LineCollection(list(edges), colors=GREY, linewidths=0.5, alpha=0.6))
            ax.plot(*points.T, "o", color=color, markersize=3)
            ax.set_ylabel(f"component 2 ({share[1]:.0%})")


def comparison(scores: Mapping[str, Sequence[float]]) -> None:
    """Draw one row of dots for each way of choosing, with the first picked out."""
    _, ax = plt.subplots(figsize=(7, 2.4), layout="constrained")
    for row, values in enumerate(scores.values()):
        color, alpha = BLUE if row else ORANGE, 1 if len(values) == 1 else 0.4
        ax.plot(values, np.full(len(values), row), "o", color=color, alpha=alpha, markersize=8)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_yticks(range(len(scores)), list(scores))
    ax.set(xlabel=f"{MEASURE}, test rows", ylabel="features", ylim=(len(scores) - 0.5, -0.5))
