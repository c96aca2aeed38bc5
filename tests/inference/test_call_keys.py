"""Call keys find paid replies, so they stay what venire 0.1.0 computes."""

from types import SimpleNamespace

import pytest

from venire.inference.chat_client import ChatClient
from venire.inference.image_client import ImageClient
from venire.providers.chat import ChatRequest, ImageRef, Turn, user
from venire.providers.images import ImageRequest
from venire.specs.chat import ChatModel
from venire.specs.generator import Generator
from venire.workspace.store import open_workspace

SERVER = {"model": "openai/owner/name", "base_url": "http://127.0.0.1:8000/v1/"}
TURNS = (user("Ready?"), Turn("assistant", ("Yes.",)), user(ImageRef("a" * 64), "多好？"))
CHAT_REQUEST = ChatRequest(TURNS, 32, temperature=1, sample=2, attempt=1, choices=("1", "2"))
KLEIN = "diffusers/black-forest-labs/FLUX.2-klein-4B"
SWITCH = ImageRequest("Rice.", "4:3", 7, lead_prompt="A bowl.", lead_steps=1)
EDIT = ImageRequest("Add rice.", "1:1", 7, b"photo", description="Rice.", mask=b"mask")

CHAT_MODELS = {
    "openai": {"model": "openai/name"},
    "server": SERVER,
    "server-thinking": SERVER | {"reasoning": "low", "thinking_tokens": 9, "price": "free"},
    "hub": {"model": "transformers/owner/name"},
    "hub-revision": {"model": "transformers/owner/name", "revision": "v1", "device": "cpu"},
    "folder": {"model": "transformers/weights", "tiles": False},
}
IMAGE_CALLS = {
    "switch": ({}, SWITCH),
    "edit": ({}, EDIT),
    "options": ({"size": 512, "steps": 8, "guidance": 2, "revision": "v1", "device": "cpu"}, EDIT),
}
KEYS = {
    "openai": "08d6fe286d3070dfd1b0531b7123b871895c8f9d5255c9fee77ad243dedcae67",
    "server": "2ca055e1de70dffd538245d502908f0558e9ce51b146836b64806851f0ceb980",
    "server-thinking": "f68a48a9c6c66639fc3dd36fccf3e975d856f58c446c80b4ac8c26efdd9701a7",
    "hub": "93eca0d58b28b718bcf44908b34f02d12cda4d9e1be7044dfb8e6be84de4800c",
    "hub-revision": "e7e4d2128046f87dfb0fa7df41058eff3516405257a5a3cb9da87298632282a2",
    "folder": "974c802010c13c00918c14a1b7c703e865be04171f51ab072cfeda36ecbdf06a",
    "switch": "5e92893be9d216f6ddf5510d103dbd6d9f5bb85ba68a4f4131dc88c6b202d4da",
    "edit": "236ef43d08d5a82f77843c575b24cc553e2a3502f6de8f161ed85f0b53d79c04",
    "options": "d56c1cb4638f7cd51cfd10696426585241a6ef40c8c8eeffeb23c9bc5c32759b",
}


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    (tmp_path / "weights").mkdir()
    for name in ("model.safetensors", "config.json", "README.md"):
        (tmp_path / "weights" / name).write_text(name)
    with open_workspace(tmp_path / "workspace") as opened:
        yield opened


@pytest.mark.parametrize("case", CHAT_MODELS)
def test_a_chat_call_keeps_its_key(case, workspace, tmp_path):
    chat = ChatClient(ChatModel(**CHAT_MODELS[case]), workspace, tmp_path)
    (call,) = next(chat.reply(CHAT_REQUEST))
    assert call.key == KEYS[case]


@pytest.mark.parametrize("case", IMAGE_CALLS)
def test_a_diffusion_call_keeps_its_key(case, workspace, tmp_path):
    options, request = IMAGE_CALLS[case]
    generator = Generator(model=KLEIN, options=options)
    client = ImageClient(SimpleNamespace(folder=tmp_path), generator, workspace, (), None)
    assert client.call(request, "name", "concept", 1, 0).key == KEYS[case]
