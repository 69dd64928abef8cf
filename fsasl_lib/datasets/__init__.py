"""Labelled data for judging selectors: one bundled set, a generator and public benchmarks."""

from fsasl_lib.datasets._benchmarks import fetch_dataset, load_mfea
from fsasl_lib.datasets._dataset import Dataset
from fsasl_lib.datasets._planted import make_planted

__all__ = ["Dataset", "fetch_dataset", "load_mfea", "make_planted"]
