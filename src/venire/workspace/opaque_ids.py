"""Names that reveal nothing: keyed hashes (HMAC) under the workspace's secret."""

import hmac
import re
import secrets

from venire._util.hashing import fingerprint
from venire.workspace.records.annotation import OPAQUE_ID_KEY
from venire.workspace.store import Workspace

OPAQUE_ID = re.compile(r"t[0-9a-f]{15}")


class OpaqueIds:
    """The same workspace, or a copy of it, gives the same id again, and nobody else can."""

    def __init__(self, workspace: Workspace) -> None:
        self._key = bytes.fromhex(ensure_secret(workspace))

    def __call__(self, *about: object) -> str:
        # The letter keeps a spreadsheet from reading it as a number.
        return "t" + hmac.new(self._key, fingerprint(*about).encode(), "sha256").hexdigest()[:15]


def ensure_secret(workspace: Workspace) -> str:
    if not (key := workspace.single(OPAQUE_ID_KEY)):
        workspace.put_single(OPAQUE_ID_KEY, key := secrets.token_hex(32))
    return key
