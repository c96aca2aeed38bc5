"""The provider for a judge that is the user's own Python function."""

import asyncio
import inspect
import json
import traceback
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

from PIL import Image

from venire._util.errors import InputError, StoppedError, VenireError
from venire._util.hashing import fingerprint
from venire._util.images import decode
from venire._util.redaction import redact_text
from venire.providers.chat import ChatModel, ChatProvider, ChatRequest, ImageRef, Reply
from venire.providers.chat.messages import text_reply
from venire.providers.chat.provider import WorkspaceContext
from venire.providers.errors import BusyError, LostError, RejectedError


@dataclass(frozen=True)
class JudgeInput:
    """What a function is asked.

    Attributes:
        text: The whole prompt that a chat model would get for this item.
        images: Its images, in order.
        messages: The whole conversation, each with a `role` and a `content` of texts and images.
        fields: Of an item that is rated: what a template can use, such as `prompt` and `response`.
    """

    text: str
    images: list[Image.Image]
    messages: list[dict[str, Any]]
    fields: Mapping[str, Any]


class FunctionChat(ChatProvider):
    """Its answers are cached by name and `revision`, so that an edit buys nothing again."""

    remote = False
    spec_keys = ("revision", "concurrency")
    context: WorkspaceContext

    def __init__(self, model: ChatModel, context: WorkspaceContext) -> None:
        super().__init__(model, context)
        if context.function is None:
            fix = "In Python, call venire.judge(target, my_function, name=...)."
            raise InputError("A function cannot be given by its name.", model.model, fix)
        self._function, self._source = context.function, source_hash(context.function)

    def open(self) -> None:
        # One event loop for all calls, since an async function's locks and clients belong to one.
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def settings(self) -> Mapping[str, Any]:
        return {"revision": self.model.revision}

    def send(self, request: ChatRequest) -> bytes:
        given = self._input(request)
        try:
            answer = self._function(given)
            if inspect.iscoroutine(answer):
                answer, failure = asyncio.run_coroutine_threadsafe(
                    _awaited(answer), self._loop
                ).result()
                if failure:
                    raise failure
            text = _as_text(answer)
        except (BusyError, LostError, RejectedError, VenireError):
            raise
        except BaseException as error:  # such as sys.exit()
            frames = traceback.extract_tb(error.__traceback__)
            at = next((frame for frame in frames if frame.filename != __file__), frames[-1])
            what = f"The function failed at {Path(at.filename).name}, line {at.lineno}: {error!r}."
            fix = "Correct it, or have it return None for this item, and run it again."
            raise StoppedError(redact_text(what), fix=fix) from error
        return json.dumps({"text": text, "source": self._source}).encode()

    def read(self, body: Any) -> Reply:
        known: dict[str, Any] = {"tokens": (0, 0), "revision": body["source"]}
        if body["text"] is None:
            return Reply("", "refused", "The function returned None.", **known)
        return text_reply(body["text"], cut_off=False, **known)

    def _input(self, request: ChatRequest) -> JudgeInput:
        refs = {part for part in request.parts if isinstance(part, ImageRef)}
        images = {ref: decode(self.context.read_image(ref)) for ref in refs}

        def opened(value: Any) -> Any:
            return images[value] if isinstance(value, ImageRef) else value

        messages = [{"role": t.role, "content": [*map(opened, t.parts)]} for t in request.turns]
        last = request.turns[-1].parts
        return JudgeInput(
            "\n".join(part for part in last if isinstance(part, str)),
            [images[part] for part in last if isinstance(part, ImageRef)],
            messages,
            {name: opened(value) for name, value in request.fields},
        )


async def _awaited(answer: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """Its result or its error. A SystemExit that escaped would end the event loop."""
    try:
        return await answer, None
    except BaseException as error:
        return None, error


def source_hash(function: Callable[..., Any]) -> str | None:
    """Of its own code, if that can be found, and not of what it calls."""
    own = function.func if isinstance(function, partial) else function
    with suppress(OSError, TypeError):
        code = inspect.getsource(own if inspect.isroutine(own) else type(own))
        return f"source:{fingerprint(code)[:12]}"
    return None


def _as_text(answer: Any) -> str | None:
    """As a chat model would say it."""
    if hasattr(answer, "tolist"):  # from NumPy or PyTorch
        answer = answer.tolist()
    match answer:
        case None | str():
            return answer
        case bool():
            return "Yes" if answer else "No"
        case int() | float():
            return f"{answer:.12f}".rstrip("0").rstrip(".")
        case [one]:
            return _as_text(one)
        case list() | tuple():
            return "".join(f"<answer>{_as_text(score)}</answer>" for score in answer)
    return json.dumps(answer, ensure_ascii=False)
