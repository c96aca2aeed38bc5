import datetime as dt
import gzip
import json
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from venire._util.errors import InputError
from venire.readers.table import read_table, write_csv
from venire.readers.table.numbers import parse_numbers
from venire.readers.table.table import Table

CLEAN = "item,rater,value\n007,NA,4\n1e3,b,2\n"
HEADER = ["item", "rater", "value"]
ROWS = [["007", "NA", "4"], ["1e3", "b", "2"]]
FUZZ = settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


OBJECTS = [{"item": "007", "rater": "NA", "value": 4.0}, {"item": "1e3", "rater": "b", "value": 2}]
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "full-width commas": CLEAN.replace(",", "，"),
    "sep line": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "padding": CLEAN.replace(",", "\xa0, "),
    "quotes after spaces": '"item", "rater", "value"\n"007", "NA", "4"\n"1e3" ,"b","2"\n',
    "title": "Ratings\nExported,2026-01-01\n\n" + CLEAN,
    "padded title": "Ratings,,\n,,\n" + CLEAN,
    "comments": "# made by a script\n" + CLEAN,
    "footer": CLEAN + "Total,,6\n\nSource: our own survey\n",
    "fence": f"```csv\n{CLEAN}```\n",
    "empty rows and columns": ",item,,rater,value,\n,,,,,\n,007,,NA,4,\n\n,1e3,,b,2,\n",
    "trailing separators": "item,rater,value\n007,NA,4,\n1e3,b,2,\n",
    "joined files": "item,rater,value\n007,NA,4\n\ufeffitem,rater,value\n1e3,b,2\n",
    "excel's text formula": CLEAN.replace("007", '="007"'),
    "json": json.dumps(OBJECTS),
    "wrapped json": json.dumps({"count": 2, "rows": OBJECTS}),
    "json lines": "\n".join(map(json.dumps, OBJECTS)),
    "json columns": pd.DataFrame(OBJECTS).to_json(),
    "json split": pd.DataFrame(OBJECTS).to_json(orient="split"),
    "json arrays": json.dumps([HEADER, *ROWS]),
    "parquet": pd.DataFrame(OBJECTS).to_parquet(),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_reads_like_the_clean_file(read, form):
    cells = read(SAVED[form]).cells
    assert list(cells.columns) == HEADER
    assert cells.to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["李明", "王芳"]),
        ("gbk", ["饺子", "非常同意"]),
        ("cp1252", ["José", "Müller"]),
        ("cp1252", ["Größe", "l’été"]),
        ("cp932", ["とても良いと思います", "あまり好きではない"]),
        ("cp949", ["매우 그렇다", "전혀 그렇지 않다"]),
        ("cp1251", ["Полностью согласен", "Совершенно не согласен"]),
    ],
)
def test_legacy_encodings_are_read_and_reported(read, encoding, names):
    table = read(f"item,rater\na,{names[0]}\nb,{names[1]}\n".encode(encoding))
    assert table.cells["rater"].tolist() == names
    assert "not UTF-8" in table.notes[0]


def test_rows_keep_their_numbers_and_skipped_ones_are_reported(read):
    table = read("My study\n\nitem,rater,value\na,x,1\n\nb,x,2\nMean,,1.5\n")
    assert [table.where(row) for row in table.cells.index] == ["t.csv, row 4", "t.csv, row 6"]
    assert table.notes == (
        "t.csv: skipped row 1 (above the header).",
        "t.csv: skipped row 7 (footer).",
    )


def test_expected_names_find_the_header_below_a_wide_title(read):
    table = read("Ratings, wave 2, final\n" + CLEAN, expect=["item", "value"])
    assert table.cells.to_numpy().tolist() == ROWS


@pytest.mark.parametrize("last", ["c", "007", "_c", "(c)"])
def test_a_sparse_last_row_is_no_footer(read, last):
    assert read(f"id,a,b\nx,1,2\n{last},,\n").cells["id"].tolist() == ["x", last]


def test_an_item_named_like_a_total_is_no_footer(read):
    assert read("item,rater,value\nkind,r1,5\nmean,r1,1\n").cells["item"].tolist() == [
        "kind",
        "mean",
    ]


