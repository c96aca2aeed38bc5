"""A judge accepts or rejects a reasoning trace, beside each version of a probe's image."""

import io
from collections.abc import Iterator
from functools import partial

import pandas as pd
from PIL import Image

from venire.judges.conditions import Condition
from venire.judges.options import Settings
from venire.judges.parsing import read_choice
from venire.judges.prompts import JudgePrompts
from venire.judges.requests import SHORT_TOKENS, JudgeRequest, single
from venire.providers.chat import ChatRequest, ImageRef, user
from venire.tables.judgments import GROUNDING_CALLS
from venire.workspace.store import Workspace

_BLANK_CALLS = (("blank", "clean"), ("blank", "corrupted"))
_CLEAN_CALLS = (("image_flip", "clean"), ("image_null", "clean"))
_VERDICTS = {"Yes": 1.0, "No": 0.0}
_BLANK_SIZE = (512, 512)


def grounding_requests(
    probes: pd.DataFrame, workspace: Workspace, prompts: JudgePrompts, settings: Settings
) -> Iterator[JudgeRequest]:
    calls = GROUNDING_CALLS + _BLANK_CALLS * settings.blank + _CLEAN_CALLS * settings.clean_edits
    blank = {"blank": workspace.put(_blank_image())} if settings.blank else {}
    about = {"task": "grounding", "question": "grounding", **Condition().columns()}
    read, stricter = single(partial(read_choice, values=_VERDICTS)), prompts.say("stricter", "en")
    for probe in probes.assign(**blank).to_dict("records"):
        for view, text in calls:
            words = prompts.task("grounding", question=probe["question"], response=probe[text])
            turn = user(ImageRef(probe[view]), words)
            row = about | {"item_id": probe["probe_id"], "view": view, "text": text}
            request = ChatRequest((turn,), SHORT_TOKENS, choices=tuple(_VERDICTS))
            yield JudgeRequest((row,), request, stricter, read)


def _blank_image() -> bytes:
    buffer = io.BytesIO()
    Image.new("RGB", _BLANK_SIZE, "grey").save(buffer, "PNG")
    return buffer.getvalue()
