"""Releases of outputs: their card, Croissant, the Hub, diffs and forgeries."""

import json

import mlcroissant
import pytest
from huggingface_hub import DatasetCard

import venire
from tests.support.releases import reseal, rewrite_rows
from tests.support.studies.folder import StudyFolder
from tests.support.studies.outputs import OutputStudy, battles

pytestmark = pytest.mark.slow

ITEMS = "items/test-00000-of-00001.parquet"


@pytest.fixture
def mixed(tmp_path):
    """The release of image battles, of which the first three have no input image."""
    study = OutputStudy(tmp_path / "study", battles(4))
    votes = study.votes()
    for row in study.with_images().rows[:3]:
        del row["image"]
    study.write(study.rows).build()
    study.annotate.import_ratings(votes)
    return study.release().path


@pytest.mark.parametrize("streaming", [False, True])
def test_image_battles_are_published_pulled_and_loaded(mixed, hub, tmp_path, streaming):
    venire.publish_release(mixed, "lab/tiny")
    venire.pull("lab/tiny@1.0.0", tmp_path / "pulled")
    assert venire.verify(tmp_path / "pulled").passed
    rows = list(venire.load("lab/tiny@1.0.0", streaming=streaming)["test"])
    assert [row["image"] is None for row in rows] == [True] * 3 + [False] * 9
    assert {(row["image_a"].width, row["image_b"].width) for row in rows} == {(96, 320)}


def test_croissant_gives_the_rows_of_image_battles(mixed):
    dataset = mlcroissant.Dataset(mixed / "croissant.json")
    assert not dataset.metadata.issues.errors
    rows = list(dataset.records("items"))
    assert (len(rows), rows[0]["items/image_b"].size) == (12, (320, 320))


def test_the_card_of_a_text_study_speaks_of_no_image_and_keeps_text_as_text(tmp_path):
    rows = battles(4)
    rows[0]["response_a"] += "\n```\n# Heading <script>x</script>"
    release = OutputStudy(tmp_path, rows).voted().waive_blocking().release().path
    card = DatasetCard.load(release / "README.md")
    assert card.data.task_categories == ["text-generation"]
    assert "It holds 12 items in 4 groups" in card.text
    assert "two outputs to compare (response_a, response_b)" in card.text
    assert "````text" in card.text
    assert "image" not in card.text.lower().replace("`images`", "")
    croissant = json.loads((release / "croissant.json").read_bytes())
    assert "ImageObject" not in json.dumps(croissant["recordSet"])
    assert not mlcroissant.Dataset(release / "croissant.json").metadata.issues.errors
    assert (
        venire.load(release)["test"].to_pandas()["response_a"].isin([rows[0]["response_a"]]).any()
    )


def test_a_diff_names_a_changed_response_and_a_changed_model(tmp_path):
    study = OutputStudy(tmp_path, battles(4)).voted().waive_blocking()
    old = study.release().path
    study.rows[0]["response_a"] += " Changed."
    study.rows[1]["model_b"] = "other"
    study.write(study.rows).edit(version="2.0.0", waivers=None).build()
    changes = venire.diff(old, study.waive_blocking().release().path).tables["items"]
    assert (changes.words_changed, changes.model_changed) == (["q000-zm"], ["q000-zn"])
    assert (changes.image_changed, changes.unchanged) == ([], 10)


def test_a_study_starts_from_a_release_of_image_battles(mixed, tmp_path):
    keys = StudyFolder(tmp_path / "study").data | {"base": str(mixed), "items": None}
    later = StudyFolder(tmp_path / "later", **keys | {"version": "1.0.1"})
    later.build()
    assert venire.diff(mixed, later.release().path).tables["items"].unchanged == 12
    later.prune(delete=True)
    assert later.verify().passed


def swap(*pairs):
    def change(rows):
        for one, other in pairs:
            rows[5][one], rows[5][other] = rows[5][other], rows[5][one]

    return change


@pytest.mark.parametrize(
    "change",
    [
        swap(("image_a", "image_b")),
        swap(("image_a", "image_b"), ("image_a_hash", "image_b_hash")),
        lambda rows: rows[5].update(prompt="Another?"),
        lambda rows: rows[5].update(image_a=None),
    ],
)
def test_an_output_that_is_not_the_one_that_was_rated_fails_verify(mixed, change):
    rewrite_rows(mixed / ITEMS, change)
    reseal(mixed)
    assert not venire.verify(mixed).passed
