"""What `venire audit` returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire.validation.audits.choices import CHOICES
from venire.validation.audits.diagnosis import Remark
from venire.validation.audits.panel import Panel
from venire.validation.audits.pools import POOLS
from venire.validation.audits.replies import REPLIES
from venire.validation.audits.schema import (
    Row,
    as_frame,
    table_named,
)


@dataclass(frozen=True)
class Audit:
    """The figures on each judge, and what they say."""

    judges: dict[str, list[Remark]]
    rows: list[Row] = field(repr=False)
    panels: dict[str, Panel] = field(repr=False)  # by question
    set_aside: dict[str, int]  # judgments, by reason
    notes: tuple[str, ...]
    simulated: bool = False
    report: Path | None = None

    @property
    def tables(self) -> list[str]:
        return list(dict.fromkeys(row.table for row in self.rows))

    @property
    def replies(self) -> list[Row]:
        """Under every condition, with the most unusable replies first."""
        rows = REPLIES.select(self.rows)
        return sorted(rows, key=lambda row: -(row.figures["unusable"].value or 0))

    def table(self, name: str) -> pd.DataFrame:
        """One of `tables`, as it is exported."""
        if name not in self.tables:
            raise InputError(
                f"This audit has no table '{name}'.", fix=did_you_mean(name, self.tables)
            )
        frame = as_frame(table_named(name).select(self.rows))
        return frame.assign(simulated=True) if self.simulated else frame

    def traits(self, judge: str) -> set[str]:
        return {remark.trait for remark in self.judges[judge] if remark.trait}

    def summary(self, judge: str) -> dict[str, str]:
        """A few plain sentences on each question, and on grounding and perception."""
        topics: dict[str, list[str]] = {}
        for remark in self.judges[judge]:
            topics.setdefault(remark.topic, []).append(remark.text)
        return {topic: " ".join(texts) for topic, texts in topics.items()}

    def leading(self, table: str, **keys: str) -> list[Row]:
        """A table's rows. On a question, only those of each judge's main condition."""
        return [row for row in table_named(table).select(self.rows, **keys) if self._is_main(row)]

    def as_dict(self) -> dict[str, Any]:
        """The JSON of `venire audit`."""
        tables: dict[str, list[dict[str, Any]]] = {}
        for row in self.rows:
            tables.setdefault(row.table, []).append(row.as_dict())
        return {
            "questions": {name: {"judges": self._question(name)} for name in self.panels},
            "judges": {
                judge: {"summary": self.summary(judge), "traits": sorted(self.traits(judge))}
                for judge in self.judges
            },
            "tables": tables,
            "set_aside": self.set_aside,
            "notes": list(self.notes),
            "simulated": self.simulated,
            "report": self.report and str(self.report),
        }

    def _is_main(self, row: Row) -> bool:
        panel = self.panels.get(row.key("question"))
        if panel is None or "condition" not in row.keys:
            return True
        return panel.main[row.keys["judge"]].condition == row.keys["condition"]

    def _question(self, name: str) -> dict[str, Any]:
        panel = self.panels[name]
        judges: dict[str, Any] = {
            judge: {"condition": run.condition, "pools": {}} for judge, run in panel.main.items()
        }
        for row in self.leading((CHOICES if panel.nominal else POOLS).name, question=name):
            figures = {key: value for key, value in row.as_dict().items() if key not in row.keys}
            pool = judges[row.keys["judge"]]["pools"].setdefault(row.keys["pool"], {"by": {}})
            if row.keys["by"]:
                pool["by"].setdefault(row.keys["by"], {})[row.keys["label"]] = figures
            else:
                pool.update(figures)
        return judges
