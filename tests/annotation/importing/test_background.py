"""Raters' answers about themselves reach a release only as counts."""

import pandas as pd
import pytest

import venire
from tests.support.site import SiteRater
from tests.support.studies.rating import RatingStudy
from venire import InputError

pytestmark = pytest.mark.slow

AGE = {"choices": ["young", "middle", "old"], "labels": {"en": {"old": "Over 60"}}}


def study_and_ratings(folder, ages, **background):
    annotation = {"background": {"age": AGE} | background}
    study = RatingStudy(folder, 2, pools={"us": {"per_item": 2}}, annotation=annotation)
    rows = [
        {"item": item, "rater": f"w{n}", "worth": 1 + (n + k) % 5, "place": 0, "Age": age}
        for n, age in enumerate(ages)
        for k, item in enumerate(study.ids)
    ]
    return study, pd.DataFrame(rows)


def counts(study, question="age"):
    rows = study.table("background").query("question == @question").fillna("rest")
    return dict(zip(rows["answer"], rows["count"], strict=True))


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({"young": 6, "Over 60": 5}, {"young": 6, "old": 5}),
        ({"young": 6, "middle": 2, "old": 2, "": 1}, {"young": 6, "rest": 5}),
        # The pool's size less 7 and 5 would give the one old rater away.
        ({"young": 7, "middle": 5, "old": 1}, {"young": 7, "rest": 6}),
        ({"young": 3}, {"rest": 3}),
    ],
)
def test_small_groups_can_be_neither_read_nor_worked_out(tmp_path, given, shown):
    study, ratings = study_and_ratings(
        tmp_path, [age for age, n in given.items() for _ in range(n)]
    )
    assert "rater's age from 'Age'" in study.annotate.import_ratings(ratings).read
    assert counts(study) == shown


def test_a_release_holds_the_counts_and_no_raters_answer(tmp_path):
    study, ratings = study_and_ratings(tmp_path, ["young"] * 10, town={})
    study.annotate.import_ratings(ratings)
    towns = ["<Oslo>|"] * 4 + ["<oslo>|", "Tromsø", *["CONSENT_REVOKED"] * 4, "Bergen"]
    panel = pd.DataFrame({"Participant id": [f"w{n}" for n in range(11)], "town": towns})
    imported = study.annotate.import_ratings(panel, background=True)
    assert (imported.added, imported.set_aside) == (6, {"unknown rater": 1})
    assert counts(study, "town") == {"<Oslo>|": 5, "rest": 5}
    release = study.waive_blocking().release().path
    assert "| `us` | `age` | young: 10 |" in (release / "README.md").read_text("utf-8")
    assert "<Oslo>|" not in (release / "README.md").read_text("utf-8")
    assert "Tromsø" not in str(venire.Benchmark(release).table("background"))
    assert not {"age", "town"} & set(venire.Benchmark(release).table("ratings"))
    assert venire.verify(release).passed


def test_a_column_that_the_spec_does_not_list_gets_a_note(tmp_path):
    study, ratings = study_and_ratings(tmp_path, ["young"] * 2)
    notes = study.annotate.import_ratings(ratings.assign(Gender="x")).notes
    assert [note for note in notes if "did not keep Gender" in note and "background" in note]


@pytest.mark.parametrize(
    ("age", "words"), [("ancient", "'ancient' is no answer"), ("old", "more than one")]
)
def test_a_faulty_answer_stops_the_import(tmp_path, age, words):
    study, ratings = study_and_ratings(tmp_path, ["young"] * 2)
    ratings.loc[1, "Age"] = age
    with pytest.raises(InputError, match=words):
        study.annotate.import_ratings(ratings)
    assert study.table("ratings").empty


def test_answers_on_the_site_are_counted_too(tmp_path, host):
    annotation = {"background": {"age": AGE | {"text": {"en": "Age?"}}}, "min_group": 3}
    study = RatingStudy(tmp_path, 1, pools={"us": {"raters": 6}}, annotation=annotation)
    link = host(study)["us"]
    for number, age in enumerate(["old", "old", "old", "young", "", ""]):
        rater = SiteRater(f"{link}w{number}").send(consent="yes")
        assert rater.send(q1="immortal").page.status_code == 422
        rater.send(q1=age).send(tries=0).rate(q1=1, q2=0)
    study.annotate.pull()
    assert counts(study) == {"old": 3, "rest": 3}


def test_status_works_for_a_study_of_sheets(tmp_path):
    study = RatingStudy(tmp_path, 2, pools={"us": {"per_item": 2}})
    sheet = pd.read_csv(study.annotate.export(format="csv").path / "us" / "batch-001.csv")
    assert vars(study.annotate.status().pools["us"]) == {"items": 4, "complete": 0, "missing": 8}
    study.annotate.import_ratings(sheet.assign(rater="w1", worth=2, place=0))
    status = study.annotate.status()
    assert ([(one.rater, one.rated) for one in status.raters], status.pools["us"].missing) == (
        [("w1", 4)],
        4,
    )
