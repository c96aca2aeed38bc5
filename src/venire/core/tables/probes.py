"""The tables of grounding probes and of ranked responses."""

import pandera.pandas as pa

from venire.core.tables.columns import number, sha256, text

PROBES = pa.DataFrameSchema(
    {
        "probe_id": text(unique=True),
        "group_id": text(),  # the source image
        "split": text(),
        "source": text(),
        "edit": text(),
        "size": text(nullable=True),  # the edit's grade, where it has several
        "question": text(),
        "value": text(),
        "injected": text(),
        "clean": text(),
        "corrupted": text(),
        "image": sha256(),
        "image_flip": sha256(),
        "image_null": sha256(),
        "box": pa.Column("object"),  # left, top, right, bottom
        "changed_area": number(pa.Check.in_range(0, 1)),
        "colour_distance": number(pa.Check.ge(0)),
    }
)

TRIPLETS = pa.DataFrameSchema(
    {
        "triplet_id": text(unique=True),
        "group_id": text(),  # the source image
        "split": text(),
        "source": text(),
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
