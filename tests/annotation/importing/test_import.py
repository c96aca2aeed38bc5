import os
from pathlib import Path

import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.files import files_of
from tests.support.images import make_image
from tests.support.studies.image_files import QUESTION, FileStudy
from venire import InputError

pytestmark = pytest.mark.slow


@pytest.fixture
def built(study):
    study.build()
    return study


def saved(study, frame, name="ratings.csv"):
    frame.to_csv(study.folder / name, index=False)
    return study.folder / name


def norms(**changes):
    rows = {"item": ["g00-us", "g00-cn"], "pool": "us", "mean": [2.5, 4], "sd": [1, 0.5], "n": 20}
    return pd.DataFrame(rows | changes)


@pytest.mark.parametrize(
    ("column", "value", "what"),
    [
        ("value", 6, "'6' is no answer to 'liking', which takes 1 to 5"),
        ("value", 2.5, "in steps of 1"),
        ("value", "good", "'good' is no answer"),
        ("item", "g03-uss", "Did you mean 'g03-us'"),
        ("pool", "jp", "no pool 'jp'"),
        ("question", "linking", "Did you mean 'liking'"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(built, column, value, what):
    frame = built.ratings().astype(object)
    frame.loc[30, column] = value
    with pytest.raises(InputError) as raised:
        built.annotate.import_ratings(saved(built, frame))
    assert what in str(raised.value)
    assert "ratings.csv, row 32" in str(raised.value)
    assert built.table("ratings").empty
    assert not (built.folder / "workspace" / "raters.csv").exists()


def test_a_conflict_within_a_file_or_with_an_earlier_one_is_refused(built):
    frame = built.ratings()
    other = frame.head(1).assign(value=frame["value"][0] % 5 + 1)
    with pytest.raises(InputError, match="row 242"):
        built.annotate.import_ratings(saved(built, pd.concat([frame, other])))
    built.annotate.import_ratings(frame.head(5))
    with pytest.raises(InputError, match=r"(?s)already has another answer.*more\.csv, row 3"):
        built.annotate.import_ratings(saved(built, pd.concat([frame.tail(1), other]), "more.csv"))
    assert len(built.table("ratings")) == 5


def test_importing_twice_changes_nothing(built):
    frame = built.ratings().astype(object)
    frame.loc[0, "value"] = "N/A"
    first = built.annotate.import_ratings(saved(built, frame))
    before = files_of(built.folder / "workspace" / "files")
    second = built.annotate.import_ratings(saved(built, frame, "copy.csv"))
    assert (first.added, second.added, second.already_there) == (239, 0, 239)
    assert files_of(built.folder / "workspace" / "files") == before
    assert built.table("outcomes")[["outcome", "count"]].to_numpy().tolist() == [["missing", 1]]


def test_answers_may_be_labels_or_choices_and_items_may_be_file_names(study):
    labels = {"en": {"1": "Bad", "5": "Good"}, "zh": {"5": "好"}}
    origin = {"choices": ["us", "cn"], "text": "Where?", "labels": {"zh": {"cn": "中国"}}}
    study.edit(
        images={"folder": "images"},
        questions={"liking": QUESTION | {"labels": labels}, "origin": origin},
    ).build()
    frame = pd.DataFrame(
        {
            "item": "g00_us.png",
            "rater": ["a", "b"],
            "pool": "CN",
            "liking": ["bad", "好"],
            "origin": ["US", "中国"],
        }
    )
    study.annotate.import_ratings(frame)
    ratings = study.table("ratings")
    assert sorted(ratings.query("question == 'liking'")["value"]) == [1, 5]
    assert sorted(
        zip(*ratings.query("question == 'origin'")[["choice", "value"]].to_numpy().T, strict=True)
    ) == [("cn", 2), ("us", 1)]


def test_a_plain_id_is_refused_once_the_item_has_had_several_versions(built):
    make_image("new").save(built.file("g00", "us"))
    built.build()
    one = built.ratings().head(1)
    with pytest.raises(InputError, match="plain id"):
        built.annotate.import_ratings(one)
    versions = pd.read_csv(built.folder / "reports" / "versions.csv").query("item_id == 'g00-us'")
    for current, stale in (("no", 1), ("yes", 0)):
        (version,) = versions.loc[versions["current"] == current, "version"]
        assert built.annotate.import_ratings(one.assign(item=version)).stale == stale
    assert sorted(built.table("ratings")["status"]) == ["ok", "stale"]


def test_only_the_rounds_that_the_spec_lists_count_and_nobody_counts_twice(built):
    pilot = built.annotate.import_ratings(
        built.ratings(lambda pool, item: 1, noise=0), round="pilot"
    )
    assert "counts only once" in pilot.notes[0]
    built.annotate.import_ratings(built.ratings(lambda pool, item: 4, noise=0).head(200))
    assert built.assembled().ratings["value"].value_counts().to_dict() == {4: 200}
    built.edit(rounds=["pilot", "main"])
    assert built.assembled().ratings["value"].value_counts().to_dict() == {4: 200, 1: 40}


def test_simulated_ratings_say_so_and_give_way_to_real_ones(built):
    assert built.annotate.simulate().counts
    validation = built.validate()
    assert validation.simulated
    assert built.table("ratings")["simulated"].all()
    for page in (validation.report, validation.summary, built.release().path / "README.md"):
        assert "are simulated" in page.read_text("utf-8")

    built.annotate.import_ratings(built.ratings().head(10))
    assert not built.annotate.simulate().counts
    assert not built.validate().simulated
    assert len(built.table("ratings")) == 10
    with pytest.raises(InputError, match="kept for simulated"):
        built.annotate.import_ratings(built.ratings(), round="simulated")


def test_norms_import_once(built):
    path = saved(built, norms())
    assert [built.annotate.import_ratings(path).added for _ in range(2)] == [2, 0]
    assert built.table("norms").set_index("item_id")["mean"].to_dict() == {
        "g00-us": 2.5,
        "g00-cn": 4,
    }
    with pytest.raises(InputError, match="both single ratings and norms"):
        built.annotate.import_ratings(built.ratings())


def test_norms_may_come_as_a_dataframe(built):
    assert built.annotate.import_ratings(norms()).table == "norms"


@pytest.mark.parametrize(
    ("changes", "what"),
    [({"mean": [2, 5.5]}, "outside 1 to 5"), ({"mean": [2, 5], "sd": [1, 1.9]}, "this SD")],
)
def test_impossible_norms_are_named(built, changes, what):
    with pytest.raises(InputError, match=rf"(?s){what}.*row 3"):
        built.annotate.import_ratings(saved(built, norms(**changes)))
    assert built.table("norms").empty


def test_nothing_is_imported_before_a_build(study):
    with pytest.raises(InputError, match="venire build"):
        venire.Benchmark(study.folder).annotate.import_ratings(study.ratings())


def test_an_id_that_is_someone_elses_pseudonym_is_refused(built):
    built.annotate.import_ratings(built.ratings())
    taken = built.pseudonym("person1@us.example.org")
    with pytest.raises(InputError, match=f"other raters' pseudonyms: {taken}"):
        built.annotate.import_ratings(built.ratings().head(1).assign(rater=taken))


def test_one_email_in_two_pools_is_pointed_out(built):
    imported = built.annotate.import_ratings(built.ratings(raters=1).assign(rater="a@example.org"))
    cn, us = sorted(set(built.table("ratings")["rater"]))
    assert f"{cn} and {us} are one person" in imported.notes[-1]


def test_a_crowd_worker_in_a_second_batch_keeps_their_first_answers(built, tmp_path):
    built.edit(pools={"us": {"per_item": 2}}, annotation={"attention_checks": 1})
    for turn, answer in (("first", 2), ("second", 4)):
        built.annotate.export(format="csv", batch_size=6 * answer, out=tmp_path / turn)
        sheets = pd.concat(map(pd.read_csv, sorted((tmp_path / turn / "us").glob("batch-*.csv"))))
        filled = sheets[["item"]].assign(rater="worker", liking=answer)
        built.annotate.import_ratings(filled)
        assert built.annotate.import_ratings(filled).added == 0
    ratings = built.table("ratings")
    assert set(ratings["status"]) == {"ok"}
    assert ratings.groupby(["role", "value"]).size().to_dict() == {
        ("normal", 2): 24,
        ("repeat", 4): 24,
        ("attention", 2): 2,
        ("attention", 4): 1,
    }


def test_a_declared_answer_wins_over_the_words_for_no_answer(tmp_path):
    questions = {
        "region": {"choices": ["NA", "EU", "null"], "text": "Where?"},
        "pain": {"scale": [0, 3], "text": "How much?", "labels": {"en": {0: "None"}}},
    }
    study = FileStudy(tmp_path, 1, pools={"us": {}}, questions=questions)
    study.build()
    answers = {"region": ["NA", "null", "N/A", "EU"], "pain": ["None", "2", "NA", "null"]}
    frame = pd.DataFrame({"item": "g00-us", "rater": list("abcd"), **answers})
    assert study.annotate.import_ratings(frame).set_aside == {"missing": 3}
    values = study.table("ratings").groupby("question")["value"].agg(sorted).to_dict()
    assert values == {"region": [1, 2, 3], "pain": [0, 2]}


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs a path to a pipe")
@pytest.mark.parametrize("cells", ["rater,value\n{},x,4", "mean,sd,n\n{},4,0.5,9"])
def test_a_file_is_opened_once(study, cells):
    """A pipe gives its content to the first reader, and nothing to any other."""
    study.build()
    content = ("item," + cells.format(study.ids[0])).encode()
    read_end, write_end = os.pipe()
    os.write(write_end, content)
    os.close(write_end)
    try:
        imported = study.annotate.import_ratings(f"/dev/fd/{read_end}", pool_name="us")
    finally:
        os.close(read_end)
    assert imported.added == 1
    stored = (path for path in (study.folder / "workspace/files").rglob("*") if path.is_file())
    assert content in (path.read_bytes() for path in stored)


@pytest.mark.parametrize("name", ["~/ratings.csv", "~draft.csv"])
def test_a_path_may_start_with_a_tilde(built, monkeypatch, name):
    monkeypatch.setenv("HOME", str(built.folder))
    monkeypatch.chdir(built.folder)
    rows = len(frame := built.ratings())
    saved(built, frame, name.removeprefix("~/"))
    built.edit(ratings=[{"file": name}]).build()
    assert len(built.table("ratings")) == rows
    assert built.annotate.import_ratings(name).already_there == rows


@pytest.mark.parametrize(("round_name", "flag"), [("main", ""), ("pilot", " --round pilot")])
def test_the_next_step_validates_the_round_that_was_imported(built, round_name, flag):
    file = saved(built, built.ratings())
    said = run_cli("annotate", "import", built.spec, file, "--round", round_name).out
    assert said.splitlines()[-1] == f"Next: venire validate {built.spec}{flag}"
