"""Joins a Ray cluster, or starts one that keeps to this machine."""

import logging
import os
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from venire._util.errors import InputError, StoppedError
from venire._util.files import atomic_write

LOCAL, AUTO = "local", "auto"
WHERE = "--ray"

_CLIENT = "ray://"
_CONNECT_SECONDS = 10
_LAUNCHER_FILE = "ray_bootstrap_config.yaml"
_HINT = (
    "On a machine of the cluster, write `auto` or the head's HOST:PORT. From outside it, write "
    "ray://HOST:10001. For this machine's GPUs, write `local`."
)


def check_address(address: str) -> None:
    if address not in (LOCAL, AUTO) and not _endpoint(address):
        raise InputError(f"'{address}' is not the address of a Ray cluster.", WHERE, _HINT)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Connect for the block. With `auto`, a program's own `ray.init` connection is used as is."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        if address != AUTO:
            fix = "Write `auto` to use that connection, or call `ray.shutdown()` first."
            raise InputError("This program is connected to Ray already.", WHERE, fix)
        yield
        return
    with ExitStack() as stack:
        # Ray prints its warnings to stdout, where they would spoil `--json`.
        stack.enter_context(redirect_stdout(sys.stderr))
        if endpoint := _endpoint(_auto_address() if address == AUTO else address):
            _check_reachable(endpoint, address)
        import ray

        # Under `uv run`, Ray would send the current folder to the cluster, workspace and all.
        stack.enter_context(_switched_off("RAY_ENABLE_UV_RUN_RUNTIME_ENV"))
        settings = {"RAY_USAGE_STATS_ENABLED": "0"}
        if address == LOCAL:
            # Despite its name, this keeps Ray on loopback on any system.
            settings["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
            stack.enter_context(_switched_off("ENABLE_RAY_CLUSTER"))
            _make_token()
            settings["HOME"] = str(stack.enter_context(home_without_cloud_lookup()))
        with _environment(settings):
            stack.callback(ray.shutdown)
            own = {"include_dashboard": False} if address == LOCAL else {}
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
            except Exception as error:  # Ray's errors at this point share no base class
                raise _connection_error(address, error) from None
        yield


@contextmanager
def home_without_cloud_lookup() -> Iterator[Path]:
    """A mirror of the home folder, for the processes of a new head node.

    Even with usage statistics off, Ray asks the metadata servers of three clouds where it is,
    unless it finds its launcher's file there.
    """
    home = Path.home()
    with TemporaryDirectory(prefix="venire-ray-") as name:
        mirror = Path(name)
        (mirror / _LAUNCHER_FILE).write_text("{}")
        (home / ".cache").mkdir(exist_ok=True)  # so that downloaded models outlast the mirror
        for entry in home.glob(".*"):
            (mirror / entry.name).symlink_to(entry)
        yield mirror


def _make_token() -> None:
    """Create Ray's auth token, which `ray.init` cannot write through the mirrored home."""
    token = Path.home() / ".ray" / "auth_token"
    if not (token.exists() or os.environ.keys() & {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"}):
        token.parent.mkdir(mode=0o700, exist_ok=True)
        atomic_write(token, secrets.token_hex(32)).chmod(0o600)


def _auto_address() -> str:
    """What `auto` stands for. A head that was killed leaves its address behind."""
    from ray._private.services import get_ray_address_from_environment

    try:
        return str(get_ray_address_from_environment(AUTO, None))
    except ConnectionError as error:
        raise _connection_error(AUTO, error) from None


def _endpoint(address: str) -> tuple[str, int] | None:
    try:
        parts = urlsplit(address if address.startswith(_CLIENT) else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    return (host, port) if host and port and not (parts.path or parts.username) else None


def _check_reachable(endpoint: tuple[str, int], address: str) -> None:
    """Fail fast, where Ray itself would retry for many minutes."""
    try:
        socket.create_connection(endpoint, _CONNECT_SECONDS).close()
    except OSError as error:
        what = f"No Ray cluster answers at this address: {error.strerror or error}."
        raise StoppedError(what, address, "Check it, and that the cluster is up.") from None


def cause_of(error: BaseException) -> str:
    """A Ray error's root cause: its last line, below the actor's details or a traceback."""
    return str(error).strip().rpartition("\n")[2][:300] or type(error).__name__


def _connection_error(address: str, error: Exception) -> StoppedError:
    if address == LOCAL:
        fix = "Try `ray start --head`, which says more, and then `--ray auto`."
        return StoppedError(f"Ray does not start: {cause_of(error)}", WHERE, fix)
    fix = f"Every machine needs the same Python, the same Ray and the cluster's token. {_HINT}"
    return StoppedError(f"The cluster cannot be joined: {cause_of(error)}", address, fix)


@contextmanager
def _switched_off(constant: str) -> Iterator[None]:
    """Turn off a setting that Ray reads once, on import, which may have happened already."""
    from ray._private import ray_constants

    before = getattr(ray_constants, constant, False)
    setattr(ray_constants, constant, False)
    try:
        yield
    finally:
        setattr(ray_constants, constant, before)


@contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
