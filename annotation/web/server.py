"""Runs the site on loopback."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from venire._util.errors import InputError
from venire.annotation.addresses import checked_url, listen
from venire.annotation.web.app import HEADERS, create_app
from venire.annotation.web.database import (
    base_url,
    database_path,
    open_database,
    setting,
    transaction,
)

FIRST_PORT = 8200


@dataclass(frozen=True)
class ListeningSite:
    """A site that has its address, and answers once it is `running`."""

    url: str
    port: int
    workspace: Path
    listener: socket.socket | None  # None if another command runs the site

    @contextmanager
    def running(self) -> Iterator[threading.Thread | None]:
        if self.listener is None:
            yield None
            return
        with open_database(self.workspace) as db:
            config = uvicorn.Config(
                create_app(db, self.workspace),
                headers=list(HEADERS.items()),
                access_log=False,  # its lines would hold raters' ids and links
                log_level="warning",
                server_header=False,
                lifespan="off",
                timeout_keep_alive=75,  # longer than a proxy's
                timeout_graceful_shutdown=2,
            )
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([self.listener],))
            thread.start()
            try:
                yield thread
            finally:
                server.should_exit = True
                thread.join()


@contextmanager
def listening(workspace: Path, port: int | None, public_url: str | None) -> Iterator[ListeningSite]:
    """Raters' links hold the address, so it is remembered, and moves only when the user says so."""
    public_url = public_url and checked_url(public_url, "--public-url")
    with ExitStack() as stack:
        with open_database(workspace) as db:
            listener, last = None, int(setting(db, "port") or 0)
            try:
                lock = FileLock(database_path(workspace).with_name("lock"))
                stack.enter_context(lock.acquire(timeout=1))
            except Timeout:
                if port not in (None, last):
                    what, fix = "This study's site is running already.", "Stop it, or drop --port."
                    raise InputError(what, base_url(db), fix) from None
            else:
                listener = stack.enter_context(listen(port or last, FIRST_PORT))
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # saves 40 ms a page
            port = listener.getsockname()[1] if listener else last
            given = {"port": port} | ({} if public_url is None else {"public_url": public_url})
            with transaction(db):
                db.executemany("REPLACE INTO settings VALUES (?, ?)", given.items())
            url = base_url(db)
        yield ListeningSite(url, port, workspace, listener)
