"""The methods that FSASL is compared with, and two controls. All share its interface."""

from fsasl_lib.baselines._max_variance import MaxVariance
from fsasl_lib.baselines._random_selector import RandomSelector

__all__ = [
    "MaxVariance",
    "RandomSelector",
]
