"""Whatever a file of ratings, norms or judgments holds, it is read right or refused."""

import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support.mutations import damaged, examples, mutated
from tests.support.oversized import ods, parquet, xlsx
from tests.support.paths import EXPORTS
from tests.support.reading import read_judgments, read_norms, read_ratings
from venire import InputError
from venire.readers.options import JudgmentOptions, RatingOptions

pytestmark = pytest.mark.slow

NAMES = ("us.json", "stars.json", "us.snapshot-expanded.json", "cn.min.json", "stars.min.json")
TASKS = [json.loads((EXPORTS / name).read_bytes())[:2] for name in NAMES]
for task in (task for tasks in TASKS for task in tasks if "annotations" in task):
    del task["annotations"][2:]

RATINGS = [("a", "x", 1), ("a", "y", 2), ("b", "x", 3), ("b", "y", 5)]
ROWS = [{"item": item, "rater": rater, "value": value} for item, rater, value in RATINGS]
FRAME = pd.DataFrame(ROWS)
LAYOUTS = [json.loads(FRAME.to_json(orient=form)) for form in ("split", "columns", "records")]
LAYOUTS += [
    FRAME.to_dict("list"),
    [
        {"item": "a", "rater": ["x", "y"], "value": [1, 2]},
        {"item": "b", "rater": ["x", "y"], "value": [3, 5]},
    ],
]
NORMS = [{"item": item, "pool": "us", "mean": 2.5, "sd": 1, "n": 9} for item in "ab"]
JUDGE = {"judge": "j", "condition": "c", "sample": 1, "outcome": "ok", "examples": 0, "value": 1}
JUDGMENTS = [
    JUDGE | {"item": "a", "question": "fit", "language": "en"},
    JUDGE | {"item": "a", "question": "land", "value": "us"},
    JUDGE | {"item": "p", "task": "grounding", "view": "image", "text": "clean", "edit": "e"},
    JUDGE | {"item": "t", "task": "ranking", "text": "correct", "order": "ABC"},
]
QUESTIONS = {"fit": {}, "land": {1.0: "us", 2.0: "cn"}}


