import socket
from contextlib import ExitStack

import pytest


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def host(port):
    """Runs a study's site until the test ends, and gives its links."""
    from tests.support.site import links_of

    with ExitStack() as stack:
        yield lambda study, **options: links_of(
            stack.enter_context(study.annotate.host(port=port, **options))
        )
