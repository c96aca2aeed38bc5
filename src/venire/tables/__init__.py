"""The tables through which the stages meet, each with one pandera schema."""

from venire.tables.content import CONTENT
from venire.tables.outcomes import Outcome
from venire.tables.schemas import SCHEMAS, TableName, checked, make_table, outcomes_table

__all__ = ["CONTENT", "SCHEMAS", "Outcome", "TableName", "checked", "make_table", "outcomes_table"]
