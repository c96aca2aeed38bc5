"""`venire audit` as a user meets it: files, releases, scales, the JSON and the report."""

import json

import numpy as np
import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.images import make_image
from tests.support.judging import deterministic_judge, judge, perfect_judge
from tests.support.studies.scenes import scene_study
from tests.support.synthetic_judges import SyntheticStudy, verdicts
from venire._util.errors import InputError
from venire.readers.table import read_table

SYNTHETIC = SyntheticStudy(pairs=30)
RATINGS = SYNTHETIC.ratings.query("pool == 'west'")[["item", "rater", "value"]]
JUDGE = SYNTHETIC.judge("j", 1)


def fit(judgments, ratings=RATINGS, **options):
    found = venire.audit(ratings=ratings, judgments=judgments, **options).as_dict()
    (question,) = found["questions"].values()
    return question["judges"]["j"]["pools"]["all"], found


@pytest.mark.slow
def test_viescore_gives_the_published_statistics(public_data):
    folder = public_data("viescore")
    files = ("--ratings", folder / "ratings.csv", "--judgments", folder / "judgments.csv")
    out = run_cli("audit", *files, "--by", "editor", "--json").out
    for name, expected in json.loads((folder / "expected.json").read_text())["judges"].items():
        model, question = name.split("/")
        found = json.loads(out)["questions"][question]["judges"][model]["pools"]["all"]
        assert found["items"] == expected["items"]
        assert found["r"]["value"] == pytest.approx(expected["pearson_with_rater_mean"], abs=6e-5)
        by_editor = {editor: e["spearman"]["value"] for editor, e in found["by"]["editor"].items()}
        assert by_editor == pytest.approx(expected["spearman_by_editor"], abs=6e-5)
        assert found["mae"]["value"] is None
        assert "--judge-scale" in found["mae"]["reason"]


@pytest.mark.parametrize("scale", [(0, 1), (0, 4), (0, 10), (1, 10), (0, 100), (-2, 2)])
def test_errors_wait_for_a_stated_mapping_and_correlations_do_not(scale):
    same, _ = fit(JUDGE)
    rescaled = JUDGE.assign(value=np.interp(JUDGE["value"], (1, 5), scale))
    other, found = fit(rescaled)
    assert other["r"] == pytest.approx(same["r"])
    errors = ("mae", "bias", "low", "top", "spread", "rmse", "gain_over_constant", "mae_judge")
    for row in (row for rows in found["tables"].values() for row in rows):
        assert all("--judge-scale" in row[name]["reason"] for name in errors if name in row)
    mapped = fit(rescaled, judge_scale=scale)[0]["mae"]
    assert mapped.pop("new_raters") == pytest.approx(same["mae"].pop("new_raters"))
    assert mapped == pytest.approx(same["mae"])


@pytest.mark.parametrize(
    ("raters", "scores", "agree"),
    [
        ((1, 5), (3, 5), True),
        ((2, 5), (1, 5), True),
        ((1.3, 4.7), (1, 5), True),
        ((0, 10), (2, 9), True),
        ((3, 97), (0, 100), True),
        ((1, 10), (1, 5), False),
        ((0, 100), (1, 10), False),
        ((0, 4), (1, 5), False),
    ],
)
def test_when_scales_plainly_agree(raters, scores, agree):
    found, _ = fit(
        JUDGE.assign(value=np.interp(JUDGE["value"], (1, 5), scores)),
        RATINGS.assign(value=np.interp(RATINGS["value"], (1, 5), raters)),
    )
    assert (found["mae"]["value"] is not None) == agree


def test_nothing_is_dropped_in_silence():
    given = JUDGE.astype({"value": object}).assign(outcome="")
    given.loc[:3, "value"] = ["", "four", "-1", ""]
    given.loc[3, "outcome"] = "refused"
    given.loc[4, "item"] = "stranger"
    found, whole = fit(given, missing="-1")
    assert found["items"] == 55
    assert whole["tables"]["replies"][0]["why"] == "2 empty, 1 refused, 1 unreadable"
    assert whole["set_aside"] == {"of items with no ratings": 1}
    assert all(word in " ".join(whole["notes"]) for word in ("stranger", "'four'"))


def test_refusals_are_reported_under_every_condition(tmp_path):
    steered = JUDGE.assign(condition="steered", value=JUDGE["value"].mask(JUDGE.index < 30))
    _, whole = fit(pd.concat([steered, JUDGE.assign(condition="neutral")]), out=tmp_path)
    assert whole["questions"]["value"]["judges"]["j"]["condition"] == "neutral"
    assert "under steered (50%)" in whole["judges"]["j"]["summary"]["replies"]
    assert "30 empty" in (tmp_path / "audit.html").read_text()


