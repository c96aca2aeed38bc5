"""Which judge is best, and whether it can replace a rater."""

import os

import numpy as np
import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.synthetic_judges import SyntheticStudy
from venire.api.audit_judges import audit_files
from venire.validation.audits.leaderboard import audit_leaderboard, leaderboards, with_ranks
from venire.validation.audits.multiplicity import adjust_p_values

pytestmark = pytest.mark.slow

STUDY = SyntheticStudy(pairs=60)
WEST = STUDY.ratings.query("pool == 'west'")[["item", "rater", "value"]]


def test_judges_are_ranked_and_compared_in_words():
    good = STUDY.judge("good", 1, noise=0.2)
    twin = good.assign(judge="twin", value=[good["value"][1], *good["value"][1:]])
    judgments = pd.concat([STUDY.judge("poor", 1, noise=2), good, twin])
    (board,) = venire.audit(ratings=WEST, judgments=judgments).leaderboards
    ranks = {one.judge: one.rank for one in board.standings}
    assert ranks == {"good": "1 to 2", "twin": "1 to 2", "poor": "3"}
    assert "cannot be told apart" in board.sentences[0]
    assert " beats poor by 0." in board.sentences[1]


def test_of_ten_equal_judges_hardly_ever_one_beats_another():
    judgments = pd.concat(STUDY.judge(f"j{n}") for n in range(10))
    (panel,) = venire.audit(ratings=WEST, judgments=judgments).panels.values()
    random, pool, claims = np.random.default_rng(0), panel.pools["all"], []
    for _ in range(int(os.environ.get("VENIRE_AUDITS", "200"))):
        truth = random.normal(3, 1, len(panel.ids))
        pool.mean[:] = truth + random.normal(0, 0.3, len(truth))
        for run in panel.runs:
            run.values[:] = np.clip((truth + random.normal(0, 0.8, len(truth))).round(), 1, 5)
        (board,) = leaderboards(with_ranks(adjust_p_values(list(audit_leaderboard(panel)))))
        claims.append(any(one.rank != "1 to 10" for one in board.standings))
    print(f"{np.mean(claims):.1%} say that some judge beats another")
    assert np.mean(claims) <= 0.05


def test_the_alt_test_on_viescore(public_data):
    files = {name: public_data("viescore") / f"{name}.csv" for name in ("ratings", "judgments")}
    found = venire.audit(**files, judge_scale=(0, 10)).table("alt_test")
    found = found.set_index(["question", "judge"]).sort_index()
    assert found[["winning_rate", "advantage"]].astype(float).round(2).to_numpy().tolist() == [
        *([0, 0.65], [1, 0.74], [0, 0.61]),  # quality: gemini, gpt4o, llava
        *([0, 0.76], [1, 0.82], [0, 0.43]),
    ]
    best = found.loc["semantic", "gpt4o"]
    assert (best["constant"], round(best["constant_advantage"], 2)) == ("0", 0.86)
    assert "cannot tell" in best["conclusion"]
    assert "short of the human baseline" in found.loc["quality", "gpt4o"]["conclusion"]


@pytest.mark.parametrize("verdict", ["not above chance", "reversed"])
def test_a_judge_that_does_not_beat_chance_is_short_of_the_human_baseline(verdict):
    good = STUDY.judge("poor", 1, noise=0.2)
    shuffled = np.random.default_rng(0).permutation(good["value"])
    judgments = good.assign(value=6 - good["value"] if verdict == "reversed" else shuffled)
    audit = venire.audit(ratings=WEST, judgments=judgments)
    assert audit.table("geometry")["verdict"].tolist() == [verdict]
    assert "it is short of the human baseline" in audit.table("alt_test")["conclusion"].item()


def test_the_alt_test_on_categories_and_with_too_few_items():
    random = np.random.default_rng(0)
    truth, items = random.choice(list("wxyz"), 90), [f"i{n}" for n in range(90)]

    def answers(errs, **who):
        value = np.where(random.random(90) < errs, random.choice(list("wxyz"), 90), truth)
        return pd.DataFrame({"item": items, "value": value, **who})

    ratings = pd.concat(answers(0.2, rater=name) for name in ("ann", "bob", "cy"))
    judgments = pd.concat(
        [answers(0, judge="right"), answers(1, judge="random"), answers(0, judge="few")[:29]]
    )
    found = venire.audit(ratings=ratings, judgments=judgments).table("alt_test").set_index("judge")
    assert found["passed"].tolist()[:2] == [True, False]
    assert "closer to the raters than they are" in found.loc["right", "conclusion"]
    assert "further from the raters" in found.loc["random", "conclusion"]
    assert "The data cannot tell" in found.loc["few", "conclusion"]


def test_many_pools_fit_on_a_screen_and_rank_as_in_the_whole_audit(tmp_path):
    ratings = pd.concat(WEST.assign(pool=f"p{n}", rater=WEST["rater"] + str(n)) for n in range(9))
    judgments = pd.concat([STUDY.judge("good", 1, noise=0.2), STUDY.judge("poor", 1, noise=2)])
    files = {"ratings": tmp_path / "ratings.csv", "judgments": tmp_path / "judgments.csv"}
    ratings.to_csv(files["ratings"], index=False)
    judgments.to_csv(files["judgments"], index=False)
    lines = run_cli("audit", *(f"--{name}={path}" for name, path in files.items())).out.splitlines()
    assert len(lines) < 20
    assert ["good", "9", "9", "9"] in [line.split()[:4] for line in lines]
    brief = audit_files(None, files, 0, for_summary=True)
    assert brief.leaderboards == venire.audit(**files).leaderboards


def test_one_tested_rater_does_not_speak_for_a_crowd():
    crowd = WEST.assign(
        rater=WEST["rater"].where(WEST["rater"].eq("west0"), WEST["rater"] + WEST["item"])
    )
    found = venire.audit(ratings=crowd, judgments=STUDY.judge("j", 1)).table("alt_test")
    assert "only 1 of 481 raters could be tested" in found["conclusion"][0]


def test_a_high_score_on_a_few_items_does_not_lead():
    means = WEST.groupby("item", as_index=False)["value"].mean()
    judgments = pd.concat([means[:4].assign(judge="few"), STUDY.judge("all", 1)])
    (board,) = venire.audit(ratings=WEST, judgments=judgments).leaderboards
    assert [(one.judge, one.rank) for one in board.standings] == [
        ("all", "1 to 2"),
        ("few", "1 to 2"),
    ]
