"""A loopback server that answers every request by quoting its credentials, as gateways do."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sent = [self.headers.get(name, "") for name in ("Authorization", "x-goog-api-key")]
        sent += [body.decode()] * self.path.endswith("/refresh/")
        self.server.heard += sent
        said = f"Not accepted: {' '.join(sent)}, or in an address {quote(' '.join(sent), safe='')}"
        status, form = self.server.answer
        reply = {"error": {"message": said}} if form == "error" else {"message": said, "id": said}
        data = (said if form == "text" else json.dumps(reply).replace("/", "\\/")).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if form == "text" else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(data * (self.command != "HEAD"))

    do_GET = do_HEAD = do_POST = respond


@contextmanager
def echo_server():
    """Set its `answer` to a status and a form: `error`, `message` or `text`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.heard = f"http://127.0.0.1:{server.server_port}", []
        server.answer = 401, "error"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
