"""The tables through which the stages meet, and the one schema of each."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

import pandas as pd
import pandera.pandas as pa
from pandera.errors import SchemaErrors

from venire.core.errors import CheckError, some

TableName = Literal["items", "ratings", "norms", "measures", "outcomes"]
TABLE_NAMES: tuple[TableName, ...] = get_args(TableName)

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


def _text(*checks: pa.Check, **options: Any) -> pa.Column:
    return pa.Column("str", list(checks), **options)


def _hash(**options: Any) -> pa.Column:
    return _text(pa.Check.str_matches(r"^[0-9a-f]{64}$"), **options)


def _number(*checks: pa.Check, **options: Any) -> pa.Column:
    return pa.Column("float64", list(checks), **options)


def _answer_columns() -> dict[str, pa.Column]:
    return {
        "item_id": _text(),
        "question": _text(),
        "pool": _text(),
        "round": _text(),
        "shown": _hash(),
        "status": _text(pa.Check.isin(get_args(Status))),
        "simulated": pa.Column("bool"),
    }


IMAGE_MEASURES = ("width", "height", "brightness", "contrast", "sharpness", "saturation", "blank")
PAIR_MEASURES = ("layout", "lighting", "size", "distinct")

SCHEMAS: dict[TableName, pa.DataFrameSchema] = {
    # Beside these stands a `prompt_<language>` column for each language.
    "items": pa.DataFrameSchema(
        {
            "item_id": _text(unique=True),
            "group_id": _text(),
            "variant": _text(nullable=True),
            "category": _text(nullable=True),
            "source": _text(),
            "split": _text(),
            "image": _hash(),
            "twin_of": _text(nullable=True),
            "edited": pa.Column("bool"),
            "review": _text(pa.Check.isin(["accepted", "pending"]), nullable=True),
            "recipe": _hash(),
            "provenance": _text(),
        }
    ),
    "ratings": pa.DataFrameSchema(
        {
            **_answer_columns(),
            "rater": _text(),
            "value": _number(),
            "choice": _text(nullable=True),
            "role": _text(pa.Check.isin(get_args(Role))),
            "expected": _number(nullable=True),
            "seconds": _number(pa.Check.ge(0), nullable=True),
        }
    ),
    "norms": pa.DataFrameSchema(
        {
            **_answer_columns(),
            "mean": _number(),
            "sd": _number(pa.Check.ge(0), nullable=True),
            "n": pa.Column("int64", pa.Check.ge(1)),
        },
        unique=["item_id", "question", "pool", "round", "shown"],
    ),
    # A row measures one image, or with `other_id` two images of a pair.
    "measures": pa.DataFrameSchema(
        {
            "item_id": _text(),
            "other_id": _text(nullable=True),
            "phash": _text(pa.Check.str_matches(r"^[0-9a-f]{16}$"), nullable=True),
            **{name: _number(nullable=True) for name in (*IMAGE_MEASURES, *PAIR_MEASURES)},
        }
    ),
    "outcomes": pa.DataFrameSchema(
        {
            "stage": _text(pa.Check.isin(["attempt", "build", "annotate", "exclude"])),
            "id": _text(),
            "outcome": _text(),
            "detail": _text(),
            "count": pa.Column("int64", pa.Check.ge(1)),
        }
    ),
}


@dataclass(frozen=True)
class Outcome:
    """Something refused, skipped, rejected or excluded. It is released: no names, no paths.

    At stage `build`, `id` is an item that the spec asks for and the items table lacks.
    """

    stage: Literal["attempt", "build", "annotate", "exclude"]
    id: str
    outcome: str
    detail: str = ""
    count: int = 1


def outcomes_table(outcomes: Iterable[Outcome]) -> pd.DataFrame:
    return make_table("outcomes", map(asdict, outcomes))


def make_table(name: TableName, rows: pd.DataFrame | Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """A checked table from rows, which may leave out the columns that can be empty."""
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))
    types = {column: str(rule.dtype) for column, rule in SCHEMAS[name].columns.items()}
    types = {column: "str" if "str" in kind else kind for column, kind in types.items()}
    extra = [column for column in frame.columns if column not in types]
    whole = frame.reindex(columns=[*types, *extra]).astype(types).reset_index(drop=True)
    return checked(name, whole)


def schema_faults(name: TableName, frame: pd.DataFrame) -> list[str]:
    try:
        SCHEMAS[name].validate(frame, lazy=True)
    except SchemaErrors as error:
        cases = error.failure_cases.groupby(["column", "check"], dropna=False)["failure_case"]
        return [
            f"{name}.{column}: {check} fails for {some([str(value) for value in values], 3)}"
            for (column, check), values in cases
        ]
    return []


def checked(name: TableName, frame: pd.DataFrame) -> pd.DataFrame:
    if faults := schema_faults(name, frame):
        raise CheckError(
            f"The {name} table does not fit its schema: {some(faults, 3)}.",
            fix="Restore it from a copy. If venire itself wrote it, please report this.",
        )
    return frame
