"""The table of what models answered."""

import pandera.pandas as pa

from venire.tables.columns import if_used, number, one_of, sha256, text

TASKS: dict[str, str] = {}  # the table that `item_id` points into; filled by `register_table`
VIEWS = ("image", "image_flip", "image_null", "blank")
RESPONSES = ("correct", "misperceived", "misreasoned")  # a triplet's, from best to worst
TEXTS = ("clean", "corrupted", *RESPONSES)
# The view and text of the calls that every grounding statistic needs. An ideal judge accepts the
# first and the third.
GROUNDING_CALLS = (
    ("image", "clean"),
    ("image", "corrupted"),
    ("image_flip", "corrupted"),
    ("image_null", "corrupted"),
)

# One thing that a judge is asked, perhaps in several samples.
REQUEST_KEY = ["judge", "condition", "task", "item_id", "question", "view", "text", "order"]
JUDGMENT_KEY = [*REQUEST_KEY, "sample", "shown"]

_OPTIONAL = {"nullable": True, "required": False}

JUDGMENTS = pa.DataFrameSchema(
    {
        "judge": text(),
        "origin": text(nullable=True),  # the pool of the model's developer
        "condition": text(),
        "language": text(nullable=True),
        "persona": text(nullable=True),  # the pool that the prompt asks it to speak for
        "examples": text(nullable=True),  # the design of in-context examples
        "task": text(one_of(lambda: list(TASKS), "a known task")),
        "item_id": text(),
        "question": text(),  # a question's name for a rating, else the task's
        "view": text(pa.Check.isin(VIEWS)),
        "text": text(pa.Check.isin(TEXTS), nullable=True),
        "order": text(nullable=True),  # the responses as they were shown, joined by commas
        "shown": sha256(nullable=True),  # the content that was judged; empty from other harnesses
        "sample": pa.Column("int64", pa.Check.ge(0)),
        "outcome": text(),  # "ok", or why there is no value
        "value": number(nullable=True),
        # How `venire judge` came by the value. Other harnesses leave these empty.
        "reply": text(**_OPTIONAL),  # the last attempt's text
        "attempts": number(pa.Check.ge(1), **_OPTIONAL),
        "decoding": text(pa.Check.isin(["free", "constrained"]), **_OPTIONAL),
        "probability": number(pa.Check.in_range(0, 1), **_OPTIONAL),  # of a constrained reply
        "revision": text(**_OPTIONAL),  # the model's version, commit or hash
        "setup": text(**_OPTIONAL),  # a hash of the model, its settings and the wording
        "request": text(**_OPTIONAL),  # a hash of the first attempt's prompt, images and settings
        "temperature": if_used(text),  # unless it was 0; "none" if none was sent
        "parser": if_used(text),  # unless it was venire's: `template NAME`, `embedding`, `function`
    }
)
