import numpy as np
import pytest

from fsasl_lib.representation._atom_search import (
    _FULL,
    HIDDEN,
    longest_first,
    most_correlated,
    new_search,
    set_cap,
)


def search(Z, r, own, floor):
    atoms = longest_first(Z)
    room = new_search(atoms)
    room.residual[:] = r
    set_cap(room.caps, atoms.places[own], HIDDEN)
    return most_correlated(atoms, room, floor)


@pytest.mark.parametrize("n", [2, 127, 128, 129, 300])
@pytest.mark.parametrize("scale", [1e-70, 1, 1e70])
def test_agrees_with_a_full_search_at_any_scale(n, scale):
    rng = np.random.default_rng(n)
    Z = scale * rng.normal(size=(n, 7))
    for own, r in enumerate(Z):
        correlations = np.abs(Z @ r)
        correlations[own] = 0
        best, value = search(Z, r, own, 0.0)
        assert best == correlations.argmax()
        assert value == pytest.approx(correlations.max(), rel=1e-12, abs=0)
        assert search(Z, r, own, 1.001 * value)[0] == -1


@pytest.mark.parametrize("c", [2, 19, 200])
def test_finds_a_lead_too_small_for_the_screen(c):
    rng = np.random.default_rng(c)
    for _ in range(30):
        r, Z = rng.normal(size=c), rng.normal(size=(150, c))
        winner = rng.integers(len(Z))
        wanted = np.where(np.arange(len(Z)) == winner, 1 + 1e-10, 1)
        Z += np.outer(wanted - Z @ r, r) / (r @ r)
        assert search(Z, r, (winner + 1) % len(Z), 1 + 5e-11)[0] == winner


def test_finds_an_atom_that_is_zero_on_the_screen():
    Z = np.array([[1.0, 0], [0, 1e-60], [0, 0]])
    assert search(Z, np.array([0.0, 1]), 2, 0.0) == (1, 1e-60)


@pytest.mark.parametrize("c", [1, 2, 19, 200, 5000])
def test_the_screen_stays_within_its_margin_and_never_overflows(c):
    """Atoms along the residual give the largest sums, and equal entries all round the same way."""
    rng = np.random.default_rng(c)
    for r in [np.ones(c), -np.ones(c), np.eye(c)[0], *rng.normal(size=(20, c))]:
        r = r / np.linalg.norm(r)
        Z = np.vstack([np.outer(np.linspace(-1, 1, 64), r), rng.normal(size=(64, c)) / 9 / c])
        atoms = longest_first(Z)
        room = new_search(atoms)
        room.residual[:] = r
        most_correlated(atoms, room, 0.0)
        exact = _FULL * np.abs(Z[atoms.rows[0]] @ r) / atoms.longest[0]
        assert np.abs(room.products[0] - exact).max() <= c / 2 + np.sqrt(c) / 2 + 2


def test_nothing_correlates_with_zero():
    assert search(np.eye(3), np.zeros(3), 0, 0.0)[0] == -1
    assert search(np.zeros((3, 3)), np.ones(3), 0, 0.0)[0] == -1
