"""A user's own judge: a template, a function, or a run in Inspect."""

import asyncio
import re
import sys
from base64 import b64decode
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.fake_servers.chat import ReceivedChatRequest
from tests.support.files import write_yaml
from tests.support.judging import deterministic_judge, judge, judgments
from tests.support.studies.image_files import FileStudy
from tests.support.studies.outputs import (
    QUALITY,
    OutputStudy,
    battles,
    outputs,
    qualities,
    quality_lead,
    quality_of_image,
)
from tests.support.studies.scenes import scene_study
from venire import InputError, StoppedError
from venire.judges.template import load_template
from venire.judges.template_parser import Parser
from venire.specs.questions import Question

pytestmark = pytest.mark.slow

MINE = {
    "system": "Score from {{ low }} to {{ high }}.",
    "user": "{{ question }}\nQ: {{ prompt }}\nA: {{ response }}\nEnd with Rating: [[N]]",
    "parser": {"regex": r"Rating: \[\[(\d+)\]\]"},
}


@pytest.fixture
def scored(tmp_path):
    rows = outputs(2)
    rows[0]["response"] += " {{ 7 * 7 }} {% raw %} $x"
    study = OutputStudy(tmp_path / "scored", rows, questions=QUALITY)
    study.build()
    return study


def template(study, **keys):
    return write_yaml(study.folder / "mine.yaml", MINE | keys)


def test_a_template_is_rendered_and_another_parser_buys_nothing(scored, fake_chat):
    fake_chat.respond = lambda request: 'Not Rating: [[1]]. Rating: [[7]] {"a": {"score": 50}}'
    judged = judge(scored, fake_chat, template=template(scored))
    asked = (
        f"How good is it?\nQ: Question 0?\nA: {scored.rows[0]['response']}\nEnd with Rating: [[N]]"
    )
    turns = [("system", ["Score from 1 to 9."]), ("user", [asked])]
    assert turns in [request.turns for request in fake_chat.requests]
    assert set(judgments(judged)[["judge", "value"]].itertuples(index=False)) == {
        ("openai/seer+mine", 7)
    }
    for parser, values in (
        ({"regex": "never"}, []),
        ({"json": "a.score", "scale": [0, 100]}, [5] * 6),
    ):
        judged = judge(scored, fake_chat, template=template(scored, parser=parser))
        assert list(judgments(judged)["value"].dropna()) == values
    assert len(fake_chat.requests) == 6


def test_only_a_template_with_retry_asks_again(scored, fake_chat):
    fake_chat.respond = lambda request: "Rating: [[2]]" if "Once more." in request.text else "Good"
    (tally,) = judge(scored, fake_chat, template=template(scored, retry="Once more.")).tallies
    assert (tally.usable, tally.retried) == (6, 6)


def test_a_dry_run_prints_one_request_and_sends_none(scored, fake_chat):
    server = ("--base-url", fake_chat.options["base_url"], "--price=free", "--dry-run")
    shown = run_cli(
        "judge", scored.spec, "--model=openai/x", "--template", template(scored), *server
    ).out
    assert re.search(
        r"--- system\nScore from 1 to 9.\n--- user\nHow good is it\?\nQ: Question", shown
    )
    assert not fake_chat.requests


@pytest.mark.parametrize(
    ("keys", "what"),
    [
        ({"user": "{{ model }} {{ response }}"}, "Unknown field 'model'"),
        ({"user": "{response}"}, "is not filled in"),
        ({"user": "{{ response"}, "no Jinja template"),
        ({"user": "{{ prompt }}"}, "never shows response"),
        ({"user": "{{ response }} {{ response_a }}"}, "No item has a `response_a`"),
        ({"user": "{{ response.__class__.__mro__ }}"}, "unsafe"),
        ({"user": "{% include '/etc/hostname' %}{{ response }}"}, "The template fails"),
        ({"parser": {"regex": "(a)(b)"}}, "2 groups"),
        ({"parser": {"regex": "(a"}}, "no regular expression"),
        ({"parser": {"answers": {"good": 10}}}, "'10' is no answer to 'quality'"),
    ],
)
def test_a_faulty_template_is_refused_before_any_call(scored, fake_chat, keys, what):
    with pytest.raises(InputError, match=what):
        judge(scored, fake_chat, template=template(scored, **keys))
    assert not fake_chat.requests


