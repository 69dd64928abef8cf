"""Each step against its rivals, all held to the same error by the same outside measure."""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from .fits import PAPER_SETS
from .measure import medians
from .problem import Problem, problem
from .record import Job, Row
from .solvers import SOLVERS, floor

TARGETS = {"S": 1e-6, "P": 1e-6, "Y": 1e-6, "W": 1e-7}
TOLERANCES = [10.0**-power for power in range(13)]
ROW_BY_ROW = {("S", "lars_path"), ("S", "celer"), ("S", "skglm")}
PATIENCE = 1  # seconds; a solver this slow is not tried at a tighter tolerance


def jobs() -> Iterator[Job]:
    """Every solver of every step, on each of the paper's sets."""
    for name in PAPER_SETS:
        for step, solvers in SOLVERS.items():
            for solver in (*solvers, "floor"):
                key = {"case": name, "step": step, "solver": solver}
                yield key, partial(_on_one_thread, name, step, solver)


def _on_one_thread(name: str, step: str, solver: str) -> Row:
    """Most of the rivals cannot use a second thread, so nobody gets one."""
    p = problem(name)
    with threadpool_limits(1):
        if solver == "floor":
            return medians(floor(step, p), budget=0.3) | {"threads": 1}
        row = measure(p, step, solver) | {"threads": 1}
    return row | {"version": version(solver) if solver in ("celer", "skglm") else ""}


def measure(p: Problem, step: str, solver: str) -> Row:
    """Time a solver at the loosest tolerance that meets the step's target."""
    solve, error_of = SOLVERS[step][solver], getattr(p, f"error_of_{step}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the error is measured instead
        if solver == "skglm":
            solve(p, 1.0), solve(p, 1e-2)  # it compiles on first use
        for tol in TOLERANCES:
            start = time.perf_counter()
            answer = solve(p, tol)
            row = {"seconds": time.perf_counter() - start, "runs": 1}
            error = error_of(answer)
            if error <= TARGETS[step] or row["seconds"] > PATIENCE:
                break

        def run() -> None:
            solve(p, tol)

        if row["seconds"] < 0.5 or solver == "skglm":
            row = medians(run, budget=0.3)
    if (step, solver) in ROW_BY_ROW:
        row["seconds"] *= p.n / len(p.rows)
    return row | {"tol": tol, "error": float(error), "target": TARGETS[step]}
