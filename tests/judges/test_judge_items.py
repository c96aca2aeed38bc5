import re

import pytest

import venire
from tests.support.cli import run_cli
from tests.support.fake_servers.chat import PRICE, Fault
from tests.support.files import files_of, write_yaml
from tests.support.images import make_image
from tests.support.judging import judge, judgments
from tests.support.studies.image_files import QUESTION, FileStudy
from venire._util.errors import InputError, StoppedError
from venire._util.hashing import digest
from venire.api.open_target import open_target

pytestmark = pytest.mark.slow

GROUPS = {"groups": {pool: {"en": f"{pool} folk", "zh": f"{pool}人"} for pool in ("us", "cn")}}


def few_shot_study(folder, **spec):
    """Two pairs to judge, and five to show as examples: one for each level, in either pool."""
    study = FileStudy(folder, groups=7, splits={"test": 2 / 7, "demo": 5 / 7}, **spec)
    study.build()
    items = study.table("items").set_index("item_id")
    demo = sorted(set(items.loc[items["split"].eq("demo"), "group_id"]))

    def true_score(pool, item):
        group = items.loc[item, "group_id"]
        level = demo.index(group) + 1 if group in demo else 3
        return level if pool == "us" else 6 - level

    study.annotate.import_ratings(study.ratings(true_score, noise=0))
    return study


def current(target):
    with open_target(target, None, images=False) as opened:
        return opened.judgments()


def test_the_default_is_one_neutral_condition_and_is_bought_once(small, fake_chat):
    values = {image: str(n) for n, image in enumerate(small.table("items")["image"], 1)}
    fake_chat.respond = lambda request: values[digest(request.images[0])]
    first, again = judge(small, fake_chat, origin="cn"), judge(small, fake_chat)
    rows = current(small.spec)
    assert (first.calls, again.calls, again.plan.cost.cached, len(fake_chat.requests)) == (
        4,
        0,
        4,
        4,
    )
    assert list(rows["value"]) == [1, 2, 3, 4]
    assert list(rows["item_id"]) == list(small.table("items")["item_id"])
    columns = ["judge", "origin", "condition", "language", "decoding", "revision"]
    assert rows[columns].drop_duplicates().to_numpy().tolist() == [
        ["openai/seer", "cn", "neutral:en", "en", "free", "seer-001"]
    ]
    assert fake_chat.requests[0].text.startswith(
        "How good?\n\nReply with one whole number from 1 to 5"
    )


def test_the_cost_comes_first_and_bounds_the_bill(small, fake_chat):
    fake_chat.respond = lambda request: Fault("long")
    dry = judge(small, fake_chat, price=PRICE, dry_run=True)
    assert (dry.plan.cost.calls, dry.plan.calls_at_worst, fake_chat.requests) == (4, 12, [])
    shown = []
    judged = judge(
        small,
        fake_chat,
        price=PRICE,
        budget_usd=5,
        on_plan=lambda plan: shown.append(len(fake_chat.requests)),
    )
    assert (shown, judged.calls) == ([0], 12)
    assert dry.plan.cost.usd < judged.spent_usd <= dry.plan.usd_at_worst
    assert judged.spent_usd == pytest.approx(fake_chat.billed_usd)
    assert judged.tallies[0].lost == {"truncated": 4}


def test_a_run_that_the_budget_stops_keeps_its_rows_and_resumes(small, fake_chat):
    with pytest.raises(StoppedError, match="2 of 4 questions are answered and kept"):
        judge(small, fake_chat, price=PRICE, budget_usd=0.034)
    assert len(current(small.spec)) == 2
    assert judge(small, fake_chat, price=PRICE, budget_usd=1).calls == 2
    assert (len(current(small.spec)), len(fake_chat.requests)) == (4, 4)


