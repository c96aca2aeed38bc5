"""Where venire keeps what belongs to no one study, and can be fetched again."""

import os
from pathlib import Path

CACHE_VARIABLE = "VENIRE_CACHE"


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "venire"
    return Path(os.environ.get(CACHE_VARIABLE) or usual).expanduser().absolute()
