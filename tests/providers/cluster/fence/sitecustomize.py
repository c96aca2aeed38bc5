"""Runs first in every Python process of a test cluster, and fences it in.

It refuses and logs any connection that leaves loopback, and hides the folder `FENCE_HIDES`, so
that a node on this machine sees no more of a study than one on another machine would.
"""

import os
import sys
from pathlib import Path

_HIDDEN = os.environ.get("FENCE_HIDES")
_LOG = Path(os.environ["FENCE_LOG"])
_OWN = ("127.0.0.1", "::1", "localhost", None)


def _watch(event, arguments):
    if event in ("open", "os.scandir", "os.listdir"):
        if _HIDDEN and str(arguments[0]).startswith(_HIDDEN):
            raise FileNotFoundError(2, "No such file or directory", arguments[0])
    elif event == "socket.getaddrinfo":
        _refuse_unless_own(arguments[0])
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        _refuse_unless_own(arguments[1][0])


def _refuse_unless_own(host):
    if host not in _OWN:
        with _LOG.open("a") as log:
            print(host, "from", sys.argv[:1], file=log)
        raise ConnectionRefusedError(f"{host} is not on loopback")


sys.addaudithook(_watch)
