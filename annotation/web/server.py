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
    listener: socket.socket

    @contextmanager
    def running(self) -> Iterator[threading.Thread]:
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
    folder = database_path(workspace).parent
    with ExitStack() as stack:
        with open_database(workspace) as db:
            try:
                stack.enter_context(FileLock(folder / "lock").acquire(timeout=1))
            except Timeout:
                fix = "To bring it up to date, run `venire annotate push`."
                raise InputError(
                    "This study's site is running already.", base_url(db), fix
                ) from None
            listener = stack.enter_context(
                listen(port or int(setting(db, "port") or 0), FIRST_PORT)
            )
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a page waits 40 ms
            port = listener.getsockname()[1]
            given = {"port": port} | ({} if public_url is None else {"public_url": public_url})
            with transaction(db):
                db.executemany("REPLACE INTO settings VALUES (?, ?)", given.items())
            url = base_url(db)
        yield ListeningSite(url, port, workspace, listener)
