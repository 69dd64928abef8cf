"""One pool of threads for the kernels, with BLAS kept out of its way.

Work is cut into chunks that do not depend on the number of threads, so neither do the results.
Python regains control between chunks, which is what lets Ctrl-C through.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

# Inlining lets the compiler drop the reference counting that a call between kernels would cost.
kernel: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(
    cache=True, nogil=True, forceinline=True, error_model="numpy", fastmath={"reassoc", "contract"}
)


class _Claim:
    """The process's hold on BLAS, shared by every fit that is running."""

    lock = threading.Lock()
    holders = 0
    n_threads = 1
    release = ExitStack()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(n_threads: int, process_id: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(n_threads, thread_name_prefix="fsasl")


@contextmanager
def own_threads() -> Iterator[None]:
    """Take over BLAS's threads: it runs on one, and `map_chunks` on as many as it had.

    Idle BLAS threads spin, and would halve the kernels' speed. Taking the count from BLAS means
    that limits set by joblib, threadpoolctl or ``OMP_NUM_THREADS`` apply here too.
    """
    with _Claim.lock:
        if _Claim.holders == 0:
            limits = [library["num_threads"] for library in _blas().info()]
            _Claim.n_threads = min([numba.config.NUMBA_NUM_THREADS, *limits])  # type: ignore[attr-defined]
            _Claim.release.enter_context(_blas().limit(limits=1))
        _Claim.holders += 1
    try:
        yield
    finally:
        with _Claim.lock:
            _Claim.holders -= 1
            if _Claim.holders == 0:
                _Claim.release.close()


def map_chunks(work: Callable[[slice], Result], length: int, chunk: int) -> list[Result]:
    """Call ``work`` on consecutive slices of ``range(length)``, in parallel."""
    chunks = [slice(start, min(start + chunk, length)) for start in range(0, length, chunk)]
    with own_threads():
        if _Claim.n_threads == 1 or len(chunks) == 1:
            return [work(part) for part in chunks]
        return list(_pool(_Claim.n_threads, os.getpid()).map(work, chunks))
