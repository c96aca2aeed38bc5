"""The installer, the launcher's guard and the choice of a server, none of which needs one."""

import socket

import pytest

from tests.support.studies.rating import RatingStudy
from venire._util.errors import InputError, StoppedError
from venire.annotation.label_studio import install
from venire.annotation.label_studio.client import KEY_VARIABLE
from venire.annotation.label_studio.launch import refuse_connections


@pytest.mark.slow
def test_a_half_made_environment_is_never_used(tmp_path, monkeypatch):
    monkeypatch.setenv("VENIRE_CACHE", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setattr(install, "VERSION", "0.0.0")
    leftover = install.environment() / "bin" / "python"
    leftover.parent.mkdir(parents=True)
    leftover.write_text("cut short")
    assert not install.is_installed()
    with pytest.raises(StoppedError, match=r"label-studio-0\.0\.0\.log"):
        install.installed_python()
    assert leftover.read_bytes() != b"cut short"
    assert not install.is_installed()


def test_the_guard_refuses_connections_and_lookups_but_lets_the_server_listen():
    refuse_connections("socket.bind", (None, ("127.0.0.1", 8080)))
    refuse_connections("socket.getaddrinfo", ("127.0.0.1", 8080, 0, 0, 0))
    for event, arguments in (
        ("socket.connect", (None, ("somewhere.invalid", 443))),
        ("socket.getaddrinfo", ("somewhere.invalid", 443, 0, 0, 0)),
    ):
        with pytest.raises(ConnectionRefusedError):
            refuse_connections(event, arguments)


def test_a_busy_port_is_refused_before_anything_starts(tmp_path):
    study = RatingStudy(tmp_path, 1)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server = study.annotate.serve(port=taken.getsockname()[1])
        with pytest.raises(InputError, match="not free"), server:
            pass


@pytest.mark.slow
def test_commands_say_what_they_lack(tmp_path, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    annotate = RatingStudy(tmp_path, 1).annotate
    for call, message in (
        (annotate.push, "annotate serve"),
        (annotate.pull, "annotate push"),
        (annotate.status, "annotate push"),
        (lambda: annotate.push(url="https://labels.invalid"), "holds no token"),
        (lambda: annotate.push(url="labels.invalid"), "not a server's address"),
        (lambda: annotate.push(url="https://me:hunter2@labels.invalid"), "no password"),
    ):
        with pytest.raises(InputError, match=message) as refusal:
            call()
        assert "hunter2" not in str(refusal.value)
