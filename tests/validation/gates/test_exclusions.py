"""A claim must not rest on which raters and items were dropped after rating."""

import numpy as np
import pandas as pd
import pytest

import venire
from tests.support.releases import reseal
from tests.support.simulated_ratings import rated, true_scores
from tests.support.studies.folder import StudyFolder
from tests.support.studies.image_files import QUESTION, FileStudy, random_score
from tests.support.studies.in_memory import (
    DIVERGENT,
    EARLIER,
    RELIABLE,
    answers,
    attention_checks,
    blocking,
    claims_pass,
    item_id,
    study_of,
)
from venire.study.restore import restore_dropped
from venire.validation.agreement.exclusions import exclusion_effects
from venire.validation.agreement.of_study import study_agreement
from venire.validation.agreement.rater_quality import flag_raters
from venire.validation.gates.exclusions import claims_before_exclusions

pytestmark = pytest.mark.slow

DIVERGENCE, ALPHA = "exclusions/divergence/q/us/cn", "exclusions/reliability/q/us/alpha"
SCORES = true_scores(400)
OTHER_SCORES = 3 + 0.85 * (SCORES - 3) + 0.53 * (true_scores(400, seed=7) - 3)
US, CN = rated(SCORES, 1, noise=0.4), rated(OTHER_SCORES, 2, noise=0.4)
GAPS = ((US.mean(axis=0) - CN.mean(axis=0)) ** 2).reshape(-1, 2).sum(axis=1)
DULL = [item_id(2 * p + half) for p in np.argsort(GAPS, kind="stable")[:120] for half in (0, 1)]
RATINGS = answers(us=US, cn=CN)
IS_DULL = RATINGS["item_id"].isin(DULL)
WITHOUT_DULL = {"items": dict.fromkeys(DULL, "Unclear.")}
# Five careful raters, and two who answer at random.
MIXED = answers(us=[*US, *np.random.default_rng(0).integers(1, 6, (2, 400))])
CARELESS = dict.fromkeys(["us-06", "us-07"], "Failed every attention check.")


@pytest.mark.parametrize(
    ("ratings", "keys", "words"),
    [
        (RATINGS, {"exclude": WITHOUT_DULL}, "excluded ratings of 240 items"),
        (RATINGS, {"removed": DULL}, "240 items since removed"),
        (RATINGS.assign(shown=IS_DULL.map({True: EARLIER})), {}, "240 items since changed"),
        (RATINGS.assign(round=np.where(IS_DULL, "pilot", "main")), {}, "does not count"),
    ],
)
def test_divergence_that_needs_items_dropped_is_blocked(ratings, keys, words):
    study = study_of(ratings, gates=[DIVERGENT], **keys)
    assert claims_pass(study)
    (gate,) = blocking(study).values()
    assert (gate.gate, set(gate.offenders)) == (DIVERGENCE, set(DULL))
    assert words in gate.summary
    (change,) = exclusion_effects(study).verdicts
    # The dropped items have their groups back, so even the interval is that of the whole study.
    assert change.before == study_agreement(study_of(RATINGS))["q"].between[0]
    assert change.after.verdict == "divergent"


def test_only_a_waiver_of_this_gate_lets_it_through():
    def waiving(gate):
        waivers = [{"gate": gate, "reason": "Why not."}]
        return blocking(study_of(RATINGS, gates=[DIVERGENT], exclude=WITHOUT_DULL, waivers=waivers))

    assert waiving("divergence")
    assert not waiving("exclusions/divergence")


def test_similarity_that_needs_items_dropped_is_blocked():
    cn = np.hstack([rated(SCORES[:300], 2, noise=0.4), rated(true_scores(100, 9), 3, noise=0.4)])
    contested = [item_id(number) for number in range(300, 400)]
    gates = [DIVERGENT | {"expect": "similar"}]
    assert list(blocking(study_of(answers(us=US, cn=cn), gates=gates, removed=contested))) == [
        DIVERGENCE
    ]


def test_a_pilot_may_choose_the_items_if_they_are_rated_afresh():
    main = answers(us=rated(SCORES, 3, noise=0.4), cn=rated(OTHER_SCORES, 4, noise=0.4))
    gates = [DIVERGENT | {"max_r": 0.85}]
    study = study_of(RATINGS.assign(round="pilot"), main[~IS_DULL], gates=gates, removed=DULL)
    assert claims_pass(study)
    assert restore_dropped(study).study is study


def test_a_part_of_a_pilot_imported_again_is_no_fresh_rating():
    study = study_of(RATINGS.assign(round="pilot"), RATINGS[~IS_DULL], gates=[DIVERGENT])
    assert list(blocking(study)) == [DIVERGENCE]
    study = study_of(MIXED.assign(round="pilot"), answers(us=US), gates=[RELIABLE])
    assert list(blocking(study)) == [ALPHA]


@pytest.mark.parametrize("again", [400, 240])
@pytest.mark.parametrize("how", ["stale", "superseded"])
def test_rating_everything_again_is_a_fresh_start_and_rating_some_again_is_not(again, how):
    first = answers(us=np.hstack([rated(SCORES[:again], 5, noise=1.5), US[:, again:]]))
    second = answers(us=US[:, :again])
    if how == "stale":
        first["shown"] = first["item_id"].isin(second["item_id"]).map({True: EARLIER})
    second["round"] = "main" if how == "stale" else "again"
    study = study_of(first, second, gates=[RELIABLE], rounds=["main", "again"])
    assert claims_pass(study)
    assert list(blocking(study)) == ([] if again == 400 else [ALPHA])


