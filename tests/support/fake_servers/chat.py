"""Chat servers in the wire formats of OpenAI, Anthropic and Gemini, with scripted replies."""

import base64
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.support.fake_servers import gemini
from tests.support.fake_servers.loopback import LoopbackServer, QuietHandler

PRICE = "2,10"
INPUT_USD, OUTPUT_USD = 2e-6, 10e-6
_ERRORS = {
    "429": (429, "rate_limit_exceeded", "Slow down."),
    "503": (503, None, "The model is overloaded."),
    "504": (504, None, "The gateway gave up."),
    "400": (400, "unsupported_value", "This model does not take images."),
    "401": (401, "invalid_api_key", "Incorrect key: {key}"),
    "404": (404, "model_not_found", "There is no such model."),
    "unpaid": (429, "insufficient_quota", "You exceeded your quota."),
    "blocked": (400, "content_policy_violation", "This image is not allowed."),
}
_ANTHROPIC_ERRORS = {
    "503": (529, "Overloaded"),
    "unpaid": (400, "Your credit balance is too low to access the Anthropic API."),
    "blocked": (400, "Output blocked by content filtering policy"),
}


@dataclass
class ReceivedChatRequest:
    """One request. A turn is a role and its parts, which are texts and image bytes."""

    turns: list
    limit: int
    body: dict
    headers: dict = field(default_factory=dict)

    @property
    def text(self):
        return "\n".join(part for part in self.turns[-1][1] if isinstance(part, str))

    @property
    def images(self):
        return [part for _, parts in self.turns for part in parts if isinstance(part, bytes)]


@dataclass(frozen=True)
class Fault:
    """A key of `_ERRORS`, or one of: refused, long, html, cut, hang."""

    name: str


@dataclass(frozen=True)
class HttpReply:
    """A whole reply, as a service documents it. It is not billed."""

    status: int
    body: dict


class FakeChatModel:
    """`respond` gets each `ReceivedChatRequest`, and gives a text, a `Fault` or an `HttpReply`."""

    def __init__(self):
        self.respond = lambda request: "3"
        self.requests = []
        self.billed_usd = 0.0
        self.image_tokens = 800
        self.options = {}  # of a ChatModel that reaches this server
        self._lock = threading.Lock()

    def script(self, *first):
        left, then = list(first), self.respond
        self.respond = lambda request: left.pop(0) if left else then(request)

    def receive(self, request):
        """The text, the fault, and the tokens sent and received."""
        with self._lock:
            self.requests.append(request)
            reply = self.respond(request)
            if isinstance(reply, HttpReply):
                return "", reply, 0, 0
            text, fault = ("4", reply.name) if isinstance(reply, Fault) else (reply, None)
            sent = len(request.text) // 4 + self.image_tokens * len(request.images)
            received = request.limit if fault == "long" else len(text) // 4 + 21
            if fault not in _ERRORS:
                self.billed_usd += sent * INPUT_USD + received * OUTPUT_USD
        return text, fault, sent, received


