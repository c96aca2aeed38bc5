"""The per-user cache folder, for downloads and hashes that belong to no one study."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from venire._util.files import expand_home


def cache_folder() -> Path:
    """`VENIRE_CACHE`, or else the system's usual place, such as `~/.cache/venire` on Linux."""
    if chosen := os.environ.get("VENIRE_CACHE"):
        return expand_home(chosen).absolute()
    # Version 0.1.0 used the Linux path on every system, and it may hold gigabytes.
    legacy = expand_home(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "venire"
    return legacy.absolute() if legacy.is_dir() else user_cache_path("venire", appauthor=False)
