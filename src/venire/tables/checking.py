"""Tables are made here, and checked on every write and load."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

import pandas as pd
import pandera.pandas as pa
from pandera.errors import SchemaErrors

from venire._util.errors import CheckError
from venire._util.text import abbreviate_list
from venire.tables.items import ITEMS, MEASURES, NORMS, OUTCOMES, RATINGS, Stage
from venire.tables.judgments import JUDGMENTS
from venire.tables.probes import PROBES, TRIPLETS

TableName = Literal[
    "items", "probes", "triplets", "ratings", "norms", "judgments", "measures", "outcomes"
]
TABLE_NAMES: tuple[TableName, ...] = get_args(TableName)

SCHEMAS: dict[TableName, pa.DataFrameSchema] = {
    "items": ITEMS,
    "probes": PROBES,
    "triplets": TRIPLETS,
    "ratings": RATINGS,
    "norms": NORMS,
    "judgments": JUDGMENTS,
    "measures": MEASURES,
    "outcomes": OUTCOMES,
}


@dataclass(frozen=True)
class Content:
    """A table of things to be judged."""

    id: str  # its id column
    images: tuple[str, ...]  # hashes in a workspace, pictures in a release


CONTENT: dict[TableName, Content] = {
    "items": Content("item_id", ("image",)),
    "probes": Content("probe_id", ("image", "image_flip", "image_null")),
    "triplets": Content("triplet_id", ("image",)),
}


@dataclass(frozen=True)
class Outcome:
    """Something refused, skipped, rejected or excluded. It is released: no names, no paths.

    At stage `build`, `id` is an item that the spec asks for and the items table lacks.
    """

    stage: Stage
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
    # Most studies leave several tables empty, and a check takes as long with no row as with few.
    return checked(name, whole) if len(whole) or extra else whole


def schema_faults(name: TableName, frame: pd.DataFrame) -> list[str]:
    try:
        SCHEMAS[name].validate(frame, lazy=True)
    except SchemaErrors as error:
        cases = error.failure_cases.groupby(["column", "check"], dropna=False)["failure_case"]
        return [
            f"{name}.{column}: {check} fails for "
            f"{abbreviate_list([str(value) for value in values], 3)}"
            for (column, check), values in cases
        ]
    return []


def checked(name: TableName, frame: pd.DataFrame) -> pd.DataFrame:
    if faults := schema_faults(name, frame):
        raise CheckError(
            f"The {name} table does not fit its schema: {abbreviate_list(faults, 3)}.",
            fix="Restore it from a copy. If venire itself wrote it, please report this.",
        )
    return frame
