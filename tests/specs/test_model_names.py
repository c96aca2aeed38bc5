"""How a spec names its models, and what a release keeps of a name."""

import pytest
from pydantic import ValidationError

from venire.specs.chat import ChatModel
from venire.specs.generator import Generator


@pytest.mark.parametrize(
    ("written", "released"),
    [
        ("diffusers/black-forest-labs/FLUX.2-klein-4B",) * 2,
        ("gemini/gemini-3-pro-image",) * 2,
        ("diffusers/../ann/klein/", "diffusers/klein"),
        ("diffusers/~/klein", "diffusers/klein"),
        (r"diffusers/C:\Users\ann\klein", "diffusers/klein"),
        ("diffusers/~ann", "diffusers/local"),
    ],
)
def test_a_released_model_name_holds_no_path(written, released):
    generator = Generator(model=written)
    assert generator.released(generator.model_dump())["model"] == released


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"model": "seer"}, "does not name a provider"),
        ({"model": "opnai/seer"}, "Unknown provider"),
        ({"model": "openai/seer", "price": 3}, "not a price"),
        ({"model": "openai/seer", "price": "nan,1"}, "finite"),
        ({"model": "openai/seer", "base_url": "localhost:8000"}, "not a server's address"),
        ({"model": "openai/seer", "base_url": "http://me:pw@localhost"}, "no password"),
        ({"model": "gemini/seer", "base_url": "http://localhost"}, "no effect"),
        ({"model": "transformers/a/b", "price": "free"}, "no effect"),
    ],
)
def test_a_wrong_model_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        ChatModel(**keys)
