import numpy as np
import pytest

from course import checks06


def same_class(labels):
    return (labels[:, None] == labels).astype(float)


def filtered(X, order, limit, size=np.abs, against_dropped=False):
    alike = size(np.corrcoef(X.T)) > limit
    kept = []
    for place, j in enumerate(order):
        if not alike[j, order[:place] if against_dropped else kept].any():
            kept.append(j)
    return kept


def test_right_answers_pass():
    checks06.fisher_graph(lambda y: same_class(y) / same_class(y).sum(axis=0), strict=True)
    checks06.without_repeats(filtered, strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda y: y, "n x n"),
        (same_class, "class's size"),
        (lambda y: same_class(y) - np.eye(len(y)), "itself"),
        (lambda y: np.ones((len(y), len(y))) / len(y), "different classes"),
        (lambda y: (same_class(y) + np.eye(7)) / (same_class(y).sum(axis=1) + 1), "class mean"),
    ],
)
def test_fisher_graph_names_the_mistake(wrong, message):
    with pytest.raises(AssertionError, match=message):
        checks06.fisher_graph(wrong, strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda X, order, limit: sorted(filtered(X, order, limit)), "walk along"),
        (lambda *given: filtered(*given, size=np.positive), "absolute value"),
        (lambda *given: filtered(*given, size=np.square), "given limit"),
        (lambda *given: filtered(*given, against_dropped=True), "was dropped"),
        (lambda *given: filtered(*given)[:2], "expected"),
    ],
)
def test_without_repeats_names_the_mistake(wrong, message):
    with pytest.raises(AssertionError, match=message):
        checks06.without_repeats(wrong, strict=True)
