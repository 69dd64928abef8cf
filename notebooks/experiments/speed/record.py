"""Run a section's jobs, saving each result at once, and stamp it with the machine."""

import json
import os
import platform
import re
import subprocess
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from threadpoolctl import threadpool_info

Row: TypeAlias = dict[str, Any]
Job: TypeAlias = tuple[Row, Callable[[], Row]]  # the columns that name it, and the measurement


def run_section(jobs: Iterable[Job], progress: Path) -> pd.DataFrame:
    """Return one row for each job, measuring only those that ``progress`` does not yet hold."""
    progress.parent.mkdir(parents=True, exist_ok=True)
    done = json.loads(progress.read_text()) if progress.exists() else {}
    rows = []
    for name, measure in jobs:
        key = ", ".join(map(str, name.values()))
        if key not in done:
            row = measure()
            done[key] = row | {"load": os.getloadavg()[0]} | machine() | row
            draft = progress.with_suffix(".tmp")
            draft.write_text(json.dumps(done))
            draft.replace(progress)  # a kill leaves the old file or the new one, never half
        print(f"{progress.stem}: {key}: {done[key]['seconds']:.3g} s", flush=True)
        rows.append(name | done[key])
    return pd.DataFrame(rows)


@cache
def machine() -> Row:
    """Describe the processor, the threads allowed and the libraries."""
    if platform.system() == "Darwin":
        cpu = subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True)
    else:
        names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        cpu = names[0] if names else platform.machine()
    packages = [f"{name} {version(name)}" for name in ("numpy", "scipy", "numba", "scikit-learn")]
    return {
        "threads": max((pool["num_threads"] for pool in threadpool_info()), default=os.cpu_count()),
        "hardware": f"{cpu.strip()}, {os.cpu_count()} cores, {platform.system()}",
        "software": ", ".join([f"Python {platform.python_version()}", *packages]),
    }