def test_unreadable_replies_are_asked_again_and_never_guessed(small, fake_chat):
    refused, stubborn, slow, _ = small.table("items")["image"]

    def respond(request):
        image = digest(request.images[0])
        if image == slow:
            return "2" if "A program reads" in request.text else "I would say 4."
        return {refused: Fault("refused"), stubborn: "6"}.get(image, "5")

    fake_chat.respond = respond
    judged = judge(small, fake_chat)
    rows = judgments(judged)
    assert list(rows["outcome"]) == ["refused", "unreadable", "ok", "ok"]
    assert list(rows["value"].fillna(0)) == [0, 0, 2, 5]
    assert list(rows["attempts"]) == [1, 3, 2, 1]
    assert list(rows["reply"]) == ["No.", "6", "2", "5"]
    (tally,) = judged.tallies
    assert (tally.usable, tally.retried, tally.lost) == (2, 2, {"refused": 1, "unreadable": 1})
    assert judge(small, fake_chat, attempts=4).calls == 1


def test_a_rerun_replaces_its_own_cells_and_keeps_the_rest(small, fake_chat):
    judge(small, fake_chat, language="all")
    judge(small, fake_chat, name="other")
    fake_chat.respond = lambda request: "5"
    judged = judge(small, fake_chat, limit=2, temperature=1)
    rows = judgments(judged)
    changed = rows[rows["value"].eq(5)]
    assert (len(rows), len(changed)) == (12, 2)
    assert set(changed["judge"] + " " + changed["condition"]) == {"openai/seer neutral:en"}
    assert len({item.split("-")[0] for item in changed["item_id"]}) == 1
    assert "6 judgments made with another" in judged.notes[0]
    assert judge(small, fake_chat, limit=3, temperature=1).calls == 1


def test_a_changed_image_is_judged_anew_and_no_other(small, fake_chat):
    judge(small, fake_chat)
    make_image("new").save(small.file("g00", "us"))
    small.build()
    assert len(current(small.spec)) == 3
    assert judge(small, fake_chat).calls == 1
    assert len(current(small.spec)) == 4


def test_samples_are_separate_calls(small, fake_chat):
    rows = judgments(judge(small, fake_chat, samples=3, temperature=1, limit=1))
    assert (list(rows["sample"]), len(fake_chat.requests)) == ([0, 1, 2], 3)


@pytest.mark.parametrize(
    ("question", "told", "reply", "value"),
    [
        ({"scale": [-2, 2], "labels": {"en": {2: "Best"}}}, "2 = Best", "-1", -1),
        ({"scale": [0, 1], "step": 0.25}, "0 | 0.25 | 0.5", "0.75", 0.75),
        ({"scale": [0, 1], "step": 0.25}, "0.75 | 1", "0.7", None),
        ({"scale": [0, 100], "step": 0}, "one number from 0 to 100", "33.3", 33.3),
        ({"scale": [1, 5]}, "whole number", "3.5", None),
        ({"choices": ["a", "b"], "labels": {"en": {"b": "Bee"}}}, "a | Bee", "bee", 2),
    ],
)
def test_each_kind_of_question(small, fake_chat, question, told, reply, value):
    small.edit(questions={"liking": {"text": "How good?", **question}})
    fake_chat.respond = lambda request: reply
    (found,) = judgments(judge(small, fake_chat, limit=1))["value"].fillna(-99)
    assert found == (-99 if value is None else value)
    assert told in fake_chat.requests[0].text


def test_the_grid_has_ten_prompts_by_five_designs_and_leaks_nothing(tmp_path, fake_chat):
    study = few_shot_study(tmp_path / "study")
    prompts = write_yaml(tmp_path / "prompts.yaml", GROUPS)
    rows = judgments(judge(study, fake_chat, preset="grid", prompts=prompts, limit=2))
    assert (rows["condition"].nunique(), len(rows), len(fake_chat.requests)) == (50, 100, 100)
    assert set(rows["examples"].dropna()) == {"us:us", "us:cn", "cn:us", "cn:cn"}
    assert set(rows["persona"].dropna()) == {"us", "cn"}
    assert len({request.text for request in fake_chat.requests}) == 10
    chinese = [request.text for request in fake_chat.requests if "有多好" in request.text]
    assert len(chinese) == 50
    assert not any(re.search("[a-z]{3}", text) for text in chinese)
    items = study.table("items").set_index("image")
    consensus = study.table("ratings").groupby(["pool", "item_id"])["value"].mean()
    first_labels = set()
    for request in (request for request in fake_chat.requests if len(request.turns) > 1):
        *shown, judged = (items.loc[digest(image)] for image in request.images)
        labels = [int(parts[0]) for role, parts in request.turns if role == "assistant"]
        assert sorted(labels) == [1, 2, 3, 4, 5]
        assert ({item["split"] for item in shown}, judged["split"]) == ({"demo"}, "test")
        assert len({item["variant"] for item in shown}) == 1
        assert labels in [[consensus[p, item["item_id"]] for item in shown] for p in ("us", "cn")]
        first_labels.add(labels[0])
    assert first_labels == {1, 2, 3, 4, 5}


