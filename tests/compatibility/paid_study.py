"""The study in fixtures/format-1/paid-study.zip, and fake servers for all that it talks to."""

import base64
import json
import os
import shutil
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.fake_servers.chat import PRICE, FakeChatModel, gemini_server
from tests.support.fake_servers.gemini import KEY, Asked, Gemini, serving
from tests.support.mixed_study import opinion

ARCHIVE = Path(__file__).parents[1] / "fixtures" / "format-1" / "paid-study.zip"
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
    images: Gemini
    chat: FakeChatModel

    @property
    def requests(self):
        return len(self.images.asked) + len(self.chat.heard)


@contextmanager
def model_servers(monkeypatch):
    """Both at Gemini's one address. OpenAI's `base_url` would put a port into the call keys."""
    with gemini_server(monkeypatch) as chat:
        chat.think, chat_address = opinion, urlsplit(os.environ["GOOGLE_GEMINI_BASE_URL"]).netloc
        with serving(monkeypatch) as images:
            draw = images.answer

            def answer(path, request):
                if "-image" in path:
                    return draw(path, request)
                with closing(HTTPConnection(chat_address)) as connection:
                    connection.request("POST", path, json.dumps(request), {"x-goog-api-key": KEY})
                    return Asked(path, "", None, {}, 0, reply=connection.getresponse().read())

            images.answer = answer
            yield ModelServers(images, chat)


class _Replay(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path = self.path.partition("?")[0].rstrip("/")
        # The SDK asks for pages until one is missing.
        reply = None if "page=2" in self.path else self.server.replies.get(path)
        if reply is None:
            return self._send(404, b"{}")
        if "json" in reply:
            return self._send(200, json.dumps(reply["json"]).encode())
        return self._send(200, base64.b64decode(reply["base64"]))

    def refuse(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.writes.append(f"{self.command} {self.path}")
        self._send(405, json.dumps({"detail": f"Unexpected {self.server.writes[-1]}"}).encode())

    do_POST = do_PATCH = do_PUT = do_DELETE = refuse

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def recorded_label_studio(folder, monkeypatch):
    """A fake server that replays the real one's replies to reads, and refuses and lists writes."""
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "fake-label-studio-token")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Replay) as server:
        server.url, server.writes = f"http://127.0.0.1:{server.server_port}", []
        server.replies = json.loads((folder / RECORDING).read_bytes())
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
