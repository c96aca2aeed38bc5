"""The tables of a rating study."""

from typing import Literal, get_args

import pandera.pandas as pa

from venire._util.votes import ORDERS
from venire.tables.columns import if_used, number, sha256, text
from venire.tables.content import ContentTable

Role = Literal["normal", "repeat", "attention"]
Status = Literal[
    "ok",
    "stale",  # the pixels or words have changed since
    "replaced",  # the rater changed this answer
    "superseded",  # the rater answered again in a later round
    "overwritten",  # someone else changed the answer
    "other_round",  # the spec does not count its round
    "excluded",  # the spec excludes its rater or item
    "removed",  # its item, question or pool is no longer in the study
]

_ANSWER_COLUMNS = {
    "item_id": text(),
    "question": text(),
    "pool": text(),
    "round": text(),
    "shown": sha256(),
    "status": text(pa.Check.isin(get_args(Status))),
    "simulated": pa.Column("bool"),
}

IMAGE_MEASURES = ("width", "height", "brightness", "contrast", "sharpness", "saturation", "blank")
PAIR_MEASURES = ("layout", "lighting", "size", "distinct")

# What raters and judges are shown of an item: its input, and one output to score or two to compare.
INPUT_COLUMNS = ("image", "prompt")
OUTPUT_COLUMNS = {
    "": ("response_image", "response"),
    "a": ("image_a", "response_a"),
    "b": ("image_b", "response_b"),
}
SHOWN_COLUMNS = (*INPUT_COLUMNS, *(name for own in OUTPUT_COLUMNS.values() for name in own))
IMAGE_COLUMNS = ("image", *(image for image, _ in OUTPUT_COLUMNS.values()))
MODEL_COLUMNS = ("model", "model_a", "model_b")

# Beside these stands a `prompt_<language>` column for each language.
ITEMS = pa.DataFrameSchema(
    {
        "item_id": text(unique=True),
        "group_id": text(),
        "variant": text(nullable=True),
        "category": text(nullable=True),
        "source": text(),
        "split": text(),
        "image": sha256(nullable=True),
        "twin_of": text(nullable=True),
        "edited": pa.Column("bool"),
        "review": text(pa.Check.isin(["accepted", "pending"]), nullable=True),
        "recipe": sha256(),
        "provenance": text(),
        **{name: if_used(sha256 if name in IMAGE_COLUMNS else text) for name in SHOWN_COLUMNS[1:]},
        **{name: if_used(text) for name in MODEL_COLUMNS},
        "cue": if_used(number, pa.Check.in_range(0, 1)),  # how far it shows its own subject
    }
)
# A judgment's `value` is on the question's scale.
ITEMS_TABLE = ContentTable("items", ITEMS, "item_id", IMAGE_COLUMNS, tasks=("rating",))

RATINGS = pa.DataFrameSchema(
    {
        **_ANSWER_COLUMNS,
        "rater": text(),
        "value": number(),
        "choice": text(nullable=True),
        "role": text(pa.Check.isin(get_args(Role))),
        "expected": number(nullable=True),
        "seconds": number(pa.Check.ge(0), nullable=True),
        "order": if_used(text, pa.Check.isin(ORDERS)),  # in which a comparison was shown
        # Only in a workspace: a free-text answer. Its `value` is a hash of it, so that it is
        # imported, revised and merged like any other. A study has these rows as `comments`.
        "text": if_used(text),
    }
)
RATING_KEY = ["item_id", "question", "pool", "round", "shown", "rater", "role"]

COMMENTS = pa.DataFrameSchema(
    {
        **{
            name: _ANSWER_COLUMNS[name]
            for name in ("item_id", "question", "pool", "round", "shown")
        },
        "rater": text(),
        "order": if_used(text, pa.Check.isin(ORDERS)),  # which explains "the first one"
        "text": text(),
    }
)

# How many of a pool's raters gave each answer. Without an `answer`: all the others.
BACKGROUND = pa.DataFrameSchema(
    {
        "pool": text(),
        "question": text(),
        "answer": text(nullable=True),
        "count": pa.Column("int64", pa.Check.ge(1)),
    }
)

NORM_KEY = ["item_id", "question", "pool", "round", "shown"]
NORMS = pa.DataFrameSchema(
    {
        **_ANSWER_COLUMNS,
        "mean": number(),
        "sd": number(pa.Check.ge(0), nullable=True),
        "n": pa.Column("int64", pa.Check.ge(1)),
    },
    unique=NORM_KEY,
)

# A row measures one image, or with `other_id` two images of a pair.
MEASURES = pa.DataFrameSchema(
    {
        "item_id": text(),
        "other_id": text(nullable=True),
        "phash": text(pa.Check.str_matches(r"^[0-9a-f]{16}$"), nullable=True),
        **{name: number(nullable=True) for name in (*IMAGE_MEASURES, *PAIR_MEASURES)},
    }
)
