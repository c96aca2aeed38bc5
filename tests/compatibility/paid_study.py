"""The study in fixtures/format-1/paid-study.zip, and fake servers for all that it talks to."""

import base64
import json
import os
import shutil
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.support.fake_servers.chat import PRICE, FakeChatModel, gemini_chat_server
from tests.support.fake_servers.gemini import (
    KEY,
    FakeGemini,
    ReceivedImageRequest,
    gemini_image_server,
)
from tests.support.fake_servers.loopback import LoopbackServer, QuietHandler
from tests.support.judging import deterministic_judge
from tests.support.paths import FORMAT_1

ARCHIVE = FORMAT_1 / "paid-study.zip"
RELEASE = "releases/paid-1.0.0"
RECORDING = "label-studio-replies.json"
JUDGE_MODEL = "gemini/seer"
TERMS = {"price": PRICE, "budget_usd": 100, "requests_per_minute": 60_000}
JUDGE = {"name": "seer", "blank": True, "clean_edits": True, **TERMS}


def unpack(folder):
    shutil.unpack_archive(ARCHIVE, folder)
    return folder


@dataclass
class ModelServers:
    images: FakeGemini
    chat: FakeChatModel

    @property
    def requests(self):
        return len(self.images.requests) + len(self.chat.requests)


@contextmanager
def model_servers(monkeypatch):
    """Both at Gemini's one address. OpenAI's `base_url` would put a port into the call keys."""
    with gemini_chat_server(monkeypatch) as chat:
        chat.respond, chat_address = (
            deterministic_judge,
            urlsplit(os.environ["GOOGLE_GEMINI_BASE_URL"]).netloc,
        )
        with gemini_image_server(monkeypatch) as images:
            draw = images.answer

            def answer(path, request):
                if "-image" in path:
                    return draw(path, request)
                with closing(HTTPConnection(chat_address)) as connection:
                    connection.request("POST", path, json.dumps(request), {"x-goog-api-key": KEY})
                    return ReceivedImageRequest(
                        path, "", None, {}, 0, reply=connection.getresponse().read()
                    )

            images.answer = answer
            yield ModelServers(images, chat)


class _ReplayHandler(QuietHandler):
    def do_GET(self):
        path = self.path.partition("?")[0].rstrip("/")
        # The SDK asks for pages until one is missing.
        reply = None if "page=2" in self.path else self.server.replies.get(path)
        if reply is None:
            return self.send(404, b"{}")
        if "json" in reply:
            return self.send(200, json.dumps(reply["json"]).encode())
        return self.send(200, base64.b64decode(reply["base64"]))

    def refuse(self):
        self.read_body()
        self.server.writes.append(f"{self.command} {self.path}")
        self.send(405, json.dumps({"detail": f"Unexpected {self.server.writes[-1]}"}).encode())

    do_POST = do_PATCH = do_PUT = do_DELETE = refuse


@contextmanager
def recorded_label_studio(folder, monkeypatch):
    """A fake server that replays the real one's replies to reads, and refuses and lists writes."""
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "fake-label-studio-token")
    with LoopbackServer(_ReplayHandler).running() as server:
        server.writes, server.replies = [], json.loads((folder / RECORDING).read_bytes())
        yield server
