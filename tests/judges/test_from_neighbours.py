"""A study's spec and its releases pay once for a call that they share."""

import shutil

import pytest

import venire
from tests.support.fake_servers.chat import PRICE
from tests.support.files import files_of
from tests.support.judging import judge, judgments
from tests.support.studies.folder import StudyFolder

pytestmark = pytest.mark.slow

PAID = {"price": PRICE, "budget_usd": 100}


@pytest.fixture
def releases(small):
    """Two versions of the same four items."""
    small.rated().waive_blocking()
    return small.release().path, small.edit(version="1.0.1").release().path


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_only_the_first_run_pays(small, releases, fake_chat, order):
    fake_chat.respond = lambda request: "Hm." if len(fake_chat.requests) <= 4 else "4"
    first, *others = ((*releases, small.spec)[number] for number in order)
    paid = judge(first, fake_chat, **PAID)
    assert (paid.calls, paid.spent_usd > 0) == (8, True)
    for target in others:
        dry = judge(target, fake_chat, dry_run=True, **PAID)
        assert (dry.plan.cost.calls, dry.plan.cost.cached) == (0, 8)
        again = judge(target, fake_chat, **PAID)
        assert (again.plan.notes, again.plan.notes[0][:16]) == (dry.plan.notes, "8 cached replies")
        assert (again.calls, StudyFolder(again.workspace.parent).spent()) == (0, 0)
        assert judgments(again).equals(judgments(paid))
    assert (len(fake_chat.requests), small.verify().passed) == (8, True)


def test_the_rest_is_bought_and_the_neighbour_is_only_read(releases, fake_chat):
    fake_chat.respond = lambda request: "4"
    earlier = judge(releases[0], fake_chat, limit=2, **PAID).workspace
    before = files_of(earlier)
    assert (judge(releases[1], fake_chat, **PAID).calls, files_of(earlier)) == (2, before)
    shutil.rmtree(earlier)
    assert judge(releases[1], fake_chat, **PAID).calls == 0


def test_a_named_folder_and_a_function_stand_alone(releases, fake_chat, tmp_path):
    fake_chat.respond = lambda request: "4"
    judge(releases[0], fake_chat, **PAID)
    assert judge(releases[1], fake_chat, out=tmp_path / "fresh", **PAID).calls == 4
    venire.judge(releases[0], lambda _: 2, name="mine")
    assert set(judgments(venire.judge(releases[1], lambda _: 3, name="mine"))["value"]) == {3}


def test_a_damaged_neighbour_is_named(releases, fake_chat):
    fake_chat.respond = lambda request: "4"
    earlier = judge(releases[0], fake_chat, **PAID).workspace
    (earlier / "ledger.sqlite").write_bytes(b"no database" * 100)
    plan = judge(releases[1], fake_chat, dry_run=True, **PAID).plan
    assert (plan.cost.calls, f"{earlier} cannot be reused" in plan.notes[0]) == (4, True)


def test_a_merge_keeps_the_cost_of_a_reply_that_one_copy_reused(
    small, releases, fake_chat, tmp_path
):
    fake_chat.respond = lambda request: "4"
    theirs = small.copy(tmp_path / "theirs")
    judge(theirs, fake_chat, **PAID)
    judged = judge(theirs.folder / "releases" / releases[0].name, fake_chat, **PAID).workspace
    shutil.copytree(judged.parent, releases[0].with_name(judged.parent.name))
    assert judge(small, fake_chat, **PAID).calls == 0
    assert small.merge(theirs.folder).spent_usd == pytest.approx(theirs.spent())
    assert theirs.spent() > 0
