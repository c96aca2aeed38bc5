"""Replies that real services document, through their real SDKs and a whole run of `judge`."""

import io

import numpy as np
import pytest
from PIL import Image

import venire
from tests.support.fake_servers.chat import (
    PRICE,
    Fault,
    HttpReply,
    anthropic_chat_server,
    gemini_chat_server,
)
from tests.support.judging import answer_tags, judge, judgments
from tests.support.studies.image_files import FileStudy
from tests.support.studies.outputs import QUALITY, OutputStudy, outputs
from tests.support.studies.scenes import scene_study
from venire import InputError, StoppedError

pytestmark = pytest.mark.slow

PAID = {"price": PRICE, "budget_usd": 10}


def error(status, message, **more):
    return HttpReply(status, {"error": {"message": message, **more}})


def completion(content="3", finish="stop", usage=(100, 5), **more):
    choice = {"message": {"content": content}, "finish_reason": finish}
    tokens = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return HttpReply(200, {"model": "seer", "choices": [choice], "usage": tokens, **more})


@pytest.fixture
def study(tmp_path):
    study = OutputStudy(tmp_path, outputs(4), questions=QUALITY)
    study.build()
    return study


FLAGGED = 'Your chosen model requires moderation and your input was flagged for "violence"'
LONG = "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens."
ONE_INPUT = {
    "kimi": (error(400, "The request was rejected", type="content_filter"), "refused"),
    "qwen": (error(400, "Input data may contain...", code="data_inspection_failed"), "refused"),
    "glm": (error(400, "系统检测到输入或生成内容可能包含不安全或敏感内容", code="1301"), "refused"),
    "openrouter": (error(403, FLAGGED, code=403, metadata={"reasons": ["violence"]}), "refused"),
    "openrouter-200": (error(200, FLAGGED, code=403), "refused"),
    "too-long": (error(400, LONG), "rejected"),
    "too-large": (HttpReply(413, {}), "rejected"),
    "unexplained": (error(400, "Invalid image data."), "rejected"),
    "sensitive": (completion("", "sensitive", (0, 0)), "refused"),
    "refusal": (completion("", "refusal", (0, 0)), "refused"),
}


@pytest.mark.parametrize("name", ONE_INPUT)
def test_one_bad_input_is_recorded_by_name_and_the_rest_finish(study, fake_chat, name):
    (reply, outcome), bad = ONE_INPUT[name], study.rows[4]
    fake_chat.respond = lambda request: reply if bad["response"] in request.text else "3"
    for _ in range(2):
        judged = judge(study, fake_chat, **PAID)
        assert f"{outcome} for {bad['id']}." in " ".join(judged.notes)
    assert len(fake_chat.requests) == 12
    assert judgments(judged).query("outcome != 'ok'").set_index("item_id")["outcome"].to_dict() == {
        bad["id"]: outcome
    }
    if reply.status != 200 or "error" in reply.body:
        assert study.spent() == pytest.approx(fake_chat.billed_usd)
        fake_chat.respond = lambda request: "3"
        assert judge(study, fake_chat, retry_rejected=True, **PAID).calls == 1
        assert judge(study, fake_chat, **PAID).tallies[0].usable == 12


@pytest.mark.parametrize("name", ["qwen", "too-long", "unexplained"])
def test_the_same_fault_on_every_call_stops_with_its_own_words(study, fake_chat, name):
    fake_chat.respond = lambda request: ONE_INPUT[name][0]
    with pytest.raises(
        StoppedError, match=ONE_INPUT[name][0].body["error"]["message"][:20]
    ) as stop:
        judge(study, fake_chat, concurrency=1)
    assert "temperature" not in str(stop.value)
    assert len(fake_chat.requests) == 8
    assert study.stored_table("judgments").empty


def test_many_calls_on_the_first_item_do_not_stop_the_run(study, fake_chat):
    def respond(request):
        first = fake_chat.requests[0].text
        return error(400, "Invalid.") if request.text == first else "3"

    fake_chat.respond = respond
    (tally,) = judge(study, fake_chat, samples=20).tallies
    assert (tally.usable, tally.lost) == (220, {"rejected": 20})


