"""Read a table of samples from a file, and save a ranking of its features."""

from fsasl_lib.tables._read import read_table
from fsasl_lib.tables._write import write_ranking

__all__ = ["read_table", "write_ranking"]
