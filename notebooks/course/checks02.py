"""The checks of chapter 2's coding exercises. They test optimality conditions, not code."""

from collections.abc import Callable

import numpy as np

from course import check


@check
def check_project_onto_simplex(project_onto_simplex: Callable) -> None:
    """Exercise 2.3: v - p is level where p is positive, and no higher elsewhere."""
    rng = np.random.default_rng(0)
    cases = [[0.2, 0.9, -0.4, 0.5], [0.1, 0.2, 0.1], [-3.0, -2.5, -7.0], [5.0, 5.0], [2.0]]
    for v in [*map(np.array, cases), *rng.normal(size=(5, 8))]:
        p = _distribution(project_onto_simplex(v.copy()), v)
        assert p[v.argmax()] >= p.max() - 1e-6, (
            f"for {v.round(3)} the largest entry must get the most, but the result is "
            f"{p.round(3)}. Keep the entries in their order, and remember that v plays minus d."
        )
        assert np.all((v - p)[p > 1e-6] >= np.max(v - p) - 1e-6), (
            f"{p.round(3)} is on the simplex, but is not the nearest point to {v.round(3)}. "
            "Subtract one threshold from every entry and clip at 0; do not rescale."
        )


@check
def check_entropy_row(entropy_row: Callable) -> None:
    """Exercise 2.4: the slope d + mu log p is level, even when every distance is large."""
    d = np.array([4.0, 1.0, 7.0, 2.0])
    for offset, mu in [(0, 1.0), (0, 2.5), (5000, 1.0)]:
        with np.errstate(all="ignore"):
            p = entropy_row(d + offset, mu)
        assert not offset or np.all(np.isfinite(p)), (
            "with distances near 5000, every exponential underflows to 0. Adding a constant to "
            "all the distances does not change the answer: use that."
        )
        p = _distribution(p, d + offset)
        assert np.all(p > 0), "with the entropy term, no candidate gets exactly 0."
        slopes = d + offset + mu * np.log(p)
        assert np.ptp(slopes) < 1e-6, (
            f"at the optimum d + mu log p is the same for all, but with mu = {mu} it is "
            f"{slopes.round(3)}."
        )


def _distribution(result: np.ndarray, given: np.ndarray) -> np.ndarray:
    assert np.shape(result) == given.shape, f"return shape {given.shape}, not {np.shape(result)}."
    p = np.asarray(result, dtype=float)
    assert np.all(p >= 0), f"for {given.round(3)} the result {p.round(3)} has an entry not >= 0."
    assert abs(p.sum() - 1) < 1e-6, f"for {given.round(3)} the sum is {p.sum():.6g}, not 1."
    return p
