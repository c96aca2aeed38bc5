"""Text encodings: UTF-8 is never guessed at, and a guess is always reported."""

import json

import pytest

import venire
from tests.support.cli import run_cli
from venire import InputError
from venire.readers.table import read_table
from venire.specs.document import read_rows

ROWS = [("a", "José", 1), ("a", "Zoë", 2), ("b", "José", 4), ("b", "Zoë", 5)]
CSV = "item,rater,value\n" + "".join(f"{item},{rater},{value}\n" for item, rater, value in ROWS)
FILLER = "item,rater\n" + "picture,somebody\n" * 30_000


@pytest.fixture
def write(tmp_path):
    def write(text, encoding, name="r.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def raters(result):
    return sorted(result.questions["value"].answers.ratings["rater"].unique())


@pytest.mark.parametrize("name", ["é", "李", "+AOk-", "~{<:~}", "\x1b$B0!", "a\x01\x02"])
def test_utf8_is_read_as_utf8_wherever_its_odd_character_lies(write, name):
    for text in ("item,rater\n", FILLER):
        table = read_table(write(f"{text}a,{name}\n", "utf-8"))
        assert (table.cells["rater"].iloc[-1], table.notes) == (name, ())


@pytest.mark.parametrize(
    ("encoding", "name"), [("gbk", "非常同意"), ("big5", "非常同意"), ("cp1251", "Согласен")]
)
def test_a_guess_rests_on_words_late_in_the_file(write, encoding, name):
    assert read_table(write(f"{FILLER}a,{name}\n", encoding)).cells["rater"].iloc[-1] == name


@pytest.mark.parametrize(
    "subjects",
    [
        ["a café table", "a jalapeño on a plate"],
        ["a £5 note", "a naïve painting"],
        ["crêpes", "à la carte menu"],
        ["a piñata at a party", "a “good luck” card", "tea – with milk"],
    ],
)
def test_concepts_from_excel_on_windows_keep_the_words_that_were_paid_for(write, subjects):
    text = "id,subject\n" + "".join(f"c{n},{subject}\n" for n, subject in enumerate(subjects))
    assert [row["subject"] for row in read_rows(write(text, "cp1252"), str.split).data] == subjects


def test_a_guess_at_a_list_beside_a_spec_is_logged(write, caplog):
    read_rows(write(CSV, "cp1252"), str.split)
    assert "r.csv is not UTF-8 and was read as " in caplog.text
    assert "Save it again" in caplog.text


OBJECTS = [{"item": item, "rater": rater, "value": value} for item, rater, value in ROWS]
TASKS = [
    {
        "data": {"item": item},
        "annotations": [
            {
                "completed_by": {"email": rater},
                "result": [{"from_name": "value", "value": {"number": value}}],
            }
        ],
    }
    for item, rater, value in ROWS
]


@pytest.mark.parametrize(
    "text",
    [CSV, *(json.dumps(data, ensure_ascii=False) for data in (OBJECTS, TASKS))],
    ids=["csv", "json", "label studio"],
)
def test_a_guess_is_named_with_the_flag_that_overrules_it(write, text):
    path = write(text, "cp850")
    (note,) = venire.agree(path).notes
    assert "is not UTF-8 and was read as " in note
    assert "--encoding" in note
    named = venire.agree(path, encoding="cp850")
    assert (raters(named), named.notes) == (["José", "Zoë"], ())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_is_no_guess(write, encoding):
    found = venire.agree(write(CSV, encoding))
    assert (raters(found), found.notes) == (["José", "Zoë"], ())


@pytest.mark.parametrize(
    ("encoding", "what", "where"),
    [
        ("klingon", "Unknown encoding 'klingon'.", None),
        ("hex", "Unknown encoding 'hex'.", None),
        ("utf-8", "The file is not utf-8, or is not a table.", "r.csv, line 2"),
        ("gbk", "The file is not gbk, or is not a table.", "r.csv, line 2"),
    ],
)
def test_a_wrong_encoding_is_refused(write, encoding, what, where):
    error = run_cli("agree", write(CSV, "cp1252"), "--encoding", encoding, "--json").json["error"]
    assert (error["what"], error["where"]) == (what, where)


def test_an_audit_takes_one_encoding_for_a_mix_of_files(write):
    ratings = write(CSV.replace("a,", "é,"), "cp850")
    scores = "item,judge,value\né,{0},1\nb,{0},4\n"
    files = [write(scores.format(name), name, f"{name}.csv") for name in ("cp850", "utf-8")]
    found = venire.audit(ratings=ratings, judgments=files, encoding="cp850")
    assert (sorted(found.judges), found.set_aside) == (["cp850", "utf-8"], {})
    assert "utf-8.csv is valid UTF-8, so it was not read as cp850." in found.notes


@pytest.mark.parametrize("through", ["flag", "spec"])
def test_an_import_takes_an_encoding(study, write, through):
    path = write(f"item,rater,pool,liking\n{study.ids[0]},José,us,4\n", "cp850")
    if through == "spec":
        study.edit(ratings=[{"file": str(path), "columns": {"encoding": "cp850"}}]).build()
    else:
        study.build()
        assert run_cli("annotate", "import", study.spec, path, "--encoding", "cp850").code == 0
    assert "josé" in (study.folder / "workspace/raters.csv").read_text("utf-8-sig").lower()


def test_a_spec_with_an_unknown_encoding_is_refused_with_its_line(study):
    study.edit(ratings=[{"file": "r.csv", "columns": {"encoding": "klingon"}}])
    with pytest.raises(InputError, match=r"(?s)Unknown encoding 'klingon'.*venire.yaml, line"):
        venire.Benchmark(study.spec).plan()
