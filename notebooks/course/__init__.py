"""What the chapters share: two running data sets, and the wrapper of the exercise checks."""

from collections.abc import Callable

from fsasl_lib.datasets import Dataset, load_mfea, make_planted

__all__ = ["check", "digits", "planted"]


def digits() -> Dataset:
    """Return the 2,000 handwritten MFEA digits, 240 pixels each."""
    return load_mfea()


def planted(seed: int = 0) -> Dataset:
    """Return 300 samples in 3 clusters, which 10 columns show and 300 noise columns hide."""
    return make_planted(
        n_samples=300, n_clusters=3, n_informative=10, n_noise=300, random_state=seed
    )


def check(test: Callable[[Callable], None]) -> Callable[..., None]:
    """Turn a function full of asserts into the check of an exercise.

    The check prints its verdict, so that a notebook runs to the end before any exercise is
    attempted. With ``strict=True``, as for the model solutions, a wrong answer raises instead.
    """

    def run(answer: Callable, *, strict: bool = False) -> None:
        try:
            test(answer)
        except Exception as error:
            if strict:
                raise
            print(_verdict(error))
        else:
            print("Correct.")

    return run


def _verdict(error: Exception) -> str:
    if isinstance(error, NotImplementedError):
        return "Not attempted yet."
    if isinstance(error, AssertionError):
        return f"Not yet: {error}"
    return f"Not yet: the check stopped at {type(error).__name__}: {error}"
