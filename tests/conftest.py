from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def reference():
    """What the authors' toolbox computed on a small table, read-only; see data/README.md."""
    with np.load(Path(__file__).parent / "data" / "small.npz") as file:
        arrays = dict(file)
    for array in arrays.values():
        array.setflags(write=False)
    return arrays
