"""The tables of a rating study."""

from typing import Literal, get_args

import pandera.pandas as pa

from venire.tables.columns import number, sha256, text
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

# Beside these stands a `prompt_<language>` column for each language.
ITEMS = pa.DataFrameSchema(
    {
        "item_id": text(unique=True),
        "group_id": text(),
        "variant": text(nullable=True),
        "category": text(nullable=True),
        "source": text(),
        "split": text(),
        "image": sha256(),
        "twin_of": text(nullable=True),
        "edited": pa.Column("bool"),
        "review": text(pa.Check.isin(["accepted", "pending"]), nullable=True),
        "recipe": sha256(),
        "provenance": text(),
    }
)
# A judgment's `value` is on the question's scale.
ITEMS_TABLE = ContentTable("items", ITEMS, "item_id", ("image",), tasks=("rating",))

RATINGS = pa.DataFrameSchema(
    {
        **_ANSWER_COLUMNS,
        "rater": text(),
        "value": number(),
        "choice": text(nullable=True),
        "role": text(pa.Check.isin(get_args(Role))),
        "expected": number(nullable=True),
        "seconds": number(pa.Check.ge(0), nullable=True),
    }
)
RATING_KEY = ["item_id", "question", "pool", "round", "shown", "rater", "role"]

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
