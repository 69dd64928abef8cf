"""The public benchmark sets: where each comes from, and how it is checked and read."""

import hashlib
import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy import sparse

from fsasl_lib.datasets._dataset import Dataset

_HOST = "https://raw.githubusercontent.com"
_SKFEATURE = "jundongl/scikit-feature/48cffad4e88ff4b9d2f1c7baffb314d1b3303792/skfeature/data"
_LMKCF = "csliangdu/LMKCF/a48a053b7ff8b5e73ebe72d4be397a914ac5acce/data"
_EVALUATION = (
    "domainxz/unsupervised-feature-selection-evaluation/"
    "ecb50ba47a12fe7de96f2de18705491abcd340ec/data"
)


@dataclass(frozen=True)
class _Source:
    """A .mat file. Without a `directory` on the host it may not be redistributed."""

    file: str
    directory: str | None = None
    checksum: str | None = None
    image_shape: tuple[int, int] | None = None

    @property
    def url(self) -> str:
        return f"{_HOST}/{self.directory}/{self.file}"

    def matches(self, path: Path) -> bool:
        """Say whether the file is the published one; any file is, where none is published."""
        if self.checksum is None:
            return True
        content = path.read_bytes()
        git_blob = b"blob %d\0" % len(content) + content
        return self.checksum in (
            f"sha256:{hashlib.sha256(content).hexdigest()}",
            f"git-blob:{hashlib.sha1(git_blob).hexdigest()}",
        )


_SOURCES = {
    "USPS49": _Source(
        "USPS49_1673n_256d_2c.mat",
        _LMKCF,
        "sha256:dc400702c3ae5c598aa3b73c7a7929eb5886ff885a7f8dc9daeda476dcd1a669",
        image_shape=(16, 16),
    ),
    "UMIST": _Source(
        "umist.mat",
        _EVALUATION,
        "sha256:367985acec435a98eb7e6c618ffa5e9fdb8dd78500ed90fb2cd35b7e9b0d9e9f",
    ),
    "COIL20": _Source(
        "COIL20.mat",
        _SKFEATURE,
        "sha256:4595ebdda07f47b0eb014fcfaddc22b452f9aed9c1d9261a0d5bc336c1ee1344",
    ),
    "TOX-171": _Source(
        "TOX-171.mat",
        _SKFEATURE,
        "sha256:f52f57e61775b7830c84750456d7fadfd220d1cc8eed26419c3390eb9216cc84",
    ),
    "ORL": _Source(
        "ORL.mat",
        _SKFEATURE,
        "sha256:e257ec36002e48688ed7f3b9fda13f479f2fd98864fa0672d1353eda1912b189",
    ),
    "lung_small": _Source(
        "lung_small.mat",
        _SKFEATURE,
        "sha256:93c6a65eb1f6f9f95ac897010c337254a57c57e7f8c0c9a7963a0e03de8233f4",
    ),
    "LUNG": _Source("lung.mat", _SKFEATURE, "git-blob:becb82c675f788b040d5ced741955e19b94ce9b8"),
    "JAFFE": _Source("JAFFE.mat"),
    "AR": _Source("AR.mat"),
}


def load_mfea() -> Dataset:
    """Load the bundled handwritten digits: 2,000 images of 16 x 15 pixels in 10 classes.

    This is the pixel view of Robert Duin's Multiple Features data (UCI Machine Learning
    Repository, DOI 10.24432/C5HC70, CC BY 4.0). A pixel runs from 0 (paper) to 6 (ink).

    Returns
    -------
    Dataset
        With 200 samples of each digit, in order; ``y`` is the digit.
    """
    with (files(__package__) / "mfea.npz").open("rb") as file, np.load(file) as arrays:
        return Dataset("MFEA", arrays["X"], arrays["y"].astype(np.intp), image_shape=(16, 15))


