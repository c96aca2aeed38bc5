"""Label Studio's server in an environment of its own, shared by all of a user's studies."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from venire._util.cache import cache_folder
from venire._util.errors import InputError, StoppedError
from venire._util.files import atomic_write

VERSION = "1.23.2"

_DONE = "installed"
_TOO_NEW, _OLDER_PYTHONS = (3, 14), ("python3.13", "python3.12", "python3.11")


def environment() -> Path:
    return cache_folder() / f"label-studio-{VERSION}"


def is_installed() -> bool:
    # The environment's python is a link, which dangles once the system's Python is replaced.
    return (environment() / _DONE).is_file() and _python(environment()).exists()


def installed_python() -> Path:
    """The interpreter of the server's environment, which is made now if it is not whole."""
    folder = environment()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not is_installed():
            shutil.rmtree(folder, ignore_errors=True)
            log = Path(f"{folder}.log")
            log.unlink(missing_ok=True)
            _run([_old_enough_python(), "-m", "venv", folder], log)
            # Python compiles on use the few files that the server needs.
            pip = ("-m", "pip", "install", "--no-input", "--no-compile")
            _run([_python(folder), *pip, f"label-studio=={VERSION}"], log)
            atomic_write(folder / _DONE, VERSION)
    return _python(folder)


def _old_enough_python() -> str:
    if sys.version_info < _TOO_NEW:
        return sys.executable
    if found := next(filter(None, map(shutil.which, _OLDER_PYTHONS)), None):
        return found
    fix = "Put python3.13 on the PATH, for the server alone. Or give `push` the --url of another."
    raise InputError(f"Label Studio {VERSION} needs Python 3.13 or older.", fix=fix)


def _python(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _run(command: list[str | Path], log: Path) -> None:
    # With these set, pip would take venire's own packages for the server's.
    variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
    with log.open("ab") as output:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=variables
        )
    if done.returncode:
        raise StoppedError(
            f"Label Studio {VERSION} could not be installed.",
            where=str(log),
            fix="That log says why. It needs Python's venv module, pip's package index and "
            "1 GB of disk. Then run the command again.",
        )