@pytest.mark.parametrize(
    ("parser", "reply", "value"),
    [
        ({"json": "score"}, 'Sure:\n```json\n{"why": "a {brace}\n", "score": "4"}\n```', 4),
        ({"json": "score"}, '<think>{"score": 1}</think>{"score": 4.5}', 4.5),
        ({"json": "score"}, '{"score": 11}', None),
        ({"json": "score"}, '{"score": [3, 4]}', None),
        ({"json": "ok", "answers": {"true": 9, "false": 1}}, '{"ok": false}', 1),
        ({"answers": {"Good": 9, "Bad": 1}}, "**good**", 9),
        ({"regex": "Score: (\\S+)", "scale": [5, 1]}, "Score: 2", 7),
    ],
)
def test_a_parser_reads_its_answer_or_none(parser, reply, value):
    assert Parser.model_validate(parser).value(Question(**QUALITY["quality"]), reply) == value


def test_the_pairwise_preset_reads_genai_benchs_replies_to_the_recorded_votes(public_data):
    recorded = pd.read_parquet(public_data("genai-bench") / "judgments.parquet")
    question = Question(text="?", compare=["a", "b", "tie", "neither"])
    parser = load_template(Path("pairwise-verdict")).content.parser
    read = [question.names[parser.value(question, reply)] for reply in recorded["reply"]]
    assert read == list(recorded["value"])


def test_the_presets_show_images_and_ask_both_orders(tmp_path, fake_chat):
    study = OutputStudy(tmp_path / "battles", battles(2))
    truth = {row["id"]: 1 if quality_lead(row) > 0 else 3 for row in study.rows}
    study.with_images().build()

    def respond(request):
        _, one, two = map(quality_of_image, request.images)
        return f"Hm. [[{'A>B' if one > two else 'B>A'}]]"

    fake_chat.respond = respond
    for own in (
        "pairwise-verdict",
        write_yaml(tmp_path / "bare.yaml", {"user": "Which?", "parser": {"regex": "([AB])>"}}),
    ):
        rows = judgments(judge(study, fake_chat, template=own))
    assert len(rows) == 24
    assert rows["value"].eq(rows["item_id"].map(truth)).all()
    assert "Bad" not in fake_chat.requests[0].text

    plain = FileStudy(tmp_path / "plain", 1).rated()
    fake_chat.respond = lambda request: "Fine.\nRating: [[4]]"
    assert set(
        judgments(judge(plain, fake_chat, template="reason-then-score", name="j"))["value"]
    ) == {4}
    assert (len(fake_chat.requests[-1].images), "<response>" in fake_chat.requests[-1].text) == (
        1,
        False,
    )
    verified = venire.verify(plain.edit(baselines=["j"]).waive_blocking().release().path)
    assert verified.passed
    assert "template reason-then-score" in str(verified.unchecked)


def test_a_function_is_cached_resumed_and_audited(tmp_path):
    release, seen = OutputStudy(tmp_path).voted().release().path, []

    def compare(item, fail_at=None):
        seen.append(item)
        assert len(seen) != fail_at, "out of memory"
        (a,), (b,) = (qualities(item.fields[f"response_{side}"]) for side in "ab")
        return "a" if a > b else "b"

    with pytest.raises(StoppedError, match=r"test_own_judge.py, line \d+: AssertionError") as stop:
        venire.judge(release, partial(compare, fail_at=11), name="mine")
    assert stop.value.where.startswith("q0")
    assert venire.judge(release, model=compare, name="mine").calls == 62
    assert venire.judge(release, compare, name="mine").notes == ()
    assert len(seen) == 73
    assert seen[0].fields["prompt"] in seen[0].text
    assert "zephyr" not in str(seen)
    assert venire.audit(release).table("position")["position_consistency"][0] == 1
    (note,) = venire.judge(release, lambda item: "tie", name="mine").notes
    assert "has been edited" in note
    assert venire.judge(release, lambda item: "tie", name="mine", revision="2").calls == 72
    with pytest.raises(InputError, match="needs a name"):
        venire.judge(release, compare)


