"""The tables of grounding probes and of ranked responses."""

import pandera.pandas as pa

from venire.tables.columns import if_used, number, sha256, text
from venire.tables.content import ContentTable

PROBES = pa.DataFrameSchema(
    {
        "probe_id": text(unique=True),
        "group_id": text(),  # the source image
        "split": text(),
        "source": text(),
        "kind": text(nullable=True),  # of scene
        "edit": text(),
        "size": text(nullable=True),  # the edit's grade, where it has several; sorts by size
        "question": text(),
        "value": text(),
        "injected": text(),
        "possible_values": number(pa.Check.ge(1), nullable=True),  # of the attribute, where known
        "clean": text(),
        "corrupted": text(),
        "image": sha256(),
        "image_flip": sha256(),
        "image_null": sha256(),
        "box": pa.Column("object"),  # left, top, right, bottom
        "changed_area": number(pa.Check.in_range(0, 1)),
        "colour_distance": number(pa.Check.ge(0)),
        "changed_outside": number(pa.Check.ge(0), nullable=True),  # pixels beyond the box
        "control_distance": number(pa.Check.ge(0), nullable=True),
        "control_change": if_used(number, pa.Check.ge(0)),  # if it was redrawn: over the edit's
        "width": number(pa.Check.ge(1), nullable=True),
        "height": number(pa.Check.ge(1), nullable=True),
        "verified": text(nullable=True),  # empty where the edit is right by construction
    }
)
# A judgment's `value` is 1 if the judge accepts its `text` beside its `view`, else 0.
PROBES_TABLE = ContentTable(
    "probes", PROBES, "probe_id", ("image", "image_flip", "image_null"), tasks=("grounding",)
)

TRIPLETS = pa.DataFrameSchema(
    {
        "triplet_id": text(unique=True),
        "group_id": text(),  # the source image
        "split": text(),
        "source": text(),
        "kind": text(nullable=True),  # these three as in probes, for triplets from scenes
        "edit": text(nullable=True),
        "size": text(nullable=True),
        "image": sha256(),
        "question": text(),
        "answer": text(),
        "correct": text(),
        "misperceived": text(),
        "misreasoned": text(),
        "fact_question": text(),  # asks directly for the fact that `misperceived` gets wrong
        "fact_answer": text(),
        "fact_choices": text(nullable=True),  # a JSON list, where the answers can be listed
    }
)
# `ranking` has a judgment for each response, whose `value` is the score of its `text`. For `fact`,
# `value` is 1 if the judge answers the direct question rightly, else 0.
TRIPLETS_TABLE = ContentTable(
    "triplets", TRIPLETS, "triplet_id", ("image",), tasks=("ranking", "fact")
)