def test_examples_come_from_the_named_pool_and_are_the_same_for_every_judge(tmp_path, fake_chat):
    study = few_shot_study(tmp_path)
    for name in ("one", "two"):
        options = fake_chat.options | {"price": "free", "examples": "cn:us", "limit": 1}
        venire.judge(study.spec, f"openai/{name}", **options)
    one, two = fake_chat.requests
    assert one.turns == two.turns
    ids = study.table("items").set_index("image")["item_id"]
    given = study.table("ratings").query("pool == 'cn'").groupby("item_id")["value"].mean()
    for image, (_, (label,)) in zip(one.images, one.turns[1::2], strict=False):
        assert ids[digest(image)].endswith("-us")
        assert given[ids[digest(image)]] == int(label)


def test_an_example_that_repeats_a_test_image_is_not_used(tmp_path, fake_chat):
    study = few_shot_study(tmp_path)
    groups = study.table("items").groupby("split")["group_id"].first()
    study.file(groups["test"], "cn").write_bytes(study.file(groups["demo"], "cn").read_bytes())
    study.edit(replace=[groups["test"]]).build()
    with pytest.raises(InputError, match="no example for level 1 of 5"):
        judge(study, fake_chat, examples="us:us")
    assert not fake_chat.requests


def test_personas_come_from_the_pools_in_any_language(tmp_path, fake_chat):
    pools = {
        "nord": {"language": "de", "description": "Leute aus {Kiel}"},
        "sud": {"language": "de"},
    }
    questions = {"liking": QUESTION | {"text": "Wie gut?"}}
    study = FileStudy(tmp_path, groups=1, pools=pools, questions=questions)
    study.build()
    with pytest.raises(InputError, match="no wording for 'whole_number' in the language 'de'"):
        judge(study, fake_chat)
    german = {"basic": "Als {group}:", "whole_number": "{low} bis {high}", "stricter": "Nur das."}
    prompts = write_yaml(tmp_path / "own" / "de.yaml", {"rating": {"de": german}})
    judged = judge(study, fake_chat, persona="basic:nord", prompts=prompts, limit=1)
    assert fake_chat.requests[0].text == "Als Leute aus {Kiel}:\n\nWie gut?\n\n1 bis 5"
    assert "quote its description" in judged.plan.notes[0]
    with pytest.raises(InputError, match="who the people of the pool 'sud' are"):
        judge(study, fake_chat, persona="basic:sud", prompts=prompts)
    write_yaml(prompts, {"rating": {"de": {"basic": "Als {gruppe}"}}})
    with pytest.raises(InputError, match=r"de\.yaml, line 3\n.*\{group\}"):
        judge(study, fake_chat, prompts=prompts)


def test_a_release_ships_baselines_and_is_never_changed(study, fake_chat, tmp_path):
    study.rated()
    judge(study, fake_chat, name="shipped")
    judge(study, fake_chat, name="private")
    release = study.edit(baselines=["shipped"]).release().path.rename(tmp_path / "downloaded")
    before = files_of(release)
    assert b"127.0.0.1" not in b"".join(before.values())
    fake_chat.respond = lambda request: "5"
    judged = judge(release, fake_chat, limit=2)
    assert not judged.workspace.is_relative_to(release)
    counts = current(release).groupby(["judge", "value"]).size().to_dict()
    assert counts == {("openai/seer", 5): 2, ("shipped", 3): 24}
    assert (
        judge(release, fake_chat, limit=2, out=tmp_path / "out").workspace.parent
        == tmp_path / "out"
    )
    with pytest.raises(InputError, match="never changes"):
        judge(release, fake_chat, out=release / "results")
    assert files_of(release) == before
    assert run_cli("verify", release).code == 0
