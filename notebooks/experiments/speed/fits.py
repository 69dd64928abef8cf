"""Whole fits: the paper's sets, large tables, growing tables, costly settings and first use."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from fsasl_lib import FSASL
from fsasl_lib.datasets import Dataset, fetch_dataset, make_planted

from .measure import in_fresh_process, medians, step_seconds, warm_up, watch
from .record import Job, Row

PAPER_SETS = ("UMIST", "COIL20", "USPS49", "MFEA", "TOX-171")


class Counts(NamedTuple):
    """A sparse table with planted columns, which a `Dataset` cannot hold."""

    X: sparse.csr_array
    n_clusters: int
    informative: np.ndarray


Load: TypeAlias = Callable[[], Dataset | Counts]


def planted(n: int, d: int, n_clusters: int, n_informative: int, separation: float) -> Dataset:
    """Return Gaussian clusters that a few of the d columns show."""
    return make_planted(
        n_samples=n,
        n_clusters=n_clusters,
        n_informative=n_informative,
        n_noise=d - n_informative,
        separation=separation,
    )


def planted_counts(n: int, d: int, n_clusters: int, n_informative: int, density: float) -> Counts:
    """Return CSR counts, like words in documents: each marker word is in half of one cluster."""
    rng = np.random.default_rng(0)

    def counts(size: int | tuple[int, int]) -> np.ndarray:
        return 1.0 + rng.poisson(1, size)

    y = np.arange(n) % n_clusters
    rates = np.where(y[:, None] == np.arange(n_informative) % n_clusters, 0.5, density)
    markers = sparse.csr_array((rng.random(rates.shape) < rates) * counts((n, n_informative)))
    noise = sparse.random_array(
        (n, d - n_informative), density=density, format="csr", rng=rng, data_sampler=counts
    )
    order = rng.permutation(d)
    X = sparse.hstack([markers, noise], format="csr")[:, order]
    return Counts(X, n_clusters, np.flatnonzero(order < n_informative))


def paper_sets() -> Iterator[Job]:
    """Twenty passes, as the authors' code makes, and the default fit, which stops by itself."""
    for name in PAPER_SETS:
        for variant, settings in {"20 passes": {"max_iter": 20, "tol": 0}, "default": {}}.items():
            yield {"case": name, "variant": variant}, _job(partial(fetch_dataset, name), settings)


def large() -> Iterator[Job]:
    """Default fits of tables that are large in four different ways."""
    cases: dict[str, Load] = {
        "large": partial(planted, 20_000, 784, 10, 50, 1.0),
        "tall": partial(planted, 60_000, 5, 3, 2, 2.0),
        # Among this much noise, fewer or weaker columns leave no trace in the leading components.
        "wide": partial(planted, 500, 50_000, 5, 50, 2.0),
        "sparse": partial(planted_counts, 5_000, 50_000, 5, 50, 0.02),
    }
    for name, load in cases.items():
        yield {"case": name}, _job(load, {})


def scaling() -> Iterator[Job]:
    """Five passes, as the samples grow and as the features grow."""
    sizes = (500, 1000, 2000, 5000, 10_000, 20_000)
    shapes = [("n", n, 200) for n in sizes] + [("d", 500, d) for d in (*sizes, 50_000)]
    for growing, n, d in shapes:
        load = partial(planted, n, d, 10, 50, 2.0)
        yield {"growing": growing, "n": n, "d": d}, _job(load, {"max_iter": 5, "tol": 0})


def demanding() -> Iterator[Job]:
    """Three passes under the settings that cost most."""
    changes: list[Row] = [{}, {"n_features_to_select": 300}, {"gamma": 0.01}, {"n_components": 40}]
    for name in ("COIL20", "TOX-171"):
        for change in changes:
            variant = "".join(f"{key}={value}" for key, value in change.items()) or "default"
            settings = change | {"max_iter": 3, "tol": 0}
            load = partial(fetch_dataset, name)
            yield {"case": name, "variant": variant}, _job(load, settings, at_least=1)


def startup() -> Iterator[Job]:
    """Time a new process that imports the library and fits MFEA, with and without Numba's cache."""
    for variant, cached in (("first use", False), ("later use", True)):
        yield {"variant": variant}, partial(_start, cached)


def _job(load: Load, settings: Row, at_least: int = 3) -> Callable[[], Row]:
    return partial(in_fresh_process, _measure, load, settings, at_least)


def _measure(load: Load, settings: Row, at_least: int) -> Row:
    warm_up()
    data = load()
    m = 50 if data.informative is None else len(data.informative)
    selector = FSASL(m, n_clusters=data.n_clusters).set_params(**settings)
    row = watch(lambda: selector.fit(data.X))  # not timed, since tracing memory slows it
    row |= medians(lambda: step_seconds(selector.fit(data.X)), budget=1.5, at_least=at_least)
    (n, d), c = data.X.shape, selector.embedding_.shape[1]
    row = {"n": n, "d": d, "c": c, "m": selector.n_features_to_select_} | row
    row |= {"passes": selector.n_iter_, "n_nonzero": selector.history_[-1].n_nonzero}
    if data.informative is not None:
        row["recall"] = selector.get_support()[data.informative].mean()
    return row


def _start(cached: bool) -> Row:
    code = "from fsasl_lib import FSASL, datasets; FSASL(n_clusters=10).fit(datasets.load_mfea().X)"

    def run() -> None:
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | ({} if cached else {"NUMBA_CACHE_DIR": empty})
            subprocess.run([sys.executable, "-c", code], env=environment, check=True)

    warm_up()
    return medians(run, budget=4)