@pytest.mark.parametrize(("broken", "passes"), [(2, True), (18, False), (60, False)])
def test_a_few_items_may_tip_a_claim_that_lies_on_its_threshold(broken, passes):
    us = np.hstack([np.random.default_rng(0).integers(1, 6, (5, broken)), US[:, broken:]])
    gone = [item_id(number) for number in range(broken)]
    alpha = study_agreement(study_of(answers(us=us), removed=gone))["q"].pools["us"].alpha
    gates = [RELIABLE | {"min": alpha.value - 1e-6}]
    (gate,) = claims_before_exclusions(study_of(answers(us=us), removed=gone, gates=gates))
    assert (gate.status == "pass", "just missed" in gate.summary) == (passes, passes)


@pytest.mark.parametrize(
    ("failures", "offenders"),
    [
        (None, ("us-06", "us-07")),
        ([0, 0, 0, 0, 0, 0, 0], ("us-06", "us-07")),
        ([0, 0, 0, 0, 0, 3, 0], ("us-07",)),
        ([2, 2, 2, 2, 2, 2, 2], ("us-06", "us-07")),
        ([0, 1, 0, 0, 0, 3, 1], ()),
    ],
)
def test_only_the_data_can_show_failed_attention_checks(failures, offenders):
    checks = [attention_checks("us", failures)] if failures else []
    study = study_of(MIXED, *checks, gates=[RELIABLE], exclude={"raters": CARELESS})
    assert claims_pass(study)
    assert tuple(name for gate in blocking(study).values() for name in gate.offenders) == offenders
    (change,) = exclusion_effects(study).alphas
    assert change.before == study_agreement(study_of(MIXED))["q"].pools["us"].alpha


def test_no_statistic_uses_the_answers_of_a_rater_who_withdrew():
    checks = attention_checks("us", [0, 0, 0, 0, 0, 3, 3])
    exclude = {"raters": CARELESS, "withdrawn": CARELESS}
    study = study_of(MIXED, checks, gates=[RELIABLE], exclude=exclude)
    effects = exclusion_effects(study)
    assert not [*blocking(study), *effects.alphas, *effects.checks, *flag_raters(study)]


def test_norms_are_put_back_too(tmp_path):
    study = FileStudy(tmp_path, gates=[{"check": "reliability", "question": "liking"}])
    study.build()
    norms = pd.DataFrame({"item": study.ids, "mean": 3.0, "sd": 1.9, "n": 20})
    norms.loc[12:, ["mean", "sd"]] = [[1.5, 0.5], [4.5, 0.5]] * 6
    norms = pd.concat([norms.assign(pool=pool) for pool in ("us", "cn")])
    study.annotate.import_ratings(norms, mean="mean", sd="sd", n="n")
    study.edit(exclude={"items": {f"g{n:02}": "Unclear." for n in range(6)}})
    assert [name.partition("/")[0] for name in study.blocking()] == ["exclusions"] * 2


def successor(release, folder, **keys):
    pools = {"us": {"language": "en"}, "cn": {"language": "zh"}}
    keys |= {"base": str(release), "pools": pools, "questions": {"liking": QUESTION}}
    study = StudyFolder(folder, **keys)
    study.build()
    return study


def test_removed_files_are_seen_in_the_workspace_the_release_and_its_successor(tmp_path):
    def true_score(pool, item):
        return random_score(item, pool) if item < "g08" else 1 + 4 * item.endswith("us")

    gates = [{"check": "divergence", "question": "liking", "max_r": 0.7}]
    study = FileStudy(tmp_path / "first", 24, gates=gates).rated(true_score=true_score)
    for file in sorted((study.folder / "images").iterdir())[16:]:
        file.unlink()
    study.build()
    assert list(study.blocking()) == ["exclusions/divergence/liking/us/cn"]

    release = study.waive_blocking().release().path
    card = (release / "README.md").read_text("utf-8")
    assert "| `us`, `cn` | after | 16 | divergent |" in card
    assert "| `us`, `cn` | before | 48 |" in card
    assert venire.verify(release).passed
    later = successor(release, tmp_path / "second", gates=gates)
    assert list(later.blocking()) == ["exclusions/divergence/liking/us/cn"]

    (release / "README.md").write_text(card.replace("| before | 48 |", "| before | 16 |"), "utf-8")
    reseal(release)
    assert "the card's figures" in venire.verify(release).problems[0]


def test_a_withdrawal_leaves_the_release_and_stays_in_force(study, tmp_path):
    study.rated().edit(exclude={"withdrawn": {"person0@us.example.org": "By email, in May."}})
    (alias,) = study.assembled().spec.exclude.withdrawn
    release = study.release().path
    card = (release / "README.md").read_text("utf-8")
    assert f"Rater {alias} **withdrew**" in card
    assert "| the rater withdrew | 24 |" in card
    assert "Alpha before" not in card
    assert alias not in set(venire.load(release, "ratings")["test"]["rater"])
    assert alias in set(study.stored_table("ratings")["rater"])
    assert venire.verify(release).passed

    later = successor(release, tmp_path / "second")
    later.annotate.import_ratings(study.ratings(raters=1, prefix="new"))
    assert later.assembled().spec.exclude.withdrawn == {alias: "By email, in May."}
    assert later.assembled().ratings["rater"].nunique() == 11
