"""Sheets that come back after the spec was edited, or after a correction."""

import pandas as pd
import pytest

import venire
from tests.support.studies.rating import RatingStudy
from venire import InputError

pytestmark = pytest.mark.slow

PLACE = {"choices": ["indoor", "outdoor"], "text": "Where?"}
WORTH = {"scale": [1, 5], "text": "Worth it?"}
QUESTIONS = {"place": PLACE, "worth": WORTH}


@pytest.fixture
def study(tmp_path):
    return RatingStudy(tmp_path / "study", 2, pools={"us": {"per_item": 1}}, questions=QUESTIONS)


@pytest.fixture
def sheet(study, tmp_path):
    study.annotate.export(tmp_path / "out", format="csv")
    sheet = pd.concat(map(pd.read_csv, (tmp_path / "out").rglob("batch-*.csv")), ignore_index=True)
    return sheet.assign(rater="ann", place="outdoor", worth=5)


@pytest.mark.parametrize("choices", [["outdoor", "indoor"], ["indoor", "unclear", "outdoor"]])
def test_a_choice_counts_as_it_was_offered_once_an_edit_is_undone(study, sheet, choices):
    study.edit(questions=QUESTIONS | {"place": PLACE | {"choices": choices}}).build()
    assert study.annotate.import_ratings(sheet).stale == len(sheet)
    study.edit(questions=QUESTIONS, gates=[]).build()
    counted = study.table("ratings").query("question == 'place' and status == 'ok'")
    assert counted[["choice", "value"]].to_numpy().tolist() == [["outdoor", 2]] * len(sheet)
    assert venire.verify(study.release().path).passed


def test_an_answer_off_a_narrowed_scale_names_the_edit(study, sheet):
    study.edit(questions=QUESTIONS | {"worth": WORTH | {"scale": [1, 3]}}).build()
    with pytest.raises(InputError, match="undo that edit"):
        study.annotate.import_ratings(sheet)


def test_the_answers_to_a_renamed_question_are_not_dropped_in_silence(study, sheet):
    study.edit(questions={"place": PLACE, "price": WORTH}).build()
    assert "also asked 'worth'" in " ".join(study.annotate.import_ratings(sheet).notes)
    study.edit(questions=QUESTIONS).build()
    again = study.annotate.import_ratings(sheet)
    assert (again.added, "also asked" in " ".join(again.notes)) == (len(sheet), False)


def test_a_renamed_pool_is_named_as_the_cause(study, sheet):
    study.edit(pools={"students": {"per_item": 1}}).build()
    with pytest.raises(InputError, match="went out to the pool 'us'"):
        study.annotate.import_ratings(sheet)


def test_an_answer_that_a_correction_replaced_is_pointed_out(study, sheet):
    corrected = sheet.assign(worth=[1, *sheet["worth"][1:]])
    notes = [study.annotate.import_ratings(one).notes for one in (sheet, corrected, sheet)]
    pointed_out = ["a corrected sheet has replaced: 1." in " ".join(own) for own in notes]
    assert pointed_out == [False, False, True]