def test_other_layouts_give_the_same_statistics(tmp_path):
    expected, _ = fit(JUDGE)
    wide = JUDGE.rename(columns={"value": "j"}).drop(columns="judge").assign(k=3)
    assert fit(wide, score=["j", "k"])[0] == expected
    named = JUDGE.set_axis(["Item ID", "Model", "Score"], axis=1).assign(task="vqa", text="A cat")
    assert fit(named)[0] == expected
    JUDGE.drop(columns="judge").to_json(tmp_path / "j.jsonl", orient="records", lines=True)
    assert fit(tmp_path / "j.jsonl")[0] == expected
    columns = {"item": "picture", "value": "fit"}
    renamed = (table.rename(columns=columns) for table in (JUDGE, RATINGS))
    assert fit(*renamed, item="picture", value="fit")[0] == expected
    assert fit(JUDGE.sample(frac=1, random_state=0))[0] == expected


@pytest.mark.parametrize(
    ("judgments", "options", "said"),
    [
        (JUDGE.drop(columns="value"), {}, "--score"),
        (JUDGE.assign(item="x" + JUDGE["item"]), {}, "Known ones look like: pair0/a"),
        (JUDGE.assign(judge=""), {}, "row 1"),
        (JUDGE[:0], {}, "no "),
        (pd.concat([JUDGE, JUDGE]).assign(sample=0), {}, "two scores"),
        ([JUDGE, JUDGE], {}, "Two sources"),
        (JUDGE, {"judge_scale": (5, 1)}, "low to high"),
        (JUDGE, {"versions": ("j", "jj")}, "Did you mean 'j'"),
        (JUDGE, {"judge": "jugde"}, "Did you mean 'judge'"),
        (JUDGE, {"rating": 1}, "Did you mean 'ratings'"),
        (verdicts("j", 1, 1).assign(value=7), {}, "--judge-scale"),
        (verdicts("j", 1, 1).assign(view="flip"), {}, "The view cannot be 'flip'"),
        (None, {}, "nothing to audit"),
    ],
)
def test_bad_input_is_explained(judgments, options, said):
    with pytest.raises(InputError) as caught:
        venire.audit(ratings=RATINGS, judgments=judgments, **options)
    assert said in str(caught.value)


def test_several_questions_must_be_named():
    ratings = pd.concat(RATINGS.assign(question=name) for name in ("fit", "joy"))
    with pytest.raises(InputError, match="one of: fit, joy"):
        venire.audit(ratings=ratings, judgments=JUDGE)


@pytest.mark.parametrize("judgments", [JUDGE[:1], JUDGE[:4], JUDGE.assign(value="no")])
def test_too_little_data_gives_reasons_and_a_report(judgments, tmp_path):
    found, whole = fit(judgments, out=tmp_path)
    assert found["r"]["low"] is None
    assert found["r"]["reason"]
    json.dumps(whole, allow_nan=False)
    assert found["r"]["reason"].partition(", and")[0] in (tmp_path / "audit.html").read_text()


def test_answers_in_words_are_matched_not_correlated(tmp_path):
    ratings, given = (t.assign(value=np.where(t["value"] > 3, "A", "B")) for t in (RATINGS, JUDGE))
    found, _ = fit(given.assign(value=given["value"].str.lower()), ratings, out=tmp_path)
    both = ratings.merge(given, on="item")
    assert found["agreement"]["value"] == pytest.approx(both["value_x"].eq(both["value_y"]).mean())
    assert "no order" in found["r"]["reason"]


def test_a_pool_of_norms_has_no_human_floor(tmp_path):
    norms = RATINGS.groupby("item")["value"].agg(mean="mean", sd="std", n="size")
    norms.assign(question="fit").to_csv(tmp_path / "norms.csv")
    found, whole = fit(JUDGE, tmp_path / "norms.csv", out=tmp_path)
    of_raters = fit(JUDGE)[0]["mae"]
    del of_raters["new_raters"]  # norms name no raters
    assert found["mae"] == pytest.approx(of_raters)
    assert "norms" in whole["tables"]["geometry"][0]["floor"]["reason"]
    assert whole["tables"]["baselines"][0]["r_ceiling"]["value"] > 0.9


def test_names_stay_text_and_the_report_needs_no_network(tmp_path):
    name = "=<script>alert(1)</script>"
    stale = tmp_path / "audit-tables" / "grounding.csv"
    venire.audit(judgments=verdicts("j", 1, 1, size=20), out=tmp_path)
    assert stale.exists()
    page = venire.audit(ratings=RATINGS, judgments=JUDGE.assign(judge=name), out=tmp_path).report
    assert not any(word in page.read_text() for word in ("<script>alert", "http:", "https:"))
    table = stale.with_name("pools.csv")
    assert f"'{name}" in table.read_text()
    assert read_table(table).cells["judge"].tolist() == [name]
    assert not stale.exists()


