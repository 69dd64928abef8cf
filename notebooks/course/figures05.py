"""Figures for chapter 5."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from course.figures00 import BLUE, GREY, ORANGE, draw_graph
from fsasl_lib.datasets import Dataset


def passes(data: Dataset, states: Mapping[int, tuple[np.ndarray, np.ndarray]], m: int) -> None:
    """Draw each numbered pass's graph P above the norms of the rows of the W that it led to."""
    size = (max(3.3 * len(states), 4.5), 5.2)
    _, axes = plt.subplots(
        2, len(states), figsize=size, height_ratios=(2, 1), squeeze=False, layout="constrained"
    )
    assert data.informative is not None
    good = np.isin(np.arange(data.X.shape[1]), data.informative)
    for (above, below), (number, (P, W)) in zip(axes.T, states.items(), strict=True):
        draw_graph(above, data, P, f"Pass {number}")
        norms = np.linalg.norm(W, axis=1)
        for rows, color, marker, name in (
            (~good, ORANGE, "x", "noise"),
            (good, "black", "o", "good"),
        ):
            shown = np.flatnonzero(rows & (norms > 0))
            below.vlines(shown, 0, norms[shown], color=color, linewidth=1)
            below.plot(shown, norms[shown], marker, color=color, markersize=5, label=name)
        found = good[np.argsort(-norms)[:m]].sum()
        below.set_title(f"{found} of the best {m} are good", fontsize=10)
        below.set(xlabel="feature $j$", xlim=(-5, len(norms) + 5))
    top = 1.4 * max(np.linalg.norm(W, axis=1).max() for _, W in states.values())
    plt.setp(axes[1], ylim=(0, top))
    axes[1, 0].set_ylabel(r"$\|W_j\|$")
    axes[1, -1].legend(ncols=2, loc="upper right", frameon=False, borderpad=0, handletextpad=0)


def recall_by_pass(runs: Mapping[str, np.ndarray]) -> None:
    """Draw each draw's count of good features against the pass, and their mean."""
    _, axes = plt.subplots(1, len(runs), figsize=(8, 3), sharey=True, layout="constrained")
    for ax, (title, counts) in zip(axes, runs.items(), strict=True):
        numbers = np.arange(1, counts.shape[1] + 1)
        apart = np.linspace(-0.15, 0.15, len(counts))  # so that equal counts stay visible
        lines = ax.plot(numbers, counts.T + apart, color=GREY, linewidth=0.8)
        lines += ax.plot(numbers, counts.mean(axis=0), "o-", color=BLUE, linewidth=2)
        ax.set(title=title, xlabel="pass", xticks=numbers, ylim=(0, 10.5))
    axes[0].set_ylabel("good features in the best 10")
    axes[0].legend(lines[-2:], ["one draw", "mean"], ncols=2, loc="lower right", frameon=False)


def descent(values: Mapping[str, np.ndarray]) -> None:
    """Draw the objective after each step; ``values`` has a row (S, P, W) for each pass."""
    _, axes = plt.subplots(1, len(values), figsize=(9, 3.2), layout="constrained")
    for ax, (title, table) in zip(axes, values.items(), strict=True):
        flat = table.ravel()[1:]  # the first entry precedes the first P step
        when = np.arange(2, table.size + 1) / 3
        ax.plot(when, flat, color=GREY, linewidth=1)
        steps = np.arange(1, table.size) % 3
        for step, (marker, color) in enumerate((("s", "black"), ("^", BLUE), ("o", ORANGE))):
            rows = steps == step
            label = f"after the {'SPW'[step]} step"
            ax.plot(when[rows], flat[rows], marker, color=color, markersize=4, label=label)
        ax.set(title=title, xlabel="passes made", ylabel="objective $F$")
    axes[0].legend()


def noise_edge(
    spectra: Mapping[str, np.ndarray], counts: Sequence[int], shares: Mapping[str, Sequence[float]]
) -> None:
    """Draw squared singular values over the edge, and the graph's quality by component count."""
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 3.3), layout="constrained")
    styles = dict(zip(spectra, (("o", BLUE), ("s", ORANGE), ("x", GREY)), strict=True))
    for name, values in spectra.items():
        marker, color = styles[name]
        left.loglog(np.arange(1, 51), values[:50], marker, color=color, markersize=4, label=name)
    left.axhline(1, color="black", linewidth=1, label="noise edge")
    left.set(xlabel="principal component", ylabel="squared singular value / edge")
    left.legend()
    for name, series in shares.items():
        marker, color = styles[name]
        right.semilogx(counts, series, marker=marker, color=color, markersize=4, label=name)
    right.set(xlabel="components used for distances", ylabel="weight of $P$ within classes")
    right.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    right.legend()
    for ax in (left, right):
        ax.xaxis.set_major_formatter("{x:g}")
    left.yaxis.set_major_formatter("{x:g}")


def settling(changes: Mapping[str, np.ndarray]) -> None:
    """Draw the share of the selection that is new in each pass from the second."""
    _, ax = plt.subplots(figsize=(7, 2.8), layout="constrained")
    for (name, series), marker, color in zip(changes.items(), "so", (ORANGE, BLUE), strict=True):
        ax.plot(np.arange(2, len(series) + 2), series, marker=marker, color=color, label=name)
    ax.set(xlabel="pass", ylabel="share of the selection\nthat is new")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend()


def scoreboard(results: pd.DataFrame, study: str, reference: str, title: str) -> None:
    """Draw one study's mean scores as a table, coloured by their gain over a reference row."""
    rows = results[results.study == study]
    scores = rows.pivot_table("score", ["dataset", "seed"], "variant", sort=False)
    gains = scores.sub(scores[reference], axis=0).groupby("dataset", sort=False)
    means = scores.groupby("dataset", sort=False).mean().T
    gain, clear = gains.mean().T, (gains.mean().abs() > 2 * gains.sem()).T

    figure, ax = plt.subplots(figsize=(9.5, 1.3 + 0.3 * len(means)), layout="constrained")
    image = ax.imshow(gain, cmap="RdBu", vmin=-25, vmax=25, aspect="auto")
    for (i, j), mean in np.ndenumerate(means.to_numpy()):
        color = "white" if abs(gain.iat[i, j]) > 16 else "black"
        weight = "bold" if clear.iat[i, j] else "normal"
        ax.text(j, i, f"{mean:.1f}", ha="center", va="center", color=color, weight=weight)
    names = [n.replace("alpha", r"$\alpha$").replace("beta", r"$\beta$") for n in means.index]
    ax.set_yticks(range(len(means)), [name.replace("gamma", r"$\gamma$") for name in names])
    ax.set_xticks(range(means.shape[1]), means.columns)
    ax.axvline(2.5, color="black", linewidth=1)
    ax.set(title=title, xlabel="left of the line: recall (%); right: clustering accuracy (%)")
    figure.colorbar(image, label=f'gain over "{reference}"', extend="both")
