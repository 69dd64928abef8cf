"""Whole fits of both selectors, most of them beside release 0.1.0."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from fsasl_lib.datasets import Dataset, fetch_dataset
from fsasl_lib.datasets._benchmarks import _SKFEATURE_SHA256
from fsasl_lib.evaluation import kmeans_scores, neighbor_accuracy

from .digits import shifted_digits
from .measure import medians, race
from .record import Job, Row
from .synthetic import Counts, planted, planted_counts, single_cells
from .versions import TODAY, release, saved, stop_workers, worker

Load: TypeAlias = Callable[[], Dataset | Counts]

PAPER_SETS = ("UMIST", "COIL20", "USPS49", "MFEA", "TOX-171")
ALL_SETS = ("MFEA", "USPS49", "UMIST", *_SKFEATURE_SHA256)
JUDGED_ROWS, JUDGED_COUNTS = 2000, (10, 30, 50, 100, 150)
TWENTY_PASSES, THREE_PASSES = {"max_iter": 20, "tol": 0}, {"max_iter": 3, "tol": 0}


def paper_sets() -> Iterator[Job]:
    """Twenty passes, as the authors' code makes, at each version's defaults and at equal ones."""
    for name in PAPER_SETS:
        job = partial(measure, partial(fetch_dataset, name), TWENTY_PASSES, rounds=5)
        yield {"case": name, "variant": "20 passes"}, job
        yield {"case": name, "variant": "equal settings"}, partial(job, as_released=True)


def large() -> Iterator[Job]:
    """Default fits of shifted digits. The release takes minutes on the longer table."""
    for n, rounds in ((10_000, 3), (100_000, 1)):
        load = partial(shifted_digits, n)
        yield {"n": n}, partial(measure, load, rounds=rounds, memory=True)


def exact(n: int = 100_000) -> Iterator[Job]:
    """Judge the features of a long table, with the narrowed searches and with the full ones."""
    job = partial(measure, partial(shifted_digits, n), memory=True, judged=True)
    for search, settings in (
        ("default", {}),
        ("exact=True", {"exact": True}),
        ("clean=False", {"clean": False}),
        ("clean=False, exact=True", {"clean": False, "exact": True}),
    ):
        yield {"n": n, "search": search}, partial(job, settings)


def demanding() -> Iterator[Job]:
    """Fits that keep many rows of W. The release is too slow to wait for on the cells."""
    coil, many = partial(fetch_dataset, "COIL20"), {"n_features_to_select": 300}
    for variant, settings, rounds in (
        ("300 features", many, 3),
        ("300 features, 3 passes", many | THREE_PASSES, 3),
        ("gamma=0.01, 3 passes", {"gamma": 0.01} | THREE_PASSES, 1),
    ):
        yield (
            {"case": "COIL20", "variant": variant},
            partial(measure, coil, settings, rounds=rounds),
        )
    yield {"case": "sparse cells", "variant": "2,000 features"}, partial(measure, single_cells)


def scaling() -> Iterator[Job]:
    """Three passes, as the samples grow and as the features grow."""
    for n in (1250, 2500, 5000, 10_000, 20_000, 40_000):
        load, repeats = partial(shifted_digits, n), 3 if n <= 5000 else 1
        yield {"growing": "n", "n": n}, partial(measure, load, THREE_PASSES, repeats=repeats)
    for d in (2000, 5000, 10_000, 20_000, 50_000):
        load = partial(planted, 500, d, 10, 50, 2.0)
        yield {"growing": "d", "d": d}, partial(measure, load, THREE_PASSES)


def auto() -> Iterator[Job]:
    """Default fits of AutoFSASL: a real set, a wide sparse table, and a long one on disk."""
    job = partial(measure, selector="AutoFSASL", memory=True)
    yield {"case": "COIL20"}, partial(job, partial(fetch_dataset, "COIL20"), rounds=1)
    yield {"case": "sparse"}, partial(job, partial(planted_counts, 20_000, 200_000, 5, 50, 0.001))
    long = partial(planted, 1_000_000, 100, 3, 10, 1.0)
    yield {"case": "memory-mapped"}, partial(job, long, mapped=True)


def all_sets() -> Iterator[Job]:
    """One default fit of each selector on each of the 25 sets."""
    for selector in ("FSASL", "AutoFSASL"):
        for name in ALL_SETS:
            load = partial(fetch_dataset, name)
            yield {"selector": selector, "case": name}, partial(measure, load, selector=selector)


def measure(
    load: Load,
    settings: Row | None = None,
    *,
    selector: str = "FSASL",
    rounds: int = 0,
    repeats: int = 1,
    as_released: bool = False,
    mapped: bool = False,
    memory: bool = False,
    judged: bool = False,
) -> Row:
    """Race the release for some ``rounds``, or with none, fit ``repeats`` times.

    A fit is told the number of classes, and keeps 50 features or as many as were planted. With
    ``as_released`` today's code takes the release's defaults. With ``memory`` the processes are
    new, and their peak is recorded. With ``judged`` the labels then score the selection.
    """
    data = load()
    m = 50 if data.informative is None else len(data.informative)
    theirs = ours = {"n_features_to_select": m, "n_clusters": data.n_clusters} | (settings or {})
    if as_released:
        c = max(data.n_clusters - 1, 2)
        ours = ours | {"init": "pca", "standardize": True, "clean": False, "n_components": c}
    if memory:
        stop_workers()

    def fit(root: Path, arguments: Row) -> Row:
        row = worker(root).fit(selector, arguments, table, mapped)
        order = row.pop("order")
        if not memory:
            del row["process_mb"]
        if data.informative is not None:
            row["recall"] = np.isin(data.informative, order[:m]).mean()
        return row | (_judge(data, order) if judged and isinstance(data, Dataset) else {})

    with saved(data.X) as table:
        if rounds and (earlier := release()):
            row = race(partial(fit, TODAY, ours), partial(fit, earlier, theirs), rounds)
        else:
            row = medians([fit(TODAY, ours) for _ in range(rounds + repeats)])
    return {"n": data.X.shape[0], "d": data.X.shape[1]} | row


def _judge(data: Dataset, order: list[int]) -> Row:
    """Return two accuracies in percent, on a sample of the rows, averaged over five counts."""
    rows = np.random.default_rng(0).permutation(len(data.y))[:JUDGED_ROWS]
    X, y = data.X[rows], data.y[rows]
    kept = [X[:, order[:m]] for m in JUDGED_COUNTS]
    return {
        "clustering": 100 * np.mean([kmeans_scores(each, y).accuracy for each in kept]),
        "neighbor": 100 * np.mean([neighbor_accuracy(each, y) for each in kept]),
    }
