import shutil
from collections import Counter

import pytest

from tests.support.fake_servers.gemini import KEY
from tests.support.studies.generated import GeneratedStudy
from venire._util.errors import InputError
from venire._util.hashing import digest

pytestmark = pytest.mark.slow

pytest.importorskip("google.genai")


def on_edits(fault):
    return lambda request: fault if request.reference else None


def test_a_pair_is_one_drawing_and_one_edit_of_it(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1)
    study.pairs["composition"] = {"aspect": "4:3", "lighting": "soft daylight", "camera": "level"}
    study.concepts[0]["composition"] = {"camera": "from above"}
    built = study.build()

    drawing, edit = gemini.requests
    edited = study.column("edited")
    (first,), (second,) = ([item for item in edited if edited[item] == was] for was in (0, 1))
    assert digest(edit.reference) == study.column("image")[first]
    assert "soft daylight" in drawing.prompt
    assert "from above" in drawing.prompt
    assert drawing.config["imageConfig"] == {"aspectRatio": "4:3", "imageSize": "1K"}
    assert study.provenance(second) == {
        "model": "gemini/gemini-3-pro-image",
        "revision": "fake-001",
        "licence": "Google's terms for the Gemini API",
        "non_commercial": False,
        "method": "edit",
        "attempt": 1,
        "instruction": edit.prompt,
        "edited_from": first.removeprefix("c0-"),
    }
    assert (built.items, built.calls) == (2, 2)
    assert built.spent_usd == pytest.approx(gemini.billed_usd)


def test_every_variant_can_be_edited_from_a_neutral_image(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, match="neutral")
    study.build()
    neutral, *edits = gemini.requests
    assert "neutral thing" in neutral.prompt
    assert len(edits) == 2
    assert edits[0].reference == edits[1].reference
    assert study.column("edited") == {"c0-us": True, "c0-cn": True}


def test_every_two_of_three_variants_are_measured(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, variants=("us", "cn", "ng"), attempts=1)
    gemini.script(None, None, "unmatched")
    study.build()
    (attempt,) = study.attempts("c0")
    assert attempt.outcome == "unmatched"
    assert attempt.detail.count("the exposure") == 2


def test_the_first_variant_is_balanced_and_stays(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=12)
    later = [study.concepts.pop(), study.concepts.pop(0)]
    study.build(limit=3)
    study.build()
    before = study.column("edited")
    study.concepts[:0] = later
    study.build()
    items = study.stored_table("items")
    assert set(
        Counter(items[items["edited"]][["category", "variant"]].itertuples(False)).values()
    ) == {2}
    assert before.items() <= study.column("edited").items()


def test_a_limit_samples_the_categories_and_the_rest_follows(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=6)
    built = study.build(limit=3)
    assert set(study.column("group_id").values()) == {"c0", "c2", "c4"}
    assert {outcome.outcome for outcome in built.missing} == {"not_built"}
    assert study.build(limit=3).items == len(gemini.requests) == 12


def test_plan_and_an_idle_build_need_no_key(tmp_path, gemini, monkeypatch):
    study = GeneratedStudy(tmp_path)
    monkeypatch.delenv("GEMINI_API_KEY")
    assert study.plan().cost.calls == 4
    assert not (tmp_path / "workspace").exists()
    with pytest.raises(InputError, match="GEMINI_API_KEY"):
        study.build()
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    study.build()
    monkeypatch.delenv("GEMINI_API_KEY")
    assert (study.build().calls, study.plan().cost.calls, len(gemini.requests)) == (0, 0, 4)


@pytest.mark.parametrize(("method", "attempts"), [("edit", 3), ("edit", 4), ("neutral", 2)])
def test_the_worst_case_of_the_plan_is_the_worst_case(tmp_path, gemini, method, attempts):
    study = GeneratedStudy(tmp_path, concepts=1, match=method, attempts=attempts)
    cost = study.plan().cost
    gemini.fault = on_edits("copy")
    built = study.build()
    assert built.calls == cost.calls_at_worst
    assert cost.usd < built.spent_usd < cost.usd_at_worst
    assert study.plan().cost.spent_usd == pytest.approx(built.spent_usd)


