"""What the graph and kernel methods do when nothing is set."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fsasl_lib.baselines import MCFS, SPFS, UDFS, LapScore

INFORMATIVE = [1, 5, 8, 13, 17, 22]
pytestmark = pytest.mark.parametrize("kind", [LapScore, MCFS, SPFS, UDFS])


def test_informative_columns_are_found(kind, reference):
    # Of six columns drawn at random, four or more are informative 2% of the time; five, 0.1%.
    selector = kind(6)
    assert selector.fit(reference["X"]).get_support()[INFORMATIVE].sum() >= 4
    if kind is not LapScore:
        selector.set_params(n_clusters=3)
    assert selector.fit(reference["X"]).get_support()[INFORMATIVE].sum() >= 5


def test_each_column_may_have_its_own_units(kind, reference):
    X = reference["X"]
    units = np.geomspace(1e-6, 1e6, 24) * (-1) ** np.arange(24)
    assert_allclose(kind().fit((X + 100) * units).scores_, kind().fit(X).scores_, atol=1e-5)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_a_common_unit_does_not_matter_without_standardising(kind, reference, scale):
    X, selector = reference["X"], kind(standardize=False)
    assert_allclose(selector.fit(X * scale).scores_, selector.fit(X).scores_, atol=1e-5)
