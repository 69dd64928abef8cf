import numpy as np
import pytest
from sklearn.linear_model import Lasso

from course.checks01 import check_nonnegative_lasso, check_weights_for_signs


def tight(atoms, z, penalty, signs):
    s, active = np.zeros(len(atoms)), signs != 0
    gram = atoms[active] @ atoms[active].T
    s[active] = np.linalg.solve(gram, atoms[active] @ z - penalty * signs[active])
    return s


def lasso(atoms, z, penalty, positive=True):
    model = Lasso(penalty / len(z), fit_intercept=False, positive=positive, tol=1e-10)
    return model.set_params(max_iter=100_000).fit(atoms.T, z).coef_


def test_right_answers_pass():
    check_weights_for_signs(tight, strict=True)
    check_nonnegative_lasso(lasso, strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda atoms, z, penalty, signs: tight(atoms, z, 0, signs), "penalty is missing"),
        (lambda atoms, z, penalty, signs: tight(atoms, z, penalty, abs(signs)), "times its sign"),
        (lambda *problem: tight(*problem)[problem[3] != 0], "one weight for each"),
        (lambda *problem: tight(*problem) + 0.1, "must have weight 0"),
    ],
)
def test_wrong_warm_starts_are_explained(wrong, message):
    with pytest.raises(AssertionError, match=message):
        check_weights_for_signs(wrong, strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda *problem: lasso(*problem, positive=False), "no weight may be negative"),
        (lambda *problem: np.maximum(lasso(*problem, positive=False), 0), "Clip inside"),
        (lambda atoms, z, penalty: lasso(atoms, z, 2 * penalty), "equal to the penalty"),
        (lambda atoms, z, penalty: np.zeros(len(atoms)), "unused atom"),
        (lambda atoms, z, penalty: None, "one weight for each"),
    ],
)
def test_wrong_nonnegative_lassos_are_explained(wrong, message):
    with pytest.raises(AssertionError, match=message):
        check_nonnegative_lasso(wrong, strict=True)
