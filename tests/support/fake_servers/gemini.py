"""A loopback server that speaks Gemini's wire format, draws images, and misbehaves on request."""

import base64
import colorsys
import hashlib
import io
import json
import random
import threading
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass

from PIL import Image, ImageDraw

from tests.support.fake_servers.loopback import LoopbackServer, QuietHandler

KEY = "fake-gemini-key-4f9a1c"
# The list prices of gemini-3-pro-image, in dollars for one token.
INPUT_USD, TEXT_USD, IMAGE_USD = 2e-6, 12e-6, 120e-6
GOOGLE_VARIABLES = [
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_CLOUD_LOCATION",
    "GOOGLE_CLOUD_PROJECT",
    "GOOGLE_GENAI_API_VERSION",
    "GOOGLE_GENAI_USE_ENTERPRISE",
    "GOOGLE_GENAI_USE_VERTEXAI",
]


def _quota(quota_id, delay):
    return [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota_id}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]


_OVER = "You exceeded your current quota, please check your plan and billing details."
ERRORS = {
    "429": (429, "RESOURCE_EXHAUSTED", _OVER, _quota("GenerateRequestsPerMinute", "0.2s")),
    "bare 429": (429, "RESOURCE_EXHAUSTED", "Resource has been exhausted.", []),
    "daily": (429, "RESOURCE_EXHAUSTED", _OVER, _quota("GenerateRequestsPerDayPerModel", "2s")),
    "unpaid": (429, "RESOURCE_EXHAUSTED", f"{_OVER} limit: 0", _quota("PerDay-FreeTier", "2s")),
    "503": (503, "UNAVAILABLE", "The model is overloaded.", []),
    "504": (504, "DEADLINE_EXCEEDED", "The deadline expired.", []),
    "400": (400, "INVALID_ARGUMENT", "Unsupported aspect ratio.", []),
    "404": (404, "NOT_FOUND", "There is no such model.", []),
}


@dataclass
class ReceivedImageRequest:
    """One request for an image, and what became of it."""

    path: str
    prompt: str
    reference: bytes | None
    config: dict
    at: float
    fault: str | None = None
    usd: float = 0.0
    reply: bytes = b""


class FakeGemini(LoopbackServer):
    """`fault` gets each `ReceivedImageRequest`, and may name a key of ERRORS or one of these: hang,
    cut, blocked, refused, text, broken, restricted, html, draft, unmatched, copy."""

    def __init__(self, side=192):
        super().__init__(_GeminiHandler)
        self.side = side
        self.fault = lambda request: None
        self.delay = 0.0
        self.seed = None  # while it is set, the same request gets the same image
        self.requests = []
        self.jobs = {}
        self.stuck = set()  # the names of jobs that cannot be fetched
        self.polls_until_done = 1
        self.on_job = lambda event: None  # "create", "created" or "poll"; may name a fault
        self._draws = Counter()
        self._lock = threading.Lock()

    @property
    def environment(self):
        urls = dict.fromkeys(("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"), self.url)
        return {"GEMINI_API_KEY": KEY, **urls}

    @property
    def billed_usd(self):
        return sum(request.usd for request in self.requests)

    def script(self, *faults):
        """Give the next requests these faults, in order."""
        left = list(faults)
        self.fault = lambda request: left.pop(0) if left else None

    def answer(self, path, body, share=1.0):
        parts = body["contents"][0]["parts"]
        images = [part["inlineData"]["data"] for part in parts if "inlineData" in part]
        request = ReceivedImageRequest(
            path=path,
            prompt=" ".join(part["text"] for part in parts if "text" in part),
            reference=base64.urlsafe_b64decode(images[0]) if images else None,
            config=body.get("generationConfig", {}),
            at=time.monotonic(),
        )
        with self._lock:
            self.requests.append(request)
            request.fault = self.fault(request)
            self._draws[request.prompt] += 1
            seed = f"{request.prompt} {self.seed or self._draws[request.prompt]}"
        if request.fault not in ERRORS:
            reply = _reply(request, seed, self.side)
            request.usd = share * _bill(reply["usageMetadata"], request.fault)
            request.reply = b"<html>Sign in</html>" if request.fault == "html" else _json(reply)
        return request


@contextmanager
def gemini_image_server(monkeypatch):
    """A server at which google-genai is aimed, whatever the developer's own settings are."""
    with FakeGemini().running() as server:
        for name in GOOGLE_VARIABLES:
            monkeypatch.delenv(name, raising=False)
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("venire.inference.rate_limiter.FIRST_BACKOFF_SECONDS", 0.002)
        yield server