def written(folder, content, name="r.json"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def also_on(samples, **others):
    """Run a property on each sound sample too, which no reader may refuse."""

    def decorate(test):
        for sample in samples:
            test = example(data=sample, **others)(test)
        return test

    return decorate


def exported_ratings(annotations):
    """From (item, rater, answers) in order of time. Each rater's last that answers counts."""
    last = {(item, str(rater)): answers for item, rater, answers in annotations if answers}
    # Stars come as JSON, and a choice may have a label. The first digit is the rating.
    return sorted(
        (*key, int(next(filter(str.isdigit, str(answer)))))
        for key, answers in last.items()
        for answer in answers
    )


def ratings_in_tasks(tasks):
    return exported_ratings(
        (
            task["data"]["item_id"],
            author["email"] if isinstance(author := entry["completed_by"], dict) else author,
            [result["value"] for result in entry["result"]],
        )
        for task in tasks
        for entry in task["annotations"]
    )


def ratings_in_flat(rows):
    return exported_ratings(
        (row["item_id"], row["annotator"], [row[q] for q in row if q[0] == "q" and row[q]])
        for row in sorted(rows, key=lambda row: row["updated_at"])
    )


def check_ratings(path, expected):
    """A sound file, for which `expected` is not None, must be read exactly."""
    try:
        file = read_ratings([path], RatingOptions())
    except InputError:
        assert expected is None
        return None
    assert (file.rows[["item", "answer"]] != "").all().all()
    assert not np.isinf(file.rows["value"]).any()
    assert file.where(file.rows.index[-1]).encode().startswith(path.name.encode())
    found = sorted(file.rows[["item", "rater", "value"]].itertuples(index=False, name=None))
    assert expected in (None, found)
    return found


SOUND_JSON = {json.dumps(data): RATINGS for data in LAYOUTS} | {
    json.dumps(tasks): (ratings_in_tasks if "data" in tasks[0] else ratings_in_flat)(tasks)
    for tasks in TASKS
}


@examples(40)
@also_on(TASKS + LAYOUTS)
@given(data=mutated(*TASKS, *LAYOUTS))
def test_any_json_gives_ratings_or_an_input_error(tmp_path, data):
    found = check_ratings(written(tmp_path, data), SOUND_JSON.get(json.dumps(data)))
    if found and isinstance(data, list):
        assert all(tuple(row.values()) in found for row in ROWS if row in data)


def as_workbook(frame):
    frame.to_excel(file := io.BytesIO(), index=False)
    return file.getvalue()


CELLS = b"".join(
    b'<row r="%d"><c r="A%d" t="s"><v>0</v></c><c t="str"><v>value</v></c></row>' % (n, n)
    for n in (1, 2)
)
EXPORTED = [(EXPORTS / name).read_bytes() for name in ("cn.csv", "stars.csv")]
FILES = {data: ratings_in_flat(csv.DictReader(io.StringIO(data.decode()))) for data in EXPORTED}
FILES[parquet(**FRAME.to_dict("list"))] = FILES[FRAME.to_parquet()] = RATINGS
FILES[gzip.compress(FRAME.to_csv().encode(), mtime=0)] = RATINGS
FILES[ods((1, ("item", 1), ("value", 1)), (2, ("4", 2)))] = [("4", "", 4)] * 2


@examples(60)
@also_on(FILES)
@given(data=damaged(*FILES) | damaged(CELLS).map(lambda xml: xlsx(xml.decode("latin-1"), "item")))
def test_a_damaged_file_gives_ratings_or_an_input_error(tmp_path, data):
    found = check_ratings(written(tmp_path, data, "r"), FILES.get(data))
    if data.startswith(b"\x1f\x8b"):  # gzip has a checksum, so no damage may get through
        assert found in (None, RATINGS)


@examples(20)
@also_on([NORMS])
@given(data=mutated(NORMS))
def test_any_norms_are_sound_or_refused(tmp_path, data):
    try:
        rows = read_norms(written(tmp_path, data), RatingOptions()).rows
    except InputError:
        assert data != NORMS
        return
    assert (np.isfinite(rows["mean"]) & rows["sd"].ge(0) & rows["n"].ge(1)).all()
    found = rows[list(NORMS[0])].to_dict("records")
    assert all(row in found for row in NORMS if row in data)


@examples(20)
@also_on([JUDGMENTS], scale=None)
@given(data=mutated(JUDGMENTS), scale=st.sampled_from([None, (0, 1)]))
def test_any_judgments_have_a_value_or_a_reason_or_are_refused(tmp_path, data, scale):
    options = JudgmentOptions(judge_scale=scale)
    try:
        rows = read_judgments(written(tmp_path, data), options, QUESTIONS).judgments
    except InputError:
        assert data != JUDGMENTS
        return
    assert np.isfinite(rows["value"]).equals(rows["outcome"].eq("ok"))
    found = rows[["item_id", "judge", "question", "value"]].to_numpy().tolist()
    for row in JUDGMENTS:
        assert (
            row not in data or [row["item"], "j", row.get("question", row.get("task")), 1] in found
        )


def test_a_judges_question_is_matched_as_a_raters_is(tmp_path):
    rows = [JUDGE | {"item": name, "question": name} for name in ("fit.", "ｆｉｔ", "FIT")]
    read = read_judgments(written(tmp_path, rows), JudgmentOptions(), QUESTIONS)
    assert set(read.judgments["question"]) == {"fit"}


def as_export(frame):
    def annotation(number, row):
        result = {"from_name": "value", "value": {"number": row["value"]}}
        return {"id": number, "completed_by": {"email": row["rater"]}, "result": [result]}

    tasks = [
        {"data": {"item": item}, "annotations": [annotation(*row) for row in rows.iterrows()]}
        for item, rows in frame.groupby("item")
    ]
    return json.dumps(tasks).encode()


WRITERS = [as_export, as_workbook, pd.DataFrame.to_parquet]
WRITERS += [
    lambda frame: frame.to_csv(index=False).encode(),
    lambda frame: frame.to_csv(index=False, sep=";", decimal=",").encode("utf-8-sig"),
    lambda frame: frame.to_csv(index=False, sep="\t").encode("utf-16"),
    lambda frame: frame.to_json(orient="records", lines=True).encode(),
]
IDS = st.text("a07 .,;\t\"'\\[é饺", min_size=1, max_size=4).map(str.strip).filter(bool)
IDS |= st.sampled_from(["NA", "null", "1e3", "007", "7.0"])
SCORES = st.dictionaries(st.tuples(IDS, IDS), st.integers(-8, 400), min_size=2, max_size=5)


@examples(15)
@given(SCORES, st.sampled_from(WRITERS))
def test_ratings_and_judgments_read_back_from_every_format(tmp_path, scores, write):
    rows = sorted((item, rater, quarters / 4) for (item, rater), quarters in scores.items())
    frame = pd.DataFrame(rows, columns=["item", "rater", "value"])
    path = written(tmp_path, write(frame), "r")
    found = read_ratings([path], RatingOptions()).rows[["item", "rater", "value"]]
    assert sorted(found.itertuples(index=False, name=None)) == rows
    if write is not as_export:
        found = read_judgments(path, JudgmentOptions(judge="rater"), {}).judgments
        assert list(zip(found["item_id"], found["judge"], found["value"], strict=True)) == rows
