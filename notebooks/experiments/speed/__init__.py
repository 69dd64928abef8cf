"""The parts of benchmark.py: what is measured, what it is set against, and how it is reported."""