async def later(item):
    return 2


@pytest.mark.parametrize(
    ("function", "outcome", "value"),
    [
        (lambda item: np.float32(3.5), "ok", 3.5),
        (lambda item: item.images[0].width // 16, "ok", 4),
        (later, "ok", 2),
        (lambda item: None, "refused", None),
        (lambda item: float("nan"), "unreadable", None),
        (lambda item: 10, "unreadable", None),
    ],
)
def test_what_a_function_may_return(tmp_path, function, outcome, value):
    study = FileStudy(tmp_path, 1, ["us"])
    study.build()
    (row,) = (
        judgments(venire.judge(study.spec, function, name="f")).replace(np.nan, None).itertuples()
    )
    assert (row.outcome, row.value, row.attempts) == (outcome, value, 1)


async def exits(item):
    sys.exit("no GPU")


@pytest.mark.parametrize("function", [lambda item: sys.exit("no GPU"), exits])
def test_a_function_that_exits_stops_the_run(tmp_path, function):
    study = FileStudy(tmp_path, 1, ["us"])
    study.build()
    with pytest.raises(StoppedError, match=r"test_own_judge.*no GPU"):
        venire.judge(study.spec, function, name="f")


def test_async_calls_share_one_event_loop(tmp_path):
    study, slots = FileStudy(tmp_path, 4), asyncio.Semaphore(2)
    study.build()

    async def function(item):
        async with slots:
            await asyncio.sleep(0.01)
        return 3

    assert venire.judge(study.spec, function, name="f", concurrency=8).tallies[0].usable == 8


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ('{"parts": [{"score": 2}], "why": "it says "hi"", "score": 4}', None),
        ('{"parts": [{"score": 2}], "why": "cut', None),
        ('{"why": "a "b""} Again: {"score": 4}', "4"),
        ('A set {1, 2}. {"score": 4}', "4"),
    ],
)
def test_an_object_inside_a_broken_one_is_not_the_answer(reply, value):
    assert Parser(json="score")._extract(reply) == value


def test_a_template_loses_no_placeholder_and_no_prompt_in_silence(tmp_path, fake_chat):
    study = OutputStudy(tmp_path, outputs(2), questions=QUALITY)
    study.build()
    file = tmp_path / "t.yaml"
    for text, words in (("{rubric}", "Put your own text"), ("{question}", "the item's prompt")):
        write_yaml(file, {"user": text + " {{ response }}"})
        with pytest.raises(InputError, match=words):
            judge(study, fake_chat, template=file)
    write_yaml(file, {"user": r"{{ response }} \boxed{score} {% raw %}{score}{% endraw %}"})
    assert "never sees" in judge(study, fake_chat, template=file, dry_run=True).plan.notes[0]


def test_a_vote_by_index_and_a_half_placed_pair_are_refused(tmp_path, fake_chat):
    study = OutputStudy(tmp_path, battles(2))
    study.with_images().build()
    votes = iter([0, 1] * 99)
    with pytest.raises(InputError, match="returned 0"):
        venire.judge(study.spec, lambda item: next(votes), name="argmax")
    assert study.stored_table("judgments").empty
    write_yaml(file := tmp_path / "t.yaml", {"user": "{{ prompt }} {{ image_a }}"})
    with pytest.raises(InputError, match="places image_a"):
        judge(study, fake_chat, template=file)


@pytest.fixture
def with_baseline(tmp_path, fake_chat):
    study = FileStudy(tmp_path / "study", 6, baselines=["openai/seer"]).rated()
    fake_chat.respond = deterministic_judge
    return study


