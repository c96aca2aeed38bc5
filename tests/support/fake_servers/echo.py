"""A loopback server that answers every request by quoting its credentials, as gateways do."""

import json
from contextlib import contextmanager
from urllib.parse import quote

from tests.support.fake_servers.loopback import LoopbackServer, QuietHandler


class _EchoHandler(QuietHandler):
    def respond(self):
        body = self.read_body()
        sent = [self.headers.get(name, "") for name in ("Authorization", "x-goog-api-key")]
        sent += [body.decode()] * self.path.endswith("/refresh/")
        self.server.credentials += sent
        said = f"Not accepted: {' '.join(sent)}, or in an address {quote(' '.join(sent), safe='')}"
        status, form = self.server.answer
        reply = {"error": {"message": said}} if form == "error" else {"message": said, "id": said}
        data = (said if form == "text" else json.dumps(reply).replace("/", "\\/")).encode()
        content_type = "text/plain" if form == "text" else "application/json"
        self.send(status, data, {"Content-Type": content_type, "Retry-After": 0})

    do_GET = do_HEAD = do_POST = respond


@contextmanager
def echo_server():
    """Set its `answer` to a status and a form: `error`, `message` or `text`."""
    with LoopbackServer(_EchoHandler).running() as server:
        server.credentials, server.answer = [], (401, "error")
        yield server
