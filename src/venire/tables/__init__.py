"""The tables through which the stages meet, and the one schema of each."""

from venire.tables.checking import (
    CONTENT,
    SCHEMAS,
    TABLE_NAMES,
    Outcome,
    TableName,
    checked,
    make_table,
    outcomes_table,
    schema_faults,
)
from venire.tables.items import PAIR_MEASURES

__all__ = [
    "CONTENT",
    "PAIR_MEASURES",
    "SCHEMAS",
    "TABLE_NAMES",
    "Outcome",
    "TableName",
    "checked",
    "make_table",
    "outcomes_table",
    "schema_faults",
]
