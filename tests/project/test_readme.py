import re

import pandas as pd
import pytest


def test_the_headline_table_shows_the_stored_results(root):
    results = pd.read_csv(root / "notebooks" / "experiments" / "comparison.csv")
    results = results.query("dataset in ['MFEA', 'USPS49', 'UMIST', 'COIL20', 'TOX-171']")
    defaults = results.query("setting == 'default' or method == 'Random'")
    untuned = defaults.query("n_features == 50 or method == 'All features'")
    best = results.groupby(["method", "dataset", "n_features"]).accuracy.max().reset_index()

    text = (root / "README.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([A-Za-z ]+) \| (\d+\.\d) \| ?([\d.]*) \|$", text, flags=re.MULTILINE)
    assert len(rows) >= 5
    for method, *shown in rows:
        for figure, table in zip(shown, (untuned, best), strict=True):
            stored = 100 * table.accuracy[table.method == method].mean()
            assert not figure or float(figure) == pytest.approx(stored, abs=0.051), method