@pytest.mark.slow
def test_own_scores_stand_beside_the_baselines_of_a_release(study, fake_chat, tmp_path):
    study.edit(rounds=["simulated"]).build()
    study.annotate.simulate()
    assert "no judgments yet" in run_cli("audit", study.spec).err
    fake_chat.respond = lambda request: "4"
    judge(study, fake_chat)
    release = study.edit(baselines=["openai/seer"]).release().path
    ratings = study.table("ratings").query("pool == 'cn'")
    own = ratings.groupby("item_id")["value"].median().reset_index()
    own.to_csv(tmp_path / "mine.csv", index=False)
    done = run_cli("audit", release, "--judgments", tmp_path / "mine.csv", "--by", "liking")
    assert done.code == 0
    assert "simulated" in done.out
    folder = release.with_name(f"{release.name}-judged") / "reports"
    assert "The ratings are simulated" in (folder / "audit.html").read_text()
    pools = pd.read_csv(folder / "audit-tables" / "pools.csv")
    assert pools["simulated"].all()
    assert {"variant", "liking"} <= set(pools["by"])
    whole = pools[pools["by"].isna() & pools["pool"].eq("cn")].set_index("judge")
    assert whole.loc["mine", "mae"] < 0.4 < whole.loc["openai/seer", "mae"]
    assert venire.verify(release).passed


@pytest.mark.slow
def test_judgments_of_changed_images_are_counted_and_left_out(study, fake_chat):
    fake_chat.respond = lambda request: "4"
    judge(study.rated(), fake_chat)
    make_image("another", "us").save(study.file("g00", "us"))
    study.edit(replace=["g00-us"]).build()
    audit = venire.audit(study.spec)
    assert audit.set_aside == {"of content that has changed since": 1}
    paper = venire.paper(study.spec, study.folder / "paper")
    for notes in (audit.notes, venire.estimate(study.spec).notes, paper.notes):
        assert sum("Left out 1 judgment made before a change" in note for note in notes) == 1


@pytest.mark.slow
def test_an_excluded_item_does_not_ask_for_judging_again(study, fake_chat):
    fake_chat.respond = lambda request: "4"
    judge(study.rated(), fake_chat)
    study.edit(exclude={"items": {"g00-us": "Blurred."}})
    audit = venire.audit(study.spec)
    assert (bool(audit.panels), [note for note in audit.notes if "Left out" in note]) == (True, [])


@pytest.mark.slow
def test_after_a_new_question_judging_again_is_free_as_the_error_says(study, fake_chat, tmp_path):
    fake_chat.respond = lambda request: "4"
    assert "no judgments yet" in run_cli("estimate", study.rated().spec).err
    count = judge(study, fake_chat).calls
    new = {"scale": [1, 3], "text": {"en": "Sure?", "zh": "确定吗？"}, "optional": True}
    study.edit(questions=study.data["questions"] | {"sure": new}).build()
    why = f"Left out {count} judgments made before a change to the content, or to any of the spec's"
    for command in (venire.audit, venire.estimate):
        with pytest.raises(venire.InputError, match=f"{why} questions or languages") as raised:
            command(study.spec)
        assert "is free" in raised.value.fix
    assert any(why in note for note in venire.paper(study.spec, tmp_path / "paper").notes)
    assert judge(study, fake_chat, question="liking").calls == 0
    audit = venire.audit(study.spec)
    assert (bool(audit.panels), [note for note in audit.notes if "Left out" in note]) == (True, [])


@pytest.mark.slow
def test_a_perfect_judge_is_perfect_on_drawn_probes_and_triplets(tmp_path, fake_chat):
    study = scene_study(tmp_path)
    fake_chat.respond = perfect_judge(study)
    judge(study, fake_chat)
    found = venire.audit(study.spec)
    grounding, perception = found.table("grounding"), found.table("perception").iloc[0]
    assert grounding[["by", "vgs", "gedr"]].to_numpy().tolist()[:2] == [["", 1, 1], ["edit", 1, 1]]
    assert perception[["accuracy", "sees_fact", "orders"]].tolist() == [1, 1, "balanced"]
    assert grounding["verdict"][0] == "inconclusive"  # two probes prove nothing


def test_a_judge_without_a_usable_reply_is_no_fault_of_the_raters():
    _, whole = fit(JUDGE.assign(value="no"))
    assert not [why for why in ("two ratings", "items low") if why in json.dumps(whole["tables"])]


@pytest.mark.slow
def test_a_card_ranks_the_baselines_and_a_release_gives_the_studys_estimates(study, fake_chat):
    study.edit(rounds=["simulated"]).build()
    study.annotate.simulate()
    fake_chat.respond = deterministic_judge
    for name in ("first", "second"):
        judge(study, fake_chat, name=name)
    release = study.edit(baselines=["first", "second"]).release().path
    (board, *_) = venire.audit(release).leaderboards
    card = (release / "README.md").read_text("utf-8")
    assert "first and second cannot be told apart" in card
    assert f"{board.standings[0].score.value:.3f}" in card
    assert venire.verify(release).passed
    rows = venire.estimate(release).rows
    assert (len(rows), rows) == (4, venire.estimate(study.spec).rows)
