"""Too large an input is refused before it takes memory, and what people really have is not."""

import json
import os
import re
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from tests.support.cli import run_cli
from tests.support.oversized import ods, parquet, write_all, xlsx
from tests.support.paths import ROOT
from tests.support.studies.image_files import QUESTION, FileStudy
from venire import InputError
from venire._util import limits
from venire.readers.table import read_table
from venire.readers.table.load import parse_file

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
from tests.support.cli import run_cli
print(json.dumps([vars(run_cli(*command)) for command in json.load(sys.stdin)]))
"""


def parsed(path):
    return parse_file(path.read_bytes(), path)


def test_the_manual_states_every_limit():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    stated = re.findall(r"^\|[^|]+\| ([\d,]+) \|", page, re.MULTILINE)
    assert stated == [f"{n:,}" for name, n in vars(limits).items() if name.startswith("MAX_")]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_what_is_too_large_is_refused_under_a_memory_cap(tmp_path):
    commands = write_all(tmp_path)
    # Each thread and allocator would reserve address space of its own, by the number of cores.
    lean = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"), "1")
    printed = subprocess.check_output(
        [sys.executable, "-c", CAPPED],
        input=json.dumps(list(commands)),
        cwd=tmp_path,
        env=os.environ | lean | {"PYTHONPATH": str(ROOT), "ARROW_DEFAULT_MEMORY_POOL": "system"},
        text=True,
    )
    for (command, words), result in zip(commands.items(), json.loads(printed), strict=True):
        assert (result["code"], words in result["err"]) == (2, True), (command, result["err"])
        assert re.search(r"where: .*\w\.\w", result["err"]), command


def test_formatting_far_from_the_table_is_no_cell(tmp_path):
    cells = '<c r="A{0}" t="str"><v>{1}</v></c><c r="B{0}" t="str"><v>{2}</v></c>'
    rows = f"<row>{cells.format(1, 'a', 'b')}</row><row>{cells.format(2, 'c', 'c')}</row>"
    (tmp_path / "t.xlsx").write_bytes(xlsx(rows + '<row><c r="XFD1048576" s="0"/></row>'))
    filled = (1, ("a", 1), ("b", 1), (None, 16_382)), (1, ("c", 2), (None, 16_382))
    (tmp_path / "t.ods").write_bytes(ods(*filled, (1_048_574, (None, 16_384))))
    for name in ("t.xlsx", "t.ods"):
        assert read_table(tmp_path / name).cells.to_dict("list") == {"a": ["c"], "b": ["c"]}


def test_brackets_in_a_text_are_no_nesting(tmp_path):
    texts = ["[" * 99, '\\"' + "{" * 99, "\\", "[" * 99]
    (tmp_path / "t.json").write_text(json.dumps([{"a": text} for text in texts]))
    assert read_table(tmp_path / "t.json").cells["a"].tolist() == texts


def test_parquet_is_measured_whatever_its_columns_hold(tmp_path):
    frame = pd.DataFrame(
        {
            "words": pd.Categorical(["a", None]),
            "numbers": pd.Categorical([1, 2]),
            "nothing": pd.Categorical([None, None]),
            "lists": [["x", "y"], []],
            "objects": [{"b": "z"}, None],
        }
    )
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=1)
    rows = read_table(tmp_path / "t.parquet").cells.to_numpy().tolist()
    assert rows == [["a", "1", "", '["x", "y"]', "z"], ["", "2", "", "[]", ""]]


def test_a_million_ratings_and_a_wide_survey_pass(tmp_path):
    (tmp_path / "long.csv").write_text("item,rater,pool,question,value\n" + "i,r,p,q,1\n" * 10**6)
    assert parsed(tmp_path / "long.csv").cells.shape == (10**6, 5)
    header = ",".join(f"img{n}" for n in range(2000))
    (tmp_path / "wide.csv").write_text(header + ("\n" + "3," * 1999 + "3") * 20)
    assert parsed(tmp_path / "wide.csv").cells.shape == (20, 2000)


def test_the_finest_scale_is_never_written_out(tmp_path):
    question = QUESTION | {"scale": [1, limits.MAX_NUMBER]}
    study = FileStudy(tmp_path, 3, pools={"us": {"raters": 5}}, questions={"liking": question})
    study.build()
    assert study.annotate.export().tasks == 30
    assert study.annotate.simulate().ratings == 30
    assert not study.blocking()


def test_too_many_ratings_are_neither_sent_out_nor_simulated(tmp_path):
    pools = {f"p{n}": {"raters": limits.MAX_RATERS} for n in range(60)}
    study = FileStudy(tmp_path, 1, pools=pools)
    study.build()
    for command in ("export", "simulate"):
        result = run_cli("annotate", command, tmp_path)
        assert (result.code, "10,000,000 ratings to collect" in result.err) == (2, True)


def test_a_dataset_on_the_hub_meets_the_limits(hub, tmp_path):
    card = "---\ndataset_info:\n  splits:\n  - name: train\n    num_examples: 20000000\n---\n"
    files = {"data/train-00000-of-00001.parquet": parquet(image=["a"]), "README.md": card.encode()}
    hub.add("lab/vast", files)
    study = FileStudy(tmp_path, 0, images={"hub": {"repo": "lab/vast", "revision": "main"}})
    with pytest.raises(InputError, match="10,000,000 rows") as refusal:
        study.build()
    assert "`limit`" in refusal.value.fix


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_is_read_in_each_encoding_of_text(tmp_path, encoding):
    path, options = tmp_path / "t.parquet", {"use_dictionary": False}
    pd.DataFrame({"item": ["a", "b"]}).to_parquet(
        path, column_encoding={"item": encoding}, **options
    )
    assert read_table(path).cells["item"].tolist() == ["a", "b"]


def test_another_programs_part_does_not_spoil_a_workbook(tmp_path):
    pd.DataFrame({"item": ["a"], "value": [1]}).to_excel(path := tmp_path / "t.xlsx", index=False)
    with zipfile.ZipFile(path, "a") as book:
        book.writestr("customXml/item1.xml", '<?xml version="1.0" encoding="GB2312"?><a/>')
    assert read_table(path).cells["item"].tolist() == ["a"]
