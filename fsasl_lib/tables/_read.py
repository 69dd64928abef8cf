"""`read_table`: check the options and hand the file to the reader for its format."""

from collections.abc import Iterable
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fsasl_lib.tables._arrays import read_mat, read_npy
from fsasl_lib.tables._delimited import SEPARATORS, read_delimited
from fsasl_lib.tables._excel import read_xlsx
from fsasl_lib.tables._options import Options

_SHEET = {"header", "row_names", "skip_rows", "skip_columns", "decimal", "thousands", "missing"}
_TEXT = _SHEET | {"separator", "encoding"}
# Each ending's reader, and the options that it takes besides labels, transpose and max_bytes.
_FORMATS = {
    **{ending + gz: (read_delimited, _TEXT) for ending in SEPARATORS for gz in ("", ".gz")},
    ".xlsx": (read_xlsx, _SHEET | {"sheet"}),
    ".npy": (read_npy, set()),
    ".mat": (read_mat, {"variable"}),
}


def read_table(
    path: str | PathLike[str],
    *,
    labels: str | int | Iterable[str | int] | None = None,
    transpose: bool = False,
    header: bool | None = None,
    row_names: bool | None = None,
    skip_rows: int | Iterable[int] = 0,
    skip_columns: str | int | Iterable[str | int] | None = None,
    separator: str | None = None,
    decimal: str = ".",
    thousands: str | None = None,
    missing: str | Iterable[str] | None = None,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
    variable: str | None = None,
    max_bytes: int = 500_000_000,
) -> pd.DataFrame:
    """Read a file as a numeric table with samples in rows and features in columns.

    Start with the path alone. Where the file can be read in two ways, the error says which
    option decides. Nothing is ever unpickled.

    Parameters
    ----------
    path : str or path-like
        A local .csv, .tsv or .txt file (each may end in .gz), or an .xlsx, .npy or .mat file.
    labels : str, int or list of them, optional
        Columns to set aside as index levels, by name or by position from 0 (-1 is the last).
        With `transpose` they are rows of the file. In a .mat file a name is a variable;
        by default ``Y``, ``y``, ``gnd``, ``label`` or ``labels``.
    transpose : bool, default=False
        Whether the file has features in rows. `header`, `row_names`, `skip_rows` and
        `skip_columns` describe the file as it is stored.
    header : bool, optional
        Whether the first row holds names. By default it must be mostly text.
    row_names : bool, optional
        Whether the first column holds names. By default it does if it is text, has leading
        zeros, or has a blank heading or one such as ``id``.
    skip_rows : int or list of int, default=0
        How many rows to skip at the top, or a list of row numbers as an editor shows them,
        from 1.
    skip_columns : str, int or list of them, optional
        Columns to leave out, by name or by position from 0.
    separator : str, optional
        By default a comma for .csv and a tab for .tsv and .txt, or what a ``sep=`` line states.
        ``" "`` stands for any run of spaces.
    decimal : str, default="."
        The decimal mark.
    thousands : str, optional
        The mark between groups of three digits.
    missing : str or list of str, optional
        Cell texts to read as NaN, besides blank, NA, N/A, #N/A, NaN and null.
    encoding : str, default="utf-8"
        The encoding of a text file.
    sheet : str or int, optional
        The worksheet's name, or its position from 0. Needed if several hold anything.
    variable : str, optional
        The matrix in a .mat file. By default ``X``, ``fea`` or the only matrix.
    max_bytes : int, default=500_000_000
        The limit on the unpacked file, and on the table at 8 bytes a cell.

    Returns
    -------
    pandas.DataFrame
        float64 values, NaN where missing. The index holds the sample names and then the
        labels. Rows or columns without names are numbered from 0.

    Raises
    ------
    ValueError
        If the file is ambiguous, damaged, too large or not numeric.
    """
    options = Options(
        labels=_as_tuple(labels),
        transpose=transpose,
        header=header,
        row_names=row_names,
        skip_rows=_row_numbers(skip_rows),
        skip_columns=_as_tuple(skip_columns),
        separator=separator,
        decimal=decimal,
        thousands=thousands,
        missing=tuple(map(str, _as_tuple(missing))),
        encoding=encoding,
        sheet=sheet,
        variable=variable,
        max_bytes=max_bytes,
    )
    file = Path(path).expanduser()
    file.open("rb").close()  # A missing or locked file keeps Python's own error.
    ending = next((ending for ending in _FORMATS if file.name.lower().endswith(ending)), None)
    try:
        if ending is None:
            raise ValueError(f"Save it in one of these formats: {', '.join(_FORMATS)}.")
        reader, accepted = _FORMATS[ending]
        for name in sorted((_TEXT | {"sheet", "variable"}) - accepted):
            if getattr(options, name) != getattr(Options(), name):
                raise ValueError(f"{name} does not apply to a {ending} file.")
        return reader(file, options)
    except ValueError as error:
        raise ValueError(f"Cannot read {file.name}. {error}") from error.__cause__


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _row_numbers(skip_rows: Any) -> range | frozenset[int]:
    if isinstance(skip_rows, Integral) and int(skip_rows) >= 0:
        return range(1, int(skip_rows) + 1)
    numbers = _as_tuple(skip_rows)
    if not all(isinstance(number, Integral) and int(number) >= 1 for number in numbers):
        raise ValueError("skip_rows must be a count, or a list of row numbers counted from 1.")
    return frozenset(numbers)
