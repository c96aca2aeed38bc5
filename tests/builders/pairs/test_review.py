import pytest

from tests.support.cli import run_cli
from tests.support.studies.generated import GeneratedStudy
from venire._util.errors import InputError
from venire.study.build_state import last_built_versions
from venire.tables import make_table
from venire.workspace.records.building import review_id

pytestmark = pytest.mark.slow

pytest.importorskip("google.genai")


def shown(study, concept):
    images = study.column("image")
    return review_id(images[f"{concept}-{variant}"] for variant in ("us", "cn"))


def rate(study):
    with study.workspace(write=True) as workspace:
        rows = [
            {"item_id": version.item_id, "question": "fit", "pool": "us", "round": "main"}
            | {"shown": version.shown["en"]["fit"], "status": "ok", "simulated": False}
            | {"rater": "us-01", "value": 3, "role": "normal"}
            for version in last_built_versions(workspace)
        ]
        workspace.save_table("ratings", make_table("ratings", rows))


def test_the_page_and_the_gates_measure_no_drawn_pair_again(tmp_path, gemini, monkeypatch):
    monkeypatch.setattr("venire.validation.images.group_measures.decoded_match_scores", pytest.fail)
    benchmark = GeneratedStudy(tmp_path)
    assert benchmark.build().review.read_text().count(">layout ") == 2
    assert {gate.gate: gate.status for gate in benchmark.validate().gates}["match"] == "pass"


def test_a_review_id_ignores_order_and_starts_with_letters():
    assert review_id(["a", "b"]) == review_id(["b", "a"]) != review_id(["a", "c"])
    assert review_id(["a"]).startswith("pics-")


def test_accept_reject_and_pending_cost_nothing(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=3)
    study.build()
    assert study.stored_table("items")["review"].isna().all()
    study.review(
        ("c0", shown(study, "c0"), "reject"),
        ("c0", shown(study, "c0"), "accept"),
        ("c1", shown(study, "c1"), "reject", "the wrong dish"),
    )
    assert study.plan().to_make == 0
    built = study.build()
    assert built.calls == 0
    assert study.column("review") == {
        **dict.fromkeys(["c0-us", "c0-cn"], "accepted"),
        **dict.fromkeys(["c2-us", "c2-cn"], "pending"),
    }
    assert {(one.outcome, one.detail) for one in built.missing} == {("rejected", "the wrong dish")}


def test_build_says_how_many_pairs_await_review(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=3)
    assert study.build().awaiting_review == 0  # the spec asks for no review
    names = {concept: shown(study, concept) for concept in ("c0", "c1", "c2")}
    study.review(("c0", names["c0"], "accept"))
    assert "2 pairs await review." in run_cli("build", study.save().spec).out
    study.review(("c1", names["c1"], "reject"))
    assert run_cli("build", study.spec, "--json").json["awaiting_review"] == 1
    study.review(("c2", names["c2"], "accept"))
    assert "await" not in run_cli("build", study.spec).out.replace(str(tmp_path), "")


def test_a_decision_does_not_carry_over_to_other_images(tmp_path, gemini):
    study = GeneratedStudy(tmp_path)
    study.build()
    study.review(("c0", shown(study, "c0"), "accept"), ("c1", shown(study, "c1"), "reject"))
    for concept in study.concepts:
        concept["subject"]["us"] += ", reworded"
    assert study.build().items == 4
    assert set(study.column("review").values()) == {"pending"}


def test_redo_draws_that_pair_afresh_and_can_be_taken_back(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, attempts=1)
    study.build()
    before, first = study.column("image"), shown(study, "c0")
    study.review(("c0", first, "redo", "a stereotype"))
    assert study.plan().cost.calls == study.build().calls == 2
    changed = {item for item, _ in study.column("image").items() - before.items()}
    assert changed == {"c0-us", "c0-cn"}
    assert list(study.stored_table("outcomes")["detail"]) == ["Attempt 1: a stereotype"]
    assert study.build().calls == 0

    study.review(("c0", first, "accept"))
    assert study.build().calls == 0
    assert study.column("image") == before


def test_redone_images_never_return(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, attempts=2)
    gemini.script(None, "unmatched")
    study.build()
    banned = set(study.column("image").values())
    study.review(("c0", shown(study, "c0"), "redo"))
    gemini.script("refused", "refused")
    assert study.build().items == 0

    edited = "us" if "us thing 0 instead" in gemini.requests[1].prompt else "cn"
    study.concepts[0]["subject"][edited] = "something else"
    study.generator["attempts"] = 3
    assert study.build().items == 2
    assert banned.isdisjoint(study.column("image").values())


def test_accept_settles_an_earlier_unmatched_attempt(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1)
    gemini.script(None, "unmatched")
    study.build()
    earlier, _ = study.attempts("c0")
    study.review(("c0", review_id(earlier.images.values()), "accept"))
    assert study.build().calls == 0
    assert set(study.column("image").values()) == set(earlier.images.values())
    assert set(study.column("review").values()) == {"accepted"}
    assert study.plan().to_make == 0


def test_a_rejected_pair_buys_no_further_attempt(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, attempts=1)
    gemini.script(None, "unmatched")
    study.build()
    study.review(("c0", shown(study, "c0"), "reject"))
    study.generator["attempts"] = 3
    built = study.build()
    assert (built.calls, built.items) == (0, 0)


@pytest.mark.parametrize("change", ["redo", "accept another", "new variant"])
def test_rated_images_change_only_when_the_spec_names_them(tmp_path, gemini, change):
    study = GeneratedStudy(tmp_path, concepts=1)
    gemini.script(None, "unmatched")
    study.build()
    rate(study)
    before = study.column("image")
    if change == "new variant":
        study.pairs["variants"].append("ng")
        study.concepts[0]["subject"]["ng"] = "a third thing"
    elif change == "redo":
        study.review(("c0", shown(study, "c0"), "redo"))
    else:
        study.review(("c0", study.attempts("c0")[0].shown, "accept"))
    built = study.build()
    assert (built.calls, study.column("image")) == (0, before)
    assert built.held or "c0" in built.notes[0]
    study.data["replace"] = ["c0"]
    study.build()
    assert study.column("image") != before


def test_rows_that_name_nothing_are_not_passed_over(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1)
    study.review(("c0", "pics-0000000000", "accept"))
    assert "c0" in study.build().notes[0]
    study.review(("c9", "pics-0000000000", "accept"))
    with pytest.raises(InputError, match="Unknown concept 'c9'") as error:
        study.plan()
    assert "review.csv" in error.value.where


def test_scene_pairs_are_reviewed_too(tmp_path):
    study = GeneratedStudy(tmp_path, concepts=3, model="scenes")
    for concept in study.concepts:
        concept["scene"] = {"kind": "price-chart", "title": concept["id"], "prices": [1, 3, 2, 4]}
        concept["differs"] = {"us": {"rise": "green"}, "cn": {"rise": "red"}}
    study.build()
    study.review(("c0", shown(study, "c0"), "accept"), ("c1", shown(study, "c1"), "reject"))
    study.build()
    assert list(study.column("review").values()) == ["accepted"] * 2 + ["pending"] * 2
