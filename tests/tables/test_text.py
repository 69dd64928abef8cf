"""CSV and TSV files as people save them: the clean table, or an error that names the remedy."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsasl_lib.tables import read_table

CLEAN = "who,höhe,mass,age\nann,1.5,1200.25,30\nbob,-2.5,,41\ncy,3.25,900,52\n"
EXPECTED = pd.DataFrame(
    {"höhe": [1.5, -2.5, 3.25], "mass": [1200.25, np.nan, 900], "age": [30.0, 41, 52]},
    index=pd.Index(["ann", "bob", "cy"], name="who"),
)
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
COMMAS = {"separator": ";", "decimal": ","}


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


SAME = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "bom before a quote": '\ufeff"who"' + CLEAN[3:],
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": f"{HEADER},\n{BODY}",
    "trailing separators in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "blank first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "padding": CLEAN.replace(",", " , "),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "sep line": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "exponent": CLEAN.replace("900", "9E+02"),
    **{mark: CLEAN.replace(",,", f",{mark},") for mark in ("NA", "n/a", "NaN", "#N/A", "NULL")},
}


@pytest.mark.parametrize("kind", SAME)
def test_harmless_differences_give_the_clean_table(read, kind):
    pd.testing.assert_frame_equal(read(SAME[kind]), EXPECTED)


# The file, options already given, what the error must say, and the options that mend it.
MENDED = {
    "semicolons": (CLEAN.replace(",", ";"), {}, "separator=';'", {"separator": ";"}),
    "tabs": (CLEAN.replace(",", "\t"), {}, r"separator='\t'", {"separator": "\t"}),
    "spaces": (
        CLEAN.replace(",,", ",NA,").replace(",", "   "),
        {},
        "separator=' '",
        {"separator": " "},
    ),
    "german": (GERMAN, {}, "separator=';'", COMMAS),
    "decimal commas": (GERMAN, {"separator": ";"}, "decimal=',' to read it as 1.5", COMMAS),
    "thousands commas": (
        CLEAN.replace("1200.25", '"1,200.25"'),
        {},
        "thousands=','",
        {"thousands": ","},
    ),
    "thousands points": (
        GERMAN.replace("1200", "1.200"),
        COMMAS,
        "thousands='.'",
        {"thousands": "."},
    ),
    "thousands spaces": (
        GERMAN.replace("1200", "1\xa0200"),
        COMMAS,
        "thousands=' '",
        {"thousands": " "},
    ),
    "utf-16": (CLEAN.encode("utf-16"), {}, "encoding='utf-16'", {"encoding": "utf-16"}),
    "cp1252": (CLEAN.encode("cp1252"), {}, "encoding='cp1252'", {"encoding": "cp1252"}),
    "title": ("Survey\n\n" + CLEAN, {}, "skip_rows=2", {"skip_rows": 2}),
    "padded title": ("Survey,,,\n,,,\n" + CLEAN, {}, "skip_rows=2", {"skip_rows": 2}),
    "title with a quote": ('"Survey\n' + CLEAN, {}, "Row 1 cannot be split", {"skip_rows": 1}),
    "comments": ("# made today\n# by hand\n" + CLEAN, {}, "skip_rows=2", {"skip_rows": 2}),
    "group headings": ("Who,Body,,Time\n" + CLEAN, {}, "skip_rows", {"skip_rows": 1}),
    "units": (f"{HEADER}\n,m,g,y\n{BODY}", {}, "add 2 to skip_rows", {"skip_rows": [2]}),
    "header again": (CLEAN + HEADER, {}, "add 5 to skip_rows", {"skip_rows": [5]}),
    "total": (CLEAN + "Total,2.25,2100.25,123", {}, "skip_rows=[5]", {"skip_rows": [5]}),
    "mean": (CLEAN + "Mean,0.75,1050,41", {}, "skip_rows=[5]", {"skip_rows": [5]}),
    "footnote": (CLEAN + "\nSource: us,,,", {}, "skip_rows=[6]", {"skip_rows": [6]}),
    "cut-off row": (CLEAN + "di,4.5", {}, "Row 5 has 2 cells", {"skip_rows": [5]}),
    "long row": (CLEAN + "di,4,5,6,7", {}, "Row 5 has 5 cells", {"skip_rows": [5]}),
    "stray text": (
        CLEAN.replace(",,", ",?,"),
        {},
        "Row 3, column 3 ('mass') holds '?'",
        {"missing": "?"},
    ),
    "error cell": (CLEAN.replace(",,", ",#REF!,"), {}, "missing='#REF!'", {"missing": "#REF!"}),
}


@pytest.mark.parametrize("kind", MENDED)
def test_the_error_names_the_option_that_mends_the_file(read, kind):
    content, given_options, message, remedy = MENDED[kind]
    with pytest.raises(ValueError, match=re.escape(message)):
        read(content, **given_options)
    pd.testing.assert_frame_equal(read(content, **given_options | remedy), EXPECTED)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (HEADER, {}, "no data"),
        (CLEAN.encode("utf-16-le").replace(b"\xf6", b"o"), {}, "encoding"),
        (CLEAN + '"di,1,2,3', {}, "Row 5 .* quotes"),
        ("who;a\nann;1,5\nbob;2,5\n", {}, "separator=';'"),  # Would pass for R's short header.
        ("a,b\n1.5,2,3\n2.5,3,4\n", {}, "Row 1 has 2 cells"),
        ("a,,c\n1,2,3\n", {}, "Column 2 has no heading"),
        ('a,b\n1,"1,5"\n', {"thousands": ","}, "'1,5'"),
        ('a,b\n1,"1,234"\n', {}, "as 1.234, or .* as 1234"),
        ("a,b\n1,1_2\n", {}, "'1_2'"),
        ("a,b\n1,2\noops,3\n4,5\n", {}, "Row 3, column 1 .* row_names=True"),
        ("a,b\nND,2\nND,3\nND,5\n4,5\n", {}, "missing='ND'"),
        ("a,b\n12 kg,2\n13 kg,3\n", {}, "'12 kg'"),
        ("a,b\n1,(1.5)\n", {}, "plain number"),
        ("a,b\n1,1.5-\n", {}, "plain number"),
        ("a,b\n$12,2\n$13,3\n", {}, r"'\$12'"),
        ("a;b\n1,5;2\n2,5;3\n", {"separator": ";"}, "decimal=','"),
        ("a,b\n1,2\n3,1\n5,2\n2,2\n1,7\n12,14\n", {}, "Row 7 is the sum"),
        ("a\nx\ny\n", {}, "no column of numbers"),
        (CLEAN, {"labels": "kind"}, "'kind', which is not among"),
        (CLEAN, {"labels": 4}, "4, which is not among"),
        ("a,a,b\n1,2,3\n", {"labels": "a"}, r"positions \[0, 1\]"),
        (CLEAN, {"sheet": "Data"}, "sheet does not apply"),
        (CLEAN, {"skip_rows": [0]}, "counted from 1"),
        (CLEAN, {"separator": r"\s+"}, "one punctuation mark"),
        (CLEAN, {"thousands": "."}, "both"),
    ],
)
def test_refusals_name_their_cause(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_the_pandas_spelling_of_header_is_not_taken_for_false(read):
    with pytest.raises(TypeError, match="True, False or None"):
        read(CLEAN, header=0)


@pytest.mark.parametrize("option", ["labels", "skip_columns", "sheet"])
@pytest.mark.parametrize("key", [True, 1.5])
def test_only_whole_numbers_pass_for_positions(read, option, key):
    with pytest.raises(TypeError, match=f"{option} takes names or positions"):
        read(CLEAN, **{option: key})


def test_endings(read, tmp_path):
    tabs = CLEAN.replace(",", "\t").encode()
    pd.testing.assert_frame_equal(read(tabs, "t.v2.TSV"), EXPECTED)
    pd.testing.assert_frame_equal(read(gzip.compress(tabs), "t.tsv.gz"), EXPECTED)
    with pytest.raises(ValueError, match="damaged"):
        read(gzip.compress(tabs)[:-12], "t.tsv.gz")
    with pytest.raises(ValueError, match=r"t\.pkl.*\.csv"):
        read(b"", "t.pkl")
    with pytest.raises(FileNotFoundError):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("code", ["007", "010", "100"]),
        ("country", ["NA", "DE", "FR"]),
        ("well", ["1E5", "1F5", "1G5"]),
        ("run", ["1_1", "1_2", "2_1"]),
        ("probe", ["1007_s_at", "1053_at", "117_at"]),
        ("day", ["2024-01-02", "2024-01-03", "2024-01-04"]),
        ("kind", ["good", "average", "average"]),
        ("patient_id", ["12", "9007199254740993", "3"]),
        ("", ["0", "1", "2"]),
    ],
)
def test_sample_names_are_kept_as_written(read, heading, names):
    table = read(f"{heading},a\n" + "".join(f"{name},1.5\n" for name in names))
    assert table.index.tolist() == names
    assert table.columns.tolist() == ["a"]


def test_a_measurement_called_index_is_a_feature(read):
    assert read("index,a\n0.5,1\n1.5,2\n").columns.tolist() == ["index", "a"]


def test_short_header_from_r(read):
    table = read('"a"\t"b"\n"1"\t1.5\tTRUE\n"2"\tNA\tFALSE\n', "t.txt")
    pd.testing.assert_frame_equal(
        table, pd.DataFrame({"a": [1.5, np.nan], "b": [1.0, 0]}, index=["1", "2"])
    )


@pytest.mark.parametrize("first", ["400,401.0,400", "1,?,3", "1,NA,3"])
def test_a_first_row_of_numbers_is_never_guessed(read, first):
    content = first + "\n4,5,6\n"
    with pytest.raises(ValueError, match=r"header=True .* header=False"):
        read(content)
    assert read(content, header=True).columns.tolist() == first.split(",")
    assert read(content, header=False, missing="?").shape == (2, 3)


def test_no_header_with_names_and_labels(read):
    content = "ann,1.5,2,x\nbob,3,4,y\n"
    with pytest.raises(ValueError, match="header=False"):
        read(content)
    table = read(content, header=False, labels=-1)
    assert table.index.tolist() == [("ann", "x"), ("bob", "y")]
    assert table.to_numpy().tolist() == [[1.5, 2], [3, 4]]


def test_a_counter_is_not_silently_a_feature(read):
    content = "no,a\n" + "".join(f"{row},{row % 3}\n" for row in range(1, 13))
    with pytest.raises(ValueError, match="row_names=True"):
        read(content)
    assert read(content, row_names=True).columns.tolist() == ["a"]
    assert read(content, labels="no").columns.tolist() == ["a"]
    assert read(content, row_names=False).columns.tolist() == ["no", "a"]


def test_labels_become_index_levels(read):
    content = "who,a,kind,a,site\nann,1,NA,2,x\nbob,3,cat,4,y\ncy,5,dog,-999,z\n"
    with pytest.raises(ValueError, match=re.escape("labels=['kind', 'site']")):
        read(content)
    table = read(content, labels=["kind", -1], missing=-999)
    assert table.index.names == ["who", "kind", "site"]
    assert table.index[0] == ("ann", "NA", "x")
    assert table.columns.tolist() == ["a", "a"]
    np.testing.assert_array_equal(table, [[1, 2], [3, 4], [5, np.nan]])


def test_genes_in_rows(read):
    content = "gene,about,007,s2\ntissue,,lung,skin\nTP53,guard,1,2\nNA,odd,3,4\nMYC,growth,5,6\n"
    with pytest.raises(ValueError, match=re.escape("labels=['tissue']")):
        read(content, transpose=True, header=True, skip_columns="about")
    with pytest.raises(ValueError, match="skip_columns"):
        read(content, transpose=True, header=True, labels="tissue")
    table = read(content, transpose=True, header=True, labels="tissue", skip_columns="about")
    assert table.index.tolist() == [("007", "lung"), ("s2", "skin")]
    assert table.columns.tolist() == ["TP53", "NA", "MYC"]
    assert table.to_numpy().tolist() == [[1, 3, 5], [2, 4, 6]]


def test_size_limit_counts_what_is_inside(read):
    with pytest.raises(ValueError, match="max_bytes"):
        read(CLEAN, max_bytes=20)
    # The damage at the end is never reached.
    packed = gzip.compress(b"7" * 3_000_000) + b"damage"
    with pytest.raises(ValueError, match="max_bytes"):
        read(packed, "t.csv.gz", max_bytes=100_000)
    with pytest.raises(ValueError, match="max_bytes"):
        read("1," * 2000 + "1\n" + "1\n" * 2000, max_bytes=100_000)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    names=st.lists(st.text('ab0é,;"\n=', min_size=1).map("f{}.".format), min_size=3, max_size=3),
    rows=st.lists(st.lists(st.floats(), min_size=3, max_size=3), min_size=1, max_size=4),
    marks=st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
    transpose=st.booleans(),
)
def test_what_pandas_writes_comes_back_exactly(tmp_path_factory, names, rows, marks, transpose):
    table = pd.DataFrame(rows, columns=names, index=[f"s{row}" for row in range(len(rows))])
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    separator, decimal = marks
    (table.T if transpose else table).to_csv(path, sep=separator, decimal=decimal, na_rep="NA")
    back = read_table(path, separator=separator, decimal=decimal, transpose=transpose)
    pd.testing.assert_frame_equal(back, table, check_exact=True)