def test_a_strangers_run_leaves_the_baseline_of_the_same_name_as_it_is(with_baseline, fake_chat):
    judge(with_baseline, fake_chat)
    release = with_baseline.release().path.rename(with_baseline.folder.with_name("downloaded"))
    assert "openai/seer has judged 12 of 12 items in test." in (release / "README.md").read_text()
    before = venire.audit(release).table("pools")
    fake_chat.respond = lambda request: "5"
    assert "openai/seer (yours)" in judge(release, fake_chat, limit=4).plan.notes[0]
    scores = pd.DataFrame({"item": with_baseline.ids, "judge": "OpenAI/Seer", "value": 2})
    found = venire.audit(release, judgments=scores)
    after = found.table("pools")
    assert after["judge"].nunique() == 2
    assert list(after.query("judge == 'openai/seer'")["r"]) == list(before["r"])
    assert "kept apart" in found.notes[0]


def test_a_bases_baseline_is_carried_on_but_not_replaced(with_baseline, fake_chat, tmp_path):
    judge(with_baseline, fake_chat)
    spec = {key: value for key, value in with_baseline.data.items() if key != "images"}
    spec |= {"version": "1.1.0", "base": str(with_baseline.release().path)}
    (tmp_path / "more").mkdir()
    write_yaml(file := tmp_path / "more" / "venire.yaml", spec)
    venire.Benchmark(file).build()
    assert judge(file, fake_chat).calls == 0
    with pytest.raises(InputError, match="--name"):
        judge(file, fake_chat, temperature=1)
    assert judge(file, fake_chat, temperature=1, name="warm").calls == 12


def test_the_baselines_gate_wants_every_item_from_one_setup(with_baseline, fake_chat):
    judge(with_baseline, fake_chat, limit=3)
    assert "3 of 12 items" in with_baseline.blocking()["baselines"].summary
    judge(with_baseline, fake_chat)
    assert "baselines" not in with_baseline.blocking()
    judge(with_baseline, fake_chat, limit=2, language="zh")
    assert "baselines" not in with_baseline.blocking()
    assert "fewer as neutral:zh" in (with_baseline.release().path / "README.md").read_text()
    judge(with_baseline, fake_chat, limit=3, temperature=1)
    assert "mixes runs" in with_baseline.blocking()["baselines"].summary
    fake_chat.respond = lambda request: "No idea"
    judge(with_baseline, fake_chat, reasoning="low", attempts=1)
    assert "0 with usable answers" in with_baseline.blocking()["baselines"].summary


@pytest.mark.parametrize(("form", "kind"), [("eval", "battles"), ("json", "scenes")])
def test_inspect_asks_the_same_and_its_log_gives_the_same_audit(
    tmp_path, fake_chat, monkeypatch, form, kind
):
    import inspect_ai
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def respond(request):
        return (
            str(1 + len(request.text.split("<response_2>")[0]) % 2)
            if kind == "battles"
            else deterministic_judge(request)
        )

    def mock(messages, *_):
        turns = [(one.role, inspect_parts(one.content)) for one in messages]
        asked.append(turns)
        output = ModelOutput.from_content(
            "mockllm/model", respond(ReceivedChatRequest(turns, 0, {}))
        )
        output.usage = ModelUsage()  # or Inspect would download a tokenizer to count them
        return output

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    study = (
        OutputStudy(tmp_path / "s", battles(4)).voted()
        if kind == "battles"
        else scene_study(tmp_path / "s")
    )
    fake_chat.respond, asked = respond, []
    judge(study, fake_chat, name="own", limit=6)
    model = get_model("mockllm/model", custom_outputs=mock)
    options = {"log_dir": str(tmp_path / "logs"), "log_format": form, "display": "none"}
    (log,) = inspect_ai.eval(venire.inspect_task(study.spec, limit=6), model=model, **options)
    assert log.status == "success"
    assert {str(turns) for turns in asked} == {str(one.turns) for one in fake_chat.requests}
    found = venire.audit(study.spec, judgments=log.location)
    for name in ("choices", "position") if kind == "battles" else ("grounding", "perception"):
        table = found.table(name).set_index("judge")
        assert table.loc[["own"]].to_csv(index=False) == table.loc[["mockllm/model"]].to_csv(
            index=False
        )


def inspect_parts(content):
    if isinstance(content, str):
        return [content]
    return [
        one.text if one.type == "text" else b64decode(one.image.split(",")[1]) for one in content
    ]
