from dataclasses import dataclass

import pytest

from tests.support.fake_servers.chat import FakeChatModel, openai_chat_server
from tests.support.fake_servers.gemini import FakeGemini, gemini_image_server
from tests.support.fake_servers.hub import FakeHub, hub_server
from tests.support.faults.processes import FaultRunner, fault_runner
from tests.support.judging import deterministic_judge


@dataclass
class Sandbox:
    gemini: FakeGemini
    fake_chat: FakeChatModel
    hub: FakeHub
    runner: FaultRunner


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    """The fake servers, and real processes that are aimed at them."""
    pytest.importorskip("google.genai")
    pytest.importorskip("openai")
    scratch = tmp_path_factory.mktemp("scratch")
    with (
        pytest.MonkeyPatch.context() as patch,
        gemini_image_server(patch) as gemini,
        openai_chat_server(patch) as fake_chat,
        hub_server(scratch / "hub") as hub,
    ):
        fake_chat.respond = deterministic_judge
        aimed = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(scratch / "hub")}
        aimed |= {"HF_HOME": str(scratch), "HF_HUB_DISABLE_XET": "1"}
        with fault_runner(scratch, aimed | {"HF_HUB_DISABLE_IMPLICIT_TOKEN": "0"}) as runner:
            yield Sandbox(gemini, fake_chat, hub, runner)
