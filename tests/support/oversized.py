"""Small files that stand for far too much, each with a command that reads it and its refusal."""

import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.images import raw_png

SHEET = "xl/worksheets/sheet1.xml"
SPEC = """\
name: tiny
version: 1.0.0
pools: {us: {language: en}}
questions: {liking: {scale: [1, 5], text: How good?}}
"""
FOLDER = SPEC + "images: {folder: .}\n"


def xlsx(rows, shared=None, unpacked=None):
    """A workbook whose sheet holds this XML. `unpacked` is the size that the archive gives it."""
    openpyxl.Workbook().save(blank := io.BytesIO())
    with zipfile.ZipFile(blank) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts[SHEET] = f'<worksheet><dimension ref="A1"/><sheetData>{rows}</sheetData></worksheet>'
    if shared:
        parts["xl/sharedStrings.xml"] = f"<sst><si><t>{shared}</t></si></sst>"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
        archive.getinfo(SHEET).file_size = unpacked or archive.getinfo(SHEET).file_size
    return file.getvalue()


def ods(*rows):
    """Each row is how often it repeats, then its cells: a text or None, and how often."""

    def cell(text, times):
        filled = f' office:value-type="string"><text:p>{text}</text:p>' if text else ">"
        return (
            f'<table:table-cell table:number-columns-repeated="{times}"{filled}</table:table-cell>'
        )

    body = "".join(
        f'<table:table-row table:number-rows-repeated="{times}">'
        f"{''.join(cell(*one) for one in cells)}</table:table-row>"
        for times, *cells in rows
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        sheet = f'<table:table table:name="Sheet1">{body}</table:table>'
        archive.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    return file.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO(), store_schema=False, compression="zstd")
    return file.getvalue()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def tables():
    """By file name: the content or the size of a file of zeros, and words of the refusal."""
    one = "<c><v>1</v></c>"
    shared = '<row><c r="A{}" t="s"><v>0</v></c></row>'
    flat = dict.fromkeys(("annotation_id", "annotator", "created_at", "lead_time", "id"), 1)
    long_text = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int8), ["x" * 100_000])
    return {
        "huge.csv": (2**31, "1,000,000,000 bytes"),
        "packed.csv.gz": (gzip.compress(bytes(2**22)) * 500, "bytes when unpacked"),
        "one line.csv": (",".join(map(str, range(10**6))), "100,000 columns"),
        "wide below.csv": ("title\n" + "a," * 10**6, "100,000 columns"),
        "tall.csv": ("a\n" * (10**7 + 1), "10,000,000 rows"),
        "hollow.csv": ("a," * 20_000 + "\n" * 100_000 + "b", "50,000,000 cells"),
        "corner.xlsx": (
            xlsx('<row><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>'),
            "row 1048576, column 16384",
        ),
        "unnumbered.xlsx": (
            xlsx(f'<row>{one}</row><row r="999999">{"<c/>" * 9999}{one}</row>'),
            "20,000,000 cells",
        ),
        "packed.xlsx": (xlsx("", unpacked=2**31 - 1), "bytes when unpacked"),
        "shared.xlsx": (
            xlsx("".join(shared.format(n) for n in range(1, 50_000)), shared="x" * 32_000),
            "bytes when unpacked",
        ),
        "repeated.ods": (ods((90_000, ("a", 1000))), "20,000,000 cells"),
        "repeated text.ods": (ods((1000, ("a" * 32_000, 100))), "bytes when unpacked"),
        "tall.parquet": (parquet(item=pa.nulls(10**7 + 1)), "10,000,000 rows"),
        "text.parquet": (parquet(item=long_text), "bytes when unpacked"),
        "deep.json": ('{"a":' * 900 + "1" + "}" * 900, "30 levels of nesting"),
        "deeper.json": ("[" * 10**6, "30 levels of nesting"),
        "many.json": ("[" + "{}," * 10**7 + "{}]", "10,000,000 objects and lists"),
        "sparse.jsonl": (lines({n: 1} for n in range(20_000)), "50,000,000 cells"),
        "sparse inside.json": (
            lines([{"a": [{n: 1} for n in range(20_000)], "b": [{}]}]),
            "50,000,000 cells",
        ),
        "sparse export.jsonl": (lines(flat | {n: 1} for n in range(10_000)), "50,000,000 cells"),
    }


def specs():
    laughs = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    tower = [f"a{n + 1}: &a{n + 1} [*a{n}]" for n in range(2000)]
    scenes = "name: a\nversion: 1.0.0\nprobes: {scenes: [{kind: bar, count: 100000}]}"
    return {
        "huge.yaml": (2**31, "20,000,000 bytes"),
        "aliases.yaml": ("\n".join(["a0: &a0 [x]", *laughs]), "1,000,000 values"),
        "long alias.yaml": (f"a: &a {'x' * 10**6}\nb: [{'*a,' * 9999}]", "20,000,000 characters"),
        "deep.yaml": ("a: " + "[" * 100, "30 levels of nesting"),
        "deep alias.yaml": ("\n".join(["a0: &a0 [x]", *tower]), "30 levels of nesting"),
        "listed.yaml": (SPEC + "images: {folder: ., items: corner.xlsx}", "20,000,000 cells"),
        "long list.yaml": (SPEC + "images: {folder: ., items: list.csv}", "1,000,000 values"),
        "scale.yaml": (FOLDER.replace("[1, 5]", "[-1e308, 1e308]"), "'scale' is too large"),
        "step.yaml": (FOLDER.replace("[1, 5]", "[1, 5], step: 1e-320"), "1,000,000,000 steps"),
        "raters.yaml": (FOLDER.replace("en}", "en, per_item: 999999999}"), "equal to 100000"),
        "scenes.yaml": (scenes, "100,000 scenes"),
    }


def write_all(folder):
    """Write the files, and give each command with words of its refusal."""
    files = tables() | specs()
    files |= {
        "list.csv": ("file,item\n" + "a,b\n" * 400_000, ""),
        "counts.csv": ("item,yes,no\na,40000000,2\nb,1,3\n", ""),
        "fine.csv": ("item,rater,value\na,x,1\na,y,2\nb,x,3\nb,y,3\n", ""),
        "vast/vast.png": (raw_png(60_000, 60_000, 8, 2, b""), ""),
        "strip.png": (raw_png(1, 40_000_000, 8, 0, b""), ""),
        "vast/venire.yaml": (FOLDER, ""),
    }
    for name, (content, _) in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        with (folder / name).open("wb") as file:
            if isinstance(content, int):
                file.truncate(content)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
    commands = {
        ("plan" if name.endswith(".yaml") else "agree", name): words
        for name, (_, words) in files.items()
        if words
    }
    return commands | {
        ("agree", "counts.csv", "--shape=counts"): "10,000,000 ratings",
        ("audit", "--ratings=fine.csv", "--judgments=corner.xlsx"): "20,000,000 cells",
        ("annotate", "import", "vast", "hollow.csv", "--mean=m"): "50,000,000 cells",
        ("match", "vast/vast.png", "vast/vast.png"): "80,000,000 pixels",
        ("match", "strip.png", "strip.png"): "65,500 pixels",
    }
