"""The schema of every table, and the check of a table against it on every write and load."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd
import pandera.pandas as pa
from pandera.errors import SchemaErrors

from venire._util.errors import CheckError
from venire._util.text import abbreviate_list
from venire.tables.content import CONTENT, ContentTable
from venire.tables.items import BACKGROUND, COMMENTS, ITEMS_TABLE, MEASURES, NORMS, RATINGS
from venire.tables.judgments import JUDGMENTS, TASKS
from venire.tables.outcomes import OUTCOMES, Outcome
from venire.tables.probes import PROBES_TABLE, TRIPLETS_TABLE

TableName = str

SCHEMAS: dict[TableName, pa.DataFrameSchema] = {
    "ratings": RATINGS,
    "norms": NORMS,
    "comments": COMMENTS,
    "background": BACKGROUND,
    "judgments": JUDGMENTS,
    "measures": MEASURES,
    "outcomes": OUTCOMES,
}


def register_table(table: ContentTable) -> None:
    """Make a content table known to workspaces, releases and the other tables' schemas."""
    CONTENT[table.name] = table
    SCHEMAS[table.name] = table.schema
    TASKS.update(dict.fromkeys(table.tasks, table.name))


for _table in (ITEMS_TABLE, PROBES_TABLE, TRIPLETS_TABLE):
    register_table(_table)


def table_names() -> list[TableName]:
    """Every table, the content first."""
    return list(dict.fromkeys([*CONTENT, *SCHEMAS]))


def outcomes_table(outcomes: Iterable[Outcome]) -> pd.DataFrame:
    return make_table("outcomes", map(asdict, outcomes))


def make_table(name: TableName, rows: pd.DataFrame | Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """A checked table from rows, which may leave out the columns that can be empty."""
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))
    rules = SCHEMAS[name].columns
    unused = {c for c in rules if rules[c].metadata and (c not in frame or frame[c].isna().all())}
    frame = frame.drop(columns=frame.columns.intersection(list(unused)))
    types = {column: str(rule.dtype) for column, rule in rules.items() if column not in unused}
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
            f"{name}.{column}: {check} fails for {abbreviate_list(list(map(str, values)), 3)}"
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
