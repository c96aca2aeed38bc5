import io

import numpy as np
import pytest
from PIL import Image

from tests.support.ball import colour_of
from tests.support.fake_servers import gemini
from tests.support.fake_servers.chat import PRICE
from tests.support.fake_servers.gemini import gemini_image_server
from venire._util.images import decode


@pytest.fixture
def editor(monkeypatch):
    """Gemini, which obeys by swapping red and blue, and tints all that it returns."""

    def draw(request, *_):
        shown = np.asarray(decode(request.reference), int)
        obeys = '"blue"' in request.prompt and request.fault != "copy"
        drawn = Image.fromarray(
            (shown[..., :: -1 if obeys else 1] + 9).clip(0, 255).astype("uint8")
        )
        drawn.resize((300, 100) if request.fault == "unmatched" else (256, 256)).save(
            file := io.BytesIO(), "JPEG", quality=95
        )
        return file.getvalue()

    with gemini_image_server(monkeypatch) as server:
        monkeypatch.setattr(gemini, "_draw", draw)
        yield server


@pytest.fixture
def verifier(fake_chat):
    fake_chat.respond = lambda request: f"{colour_of(decode(request.images[0])).title()}."
    fake_chat.spec = {"model": "openai/seer", "price": PRICE, "budget_usd": 5, **fake_chat.options}
    return fake_chat
