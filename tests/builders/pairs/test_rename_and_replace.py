"""Edits to the spec that must not cost a rated image."""

import pandas as pd
import pytest

from tests.support.cli import run_cli
from tests.support.judging import deterministic_judge, judge
from tests.support.studies.generated import GeneratedStudy

pytestmark = pytest.mark.slow


def ratings_of(items, rater="ann@a.org"):
    return pd.DataFrame(
        {"item": items, "rater": rater, "pool": "us", "question": "fit", "value": 4}
    )


@pytest.fixture
def study(tmp_path, gemini):
    """Two rated concepts of three variants."""
    study = GeneratedStudy(tmp_path, 2, ("us", "cn", "in"))
    study.build()
    study.annotate.import_ratings(ratings_of(list(study.column("image"))))
    return study


def test_a_renamed_concept_keeps_its_images_ratings_and_judgments(study, fake_chat):
    fake_chat.respond = deterministic_judge
    judge(study, fake_chat)
    sheet = pd.read_csv(min(study.annotate.export(format="csv").path.glob("*/batch-*.csv")))
    images, spent = study.column("image"), study.spent()
    study.concepts[0]["id"] = "soup"
    plan = study.plan()
    assert (plan.renamed, plan.to_make, plan.stale) == ({"c0": "soup"}, 0, 0)
    assert "c0 to soup" in run_cli("build", study.folder).out
    assert study.column("image") == {k.replace("c0", "soup"): v for k, v in images.items()}
    assert study.spent() == spent
    assert {item for _, item, _ in study.counted_ratings()} == set(study.column("image"))
    assert set(study.table("judgments")["item_id"]) == set(study.column("image"))

    # What went out under the old id still comes in.
    study.annotate.import_ratings(sheet.assign(rater="W1", fit=2))
    study.annotate.import_ratings(ratings_of(["c0-us"], "late@a.org"))
    assert len(study.counted_ratings()) == 6 + len(sheet) + 1


def test_a_release_from_before_the_rename_is_a_base_of_the_same_items(study):
    base, count = study.waive_blocking().release().path, len(study.counted_ratings())
    study.concepts[0]["id"] = "soup"
    study.edit(waivers=None).build()
    assert study.edit(base=str(base), version="1.1.0").build().items == 6
    assert len(study.counted_ratings()) == count


def test_a_rename_can_be_undone(study):
    before = study.counted_ratings()
    for name in ("soup", "c0"):
        study.concepts[0]["id"] = name
        assert study.build().calls == 0
    assert study.counted_ratings() == before


def test_a_new_id_with_new_words_is_a_new_concept(study):
    study.concepts[0] |= {"id": "soup", "subject": dict.fromkeys(study.concepts[0]["subject"], "x")}
    study.concepts[0]["subject"] |= {"us": "chowder", "cn": "congee"}
    plan = study.plan()
    assert (plan.renamed, plan.to_make) == ({}, 3)


def variants_of(study, edited):
    return [
        i[3:] for i, is_edit in study.column("edited").items() if is_edit == edited and "c0" in i
    ]


def test_replacing_the_image_that_rated_ones_were_edited_from_is_refused(study):
    (first,), images = variants_of(study, edited=False), study.column("image")
    study.concepts[0]["subject"][first] = "something else"
    plan = study.edit(replace=[f"c0-{first}"]).plan()
    assert plan.changing == ()
    assert any("cannot be replaced without" in note for note in plan.notes)
    assert study.build().calls == 0
    assert study.column("image") == images
    assert "held" in study.blocking()

    assert set(study.edit(replace=["c0"]).plan().changing) == {"c0-us", "c0-cn", "c0-in"}


def test_replacing_an_edit_changes_that_image_alone(study):
    variant, before = variants_of(study, edited=True)[0], study.column("image")
    study.concepts[0]["subject"][variant] = "something else"
    assert study.edit(replace=[f"c0-{variant}"]).plan().changing == (f"c0-{variant}",)
    assert f"c0-{variant}" in run_cli("plan", study.folder).out
    assert study.build().calls == 1
    assert [i for i, image in study.column("image").items() if image != before[i]] == [
        f"c0-{variant}"
    ]
    assert len(study.counted_ratings()) == 5