def test_a_single_column_keeps_its_commas_and_its_first_row(read):
    assert read('prompt\n"red, ripe"\ngreen\n').cells["prompt"].tolist() == ["red, ripe", "green"]


def test_semicolons_win_over_decimal_commas(read):
    assert read("a;b\n1,5;2,5\n3,5;4,5\n").cells["b"].tolist() == ["2,5", "4,5"]


def test_a_quoted_cell_may_hold_lines_and_a_tsv_may_hold_bare_quotes(read):
    assert read('a,b\n"one\r\ntwo, ""x""",1\n').cells["a"].tolist() == ['one\ntwo, "x"']
    assert read('a\tb\n"open\t1\nshut\t2\n').cells["a"].tolist() == ['"open', "shut"]


def test_a_short_row_is_reported(read):
    assert "too few cells in row 3" in read("item,rater,value\na,x,1\nb,2\nc,x,3\n").notes[0]


def test_headers_match_loosely_but_never_ambiguously(read):
    table = read("Item ID,score,score,\na,1,2,x\n")
    assert table.column("item-id") == "Item ID"
    assert table.column("rater") is None
    assert list(table.cells.columns) == ["Item ID", "score", "score (2)", "column 4"]
    with pytest.raises(InputError, match="More than one column is named 'Score'"):
        table.column("Score")


@pytest.mark.parametrize(
    ("content", "cause", "where"),
    [
        ("", "empty", "t.csv"),
        ("item,rater,value\na,x,1\nb,x,4,5\n", "4 cells, but the header in row 1 has 3", "row 3"),
        ('item,value\na,"1\nb,2\nc,3\n', "quotation mark", "row 2"),
        ('item,value\na,"1\nb,"2\nc,3\n', "quotation mark", "row 2"),
        ('item,value\na,1\nb,"2', "cut short", "row 3"),
        ("item\n饺子\n".encode() + b"\xff\xfd\n", "mixes encodings", "line 3"),
        (b"item,value\na,\0\nb,1\n", "binary", "line 2"),
        ('{"a": 1}\n{"a": }\n', "not valid JSON", "line 2"),
        ('{"a": 1}\n[1]\n', "not a list of objects", "line 2"),
        ('```json\n[{"a": 1}]\n```', "fence", "line 1"),
        ("<!DOCTYPE html><p>Sign in", "web page", "t.csv"),
        (b"PK\x03\x04 cut", "not a workbook", "t.csv"),
        (SAVED["parquet"][:100], "Parquet file is damaged", "t.csv"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_gets_its_cause_place_and_fix(read, content, cause, where):
    with pytest.raises(InputError, match=cause) as caught:
        read(content)
    assert caught.value.where.endswith(where)
    assert caught.value.fix


def test_a_missing_file_or_a_folder_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)


def test_excel_cells_read_as_they_look(tmp_path):
    path = tmp_path / "t.xlsx"
    rows = [
        ["Study"],
        [],
        [None, *HEADER],
        [None, 7.0, "007", 2.5],
        [None, None, dt.date(2026, 1, 2), 3],
    ]
    book = workbook(path, Ratings=rows)
    book["Ratings"].merge_cells("B4:B5")
    book.save(path)
    cells = read_table(path).cells
    assert cells.to_numpy().tolist() == [["7", "007", "2.5"], ["7", "2026-01-02", "3"]]
    assert list(cells.index) == [4, 5]


def test_a_sheet_is_chosen_only_where_one_stands_out(tmp_path):
    path = tmp_path / "t.xlsx"
    workbook(path, About=[["Read me"]], Data=[HEADER, *ROWS])
    assert read_table(path).where(2) == "t.xlsx, sheet Data, row 2"
    workbook(path, US=[HEADER, ROWS[0]], CN=[HEADER, ROWS[1]])
    with pytest.raises(InputError, match="Several sheets hold a table: US, CN"):
        read_table(path, expect=HEADER)
    assert read_table(path, sheet="cn").cells["item"].tolist() == ["1e3"]
    with pytest.raises(InputError, match="no sheet 'UK'"):
        read_table(path, sheet="UK")


def test_long_integer_ids_survive_parquet_and_json(read):
    frame = pd.DataFrame({"id": pd.array([2**60 + 1, None], "Int64"), "x": [1, 2]})
    for content in (frame.to_parquet(), frame.to_json(orient="records")):
        assert read(content).cells["id"].tolist() == [str(2**60 + 1), ""]


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["4", "4.0", "+4", "４", "4.", ".5", "1e1", "−2"], [4, 4, 4, 4, 4, 0.5, 10, -2]),
        (["2,5", "0,125", "1,234"], [2.5, 0.125, 1.234]),
        (["1.234", "3"], [1.234, 3]),
        (["1,234", "999.5"], [1234, 999.5]),
        (["1.234,5", "1 234", "1.200"], [1234.5, 1234, 1200]),
        (["inf", "1e999", "1_0", "4 5", "50%", ""], [float("nan")] * 6),
    ],
)
def test_numbers_as_people_type_them(texts, numbers):
    assert parse_numbers(texts, str).tolist() == pytest.approx(numbers, nan_ok=True)