class _GeminiHandler(QuietHandler):
    def do_POST(self):
        body = self.read_body()
        if len(body) < int(self.headers["Content-Length"]):
            return  # the client was killed
        if (key := self.headers["x-goog-api-key"]) != KEY:
            self._error((400, "INVALID_ARGUMENT", f"API key not valid: {key}", []))
        elif self.path.endswith(":generateContent"):
            self._generate(json.loads(body))
        elif self.path.endswith(":batchGenerateContent"):
            self._create_job(json.loads(body)["batch"])
        else:
            self._error(ERRORS["404"])

    def do_GET(self):
        name = self.path.partition("?")[0].split("/", 2)[2]
        if name == "batches":
            self.send(200, _json({"operations": [_job(job) for job in self.server.jobs.values()]}))
        elif fault := self.server.on_job("poll") or (name in self.server.stuck and "503"):
            self._error(ERRORS[fault])
        elif job := self.server.jobs.get(name):
            job["polls"] += 1
            self.send(200, _json(_job(job, job["polls"] > self.server.polls_until_done)))
        else:
            self._error(ERRORS["404"])

    def _generate(self, body):
        request = self.server.answer(self.path, body)
        if request.fault in ERRORS:
            self._error(ERRORS[request.fault])
        elif request.fault == "hang":
            self.server.closing.wait()
        else:
            self.server.closing.wait(self.server.delay)
            self.send(200, request.reply, cut=request.fault == "cut")

    def _create_job(self, batch):
        if fault := self.server.on_job("create"):
            self._error(ERRORS[fault])
            return
        results = []
        for entry in batch["inputConfig"]["requests"]["requests"]:
            request = self.server.answer(self.path, entry["request"], share=0.5)
            code, message = (3, ERRORS["400"][2]) if request.fault == "400" else (13, "Internal.")
            failed = {"error": {"code": code, "message": message}}
            result = {"response": json.loads(request.reply)} if request.reply else failed
            results.append({"metadata": entry["metadata"], **result})
        name = f"batches/job{len(self.server.jobs)}"
        job = {"name": name, "label": batch["displayName"], "results": results[::-1], "polls": 0}
        self.server.jobs[name] = job
        self.send(200, _json(_job(job)), cut=self.server.on_job("created") == "cut")

    def _error(self, error):
        code, status, message, details = error
        body = {"error": {"code": code, "status": status, "message": message, "details": details}}
        self.send(code, _json(body))


def _json(data):
    return json.dumps(data).encode()


def _job(job, done=False):
    state = "BATCH_STATE_SUCCEEDED" if done else "BATCH_STATE_PENDING"
    output = {"output": {"inlinedResponses": {"inlinedResponses": job["results"]}}} if done else {}
    return {
        "name": job["name"],
        "metadata": {"displayName": job["label"], "state": state, **output},
    }


def _reply(request, seed, side):
    usage = {"promptTokenCount": len(request.prompt) // 4 + (560 if request.reference else 0)}
    reply = {
        "usageMetadata": usage,
        "modelVersion": "fake-001",
        "responseId": hashlib.sha256(seed.encode()).hexdigest()[:16],
    }
    if request.fault == "blocked":
        return reply | {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    usage["thoughtsTokenCount"] = 100
    if reason := {"refused": "IMAGE_SAFETY", "restricted": "PUP_LIMITED_DISABLED"}.get(
        request.fault
    ):
        return reply | {"candidates": [{"finishReason": reason, "finishMessage": "Not drawn."}]}
    if request.fault == "text":
        usage["candidatesTokenCount"] = 12
        parts = [{"text": "Which dish do you have in mind?"}]
    else:
        usage["candidatesTokenCount"] = 1120
        image = _draw(request, seed, side)
        parts = [_image_part(image[: len(image) // 2] if request.fault == "broken" else image)]
    if request.fault == "draft":
        draft = _image_part(_jpeg(Image.new("RGB", (32, 32)))) | {"thought": True}
        parts = [draft, *parts, draft]
    content = {"role": "model", "parts": parts}
    return reply | {"candidates": [{"content": content, "finishReason": "STOP"}]}


def _bill(usage, fault):
    made = usage.get("candidatesTokenCount", 0) * (TEXT_USD if fault == "text" else IMAGE_USD)
    return (
        usage["promptTokenCount"] * INPUT_USD + usage.get("thoughtsTokenCount", 0) * TEXT_USD + made
    )


def _image_part(data):
    return {"inlineData": {"mimeType": "image/jpeg", "data": base64.b64encode(data).decode()}}


def _draw(request, seed, side):
    """A dish on a cluttered table. An edit serves another dish, and leaves the table alone."""
    if request.fault == "copy":
        return request.reference
    rng = random.Random(seed)
    if request.reference and request.fault != "unmatched":
        image = Image.open(io.BytesIO(request.reference)).convert("RGB")
    else:
        across, down = map(int, request.config["imageConfig"]["aspectRatio"].split(":"))
        image = _table(rng, side * across // min(across, down), side * down // min(across, down))
    if request.fault == "unmatched":
        return _jpeg(image.point(lambda level: level // 3))
    pen, (x, y) = ImageDraw.Draw(image), (image.width / 2, image.height / 2)
    pen.circle((x, y), side / 5, "ivory")
    for _ in range(6):
        spot = (x + rng.uniform(-1, 1) * side / 10, y + rng.uniform(-1, 1) * side / 10)
        pen.circle(spot, side / 20, _colour(rng))
    return _jpeg(image)


def _table(rng, width, height):
    image = Image.new("RGB", (width, height), _colour(rng))
    pen = ImageDraw.Draw(image)
    for _ in range(40):
        centre = (rng.uniform(0, width), rng.uniform(0, height))
        circle = (centre, rng.uniform(0.04, 0.2) * height)
        pen.regular_polygon(circle, rng.randint(3, 7), rng.uniform(0, 360), _colour(rng))
    return image


def _colour(rng):
    channels = colorsys.hsv_to_rgb(rng.random(), 0.5, rng.uniform(0.3, 1))
    return tuple(round(255 * channel) for channel in channels)


def _jpeg(image):
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=92)
    return buffer.getvalue()
