from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fsasl_lib.tables import write_ranking


def fitted(names=None, **extra):
    if names:
        extra["feature_names_in_"] = np.array(names, dtype=object)
    return SimpleNamespace(
        ranking_=np.array([2, 3, 1]),
        scores_=np.array([0.5, -np.inf, 2.0]),
        get_support=lambda: np.array([True, False, True]),
        **extra,
    )


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".XLSX"])
def test_best_feature_comes_first(tmp_path, ending):
    path = tmp_path / f"ranking{ending}"
    path.write_text("old")
    write_ranking(fitted(['a,"b"', "$x_{", "höhe"], frequencies_=[0.6, 0.1, 0.9]), path)
    separator = {".csv": ",", ".tsv": "\t"}.get(ending)
    table = pd.read_csv(path, sep=separator) if separator else pd.read_excel(path)
    assert table.to_dict("list") == {
        "rank": [1, 2, 3],
        "feature": ["höhe", 'a,"b"', "$x_{"],
        "score": [2.0, 0.5, -np.inf],
        "selected": [True, True, False],
        "frequency": [0.9, 0.6, 0.1],
    }
    assert list(tmp_path.iterdir()) == [path]


def test_unnamed_features_are_numbered_as_in_scikit_learn(tmp_path):
    write_ranking(fitted(), tmp_path / "r.csv")
    lines = (tmp_path / "r.csv").read_text().splitlines()
    assert lines[:2] == ["rank,feature,score,selected", "1,x2,2.0,True"]


def test_names_stay_text_in_a_workbook(tmp_path):
    write_ranking(fitted(["#N/A", "007", "=1+1"]), tmp_path / "r.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "r.xlsx").active["B"][1:]
    assert [cell.value for cell in cells] == ["=1+1", "#N/A", "007"]
    assert {cell.data_type for cell in cells} == {"s"}


def test_formulas_are_defused_in_text_files(tmp_path):
    with pytest.warns(UserWarning, match="apostrophe"):
        write_ranking(fitted(["-1+A1", "-0.5", "=1+1"]), tmp_path / "r.csv")
    assert pd.read_csv(tmp_path / "r.csv")["feature"].tolist() == ["'=1+1", "'-1+A1", "-0.5"]


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(self, path, **options):
        Path(path).write_text("rank,fea")
        raise OSError("No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    path = tmp_path / "r.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="No space"):
        write_ranking(fitted(), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match="fitted selector"):
        write_ranking(object(), tmp_path / "r.csv")
    with pytest.raises(ValueError, match=r"\.csv, \.tsv or \.xlsx"):
        write_ranking(fitted(), tmp_path / "r.json")
    with pytest.raises(ValueError, match="control character"):
        write_ranking(fitted(["a", "b\x1b", "c"]), tmp_path / "r.xlsx")
    with pytest.raises(FileNotFoundError, match="absent does not exist"):
        write_ranking(fitted(), tmp_path / "absent" / "r.csv")
    assert not list(tmp_path.iterdir())
