from dataclasses import dataclass

import pytest

from tests.durability.processes import Processes, processes
from tests.support.fake_servers.chat import FakeChatModel, openai_server
from tests.support.fake_servers.gemini import Gemini, serving
from tests.support.fake_servers.hub import Hub, serving_hub
from tests.support.mixed_study import opinion


@dataclass
class Lab:
    gemini: Gemini
    mind: FakeChatModel
    hub: Hub
    processes: Processes


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The stand-ins, and real processes that are aimed at them."""
    pytest.importorskip("google.genai")
    pytest.importorskip("openai")
    scratch = tmp_path_factory.mktemp("scratch")
    with (
        pytest.MonkeyPatch.context() as patch,
        serving(patch) as gemini,
        openai_server(patch) as mind,
        serving_hub(scratch / "hub") as hub,
    ):
        mind.think = opinion
        aimed = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(scratch / "hub")}
        aimed |= {"HF_HOME": str(scratch), "HF_HUB_DISABLE_XET": "1"}
        with processes(scratch, aimed | {"HF_HUB_DISABLE_IMPLICIT_TOKEN": "0"}) as started:
            yield Lab(gemini, mind, hub, started)
