import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.durability.mixed_study import opinion
from tests.durability.processes import Processes, processes
from tests.standins.chat import Mind, openai_server
from tests.standins.gemini import Gemini, serving
from tests.standins.hub import Hub, serving_hub


@dataclass
class Lab:
    gemini: Gemini
    mind: Mind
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


@pytest.fixture
def old(tmp_path):
    """A copy of the study that is kept in format 1."""
    shutil.unpack_archive(
        Path(__file__).parents[1] / "fixtures/format-1/study.zip", tmp_path / "old"
    )
    return tmp_path / "old"


@pytest.fixture
def gemini(monkeypatch):
    pytest.importorskip("google.genai")
    with serving(monkeypatch) as server:
        yield server
