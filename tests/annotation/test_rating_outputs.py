"""People rate outputs: sides, blinding, crowd sheets and free text."""

import json
import re
from collections import Counter

import pandas as pd
import pytest

import venire
from tests.support.files import files_of
from tests.support.label_studio_server import result_of
from tests.support.studies.folder import StudyFolder
from tests.support.studies.outputs import (
    BETTER,
    STRENGTH,
    WHY,
    OutputStudy,
    battles,
    qualities,
    quality_lead,
    quality_of_image,
)
from venire import InputError
from venire.workspace.records.annotation import TASKS

pytestmark = pytest.mark.slow


def built(tmp_path, **keys):
    study = OutputStudy(tmp_path / "study", **keys)
    study.build()
    return study


def tasks_of(study):
    with study.workspace() as workspace:
        return list(workspace.records(TASKS).values())


def filled_sheets(folder, answer):
    """Each batch as often as it is needed, with the answers that `answer(row)` gives."""
    sheets = []
    for batch in pd.read_csv(folder / "batches.csv").itertuples():
        sheet = pd.read_csv(folder / batch.batch, dtype=str, keep_default_na=False)
        for _ in range(batch.raters_needed):
            given = pd.DataFrame([answer(row) for row in sheet.to_dict("records")])
            sheets.append(sheet.assign(rater=f"worker{len(sheets)}", **given))
    return pd.concat(sheets, ignore_index=True)


def better_side(row):
    if dictated := re.search("“(.+)”", row["text_1"]):
        return {"better": {"1": "first", "2": "second"}.get(dictated[1], dictated[1])}
    (one,), (two,) = qualities(row["response_1"]), qualities(row["response_2"])
    return {"better": "first" if one > two else "second"}


@pytest.mark.parametrize("pool", [{"raters": 4}, {"raters": 7, "per_item": 3}])
def test_each_item_and_each_rater_gets_both_orders_evenly_and_no_model_name(tmp_path, pool):
    study = built(tmp_path, pools={"us": pool})
    study.annotate.export(tmp_path / "out")
    tasks = tasks_of(study)
    for key, most in (("item_id", pool.get("per_item", 0) % 2), ("slot", 3)):
        lean = Counter()
        for task in tasks:
            lean[getattr(task, key)] += 1 if task.order == "a,b" else -1
        assert max(map(abs, lean.values())) <= most
    sent = str(files_of(tmp_path / "out"))
    assert "Quality" in sent
    assert not re.search("|".join([*STRENGTH, "q0", "a,b", "b,a", "response_a"]), sent)


def test_a_crowd_votes_on_positions_and_the_stored_vote_names_the_output(tmp_path):
    study = built(tmp_path, pools={"us": {"per_item": 4}}, annotation={"attention_checks": 2})
    study.annotate.export(tmp_path / "out", format="csv", batch_size=12)
    assert not re.search("|".join([*STRENGTH, "q0"]), str(files_of(tmp_path / "out")))
    filled_sheets(tmp_path / "out", better_side).to_csv(tmp_path / "results.csv", index=False)
    study.annotate.import_ratings(tmp_path / "results.csv")
    ratings = study.table("ratings")
    checks, votes = ratings.query("role == 'attention'"), ratings.query("role == 'normal'")
    assert len(checks) == 24
    assert checks["value"].eq(checks["expected"]).all()
    truth = {row["id"]: "ab"[quality_lead(row) < 0] for row in study.rows}
    assert votes["choice"].eq(votes["item_id"].map(truth)).all()
    assert set(votes.groupby(["item_id", "order"]).size()) == {2}
    assert study.annotate.import_ratings(tmp_path / "results.csv").added == 0
    assert study.gates()["position_bias/better/us"].value.value == pytest.approx(0.5)


def test_a_crowd_sheet_names_the_images_by_position(tmp_path):
    study = OutputStudy(tmp_path / "study", battles(3), pools={"us": {"per_item": 2}})
    truth = {row["id"]: "ab"[quality_lead(row) < 0] for row in study.rows}
    study.with_images().build()
    out = tmp_path / "out"
    study.annotate.export(out, format="csv")

    def answer(row):
        one, two = (quality_of_image((out / row[f"image_{n}"]).read_bytes()) for n in "12")
        return {"better": "first" if one > two else "second"}

    study.annotate.import_ratings(filled_sheets(out, answer))
    votes = study.table("ratings")
    assert len(votes) == 18
    assert votes["choice"].eq(votes["item_id"].map(truth)).all()


def test_a_side_is_no_answer_where_it_does_not_say_which_output(tmp_path):
    study = built(tmp_path, pools={"us": {"per_item": 2}})
    with pytest.raises(InputError, match="'first' is no answer to 'better'"):
        study.annotate.import_ratings(study.votes().assign(value="first"))
    study.annotate.export(tmp_path / "out", format="csv")
    with pytest.raises(InputError, match="which takes one of first, tie, second"):
        study.annotate.import_ratings(filled_sheets(tmp_path / "out", lambda _: {"better": "left"}))


def test_a_rater_who_saw_both_orders_counts_once(tmp_path):
    study = built(tmp_path)
    votes = study.votes(raters=2)
    other = votes.assign(order=votes["order"].map({"a,b": "BA", "b,a": "AB"}))
    for part in (votes, other, pd.concat([other, votes])):
        study.annotate.import_ratings(part)
    assert Counter(study.table("ratings")["role"]) == {"normal": 72, "repeat": 72}


