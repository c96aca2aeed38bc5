"""Audit tables, each with its columns declared once, and the rows that fill them.

To add a statistic, declare it and yield it. The JSON, the CSV files and `Audit.table` follow the
declaration. docs/audit.md has an example.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

import pandas as pd

from venire._util.errors import did_you_mean
from venire.validation.stats.estimates import Estimate, RaterEstimate, why_missing

T = TypeVar("T")
Extras = Mapping[str, str | float | None]

TABLES: dict[str, "AuditTable"] = {}  # filled by `declare_table`


@dataclass(frozen=True)
class Row:
    """One row of an audit table. `AuditTable.row` makes it."""

    table: str
    keys: Mapping[str, str]
    items: int
    figures: Mapping[str, Estimate]  # the statistics
    extras: Extras = field(default_factory=dict)
    tests: Mapping[str, float] = field(default_factory=dict)  # p-values before their correction

    def as_dict(self) -> dict[str, Any]:
        stats = {name: asdict(estimate) for name, estimate in self.figures.items()}
        return {**self.keys, "items": self.items, **stats, **self.extras}

    def key(self, name: str, default: str = "") -> str:
        """A key that only some tables have. Raises a KeyError if none has it."""
        if name not in self.keys:
            check_key(name)
        return self.keys.get(name, default)


@dataclass(frozen=True)
class AuditTable:
    """The name and columns of one table of an audit. `declare_table` makes it."""

    name: str
    keys: list[str]
    statistics: list[str]
    extras: list[str]
    optional: list[str]
    tests: list[str]

    def row(
        self,
        keys: Mapping[str, str],
        items: int,
        statistics: Mapping[str, Estimate],
        extras: Extras | None = None,
        tests: Mapping[str, float | None] | None = None,
    ) -> Row:
        """Make a row of this table.

        Args:
            keys: A value for each key.
            items: How many items the row rests on.
            statistics: An estimate for each statistic; `undefined(reason)` where there is none.
            extras: A value for each extra, and for any of the optional ones.
            tests: The p-value of each test that this row takes part in.

        Returns:
            The row, with its columns in the declared order.

        Raises:
            KeyError: A column is not declared, or a declared one has no value.
        """
        self._check("test", tests or {}, self.tests)
        extras = {**dict.fromkeys(map(adjusted_column, self.tests)), **(extras or {})}
        present = self.extras + [name for name in self.optional if name in extras]
        return Row(
            self.name,
            self._ordered("key", keys, self.keys),
            items,
            self._ordered("statistic", statistics, self.statistics),
            self._ordered("extra", extras, present),
            {name: p for name, p in (tests or {}).items() if p is not None},
        )

    def select(self, rows: Iterable[Row], **keys: str) -> list[Row]:
        """Read this table.

        Args:
            rows: Rows of any tables, such as `Audit.rows`.
            keys: The values that a row must have, such as `judge="gpt4o"`.

        Returns:
            This table's rows that have them, in order.

        Raises:
            KeyError: A key is not declared.
        """
        self._check("key", keys, self.keys)
        own = (row for row in rows if row.table == self.name)
        return [row for row in own if all(row.keys[key] == value for key, value in keys.items())]

    def check_columns(self, columns: Iterable[str], plotted: Iterable[str] = ()) -> None:
        """Raise a KeyError unless `columns` are statistics or extras, and `plotted` statistics."""
        self._check("column", columns, self.statistics + self.extras + self.optional)
        self._check("statistic", plotted, self.statistics)

    def _ordered(self, kind: str, given: Mapping[str, T], declared: list[str]) -> dict[str, T]:
        self._check(kind, given, declared)
        if missing := [name for name in declared if name not in given]:
            raise KeyError(f"A row of '{self.name}' lacks the {kind} '{missing[0]}'.")
        return {name: given[name] for name in declared}

    def _check(self, kind: str, names: Iterable[str], declared: list[str]) -> None:
        for name in names:
            if name not in declared:
                advice = did_you_mean(name, declared)
                raise KeyError(f"The audit table '{self.name}' has no {kind} '{name}'. {advice}")


def declare_table(
    name: str, keys: str, statistics: str, extras: str = "", optional: str = "", tests: str = ""
) -> AuditTable:
    """Declare a table of the audit. Column names are separated by spaces, in the order of export.

    Args:
        name: The key under `tables` in the JSON, and the CSV file's name.
        keys: What a row is about. `question`, `judge` and `condition` let the page and summaries
            pick a judge's main condition; `by` and `label` name a subset of the items.
        statistics: The columns that hold an `Estimate`.
        extras: The columns that hold a plain value, such as a count, a p-value or a verdict.
        optional: Further extras, which a row may lack.
        tests: The tests that are corrected for multiplicity, each over all rows that take it. The
            adjusted p-value is the column `p_adj_TEST`.

    Returns:
        The table, whose `row` writes to it and whose `select` reads from it.

    Raises:
        ValueError: The name is taken, or two columns would have one name in the CSV file.
    """
    optional = " ".join([optional, *map(adjusted_column, tests.split())])
    table = AuditTable(name, *map(str.split, (keys, statistics, extras, optional, tests)))
    bounds = [f"{one}_{end}" for one in table.statistics for end in ("low", "high")]
    header = [*f"{keys} {statistics} {extras} {optional} items reasons simulated".split(), *bounds]
    if repeated := {column for column in header if header.count(column) > 1}:
        raise ValueError(f"The audit table '{name}' has the column '{min(repeated)}' twice.")
    if TABLES.setdefault(name, table) is not table:
        raise ValueError(f"The audit table '{name}' is declared twice.")
    return table


def adjusted_column(test: str) -> str:
    return f"p_adj_{test}"


def table_named(name: str) -> AuditTable:
    """The declared table of this name. Raises a KeyError if there is none."""
    if name not in TABLES:
        raise KeyError(f"There is no audit table '{name}'. {did_you_mean(name, TABLES)}")
    return TABLES[name]


def check_key(name: str) -> str:
    """Return the name of a key. Raises a KeyError if no table has it."""
    if not any(name in table.keys for table in TABLES.values()):
        raise KeyError(f"No audit table has the key '{name}'.")
    return name


def as_frame(rows: Iterable[Row]) -> pd.DataFrame:
    """Three columns for each statistic, the extras, the intervals for new raters, and reasons."""
    records, intervals, reasons = [], [], []
    for row in rows:
        record: dict[str, Any] = {**row.keys, "items": row.items}
        wider: dict[str, float | None] = {}
        for name, e in row.figures.items():
            record |= {name: e.value, f"{name}_low": e.low, f"{name}_high": e.high}
            if isinstance(e, RaterEstimate):
                wider[f"{name}_new_raters_low"] = e.new_raters.low
                wider[f"{name}_new_raters_high"] = e.new_raters.high
        records.append(record | dict(row.extras))
        intervals.append(wider)
        missing = ((name, why_missing(e)) for name, e in row.figures.items())
        reasons.append("; ".join(f"{name}: {why}" for name, why in missing if why))
    return pd.DataFrame(records).join(pd.DataFrame(intervals, dtype=float)).assign(reasons=reasons)
