"""The grounding task: a judge accepts or rejects a reasoning trace, given each image of a probe."""

import io
from collections.abc import Iterator
from functools import partial

from PIL import Image

from venire.judges.conditions import Condition
from venire.judges.parsing import read_choice
from venire.judges.requests import SHORT_TOKENS, JudgeRequest, single
from venire.judges.task import JudgeTask, StoredRow, TaskInputs
from venire.providers.chat import ChatRequest, ImageRef, user
from venire.specs.spec import Spec
from venire.tables.judgments import GROUNDING_CALLS

_BLANK_CALLS = (("blank", "clean"), ("blank", "corrupted"))
_CLEAN_CALLS = (("image_flip", "clean"), ("image_null", "clean"))
_VERDICTS = {"Yes": 1.0, "No": 0.0}
_BLANK_SIZE = (512, 512)


def _requests(inputs: TaskInputs) -> Iterator[JudgeRequest]:
    prompts, settings = inputs.prompts, inputs.settings
    calls = GROUNDING_CALLS + _BLANK_CALLS * settings.blank + _CLEAN_CALLS * settings.clean_edits
    blank = {"blank": inputs.target.workspace.put(_blank_image())} if settings.blank else {}
    columns = {"task": "grounding", "question": "grounding", **Condition().columns()}
    parse = single(partial(read_choice, values=_VERDICTS))
    stricter = prompts.rating_text("stricter", "en")
    for probe in inputs.rows.assign(**blank).to_dict("records"):
        for view, text in calls:
            words = prompts.task_text("grounding", question=probe["question"], response=probe[text])
            turn = user(ImageRef(probe[view]), words)
            row = columns | {"item_id": probe["probe_id"], "view": view, "text": text}
            request = ChatRequest((turn,), SHORT_TOKENS, choices=tuple(_VERDICTS))
            yield JudgeRequest((row,), request, stricter, parse)


def _blank_image() -> bytes:
    """Its hash is in call keys, so it must not be encoded in any other way."""
    buffer = io.BytesIO()
    Image.new("RGB", _BLANK_SIZE, "grey").save(buffer, "PNG")
    return buffer.getvalue()


def _reread(_spec: Spec, _probe: StoredRow, judgment: StoredRow) -> float | None:
    return read_choice(judgment["reply"], _VERDICTS)


GROUNDING_TASK = JudgeTask(
    "grounding", "probes", ("blank", "clean_edits"), _requests, {"grounding": _reread}
)