@contextmanager
def openai_chat_server(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "VENIRE_SERVER_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("venire.inference.rate_limiter.FIRST_BACKOFF_SECONDS", 0.002)
    with LoopbackServer(_OpenAIHandler).running() as server:
        server.fake_chat = FakeChatModel()
        server.fake_chat.options = {"base_url": f"{server.url}/v1"}
        yield server.fake_chat


@contextmanager
def anthropic_chat_server(monkeypatch):
    monkeypatch.setattr("venire.inference.rate_limiter.FIRST_BACKOFF_SECONDS", 0.002)
    with LoopbackServer(_AnthropicHandler).running() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-test-key-0123456789")
        server.fake_chat = FakeChatModel()
        server.fake_chat.options = {"requests_per_minute": 60_000}
        yield server.fake_chat


@contextmanager
def gemini_chat_server(monkeypatch):
    fake_chat = FakeChatModel()
    fake_chat.options = {"requests_per_minute": 60_000}

    def answer(path, body):
        turns = [
            (turn["role"].replace("model", "assistant"), [*map(_gemini_part, turn["parts"])])
            for turn in body["contents"]
        ]
        if system := body.get("systemInstruction"):
            turns.insert(0, ("system", [*map(_gemini_part, system["parts"])]))
        config = body["generationConfig"]
        text, fault, sent, received = fake_chat.receive(
            ReceivedChatRequest(turns, config["maxOutputTokens"], body)
        )
        parts = [{"text": "Let me look.", "thought": True}, {"text": text}]
        finish = {"refused": "SAFETY", "long": "MAX_TOKENS"}.get(fault, "STOP")
        usage = {"candidatesTokenCount": received - 20, "thoughtsTokenCount": 20}
        reply = {"usageMetadata": {"promptTokenCount": sent, **usage}, "modelVersion": "seer-001"}
        if fault == "blocked":
            reply["promptFeedback"] = {"blockReason": "PROHIBITED_CONTENT"}
        else:
            reply["candidates"] = [{"content": {"parts": parts}, "finishReason": finish}]
        raw = b"<html>Sign in</html>" if fault == "html" else json.dumps(reply).encode()
        return gemini.ReceivedImageRequest(path, "", None, config, 0, fault, reply=raw)

    with gemini.gemini_image_server(monkeypatch) as server:
        server.answer = answer
        yield fake_chat


def _gemini_part(part):
    return part["text"] if "text" in part else base64.urlsafe_b64decode(part["inlineData"]["data"])


def _openai_parts(content):
    if isinstance(content, str):
        return [content]
    return [
        part.get("text") or base64.b64decode(part["image_url"]["url"].partition(";base64,")[2])
        for part in content
    ]


class _OpenAIHandler(QuietHandler):
    def do_POST(self):
        body = json.loads(self.read_body())
        if self.path != "/v1/chat/completions":
            return self._send(404, {"detail": "Not Found"})
        turns = [(turn["role"], _openai_parts(turn["content"])) for turn in body["messages"]]
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        request = ReceivedChatRequest(
            turns, limit, body, {k.lower(): v for k, v in self.headers.items()}
        )
        text, fault, sent, received = self.server.fake_chat.receive(request)
        if isinstance(fault, HttpReply):
            return self._send(fault.status, fault.body)
        if fault in _ERRORS:
            status, code, message = _ERRORS[fault]
            message = message.format(key=self.headers["Authorization"])
            return self._send(status, {"error": {"code": code, "message": message}})
        if fault == "hang":
            return self.server.closing.wait()
        message = {"content": None, "refusal": "No."} if fault == "refused" else {"content": text}
        reply = {
            "model": "/models/seer-001",
            "choices": [
                {"message": message, "finish_reason": "length" if fault == "long" else "stop"}
            ],
            "usage": {"prompt_tokens": sent, "completion_tokens": received},
        }
        return self._send(200, reply, fault)

    def _send(self, status, reply, fault=None):
        body = b"<html>Sign in</html>" if fault == "html" else json.dumps(reply).encode()
        self.send(status, body, {"Retry-After": 0.01}, cut=fault == "cut")


class _AnthropicHandler(_OpenAIHandler):
    def do_POST(self):
        body = json.loads(self.read_body())
        assert self.path == "/v1/messages"
        assert {turn["role"] for turn in body["messages"]} <= {"user", "assistant"}
        system = [{"role": "system", "content": body["system"]}] if "system" in body else []
        turns = [
            (
                t["role"],
                [p.get("text") or base64.b64decode(p["source"]["data"]) for p in t["content"]],
            )
            for t in [*system, *body["messages"]]
        ]
        request = ReceivedChatRequest(turns, body["max_tokens"], body)
        text, fault, sent, received = self.server.fake_chat.receive(request)
        if isinstance(fault, HttpReply):
            return self._send(fault.status, fault.body)
        if fault in _ERRORS:
            status, _, message = _ERRORS[fault]
            status, message = _ANTHROPIC_ERRORS.get(fault, (status, message))
            error = {
                "type": "invalid_request_error",
                "message": message.format(key=self.headers["x-api-key"]),
            }
            return self._send(status, {"type": "error", "error": error})
        if fault == "hang":
            return self.server.closing.wait()
        reply = {
            "model": "seer-001",
            "content": [{"type": "thinking", "thinking": "9"}, {"type": "text", "text": text}],
            "stop_reason": {"refused": "refusal", "long": "max_tokens"}.get(fault, "end_turn"),
            "usage": {"input_tokens": sent, "output_tokens": received},
        }
        return self._send(200, reply, fault)
