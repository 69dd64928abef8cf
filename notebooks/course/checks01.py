"""The checks of chapter 1's coding exercises. They test optimality conditions, not code."""

from collections.abc import Callable

import numpy as np

from course import check


@check
def check_weights_for_signs(weights_for_signs: Callable) -> None:
    """Exercise 1.3: the guessed atoms are tight, with the guessed signs, and the rest unused."""
    rng = np.random.default_rng(0)
    for guess in ([0, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 1], [0, -1, 1, 0, -1, 0], [0] * 6):
        atoms, z, signs = rng.normal(size=(6, 4)), rng.normal(size=4), np.array(guess, float)
        s = weights_for_signs(atoms.copy(), z.copy(), 0.3, signs.copy())
        assert np.shape(s) == (6,), f"return one weight for each of the 6 atoms, not {np.shape(s)}."
        s, active = np.asarray(s), signs != 0
        assert not s[~active].any(), "an atom whose sign is 0 must have weight 0."
        correlations = atoms[active] @ (z - s @ atoms)
        assert not active.any() or not np.allclose(correlations, 0), (
            "the active correlations are 0, so this is least squares: the penalty is missing."
        )
        assert np.allclose(correlations, 0.3 * signs[active]), (
            "each active correlation must be the penalty times its sign, here "
            f"{0.3 * signs[active]}, but they are {correlations.round(3)}."
        )


@check
def check_nonnegative_lasso(nonnegative_lasso: Callable) -> None:
    """Exercise 1.4: the optimality conditions of the Lasso with weights that are not negative."""
    rng = np.random.default_rng(1)
    for _ in range(5):
        atoms, z = rng.normal(size=(6, 4)), 2 * rng.normal(size=4)
        s = nonnegative_lasso(atoms.copy(), z.copy(), 0.5)
        assert np.shape(s) == (6,), f"return one weight for each of the 6 atoms, not {np.shape(s)}."
        s = np.asarray(s)
        assert np.all(s >= 0), f"no weight may be negative, but one is {s.min():.3f}."
        correlations = atoms @ (z - s @ atoms)
        assert np.allclose(correlations[s > 0], 0.5, atol=1e-3), (
            "an atom in use must have a correlation equal to the penalty, 0.5, but they are "
            f"{correlations[s > 0].round(3)}. Clip inside each update, not at the end, divide by "
            "the atom's squared norm, and sweep often enough."
        )
        assert correlations.max() <= 0.5 + 1e-3, (
            f"an unused atom has correlation {correlations.max():.3f}, above the penalty of 0.5, "
            "so giving it weight would lower the objective. Clip inside each update."
        )