def fetch_dataset(
    name: str, *, folder: str | os.PathLike[str] | None = None, download: bool = True
) -> Dataset:
    """Load a benchmark set, downloading it on first use. No existing file is ever changed.

    Parameters
    ----------
    name : str
        ``"MFEA"`` (bundled); ``"USPS49"``, ``"UMIST"``, ``"COIL20"``, ``"TOX-171"``, ``"ORL"``,
        ``"lung_small"`` or ``"LUNG"`` (downloaded); ``"JAFFE"`` or ``"AR"`` (supplied by you).
    folder : path, optional
        Where the files are kept. The default is the environment variable ``FSASL_DATA``, or
        else ``fsasl_lib`` in your cache folder.
    download : bool
        Whether a missing file may be downloaded.

    Returns
    -------
    Dataset
        With the file's rows and columns in their own order, and classes numbered from 0.

    Raises
    ------
    FileNotFoundError
        If the file is missing and was not downloaded, for whatever reason.
    ValueError
        If the name is unknown, or the file in `folder` is not the expected one.
    """
    import pooch  # slow to import, and most programs never fetch

    if name == "MFEA":
        return load_mfea()
    if name not in _SOURCES:
        raise ValueError(f"Unknown data set {name!r}. Choose from MFEA, {', '.join(_SOURCES)}.")
    source = _SOURCES[name]
    folder = folder or os.environ.get("FSASL_DATA") or pooch.os_cache("fsasl_lib")
    path = Path(folder).expanduser() / source.file

    if path.exists():
        if not source.matches(path):
            raise ValueError(
                f"{path} is not the published {name} file: its checksum differs. "
                "Move it away, and the right one can be downloaded."
            )
    elif source.directory is None:
        raise FileNotFoundError(
            f"{name} may not be redistributed, so it is never downloaded. Obtain it from its "
            f"owners and save it as {path}, with the samples in X and the labels in y."
        )
    elif download:
        _download(source, path)
    else:
        raise FileNotFoundError(f"{path} is missing. Pass download=True, or get {source.url}")
    return Dataset(name, *_read_labeled_mat(path), image_shape=source.image_shape)


def _download(source: _Source, path: Path) -> None:
    """Download to a temporary file, which takes the final name only once it is checked."""
    import pooch

    def checked(url: str, temporary: str, store: pooch.Pooch) -> None:
        pooch.HTTPDownloader()(url, temporary, store)
        # Pooch's own check knows no git blob hashes.
        if not source.matches(Path(temporary)):
            raise OSError("what arrived has the wrong checksum")

    store = pooch.Pooch(path.parent, "", registry={path.name: None}, urls={path.name: source.url})
    try:
        store.fetch(path.name, downloader=checked)
    except OSError as error:
        raise FileNotFoundError(
            f"Could not download {source.url} ({error}). Try again, or save it yourself as {path}"
        ) from error


def _read_labeled_mat(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the samples, in rows, and their classes; the labels tell which way X lies."""
    from pymatreader import read_mat

    try:
        variables = read_mat(path)
    except Exception as error:  # the readers underneath raise many kinds
        raise ValueError(f"{path} cannot be read as a MATLAB file: {error}") from error

    def first_of(*names: str) -> np.ndarray:
        for name in names:
            if name in variables:
                value = variables[name]
                return value.toarray() if sparse.issparse(value) else np.asarray(value)
        found = [name for name in variables if not name.startswith("__")]
        raise ValueError(f"{path} needs a variable named {' or '.join(names)}, but has {found}.")

    X, labels = first_of("X", "fea"), first_of("y", "Y", "gnd")
    if labels.ndim == 2:
        labels = labels if len(labels) > labels.shape[1] else labels.T
        if not (np.count_nonzero(labels > 0, axis=1) == 1).all():
            raise ValueError(f"The labels in {path} are a matrix, but not a one-hot one.")
        labels = labels.argmax(axis=1)
    if X.ndim != 2 or labels.size not in X.shape:
        raise ValueError(f"{path} has {labels.size} labels for samples of shape {X.shape}.")
    if labels.dtype.kind == "f" and np.isnan(labels).any():
        raise ValueError(f"Some labels in {path} are NaN.")
    X = X if len(X) == labels.size else X.T
    return np.ascontiguousarray(X), np.unique(labels, return_inverse=True)[1]
