import pytest

from tests.support.fake_servers.chat import openai_server


@pytest.fixture
def mind(monkeypatch):
    with openai_server(monkeypatch) as mind:
        yield mind
