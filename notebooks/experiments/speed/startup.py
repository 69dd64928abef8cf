"""A new process that imports the library and fits MFEA, with and without compiled kernels."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .measure import medians, race
from .record import Job, Row
from .versions import TODAY, environment, release

CODE = "from fsasl_lib import FSASL, datasets; FSASL(n_clusters=10).fit(datasets.load_mfea().X)"


def jobs() -> Iterator[Job]:
    """Both have Python's bytecode, which pip writes as it installs."""
    yield {"variant": "later use"}, partial(_job, compiled=True)
    yield {"variant": "first use"}, partial(_job, compiled=False)


def _job(compiled: bool) -> Row:
    roots = [root for root in (TODAY, release()) if root]
    for root in roots:
        _start(root, compiled=True)  # writes the bytecode and the kernels, if they are missing
    ours, *rivals = (partial(_start, root, compiled) for root in roots)
    return race(ours, rivals[0], rounds=7) if rivals else medians([ours() for _ in range(3)])


def _start(root: Path, compiled: bool) -> Row:
    with tempfile.TemporaryDirectory() as empty:
        variables = environment(root) | ({} if compiled else {"NUMBA_CACHE_DIR": empty})
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", CODE], env=variables, check=True)
        return {"seconds": time.perf_counter() - start}
