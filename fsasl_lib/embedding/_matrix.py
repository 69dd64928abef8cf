"""The matrix L of the Y step, which is applied to vectors and never formed."""

import numpy as np
from scipy import sparse

from fsasl_lib._core.types import Array


class StructureMatrix:
    """L = (B'B + C) / bound on the vectors that sum to zero, with eigenvalues between 0 and 1.

    B is I - S, or zero if there is no S, and C = beta (diag(degrees) - A) is the Laplacian of
    A = (P + P') / 2. B'B is far denser than B, so with u = Bv the product is taken as::

        Lv = diagonal * v + u / bound + outer @ [v; u],    outer = -[beta A, S'] / bound

    Attributes
    ----------
    identity, inner : float and scipy.sparse.csr_array
        B is ``identity * I + inner``.
    """

    def __init__(self, S: sparse.csr_array | None, P: sparse.csr_array | None, beta: float) -> None:
        self.n = n = (P if S is None else S).shape[0]  # type: ignore[union-attr]
        self.identity = float(S is not None)
        self.inner = sparse.csr_array((n, n)) if S is None else -S
        graph = sparse.csr_array((n, n)) if P is None else P + P.T
        graph.data *= -beta / 2
        self.diagonal = graph @ np.full(n, -1.0)
        self.outer = sparse.vstack([graph, self.inner], format="csr").T.tocsr()
        self.bound = self._spectral_bound()
        self.outer.data /= self.bound
        self.diagonal /= self.bound

    def __matmul__(self, V: Array) -> Array:
        U = self.identity * V + self.inner @ V
        return centre(self.diagonal[:, None] * V + U / self.bound + self.outer @ np.vstack([V, U]))

    def _spectral_bound(self) -> float:
        """Bound the eigenvalues by max_i (|L| v)_i / v_i, which holds for any positive v."""
        inner, outer = (
            sparse.csr_array((np.abs(M.data), M.indices, M.indptr), M.shape)
            for M in (self.inner, self.outer)
        )
        v = np.diff(outer.indptr) + 1.0  # hubs lead the top eigenvector
        for _ in range(3):  # power iterations tighten the bound
            u = self.identity * v + inner @ v
            moved = self.diagonal * v + u + outer @ np.concatenate([v, u])
            bound = float(np.max(moved / v)) or 1.0
            v = moved / bound + 1e-9
        return 1.01 * bound


def centre(V: Array) -> Array:
    """Subtract each column's mean, in place."""
    V -= np.full(len(V), 1 / len(V)) @ V  # as a product, several times quicker than V.mean
    return V