@pytest.mark.parametrize("others", [["3"], ["2.5"], ["2.5", "3,5"]])
def test_a_number_with_two_readings_is_refused(others):
    with pytest.raises(InputError, match=r"'1,234' could mean 1\.234 or 1234") as caught:
        parse_numbers([*others, "1,234"], "position {}".format)
    assert caught.value.where == f"position {len(others)}"


def test_written_text_cannot_run_as_a_formula(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-x", "+1", "'=x", "'quoted'", '="a"', "007", '饺子, "热"']
    path = tmp_path / "out.csv"
    write_csv(pd.DataFrame({"=text": texts, "shift": -0.5}), path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf'=text,shift\r\n'=1+1,-0.5\r\n'@SUM(A1),")
    cells = read_table(path).cells
    assert cells["=text"].tolist() == texts
    assert set(cells["shift"]) == {"-0.5"}


CELL = st.text("ab1 '=+-@\",;\t\n|é饺", max_size=6).map(str.strip)


@settings(FUZZ, max_examples=60)
@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4))
def test_what_is_written_reads_back_unchanged(tmp_path, pairs):
    rows = [[f"i{n}", *pair] for n, pair in enumerate(pairs)]
    write_csv(pd.DataFrame(rows, columns=HEADER), tmp_path / "out.csv")
    assert read_table(tmp_path / "out.csv").cells.to_numpy().tolist() == rows


PIECES = [*'",;\t\n\r {}[]:#0a', "sep=", '"a"', "null", "\ud7ff", "\\ud800", "é", "item", "Total"]
BYTES = st.one_of(
    st.binary(max_size=60),
    st.lists(st.sampled_from(PIECES), max_size=25).map(lambda parts: "".join(parts).encode()),
    st.builds(
        lambda data, at, patch: data[: at % len(data)] + patch + data[at % len(data) + 1 :],
        st.sampled_from([s.encode() if isinstance(s, str) else s for s in SAVED.values()]),
        st.integers(0, 5000),
        st.binary(max_size=2),
    ),
)


@settings(FUZZ, max_examples=200)
@given(BYTES, st.sampled_from(["t.csv", "t.json"]))
def test_any_bytes_give_a_table_or_an_input_error(read, data, name):
    try:
        table = read(data, name, expect=HEADER)
    except InputError:
        return
    assert isinstance(table, Table)
    assert table.cells.columns.is_unique
    assert all(isinstance(cell, str) for cell in table.cells.to_numpy().ravel())


@pytest.mark.slow
def test_reading_a_csv_imports_nothing_heavy(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN)
    script = (
        "import sys; from venire.readers import inputs; from venire.readers.ratings import load;"
        "from venire.readers.options import RatingOptions;"
        "options = RatingOptions();"
        "loaded = inputs.load_inputs(inputs.parse_inputs('t.csv'), options);"
        "load.read_ratings(loaded, options); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    heavy = {"pandera", "scipy", "python_calamine", "openpyxl", "chardet"}
    assert heavy.isdisjoint(modules.split())