def test_a_fault_that_starts_halfway_is_not_blamed_on_the_items(study, fake_chat):
    fake_chat.respond = lambda _: "3" if len(fake_chat.requests) < 3 else error(400, "Retired.")
    with pytest.raises(StoppedError, match="Retired"):
        judge(study, fake_chat, concurrency=1)
    fake_chat.respond = lambda request: "3"
    assert judge(study, fake_chat).tallies[0].usable == 12


@pytest.mark.parametrize(
    "message",
    [
        "Unsupported value: 'temperature' does not support 0 with this model.",
        "`temperature` is deprecated for this model.",
        "invalid temperature: only 1 is allowed for this model",
    ],
)
def test_a_model_that_rejects_the_temperature_is_asked_without(study, fake_chat, message):
    fake_chat.respond = lambda r: error(400, message) if "temperature" in r.body else "3"
    for calls in (12, 0):
        judged = judge(study, fake_chat, concurrency=1)
        assert judged.calls == calls
        assert "rejects a temperature of 0" in judged.notes[0]
    assert len(fake_chat.requests) == 13
    assert set(judgments(judged)["temperature"]) == {"none"}
    with pytest.raises(StoppedError, match="temperature"):
        judge(study, fake_chat, temperature=0.7)


def test_a_server_that_demands_max_completion_tokens_gets_them(study, fake_chat):
    said = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    fake_chat.respond = lambda r: error(400, said) if "max_tokens" in r.body else "3"
    assert judge(study, fake_chat, concurrency=1, limit=3).tallies[0].usable == 3
    assert len(fake_chat.requests) == 4
    assert judge(study, fake_chat, token_limit_field="max_completion_tokens").calls == 9
    assert len(fake_chat.requests) == 13


def test_thinking_beyond_the_limit_is_not_blamed_on_images(study, fake_chat):
    def respond(request):
        return completion(usage=(100, 5 if request.body.get("enable_thinking") is False else 9000))

    fake_chat.respond = respond
    with pytest.raises(StoppedError) as stop:
        judge(study, fake_chat, concurrency=1, **PAID)
    assert "extra_body" in stop.value.fix
    assert judge(study, fake_chat, extra_body={"enable_thinking": False}, **PAID).calls == 12
    with pytest.raises(InputError, match="sets 'max_tokens' itself"):
        judge(study, fake_chat, extra_body='{"max_tokens": 1}')


def test_an_answer_in_box_tokens_is_read(study, fake_chat):
    fake_chat.respond = lambda request: "<think>Hm.</think>\n<|begin_of_box|>4<|end_of_box|>"
    assert list(judgments(judge(study, fake_chat, limit=2))["value"]) == [4, 4]


@pytest.mark.parametrize(
    "reply",
    [
        "<think>I must write <answer>N</answer>.</think>" + answer_tags(9, 5, 2),
        "A: <answer>9</answer>\nB: <answer>5</answer>\nC: <answer>2</answer>",
    ],
)
def test_scores_as_reasoning_models_write_them(tmp_path, fake_chat, reply):
    fake_chat.respond = lambda request: reply
    judged = judge(scene_study(tmp_path), fake_chat, task="ranking", limit=1)
    assert sorted(judgments(judged).query("task == 'ranking'")["value"]) == [2, 2, 5, 5, 9, 9]


def test_a_demand_for_reasoning_can_be_reworded(tmp_path, monkeypatch):
    study, wording = scene_study(tmp_path), tmp_path / "prompts.yaml"
    wording.write_text("tasks: {scoring: 'Score A, B and C, each inside <answer></answer>.'}")
    with anthropic_chat_server(monkeypatch) as claude:
        scores = answer_tags(9, 5, 2)
        claude.respond = lambda request: Fault("refused") if "<think>" in request.text else scores
        options = claude.options | {"task": "ranking", "limit": 1, "price": "free"}
        assert "`scoring` in --prompts" in " ".join(
            venire.judge(study.spec, "anthropic/x", **options).notes
        )
        judged = venire.judge(study.spec, "anthropic/x", prompts=wording, **options)
    assert judged.tallies[0].usable == 2


