"""Judges on outputs, from the request to the audit's diagnosis."""

import re

import pandas as pd
import pytest

import venire
from tests.support.judging import judge, judgments
from tests.support.studies.image_files import FileStudy
from tests.support.studies.outputs import (
    BETTER,
    QUALITY,
    STRENGTH,
    WHY,
    OutputStudy,
    battles,
    outputs,
    qualities,
    quality_lead,
    quality_of_image,
)

pytestmark = pytest.mark.slow


def shown(request):
    return re.findall(r"<response_\d>\n(.*?)\n</", request.text, re.DOTALL)


def faithful(request):
    one, two = qualities(request.text)
    return "1" if one > two else "2"


PLANTED = {
    "faithful": faithful,
    "first": lambda request: "1",
    "longer": lambda request: "1" if len(shown(request)[0]) > len(shown(request)[1]) else "2",
    "contrary": lambda request: {"1": "Response 2", "2": "response_1."}[faithful(request)],
}


def test_planted_judges_are_diagnosed_from_a_release_and_from_files(tmp_path, fake_chat):
    study = OutputStudy(tmp_path, battles(30), questions=BETTER | WHY).voted()
    release = study.release().path
    for name, fake_chat.respond in PLANTED.items():
        judged = judge(release, fake_chat, name=name, temperature=len(fake_chat.requests) / 1000)
    assert len(fake_chat.requests) == 4 * 90 * 2
    assert not re.search("|".join([*STRENGTH, "Why"]), str([r.body for r in fake_chat.requests]))

    stored = judgments(judged)
    files = stored.assign(value=stored["value"].map({1: "a", 3: "b"}))
    files = files[["item_id", "judge", "order", "value"]].replace({"a,b": "AB", "b,a": "BA"})
    from_files = venire.audit(ratings=study.votes(), judgments=files, items=tmp_path / "rows.jsonl")
    for found in (venire.audit(release).as_dict(), from_files.as_dict()):
        traits = {name: set(own["traits"]) for name, own in found["judges"].items()}
        ours = {"position-biased", "length-biased", "reorders models"}
        assert {name: own & ours for name, own in traits.items()} == {
            "faithful": set(),
            "first": {"position-biased"},
            "longer": {"length-biased"},
            "contrary": {"reorders models"},
        }
        own = found["questions"]["better"]["judges"]
        consistency = {name: own[name]["position_consistency"]["value"] for name in PLANTED}
        assert consistency == {"faithful": 1, "first": 0, "longer": 1, "contrary": 1}
        first, decided = own["first"]["pools"]["us"], study.votes()["value"].ne("tie").mean()
        assert first["agreement"]["value"] == pytest.approx(decided / 2)
        assert first["kappa"]["value"] == pytest.approx(0)
        assert own["first"]["prefers_first"]["value"] == 1
        assert own["longer"]["pools"]["us"]["prefers_longer"]["value"] == 1
        assert own["faithful"]["pools"]["us"]["kendall"]["value"] == 1


def test_a_win_when_first_and_a_tie_when_second_is_a_position_bias(tmp_path):
    """On a third of the items the judge is consistent, and on the rest it leans."""
    votes = OutputStudy(tmp_path).votes()
    answers = [("a", "a"), ("a", "tie"), ("tie", "b")]
    rows = [
        {"item": item, "judge": "j", "order": order, "value": value}
        for number, item in enumerate(votes["item"].unique())
        for order, value in zip(("a,b", "b,a"), answers[number % 3], strict=True)
    ]
    found = venire.audit(ratings=votes, judgments=pd.DataFrame(rows)).table("position")
    assert found["prefers_first"].item() == pytest.approx(3 / 4)


def test_both_orders_weigh_the_same_however_many_samples_each_has(tmp_path):
    votes = OutputStudy(tmp_path).votes().assign(value="a")
    ids = votes[["item"]].drop_duplicates()
    forward = [ids.assign(order="a,b", value="a", sample=n) for n in range(19)]
    given = pd.concat([*forward, ids.assign(order="b,a", value="b", sample=0)]).assign(judge="j")
    assert venire.audit(ratings=votes, judgments=given).table("choices")["agreement"][0] == 0.5


def test_a_judge_in_one_order_is_said_to_be(tmp_path):
    votes = OutputStudy(tmp_path).votes()
    given = votes[["item"]].drop_duplicates().assign(judge="j", order="a,b", value="a")
    found = venire.audit(ratings=votes, judgments=given)
    assert found.table("position")["position_consistency"].isna().all()
    assert "36 items in one order" in str(found.summary("j"))


