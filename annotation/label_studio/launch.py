"""Runs Label Studio inside its own environment, where nothing of venire can be imported."""

import os
import runpy
import sys
import threading
from typing import Any

BLOCKED = "venire blocked a connection to"
_HERE = (None, "", "localhost", "127.0.0.1", "::1")


def refuse_connections(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook. The server has no switch for some of its telemetry, and needs no network."""
    if event in ("socket.connect", "socket.sendto"):
        target = arguments[1]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname") and arguments[0] not in _HERE:
        target = arguments[0]
    else:
        return
    print(BLOCKED, target, file=sys.stderr, flush=True)
    raise ConnectionRefusedError(f"{BLOCKED} {target}")


def _end_with_parent(pipe: int) -> None:
    """The pipe closes however venire ends, so that no server is left behind."""
    while os.read(pipe, 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    # On Windows, a blocked read of stdin itself can hang the import of NumPy.
    parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_parent, args=(parent,), daemon=True).start()
    sys.addaudithook(refuse_connections)
    main = runpy.run_module("label_studio.server")["main"]
    # It would probe ports by connecting, and move on in silence. venire has checked this one.
    main.__globals__["check_port_in_use"] = lambda host, port: False
    main()
