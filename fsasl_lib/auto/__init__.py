"""Choose FSASL's settings from the data alone (notebook 09)."""

from fsasl_lib.auto._selector import AutoFSASL

__all__ = ["AutoFSASL"]
