"""One cell of a comparison: fit one selector to one data set and score its choice."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from fsasl_lib.datasets import Dataset
from fsasl_lib.evaluation._metrics import kmeans_scores


@dataclass
class Cell:
    """What one fit gave: a record of scores for each number of features, or an error."""

    scores: list[dict[str, float]] = field(default_factory=list)
    fit_seconds: float = float("nan")
    warnings: list[str] = field(default_factory=list)
    error: str = ""


def run_cell(selector: Any, dataset: Dataset, counts: Sequence[int], n_runs: int) -> Cell:
    """Fit without labels, then score. `None` keeps all features. Failures are recorded."""
    cell = Cell()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            if selector is None:
                cell.fit_seconds, subsets = 0.0, [np.arange(dataset.X.shape[1])]
            else:
                X = dataset.X.copy()  # a selector that scales in place must not reach the others
                start = time.perf_counter()
                selector.fit(X)
                cell.fit_seconds = time.perf_counter() - start
                subsets = _subsets(selector, X.shape[1], counts)
            cell.scores = [
                {"n_features": len(columns)}
                | asdict(kmeans_scores(dataset.X[:, columns], dataset.y, n_runs=n_runs))
                for columns in subsets
            ]
        except Exception as error:
            cell.error = f"{type(error).__name__}: {error}"
    cell.warnings = list(dict.fromkeys(f"{w.category.__name__}: {w.message}" for w in caught))
    return cell


def _subsets(selector: Any, n_features: int, counts: Sequence[int]) -> list[np.ndarray]:
    """List the best columns for each count, or the one subset of a selector with no order."""
    while isinstance(selector, Pipeline):
        names = [f"x{j}" for j in range(n_features)]
        if len(selector) > 1 and list(selector[:-1].get_feature_names_out(names)) != names:
            raise ValueError("The steps before a pipeline's last must keep every column in place.")
        selector = selector[-1]

    def per_feature(values: Any, name: str) -> np.ndarray:
        if np.shape(values) != (n_features,):
            raise ValueError(f"{name} has shape {np.shape(values)} for {n_features} features.")
        if np.isnan(array := np.asarray(values, dtype=float)).all():
            raise ValueError(f"{name} is NaN for every feature.")
        return array

    if hasattr(selector, "ranking_"):
        ranks = per_feature(selector.ranking_, "ranking_")
    elif hasattr(selector, "scores_"):
        ranks = -per_feature(selector.scores_, "scores_")
    elif hasattr(selector, "get_support"):
        return [np.flatnonzero(per_feature(selector.get_support(), "get_support()"))]
    else:
        raise TypeError(f"{type(selector).__name__} has no ranking_, scores_ or get_support.")
    order = np.argsort(ranks, kind="stable")  # NaN sorts last
    return [order[:count] for count in counts]
