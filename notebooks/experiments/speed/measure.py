"""Clocks and memory gauges."""

import multiprocessing
import resource
import signal
import sys
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from fsasl_lib import FSASL

from .record import Row


def medians(run: Callable[[], Row | None], *, budget: float, at_least: int = 1) -> Row:
    """Time up to 7 calls, fewer once ``budget`` seconds are spent.

    Return the medians of the seconds and of the figures that ``run`` returns.
    """
    runs: list[Row] = []
    while len(runs) < at_least or (len(runs) < 7 and sum(r["seconds"] for r in runs) < budget):
        start = time.perf_counter()
        figures = run() or {}
        runs.append({"seconds": time.perf_counter() - start} | figures)
    return pd.DataFrame(runs).median().to_dict() | {"runs": len(runs)}


def step_seconds(selector: FSASL) -> Row:
    """Return a fit's time in each step, over all its passes."""
    return {step: sum(record.seconds[step] for record in selector.history_) for step in "SPYW"}


def warm_up() -> None:
    """Compile or load every kernel, so that no timing includes that."""
    X = np.random.default_rng(0).standard_normal((300, 40))
    FSASL(20, n_clusters=15, max_iter=3, tol=0).fit(X)


def watch(run: Callable[[], object]) -> Row:
    """Call ``run`` once; return its memory, and the longest that Ctrl-C would have had to wait."""
    # Python handles a timer's signal at just the moments when it would handle Ctrl-C.
    moments = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: moments.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    tracemalloc.start()
    run()
    allocated = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    signal.setitimer(signal.ITIMER_REAL, 0)
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "fit_mb": allocated / 1e6,
        "process_mb": resident * (1 if sys.platform == "darwin" else 1024) / 1e6,
        "interrupt_seconds": np.diff([*moments, time.perf_counter()]).max(),
    }


def in_fresh_process(function: Callable[..., Row], *arguments: Any) -> Row:
    """Call a function in a process whose peak memory is its own."""
    # A process that is spawned or forked from this one would inherit this one's peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()