def test_the_expected_cost_is_near_the_bill(tmp_path, gemini):
    study = GeneratedStudy(tmp_path)
    expected = study.plan().cost.usd
    study.build()
    assert expected == pytest.approx(gemini.billed_usd, rel=0.05)


def test_edits_that_do_not_shape_an_image_redo_nothing(tmp_path, gemini):
    study = GeneratedStudy(tmp_path)
    study.build()
    study.concepts[0] |= {"prompt": {"en": "Is it good?"}, "category": "other"}
    study.concepts[1]["subject"]["neutral"] = "unused"
    study.generator |= {"budget_usd": 7, "requests_per_minute": 5, "timeout_seconds": 9}
    study.generator |= {"batch": True, "attempts": 1, "concurrency": 2, "price_usd": 1}
    study.generator["options"] = {"size": "1K", "api_version": "v1beta"}
    study.pairs["variants"].reverse()
    study.data |= {"seed": 5, "gates": [{"check": "match", "layout": 0.9999}]}
    assert study.plan().to_make == 0
    assert study.build().calls == 0


def test_rewording_one_variant_redoes_one_edit_and_can_be_undone(tmp_path, gemini):
    study = GeneratedStudy(tmp_path)
    study.build()
    before = study.column("image")
    variant = "us" if study.column("edited")["c1-us"] else "cn"
    subjects = study.concepts[1]["subject"]
    old, subjects[variant] = subjects[variant], "something else"
    assert study.plan().cost.calls == study.build().calls == 1
    assert {item for item, _ in study.column("image").items() - before.items()} == {f"c1-{variant}"}
    subjects[variant] = old
    assert study.build().calls == 0
    assert study.column("image") == before


def test_two_concepts_with_the_same_words_get_their_own_images(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, match="neutral")
    study.concepts[1]["subject"] = dict(study.concepts[0]["subject"])
    study.build()
    assert len(set(study.column("image").values())) == 4


def test_failed_attempts_are_counted_and_retried(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, attempts=5)
    gemini.script("blocked", None, "text", "broken", None, "unmatched", "draft")
    built = study.build()
    attempts = study.attempts("c0")
    expected = ["refused", "text_only", "broken_image", "unmatched", "matched"]
    assert [attempt.outcome for attempt in attempts] == expected
    assert list(study.stored_table("outcomes")["outcome"]) == expected[:-1]
    assert set(study.column("image").values()) == set(attempts[-1].images.values())
    assert built.spent_usd == pytest.approx(gemini.billed_usd)


def test_an_unmatched_pair_keeps_its_best_attempt_until_more_are_allowed(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, attempts=2)
    gemini.script(None, "copy", "unmatched")
    assert "c0" in study.build().notes[0]
    assert study.provenance("c0-us")["attempt"] == 1
    assert study.build().calls == 0
    study.generator["attempts"] = 3
    assert study.build().calls == 2
    assert study.provenance("c0-us")["attempt"] == 3


def test_the_gate_sets_the_thresholds_and_loosening_it_buys_nothing(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, attempts=1)
    study.data["gates"] = [{"check": "match", "distinct": 0.99}]
    study.build()
    assert study.attempts("c0")[0].outcome == "unmatched"
    study.data["gates"], study.generator["attempts"] = [], 3
    assert study.build().calls == 0
    assert study.attempts("c0")[0].outcome == "matched"


def test_a_pair_that_is_always_refused_is_listed_with_the_reason(tmp_path, gemini):
    study = GeneratedStudy(tmp_path)
    gemini.fault = lambda request: "refused" if "thing 0" in request.prompt else None
    study.build()
    again = study.build()
    assert again.calls == 0
    assert {(one.id, one.outcome) for one in again.missing} == {
        ("c0-us", "refused"),
        ("c0-cn", "refused"),
    }
    assert "IMAGE_SAFETY" in again.missing[0].detail