def test_claude_gets_no_image_beyond_its_limits(tmp_path, monkeypatch):
    study = FileStudy(tmp_path, 3, ["us"])
    noise = np.random.default_rng(0).integers(0, 256, (1300, 1300, 3), np.uint8)
    Image.fromarray(noise).save(study.file("g00", "us"))
    Image.fromarray(noise[:40, :40]).resize((9000, 90)).save(study.file("g01", "us"))
    study.build()
    with anthropic_chat_server(monkeypatch) as claude:
        venire.judge(study.spec, "anthropic/x", price="free", **claude.options)
    sent = [request.images[0] for request in claude.requests]
    assert {Image.open(io.BytesIO(data)).size for data in sent} == {
        (64, 64),
        (1300, 1300),
        (4000, 40),
    }
    assert max(map(len, sent)) * 4 / 3 <= 5e6


def test_a_truncated_reply_gets_more_room_inside_the_estimate(study, monkeypatch):
    with gemini_chat_server(monkeypatch) as gemini:
        gemini.respond = lambda request: Fault("long") if request.limit < 5000 else "3"
        options = gemini.options | PAID | {"limit": 1}
        judged = venire.judge(study.spec, "gemini/x", **options)
        assert venire.judge(study.spec, "gemini/x", **options).calls == 0
    assert [request.limit for request in gemini.requests] == [2032, 4064, 8128]
    assert len({request.text for request in gemini.requests}) == 1
    assert judged.tallies[0].usable == 1
    assert gemini.billed_usd <= judged.plan.usd_at_worst


def test_a_prompt_that_ollama_may_have_cut_is_named(study, fake_chat):
    study.rows[0]["response"] += " word" * 5000
    study.write(study.rows).build()
    fake_chat.respond = lambda request: completion(
        usage=(min(len(request.text) // 4, 4096), 1), system_fingerprint="fp_ollama"
    )
    (note,) = judge(study, fake_chat).notes
    assert f"may have cut the prompt, for {study.rows[0]['id']}." in note


def test_an_error_in_a_200_is_free_and_keeps_its_message(study, fake_chat):
    fake_chat.script(error(200, "Upstream failed", code=502))
    assert judge(study, fake_chat, limit=1, **PAID).spent_usd == pytest.approx(fake_chat.billed_usd)
    fake_chat.respond = lambda request: error(200, "No endpoints support images", code=404)
    with pytest.raises(StoppedError, match="No endpoints support images"):
        judge(study, fake_chat, **PAID)
    assert study.spent() == pytest.approx(fake_chat.billed_usd)


@pytest.mark.parametrize("said", ["Model retired.", "max_tokens is too large"])
def test_an_earlier_runs_answer_does_not_blame_the_items(study, fake_chat, said):
    judge(study, fake_chat, limit=3)
    fake_chat.respond = lambda request: error(400, said)
    with pytest.raises(StoppedError, match="rejects every call"):
        judge(study, fake_chat)
    fake_chat.respond = lambda request: "3"
    assert judge(study, fake_chat).tallies[0].usable == 12


@pytest.mark.parametrize("concurrency", [1, 8])
def test_one_bad_item_with_many_calls_does_not_stop_the_run(study, fake_chat, concurrency):
    judge(study, fake_chat, concurrency=1)
    last = fake_chat.requests[-1].turns
    fake_chat.respond = lambda r: error(400, "Invalid data.") if r.turns == last else "3"
    (tally,) = judge(study, fake_chat, samples=20, concurrency=concurrency).tallies
    assert tally.usable == 12 * 20 - 19


def test_an_error_that_quotes_an_item_leaves_the_temperature_at_0(study, fake_chat):
    fake_chat.script(*[error(400, "Bad input: 'The temperature is 20C'")] * 2)
    judged = judge(study, fake_chat, concurrency=1)
    assert all(request.body["temperature"] == 0 for request in fake_chat.requests[2:])
    assert judged.tallies[0].usable == 11


def test_a_reply_stays_truncated_where_the_server_allows_no_more_room(study, fake_chat):
    fake_chat.script(Fault("long"), error(400, "max_tokens is too large"))
    assert set(judgments(judge(study, fake_chat, limit=1))["outcome"]) == {"truncated"}
