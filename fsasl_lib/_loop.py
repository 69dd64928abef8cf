"""The state of FSASL's alternation, and one pass over its four steps (notebook 05)."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fsasl_lib._graphs import heat_graph
from fsasl_lib._table import Table
from fsasl_lib._types import Array
from fsasl_lib.embedding import Embedding, spectral_embedding
from fsasl_lib.neighbors import probabilistic_neighbors
from fsasl_lib.regression import Regression, _Path
from fsasl_lib.representation import Representation, sparse_representation

MOST_AXES = 64  # principal axes kept to measure distances, at the start and in the average
EMBEDDING_TOL = 1e-6
REGRESSION_TOL = 1e-7


@dataclass
class Loop:
    """FSASL's settings, then each step's latest result, which is also its next warm start."""

    X: Table
    n_selected: int
    c: int
    k: int
    alpha: float
    beta: float
    gamma: float | None
    structure: str
    init: str
    average_distances: bool
    rng: np.random.RandomState

    def __post_init__(self) -> None:
        self.X.keep_gram()
        self.representation: Representation | None = None
        self.P: sparse.csr_array | None = None
        self.mu = np.zeros(self.X.n)
        self.embedding: Embedding
        self.regression: Regression
        self.Z: Array
        self.views = np.empty((self.X.n, 0))
        self.seconds: dict[str, float] = {}
        self.n_passes = 0

    @property
    def S(self) -> sparse.csr_array | None:
        """The latest S, if there is one."""
        return None if self.representation is None else self.representation.S

    @property
    def selection(self) -> set[int]:
        """The features that the latest W would keep."""
        return set(np.argsort(-self.regression.scores, kind="stable")[: self.n_selected].tolist())

    def make_pass(self) -> None:
        """Learn the structures, embed them, and regress."""
        self.seconds = dict.fromkeys("SPYW", 0.0)
        first = self.n_passes == 0
        if first:
            self._start()
        else:
            self._learn_structures(self.Z, self.structure)
        earlier = None if first else self.embedding
        with self._timed("Y"):
            self.embedding = spectral_embedding(
                self.S,
                self.P,
                n_components=self.c,
                beta=self.beta,
                initial=None if earlier is None else earlier.basis,
                tol=EMBEDDING_TOL,
                random_state=self.rng,
            )
        with self._timed("W"):
            Y, W, ratio = self.embedding.Y, None, 1.0
            if earlier is not None:
                # Eigenvectors turn from pass to pass, so the old W is turned with them.
                W = self.regression.W @ (earlier.Y.T @ Y)
                ratio = self.regression.gamma / self.regression.gamma_max if W.any() else 1.0
            path = _Path(self.X, Y, W, REGRESSION_TOL)
            if self.gamma is None:
                self.regression = path.hold(self.n_selected, ratio)
            else:
                self.regression = path.solve(self.gamma)
            self.Z = self.X.times(self.regression.W)
        self.n_passes += 1

    def objective_terms(self) -> dict[str, float]:
        """Evaluate the objective at the latest S, P and W, term by term."""
        Z, W = self.Z, self.regression.W
        terms = dict.fromkeys(["reconstruction", "sparsity", "locality", "smoothness"], 0.0)
        if self.representation is not None:
            S, penalties = self.representation.S, self.representation.penalties
            terms["reconstruction"] = np.sum((Z - S @ Z) ** 2)
            terms["sparsity"] = 2 * np.repeat(penalties, np.diff(S.indptr)) @ np.abs(S.data)
        if self.P is not None:
            rows = np.repeat(np.arange(len(Z)), np.diff(self.P.indptr))
            steps, weights = Z.take(rows, axis=0) - Z.take(self.P.indices, axis=0), self.P.data
            terms["locality"] = self.beta / 2 * np.einsum("ec,ec->e", steps, steps) @ weights
            terms["smoothness"] = self.beta / 2 * self.mu[rows] @ weights**2
        terms["selection"] = self.regression.gamma * np.linalg.norm(W, axis=1).sum()
        return {name: float(value) for name, value in terms.items()}

    def _start(self) -> None:
        """Build the first structure, before there is a W.

        S is left out, unless it is all there is: it would only tie Y to the leading components.
        """
        if self.init == "graph":
            with self._timed("P"):
                self.P = heat_graph(self.X.features.T, self.k)
            return
        components, signal_share = signal_components(self.X, self.c, self.rng)
        if self.structure == "global":
            self._learn_structures(unit_size(components[:, : self.c]), "global")
        else:
            self._learn_structures(unit_size(components), "local")
            # A start that is mostly noise should count for little in the later averages.
            self.views *= np.sqrt(signal_share)

    def _learn_structures(self, Z: Array, structure: str) -> None:
        if structure != "local":
            with self._timed("S"):
                self.representation = sparse_representation(Z, alpha=self.alpha, initial=self.S)
        self.P = None
        if structure != "global":
            with self._timed("P"):
                if self.average_distances:
                    # Squared distances add up over columns: stacking the views averages them.
                    self.views = principal_axes(np.hstack([self.views, unit_size(Z)]), self.c)
                    Z = unit_size(self.views) * np.linalg.norm(Z)
                neighbors = probabilistic_neighbors(Z, n_neighbors=self.k)
                self.P, self.mu = neighbors.P, neighbors.mu

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[step] += time.perf_counter() - start


def signal_components(X: Table, at_least: int, rng: np.random.RandomState) -> tuple[Array, float]:
    """Return the principal components that are larger than independent columns would give.

    For noise of variance v, the largest squared singular value is near v (sqrt(n) + sqrt(d))^2.
    Also return the share of the components' variance that lies above that edge.
    """
    components = X.principal_components(min(max(at_least, MOST_AXES), X.d, X.n - 1), rng)
    edge = X.mean_square() * (np.sqrt(X.n) + np.sqrt(X.d)) ** 2
    variances = np.sum(components**2, axis=0)
    count = max(at_least, np.sum(variances > edge))
    signal_share = np.maximum(variances - edge, 0).sum() / variances[:count].sum()
    return components[:, :count], float(signal_share)


def principal_axes(Z: Array, at_least: int) -> Array:
    """Rotate Z onto its principal axes, and drop the empty ones and those past the limit."""
    variances, axes = np.linalg.eigh(Z.T @ Z)
    return Z @ axes[:, variances >= 1e-13 * variances[-1]][:, -max(at_least, MOST_AXES) :]


def unit_size(Z: Array) -> Array:
    """Scale Z to a Frobenius norm of 1, unless it is zero."""
    return Z / (np.linalg.norm(Z) or 1)
