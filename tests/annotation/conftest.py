from contextlib import ExitStack

import pytest

from tests.support.fake_servers.loopback import free_port


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def host(port):
    """Runs a study's site until the test ends, and gives its links."""
    from tests.support.site import links_of

    with ExitStack() as stack:
        yield lambda study, **options: links_of(
            stack.enter_context(study.annotate.host(port=port, **options))
        )
