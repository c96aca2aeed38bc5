"""The table of all that was refused, skipped, rejected or excluded."""

from dataclasses import dataclass

import pandera.pandas as pa

from venire.tables.columns import one_of, text
from venire.tables.content import CONTENT

# A row that a builder drops has its content table's name for a stage.
_STAGES = ("attempt", "build", "held", "annotate", "exclude", "consent")


@dataclass(frozen=True)
class Outcome:
    """Something refused, skipped, rejected or excluded. It is released: no names, no paths.

    At stage `build`, `id` is a row that the spec asks for and its table lacks. At stage `consent`
    nothing is lost: `detail` is a text that `count` raters of the pool `id` agreed to.
    """

    stage: str
    id: str
    outcome: str
    detail: str = ""
    count: int = 1


OUTCOMES = pa.DataFrameSchema(
    {
        "stage": text(one_of(lambda: [*_STAGES, *CONTENT], "a known stage")),
        "id": text(),
        "outcome": text(),
        "detail": text(),
        "count": pa.Column("int64", pa.Check.ge(1)),
    }
)
