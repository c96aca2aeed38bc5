"""A local Label Studio whose database lies in the workspace."""

import json
import os
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2
from filelock import FileLock, Timeout

from venire._util.errors import InputError, StoppedError
from venire._util.files import atomic_write
from venire.annotation.addresses import checked_url, listen
from venire.annotation.label_studio.install import installed_python
from venire.workspace.errors import storage_errors

ADMIN = "admin@example.org"
FIRST_PORT = 8080
START_SECONDS = 600

_IMAGES = "files/pictures"
_NEVER_ANSWERED = "never_answered"  # a key in server.json, until the first start has ended well

# The server reads bare names such as HOST and DEBUG, and has no use for anyone's keys.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "TEMP", "SYSTEMROOT", "USERPROFILE")


@dataclass(frozen=True)
class ServerAddress:
    """Where a server is and how to get in. Only a local one has an `image_folder`."""

    url: str
    token: str = field(repr=False)
    public_url: str
    image_folder: Path | None = None


@dataclass(frozen=True)
class RunningServer:
    """A running local Label Studio.

    Attributes:
        invite: The link by which raters sign up.
        login: The file that holds the admin's email and password.
    """

    url: str
    invite: str
    login: Path
    log: Path
    process: "subprocess.Popen[bytes]" = field(repr=False)

    def wait(self) -> None:
        """Block for as long as the server runs, then raise a StoppedError."""
        self.process.wait()
        raise _stopped("Label Studio has stopped.", self.log)

    def as_dict(self) -> dict[str, object]:
        return {"url": self.url, "invite": self.invite, "login": self.login, "log": self.log}


@contextmanager
def serve(workspace: Path, port: int | None, public_url: str | None) -> Iterator[RunningServer]:
    public_url = public_url and checked_url(public_url, "--public-url")
    with ExitStack() as stack:
        with storage_errors():
            server = _start(stack, _folder(workspace), port, public_url)
        yield server


def _start(
    stack: ExitStack, folder: Path, port: int | None, public_url: str | None
) -> RunningServer:
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / _IMAGES).mkdir(parents=True, exist_ok=True)
    try:
        stack.enter_context(FileLock(folder / "lock").acquire(timeout=1))
    except Timeout:
        fix = "Use that one, or stop it first."
        raise InputError("This study's server is running already.", str(folder), fix) from None
    settings = _settings(folder, port, public_url)
    _save(folder, settings)
    # A first start that is cut short can leave half a database, or an admin without the token,
    # and Label Studio repairs neither. It is kept, in case someone has put a backup there since.
    if settings.get(_NEVER_ANSWERED) and (folder / "data").exists():
        (folder / "data").rename(folder / f"data-set-aside-{secrets.token_hex(4)}")
    command = [installed_python(), "-I", Path(__file__).with_name("launch.py"), "start"]
    options = ["--no-browser", "--enable-legacy-api-token", "--internal-host", "127.0.0.1"]
    log = folder / "server.log"
    process = subprocess.Popen(
        [*map(str, command), *options, "--port", str(settings["port"])],
        stdin=subprocess.PIPE,
        stdout=stack.enter_context(log.open("wb")),
        stderr=subprocess.STDOUT,
        cwd=folder,
        env=_environment(folder, settings),
        start_new_session=True,
    )
    stack.enter_context(process)
    stack.callback(process.terminate)
    address = _address(folder, settings)
    invite = f"{address.public_url}/user/signup/?token={_invite_token(address, process, log)}"
    if settings.pop(_NEVER_ANSWERED, False):
        _save(folder, settings)
    return RunningServer(address.public_url, invite, folder / "server.json", log, process)


def local_address(workspace: Path) -> ServerAddress | None:
    """Where `serve` last ran for this workspace, if it ever did."""
    folder = _folder(workspace)
    file = folder / "server.json"
    return _address(folder, json.loads(file.read_bytes())) if file.is_file() else None


def is_serving(workspace: Path) -> bool:
    try:
        with FileLock(_folder(workspace) / "lock").acquire(timeout=0):
            return False
    except Timeout:
        return True


def _folder(workspace: Path) -> Path:
    return workspace.resolve() / "label-studio"


def _address(folder: Path, settings: dict[str, Any]) -> ServerAddress:
    url = f"http://127.0.0.1:{settings['port']}"
    return ServerAddress(url, settings["token"], settings["public_url"] or url, folder / _IMAGES)


def _settings(folder: Path, port: int | None, public_url: str | None) -> dict[str, Any]:
    file = folder / "server.json"
    new = {"email": ADMIN, "password": secrets.token_urlsafe(16), "token": secrets.token_hex(20)}
    unused = {} if (folder / "data").exists() else {_NEVER_ANSWERED: True}
    settings: dict[str, Any] = json.loads(file.read_bytes()) if file.is_file() else new | unused
    # Raters' links hold the port, so it moves only when the user says so.
    with listen(port or settings.get("port"), FIRST_PORT) as listener:
        return settings | {"port": listener.getsockname()[1], "public_url": public_url}


def _save(folder: Path, settings: dict[str, Any]) -> None:
    atomic_write(folder / "server.json", json.dumps(settings, indent=2)).chmod(0o600)


def _environment(folder: Path, settings: dict[str, Any]) -> dict[str, str]:
    public = urlsplit(settings["public_url"] or "")
    secure = str(int(public.scheme == "https"))
    own = {
        "BASE_DATA_DIR": str(folder / "data"),
        "LOCAL_FILES_SERVING_ENABLED": "true",
        "LOCAL_FILES_DOCUMENT_ROOT": str(folder / "files"),
        "DISABLE_SIGNUP_WITHOUT_LINK": "true",
        # Not as arguments, which every user of the machine can read.
        "USERNAME": settings["email"],
        "PASSWORD": settings["password"],
        "USER_TOKEN": settings["token"],
        "HOST": settings["public_url"] or "",
        "CSRF_TRUSTED_ORIGINS": f"{public.scheme}://{public.netloc}" if public.netloc else "",
        "SESSION_COOKIE_SECURE": secure,
        # Whoever opens a rater's link would otherwise hide a task from that rater for a day.
        "TASK_LOCK_TTL": "1",
    }
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **{f"LABEL_STUDIO_{name}": value for name, value in own.items()},
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        "FEATURE_FLAGS_OFFLINE": "true",
        "XDG_CONFIG_HOME": str(folder / "config"),
    }


def _invite_token(address: ServerAddress, process: "subprocess.Popen[bytes]", log: Path) -> str:
    """Wait until the server answers, and return the token of its sign-up link."""
    deadline = time.monotonic() + START_SECONDS
    headers = {"Authorization": f"Token {address.token}"}
    with httpx2.Client(headers=headers, trust_env=False, timeout=60) as http:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx2.TransportError):
                reply = http.get(f"{address.url}/api/invite")
                if reply.is_success:
                    return str(reply.json()["token"])
                what = f"Label Studio refuses its admin's token ({reply.status_code})."
                fix = "Put the token from the admin's Account page into this file."
                raise StoppedError(what, str(log.with_name("server.json")), fix)
            time.sleep(0.5)
    raise _stopped("Label Studio did not start.", log)


def _stopped(what: str, log: Path) -> StoppedError:
    fix = "That log says why, unless the disk is full. No rating is lost: serve again."
    return StoppedError(what, str(log), fix)
