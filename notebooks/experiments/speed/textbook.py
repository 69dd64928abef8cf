"""Chapter 5's plain NumPy loop, read from the chapter itself, against the library."""

import ast
import warnings
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import linalg

from fsasl_lib import FSASL
from fsasl_lib.datasets import Dataset, fetch_dataset

from .measure import medians, warm_up
from .record import Job, Row

CHAPTER = Path(__file__).parents[2] / "05_the_adaptive_loop.py"
SETS = ("UMIST", "USPS49", "MFEA", "TOX-171")  # COIL20's W step would take minutes
PASSES, NEIGHBORS = 2, 7  # two passes run every step; twenty would take many minutes


@cache
def chapter() -> SimpleNamespace:
    """Return the functions that the chapter defines, without running its other cells."""
    statements = ast.parse(CHAPTER.read_text(encoding="utf-8")).body
    # Reversed, so that the main text's definitions win over any in the exercises.
    functions: list[ast.stmt] = [s for s in statements[::-1] if isinstance(s, ast.FunctionDef)]
    names: dict[str, Any] = {"np": np, "linalg": linalg, "Pass": lambda P, W, scores: scores}
    wanted = [s for s in functions if not getattr(s, "decorator_list", None)]
    exec(compile(ast.Module(wanted, []), CHAPTER.name, "exec"), names)
    return SimpleNamespace(**names)


def jobs() -> Iterator[Job]:
    """Run both on each set."""
    for name in SETS:
        yield {"case": name}, partial(lambda name: race(fetch_dataset(name), 50), name)


def race(data: Dataset, m: int) -> Row:
    """Time both on one recipe, and report the share of the selection on which they agree."""
    warm_up()
    book, X = chapter(), data.X[:, np.ptp(data.X, axis=0) > 0]
    X, c = (X - X.mean(axis=0)) / X.std(axis=0), max(data.n_clusters - 1, 2)
    recipe: Row = {"init": "graph", "average_distances": False, "max_iter": PASSES, "tol": 0}
    selector = FSASL(m, n_components=c, n_neighbors=NEIGHBORS, **recipe)

    def library() -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The neighbour graph falls into")
            selector.fit(X)

    def plain() -> Row:
        graph = book.heat_graph(X, NEIGHBORS)
        *_, scores = islice(book.passes(X, graph, book.squared_distances, m, c, NEIGHBORS), PASSES)
        return {"agreement": selector.get_support()[np.argsort(-scores)[:m]].mean()}

    ours = medians(library, budget=1, at_least=3)
    return {"passes": PASSES, "library_seconds": ours["seconds"]} | medians(plain, budget=0)
