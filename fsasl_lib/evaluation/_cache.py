"""Finished cells on disk: one JSON file each, named by a hash of all that decides it."""

import hashlib
import json
import os
import uuid
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from fsasl_lib.datasets import Dataset
from fsasl_lib.evaluation._cell import Cell

FORMAT = 1


def data_digest(dataset: Dataset) -> str:
    """Hash the values and the classes, whatever the set's name or layout in memory."""
    classes = np.unique(dataset.y, return_inverse=True)[1]
    digest = hashlib.sha256(repr(dataset.X.shape).encode())
    digest.update(np.ascontiguousarray(dataset.X, dtype="<f8").data)
    digest.update(np.ascontiguousarray(classes, dtype="<i8").data)
    return digest.hexdigest()


def file_name(data: str, selector: Any, counts: Sequence[int], n_runs: int) -> str:
    """Name a cell after the data's digest, the selector's class and settings, and the protocol."""
    key = json.dumps([data, selector, counts, n_runs], default=_describe, sort_keys=True)
    return f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def _describe(value: Any) -> Any:
    """Stand in for a value that JSON lacks. Never its repr, which may be cut short."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        kind = type(value)
        # Without its private modules, a class keeps its name when its file is moved.
        public = [part for part in kind.__module__.split(".") if not part.startswith("_")]
        return [".".join([*public, kind.__qualname__]), value.get_params(deep=False)]
    if isinstance(value, np.generic):
        return value.item()
    return {"hash": joblib.hash(value)}


def load(path: Path) -> Cell | None:
    """Read a cell, or return None if it has to be computed."""
    if not path.exists():
        return None
    try:
        record = json.loads(path.read_bytes())
        if (version := record["format"]) == FORMAT:
            return Cell(record["scores"], record["fit_seconds"], record["warnings"])
    except (ValueError, KeyError, TypeError):
        warnings.warn(f"{path} is damaged, so its cell is computed again.", stacklevel=3)
        return None
    raise ValueError(
        f"{path} has format {version}, and this release reads format {FORMAT}. "
        "Upgrade fsasl_lib, or choose another cache folder."
    )


def save(path: Path, cell: Cell, **notes: str) -> None:
    """Write a cell whole or not at all. The notes are for people who open the file."""
    temporary = path.with_suffix(f".{uuid.uuid4().hex}.tmp")
    with temporary.open("w", encoding="utf-8") as file:
        json.dump({"format": FORMAT, **notes, **asdict(cell)}, file, indent=1)
        file.flush()
        os.fsync(file.fileno())
    temporary.replace(path)
