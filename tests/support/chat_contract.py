"""What every chat provider must do. The fake servers and the real local model go through it."""

import io
from dataclasses import replace

from PIL import Image

from tests.support.chat_calls import ask_all, stored_replies
from venire.inference.chat_client import ChatClient
from venire.providers.chat import ChatRequest, ImageRef, Turn, user
from venire.workspace.store import open_workspace

COLOUR_QUESTION = "What colour is this picture? Answer in one word."


def solid_image(workspace, colour, kind="PNG"):
    buffer = io.BytesIO()
    Image.new("RGB", (64, 64), colour).save(buffer, kind)
    return ImageRef(workspace.put(buffer.getvalue()))


def name_the_colour(request):
    red, _, blue = Image.open(io.BytesIO(request.images[-1])).getpixel((0, 0))
    return "Red." if red > blue else "Blue."


def check_contract(model, folder):
    with open_workspace(folder) as workspace:
        red, blue = solid_image(workspace, "red"), solid_image(workspace, "blue", "JPEG")
        first = ChatRequest((user(red, COLOUR_QUESTION),), max_tokens=12)
        earlier = user("Are you ready?"), Turn("assistant", ("Yes.",))
        second = ChatRequest((*earlier, user(blue, COLOUR_QUESTION)), max_tokens=12)
        with ChatClient(model, workspace) as chat:
            cost = chat.estimate([first, second, first])
            assert (cost.calls, cost.cached, stored_replies(chat, [first])) == (2, 0, [None])
            answers = ask_all(chat, [first, second, first])
            one, two, same = answers.replies
            assert answers.stopped is None
            assert (chat.calls, one) == (2, same)
            assert ("red" in one.text.lower(), "blue" in two.text.lower()) == (True, True)
            assert (one.outcome, two.outcome) == ("ok", "ok")
            assert min(one.tokens) > 0
            assert one.revision
            assert "/" not in one.revision
            assert chat.spent_usd <= cost.usd_at_most
            spent = chat.spent_usd

    with open_workspace(folder) as workspace, ChatClient(model, workspace) as chat:
        assert ask_all(chat, [first, second]).replies == [one, two]
        assert chat.calls == 0
        others = [
            replace(first, turns=(user(blue, COLOUR_QUESTION),)),
            replace(first, turns=(user(red, COLOUR_QUESTION + " "),)),
            replace(first, turns=(user(red.hash, COLOUR_QUESTION),)),
            *(replace(first, **{key: 1}) for key in ("sample", "attempt", "temperature")),
            replace(first, max_tokens=13),
        ]
        cost = chat.estimate([first, *others])
        assert (cost.calls, cost.cached) == (len(others), 1)
        assert abs(cost.spent_usd - spent) < 1e-12
    return spent
