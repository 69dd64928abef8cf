"""Default fits of AutoFSASL: a real set, and a long table that stays on disk."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from fsasl_lib import AutoFSASL
from fsasl_lib.datasets import fetch_dataset, make_planted

from .measure import in_fresh_process, medians, warm_up, watch
from .record import Job, Row


def jobs() -> Iterator[Job]:
    """Fit COIL20 with and without its number of classes, then the long table."""
    for given, n_clusters in (("given", 20), ("estimated", None)):
        yield {"case": "COIL20", "n_clusters": given}, partial(in_fresh_process, _real, n_clusters)
    yield {"case": "memory-mapped", "n_clusters": "estimated"}, _on_disk


def _real(n_clusters: int | None) -> Row:
    return _measure(AutoFSASL(50, n_clusters=n_clusters), fetch_dataset("COIL20").X)


def _on_disk() -> Row:
    data = make_planted(n_samples=1_000_000, n_noise=90)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.npy"
        np.save(path, data.X)
        return in_fresh_process(_mapped, path, data.informative)


def _mapped(path: Path, informative: np.ndarray) -> Row:
    selector = AutoFSASL(len(informative))
    row = _measure(selector, np.load(path, mmap_mode="r"))
    return row | {"recall": selector.get_support()[informative].mean()}


def _measure(selector: AutoFSASL, X: np.ndarray) -> Row:
    def fit() -> None:
        selector.fit(X)

    warm_up()
    row = {"n": X.shape[0], "d": X.shape[1], "m": selector.n_features_to_select}
    return row | watch(fit) | medians(fit, budget=20)  # tracing memory slows the first
