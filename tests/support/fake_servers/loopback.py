"""What the fake servers share: a threaded HTTP server on loopback, and a quiet handler."""

import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class LoopbackServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()  # a handler that hangs waits for it

    @contextmanager
    def running(self):
        with self:
            threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield self
            finally:
                self.closing.set()
                self.shutdown()


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def read_body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def send(self, status, body, headers=None, cut=False):
        """Reply, by default as JSON. With `cut`, the body breaks off halfway."""
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (usual | (headers or {})).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body[: len(body) // 2] if cut else body)