def test_the_budget_is_a_cap_across_builds(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=6, budget_usd=1.2)
    assert "budget" in study.plan().cost.notes[0]
    for _ in range(2):
        built, stopped = study.build_until_stopped()
        assert "budget_usd" in stopped.fix
        assert gemini.billed_usd <= 1.2
        assert built.items >= 4
    study.generator["budget_usd"] = 3
    assert study.build().items == len(gemini.requests) == 12


def test_a_daily_quota_stops_with_the_finished_pairs_kept(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concurrency=1)
    gemini.script(None, None, None, "daily")
    built, stopped = study.build_until_stopped()
    assert (built.items, built.calls) == (2, 3)
    assert "midnight" in stopped.fix
    assert study.plan().cost.calls == study.build().calls == 1


def test_a_price_in_the_spec_serves_an_unknown_model(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, model="gemini/gemini-next", price_usd=0.25)
    assert study.plan().cost.usd == study.build().spent_usd == 0.5


@pytest.mark.parametrize(
    ("generator", "message"),
    [
        ({"budget_usd": None}, "add `budget_usd:`"),
        ({"model": "gemini/gemini-next"}, "add `price_usd:`"),
        ({"model": "gemni/gemini-3-pro-image"}, "Did you mean 'gemini'"),
        ({"model": "gemini/gemini-3-pro-image-preview"}, "shut"),
        ({"model": "gemini-3-pro-image"}, "provider and model"),
        ({"match": "noise"}, "edit, neutral"),
        ({"shared_steps": 2}, "match: switch"),
        ({"options": {"sise": "2K"}}, "Did you mean 'size'"),
        ({"options": {"size": "8K"}}, "1K, 2K, 4K"),
    ],
)
def test_a_wrong_generator_is_refused_before_any_call(tmp_path, gemini, generator, message):
    with pytest.raises(InputError, match=message) as error:
        GeneratedStudy(tmp_path, **generator).build()
    assert "venire.yaml, line" in error.value.where
    assert not gemini.requests


def test_an_aspect_that_the_model_lacks_is_refused_by_plan(tmp_path):
    study = GeneratedStudy(tmp_path)
    study.concepts[1]["composition"] = {"aspect": "7:2"}
    with pytest.raises(InputError, match="aspect 7:2"):
        study.plan()


def test_a_damaged_image_is_restored_from_its_reply(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1)
    study.build()
    image = study.column("image")["c0-us"]
    with study.workspace() as workspace:
        workspace.path(image).write_bytes(b"damaged")
        assert study.build().calls == 0
        assert workspace.holds(image)


def test_a_moved_workspace_holds_neither_key_nor_path(tmp_path, gemini):
    study = GeneratedStudy(tmp_path / "old", concepts=1)
    study.build()
    study.spec = shutil.move(study.folder, tmp_path / "new") / "venire.yaml"
    assert study.build().calls == 0
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY.encode() not in stored
    assert str(tmp_path).encode() not in stored


def test_a_higher_token_ceiling_buys_nothing_again(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1)
    study.build_until_stopped()
    study.generator["options"] = {"thinking_tokens": 4000}
    assert study.build_until_stopped()[0].calls == 0


def test_a_stated_price_cannot_lower_a_known_one(tmp_path, gemini):
    built, _ = GeneratedStudy(tmp_path, concepts=1, price_usd=0.01).build_until_stopped()
    assert built.spent_usd > 2 * 0.134


def test_a_sign_in_page_uses_up_no_attempt(tmp_path, gemini):
    gemini.script(*["html"] * 3)
    study = GeneratedStudy(tmp_path, concepts=1, attempts=1)
    assert "not Gemini's reply" in study.build_until_stopped()[1].what
    assert study.build_until_stopped()[0].items == 2