COMMENTS = ["=1+1, <b>so</b>\n  indented", "NA", "", "5"]


@pytest.fixture
def commented(tmp_path):
    study = built(tmp_path, rows=battles(4), questions=BETTER | WHY, pools={"us": {"per_item": 2}})
    study.annotate.export(tmp_path / "out", format="csv")
    sheets = filled_sheets(tmp_path / "out", better_side)
    sheets.assign(why=COMMENTS * 6).to_csv(tmp_path / "results.csv", index=False)
    study.annotate.import_ratings(tmp_path / "results.csv")
    return study


def test_free_text_is_kept_as_written_and_an_optional_question_leaves_nothing_to_do(commented):
    assert Counter(commented.table("comments")["text"]) == dict.fromkeys(filter(None, COMMENTS), 6)
    assert set(commented.table("ratings")["question"]) == {"better"}
    assert commented.gates()["coverage/us"].status == "pass"
    assert commented.annotate.export(commented.folder / "again", format="csv").tasks == 0


def test_label_studio_marks_an_optional_question(tmp_path):
    study = built(tmp_path, rows=battles(2), questions=BETTER | WHY)
    study.annotate.export(tmp_path / "out")
    config = min((tmp_path / "out").rglob("config.xml")).read_text("utf-8")
    assert config.count('"(optional)"') == 1
    assert config.index("$text_2") < config.index("(optional)")


def test_free_text_is_released_only_if_the_spec_says_so(commented, tmp_path):
    quiet = commented.waive_blocking().release().path
    for file in (path for path in quiet.rglob("*") if path.is_file()):
        text = pd.read_parquet(file).to_csv() if file.suffix == ".parquet" else file.read_text()
        assert "1+1" not in text, file
    assert "free text, which is not released (optional)" in (quiet / "README.md").read_text()

    questions = BETTER | {"why": WHY["why"] | {"release_text": True}}
    release = commented.edit(version="1.1.0", questions=questions).release().path
    assert venire.verify(release).passed
    assert len(venire.Benchmark(release).table("comments")) == 18
    keys = {key: value for key, value in commented.data.items() if key != "items"}
    later = StudyFolder(tmp_path / "later", **keys | {"base": str(release), "version": "1.2.0"})
    later.build()
    assert later.table("comments").equals(commented.table("comments"))
    assert venire.verify(later.release().path).passed


def test_released_free_text_may_not_name_a_rater(tmp_path):
    study = built(tmp_path, questions=BETTER | {"why": WHY["why"] | {"release_text": True}})
    votes = study.votes()
    signed = votes[:1].assign(question="why", value="Ask me: us0@example.org")
    study.annotate.import_ratings(pd.concat([votes, signed]))
    with pytest.raises(InputError, match="comments"):
        study.release()


def test_a_withdrawn_raters_free_text_is_not_released(commented):
    gone = commented.pseudonym("worker0")
    commented.edit(exclude={"withdrawn": {gone: "Asked for it."}})
    assert set(commented.table("comments")["rater"]) == {commented.pseudonym("worker1")}


def test_a_merge_brings_a_co_authors_votes_orders_and_free_text(tmp_path):
    study = built(tmp_path, questions=BETTER | WHY)
    twin, votes = study.copy(tmp_path / "twin"), study.votes()
    study.annotate.import_ratings(votes[::2])
    said = votes[1:2].assign(question="why", value="It is shorter.")
    twin.annotate.import_ratings(pd.concat([votes[1::2], said]))
    study.merge(twin.folder)
    assert Counter(study.table("ratings")["order"]) == {"a,b": 72, "b,a": 72}
    assert list(study.table("comments")["text"]) == ["It is shorter."]


def test_a_response_stays_text_in_label_studio(tmp_path):
    row = battles(1)[0] | {"response_a": '<img src=x onerror="alert(1)"> $text_1 &amp;'}
    built(tmp_path, rows=[row]).annotate.export(tmp_path / "out")
    (task,) = json.loads(next((tmp_path / "out").rglob("tasks.json")).read_bytes())
    assert (
        "&lt;img src=x onerror=&quot;alert(1)&quot;&gt; $text_1 &amp;amp;" in task["data"]["parts"]
    )


def test_a_comment_that_its_rater_deleted_stops_counting(tmp_path):
    study = built(tmp_path, rows=battles(1), questions=BETTER | WHY, pools={"us": {"raters": 1}})
    study.annotate.export(tmp_path / "out")
    tasks = json.loads(next((tmp_path / "out").rglob("tasks.json")).read_bytes())

    def export(day, comment):
        result = result_of({"better": "tie"})
        result += [{"from_name": "why", "type": "textarea", "value": {"text": [comment]}}] * bool(
            comment
        )
        given = {"result": result, "completed_by": 2, "updated_at": f"2026-01-0{day}T10:00:00Z"}
        rated = [
            one | {"id": n, "project": 1, "annotations": [given | {"id": n}]}
            for n, one in enumerate(tasks, 1)
        ]
        (path := tmp_path / f"project-{day}.json").write_text(json.dumps(rated))
        study.annotate.import_ratings(path)
        return set(study.table("comments")["text"])

    assert [export(*one) for one in ((2, "Oops"), (1, ""), (3, ""), (2, "Oops"), (4, "So"))] == [
        {"Oops"},
        {"Oops"},
        set(),
        set(),
        {"So"},
    ]
    assert len(study.table("ratings")) == 3