def test_output_images_reach_the_judge_in_both_orders_and_nothing_is_bought_twice(
    tmp_path, fake_chat
):
    study = OutputStudy(tmp_path, battles(2))
    truth = {row["id"]: 1 if quality_lead(row) > 0 else 3 for row in study.rows}
    study.with_images().build()
    study.annotate.simulate()

    def respond(request):
        _, one, two = map(quality_of_image, request.images)
        return "1" if one > two else "2"

    fake_chat.respond = respond
    stored = judgments(judge(study, fake_chat, name="seer"))
    assert stored["value"].eq(stored["item_id"].map(truth)).all()
    assert set(stored.groupby("item_id")["order"].agg(frozenset)) == {frozenset({"a,b", "b,a"})}
    judge(study, fake_chat, name="seer")
    assert len(fake_chat.requests) == 12
    release = study.edit(baselines=["seer"]).waive_blocking().release().path
    assert venire.verify(release).passed
    assert len(venire.Benchmark(release).table("judgments")) == 12


def test_few_shot_examples_of_votes_come_from_other_prompts(tmp_path, fake_chat):
    questions = {"better": BETTER["better"] | {"compare": ["a", "b"]}}
    study = OutputStudy(
        tmp_path, battles(20), questions=questions, splits={"test": 0.5, "demo": 0.5}
    )
    study.build()
    study.annotate.import_ratings(study.votes(noise=0).query("value != 'tie'"))
    fake_chat.respond = faithful
    judge(study, fake_chat, examples=["us"], limit=1)
    *examples, (_, (asked,)) = fake_chat.requests[0].turns
    assert len(examples) == 4
    for (_, (text,)), (_, (answer,)) in zip(examples[::2], examples[1::2], strict=True):
        one, two = qualities(text)
        assert answer == ("1" if one > two else "2")
        assert text.splitlines()[1] != asked.splitlines()[1]


def test_every_question_reaches_the_judge_with_the_prompt_and_the_response(tmp_path, fake_chat):
    questions = QUALITY | {"sure": {"scale": [1, 5], "text": "How sure is it?"}}
    study = OutputStudy(tmp_path, outputs(1)[:1], questions=questions)
    study.build()
    judge(study, fake_chat)
    whole = f"<prompt>\nQuestion 0?\n</prompt>\n\n<response>\n{study.rows[0]['response']}\n"
    assert [request.text.startswith(whole) for request in fake_chat.requests] == [True, True]


def test_a_follow_up_on_an_image_has_the_question_that_it_follows(tmp_path, fake_chat):
    questions = {
        "liking": {"scale": [1, 5], "text": "from-item"},
        "opinion": {"scale": [1, 5], "text": "Is that a matter of opinion?"},
    }
    entry = {"file": "g00_us.png", "prompt": {"en": "How tasty is it?"}}
    images = {"folder": "images", "items": [entry]}
    study = FileStudy(tmp_path, 1, ["us"], images=images, pools={"us": {}}, questions=questions)
    study.build()
    judge(study, fake_chat, question=["opinion"])
    (request,) = fake_chat.requests
    assert len(request.images) == 1
    assert request.text.index("How tasty is it?") < request.text.index("matter of opinion")


def always_first(votes, words=("a", "b"), orders=("a,b", "b,a")):
    ids = votes[["item"]].drop_duplicates().assign(judge="j")
    return pd.concat(ids.assign(order=o, value=w) for o, w in zip(orders, words, strict=True))


def test_both_orders_weigh_the_same_whatever_the_raters_words(tmp_path):
    votes = (
        OutputStudy(tmp_path).votes().replace({"a": "model_a", "b": "model_b", "tie": "both_bad"})
    )
    given, half = (
        always_first(votes, ("model_a", "model_b")),
        votes["value"].ne("both_bad").mean() / 2,
    )
    found = venire.audit(ratings=votes, judgments=given)
    assert (found.table("choices")["agreement"][0], found.traits("j")) == (
        pytest.approx(half),
        {"position-biased"},
    )
    found = venire.audit(ratings=votes.replace("both_bad", "unsure"), judgments=given)
    assert found.table("choices")["agreement"][0] == pytest.approx(half)
    assert "unsure" in next(note for note in found.notes if "are not audited" in note)


def test_an_order_in_other_words_is_not_passed_over(tmp_path):
    votes = OutputStudy(tmp_path).votes()
    with pytest.raises(venire.InputError, match="'original' is no order"):
        venire.audit(ratings=votes, judgments=always_first(votes, orders=("original", "swapped")))
    assert "did not read 'order'" in str(
        venire.agree(votes.replace({"a,b": "0", "b,a": "1"})).notes
    )


def test_described_items_are_resampled_by_prompt(tmp_path):
    study = OutputStudy(tmp_path)
    votes, rows = study.votes(), pd.DataFrame(study.rows)
    given = always_first(votes).query("order == 'a,b'")
    by_prompt, by_group, alone = (
        venire.audit(ratings=votes, judgments=given, items=items).table("choices")["agreement_low"][
            0
        ]
        for items in (
            rows,
            rows.assign(group=rows["prompt"].str.lower()),
            rows.drop(columns="prompt"),
        )
    )
    assert by_prompt == by_group != alone
