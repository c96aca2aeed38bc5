"""A study of responses, rated on the rating site, stays valid. See fixtures/format-1/README.md."""

import shutil

import pandas as pd
import pytest

import venire
from tests.support.fake_servers.chat import PRICE, gemini_chat_server
from tests.support.fake_servers.loopback import free_port
from tests.support.paths import FORMAT_1
from tests.support.studies.folder import StudyFolder

pytestmark = pytest.mark.slow

RELEASE = "releases/battles-1.0.0"
ERASED = "panelist0003"
ROWS = {"items": 24, "probes": 2, "ratings": 243, "comments": 8, "background": 3, "judgments": 48}


@pytest.fixture
def study(tmp_path):
    shutil.unpack_archive(FORMAT_1 / "site-study.zip", tmp_path / "study")
    return StudyFolder(tmp_path / "study")


def test_the_workspace_and_the_release_verify(study):
    for found in (study.verify(), venire.verify(study.folder / RELEASE)):
        assert (found.passed, found.problems) == (True, ())


def test_nothing_is_made_or_bought_again(study, monkeypatch):
    pytest.importorskip("google.genai")
    plan, built = study.plan(), study.build()
    assert (plan.cached, plan.to_make, plan.stale) == (26, 0, 0)
    assert (built.made, built.calls, built.missing) == (0, 0, ())
    options = {"price": PRICE, "budget_usd": 100, "template": study.folder / "template.yaml"}
    with gemini_chat_server(monkeypatch) as model:
        judged = venire.judge(study.spec, "gemini/seer", name="seer", **options)
        assert (judged.calls, judged.plan.cost.cached, model.requests) == (0, 48, [])
        # Otherwise a count of zero requests would prove nothing.
        venire.judge(study.spec, "gemini/other", limit=1, requests_per_minute=60_000, **options)
        assert len(model.requests) == 2


def test_the_study_and_the_release_hold_the_same_rows(study):
    release = venire.Benchmark(study.folder / RELEASE)
    for name, count in ROWS.items():
        released = release.table(name)
        assert len(released) == count, name
        # Columns may be added.
        pd.testing.assert_frame_equal(study.table(name)[released.columns], released, obj=name)


def test_votes_comments_and_background_keep_their_meaning(study):
    votes = study.table("ratings").query("status == 'ok' and role == 'normal'")
    assert votes.groupby(["pool", "order"])["value"].sum().to_dict() == {
        ("berlin", "a,b"): 36,
        ("berlin", "b,a"): 38,
        ("crowd", "a,b"): 97,
        ("crowd", "b,a"): 98,
        ("lab", "a,b"): 30,
        ("lab", "b,a"): 29,
    }
    comment = study.table("comments").set_index("rater").loc[study.pseudonym("ann@example.org")]
    assert list(comment[["item_id", "order", "text"]]) == ["q004-mn", "b,a", "Reason 1: 更清楚."]
    background = study.table("background").fillna({"answer": ""})
    assert background.set_index(["pool", "answer"])["count"].to_dict() == {
        ("crowd", "18-39"): 3,
        ("crowd", "40+"): 3,
        ("lab", ""): 2,
    }
    assert study.table("outcomes").set_index("outcome")["count"]["ratings_withdrawn"] == 26


def test_the_audit_gives_the_same_statistics(study):
    audit = venire.audit(study.folder / RELEASE)
    choices = audit.table("choices").query("by == ''").set_index("pool")
    assert choices["agreement"].to_dict() == pytest.approx(
        {"lab": 0.864583, "crowd": 0.895833, "berlin": 0.8125}, abs=1e-6
    )
    assert list(audit.table("position")["position_consistency"]) == pytest.approx([19 / 24])


def test_the_sites_raters_and_their_unpulled_answers_are_still_known(study):
    raters = {one.rater: one for one in study.annotate.status().raters if one.state}
    bob = raters.pop("bob@example.org")
    assert (bob.state, bob.rated, bob.waiting) == ("rating", 22, 3)
    assert [(one.state, one.rated) for one in raters.values()] == [("finished", 25)] * 7
    assert all(one.consented for one in raters.values())
    pulled = study.annotate.pull()
    assert (pulled.added, pulled.already_there, pulled.stale) == (3, 203, 0)


def test_links_still_work_and_the_erased_rater_stays_out(study):
    pytest.importorskip("starlette")
    from tests.support.site import SiteRater, links_of

    with study.annotate.host(port=free_port()) as site:
        assert (site.pushed.added, site.pushed.withdrawn) == (0, 0)
        bob = SiteRater(f"{site.url}/r/916f96c38cf82bf00bb276ebe46315ea/start")
        assert "23 of 25" in bob.text
        assert len(bob.rate(q1=1)) == 3
        assert SiteRater(links_of(site)["crowd"] + ERASED).page.status_code == 403
    vote = {"item": "q000-zm", "rater": ERASED, "pool": "crowd", "question": "better", "value": "a"}
    imported = study.annotate.import_ratings(pd.DataFrame([vote]))
    assert (imported.added, imported.set_aside) == (0, {"erased rater": 1})


def test_merging_a_copy_adds_nothing(study, tmp_path):
    before = study.counted_ratings(), study.spent()
    study.merge(study.copy(tmp_path / "co-author").folder)
    assert (study.counted_ratings(), study.spent()) == before
    assert study.spent() == pytest.approx(0.015584)
