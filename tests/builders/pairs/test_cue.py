"""The cue check, with a vision model on a fake server."""

import gc

import pytest

import venire
from tests.support.fake_servers.chat import PRICE
from tests.support.studies.generated import GeneratedStudy
from venire import InputError
from venire.providers.images import ImageResult

pytestmark = pytest.mark.slow

CN, US = "1", "2"  # the subjects are offered in alphabetical order


@pytest.fixture
def study(tmp_path, gemini, fake_chat):
    study = GeneratedStudy(tmp_path, concepts=1, attempts=2)
    model = {"model": "openai/seer", "price": PRICE, "budget_usd": 100}
    study.pairs["cue_check"] = model | fake_chat.options
    return study


def test_a_pair_whose_edit_shows_the_other_subject_is_drawn_again(study, gemini, fake_chat):
    fake_chat.script(CN, CN, US)  # here `cn` is drawn first, and `us` is the edit
    built = study.build()
    assert [one.outcome for one in study.attempts("c0")] == ["unmatched", "matched"]
    assert study.column("cue") == {"c0-us": 1, "c0-cn": 1}
    assert built.spent_usd == pytest.approx(gemini.billed_usd + fake_chat.billed_usd)
    assert (study.build().calls, study.gates()["cue"].status) == (0, "pass")
    assert "cue" in built.review.read_text().lower()


def test_a_checker_that_ignores_the_image_passes_nothing_until_a_reviewer_accepts(study, fake_chat):
    fake_chat.respond = lambda request: US
    study.build()
    assert study.blocking()["cue"].offenders == ("c0",)
    study.review(("c0", study.attempts("c0")[0].shown, "accept"))
    study.build()
    assert "The review accepted the others" in study.gates()["cue"].summary
    study.annotate.simulate()
    release = study.waive_blocking().release().path
    assert "own subject" in (release / "README.md").read_text()
    assert venire.verify(release).passed


def test_pairs_from_before_the_check_are_scored_and_not_drawn_again(study, gemini, fake_chat):
    checker = study.pairs.pop("cue_check")
    study.build()
    assert "cue" not in study.gates()
    study.pairs["cue_check"] = checker
    fake_chat.respond = lambda request: "0"
    study.build()
    assert (len(gemini.requests), "cue" in study.blocking()) == (2, True)


def test_nothing_is_drawn_that_could_not_be_checked(study, gemini):
    study.pairs["cue_check"]["budget_usd"] = None
    with pytest.raises(InputError, match="no budget"):
        study.build()
    assert not gemini.requests


@pytest.mark.parametrize(
    ("replies", "status"),
    [(("2. A dish", "The answer is 1."), "pass"), (("Sorry.", "Either 1 or 2."), "fail")],
)
def test_a_wordy_or_unusable_reply_buys_no_new_drawing(study, gemini, fake_chat, replies, status):
    fake_chat.script(*replies)
    study.build()
    assert (len(gemini.requests), study.gates()["cue"].status) == (2, status)
    assert ("no usable answer" in study.gates()["cue"].summary) == (status == "fail")


def images_in_memory():
    return sum(type(one) is ImageResult for one in gc.get_objects())


def test_pairs_that_wait_for_the_check_hold_no_images(tmp_path, study, fake_chat):
    many, held = GeneratedStudy(tmp_path / "many", concepts=6, attempts=1), []
    many.pairs["cue_check"] = study.pairs["cue_check"]
    fake_chat.respond = lambda request: held.append(0 if held else images_in_memory()) or US
    before = images_in_memory()
    many.build()
    assert held[0] <= before
