"""The result of `venire audit`."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.display import displayed
from venire._util.errors import InputError, did_you_mean
from venire.validation.audits.against_pools import POOLS
from venire.validation.audits.alt_test import ALT_TEST
from venire.validation.audits.leaderboard import Leaderboard, leaderboards
from venire.validation.audits.model_order import RANKINGS
from venire.validation.audits.nominal_agreement import CHOICES
from venire.validation.audits.pairwise import LENGTH, POSITION
from venire.validation.audits.panel import Panel
from venire.validation.audits.remarks import Remark
from venire.validation.audits.schema import Row, as_frame, table_named
from venire.validation.audits.unusable_replies import REPLIES

# The statistics of other tables that the JSON repeats under each question.
_HEADLINE = (
    "position_consistency",
    "prefers_first",
    "prefers_longer",
    "prefers_longer_raters",
    "kendall",
)


@displayed
@dataclass(frozen=True)
class Audit:
    """The statistics on each judge, and their summary in words.

    Attributes:
        judges: The sentences on each judge.
        rows: The rows of all tables.
        panels: The ratings and scores behind them, by question.
        set_aside: How many judgments, or rows or columns of their files, were left out, by reason.
        notes: What was assumed, and caveats.
        simulated: Whether the ratings are simulated.
        report: The HTML page, if one was written.
        read: One line on what was read from files, and from which columns.
        ratings_set_aside: What was left out of rating files, by reason.
    """

    judges: dict[str, list[Remark]]
    rows: list[Row] = field(repr=False)
    panels: dict[str, Panel] = field(repr=False)
    set_aside: dict[str, int]
    notes: tuple[str, ...]
    simulated: bool = False
    report: Path | None = None
    read: str = ""
    ratings_set_aside: dict[str, int] = field(default_factory=dict)

    @property
    def tables(self) -> list[str]:
        """The names of the tables that have rows."""
        return list(dict.fromkeys(row.table for row in self.rows))

    @property
    def replies(self) -> list[Row]:
        """The rows of the table `replies`, with the most unusable replies first."""
        rows = REPLIES.select(self.rows)
        return sorted(rows, key=lambda row: -(row.figures["unusable"].value or 0))

    @cached_property
    def leaderboards(self) -> list[Leaderboard]:
        """One for each question and pool."""
        return leaderboards(self.rows)

    def table(self, name: str) -> pd.DataFrame:
        """One table, with the columns of its CSV file.

        Args:
            name: One of `tables`.

        Raises:
            InputError: This audit has no such table.
        """
        if name not in self.tables:
            fix = did_you_mean(name, self.tables)
            raise InputError(f"This audit has no table '{name}'.", fix=fix)
        frame = as_frame(table_named(name).select(self.rows))
        return frame.assign(simulated=True) if self.simulated else frame

    def traits(self, judge: str) -> set[str]:
        """What the summary claims of one of `judges`, such as "noisy" or "image-blind"."""
        return {remark.trait for remark in self.judges[judge] if remark.trait}

    def summary(self, judge: str) -> dict[str, str]:
        """The sentences on one of `judges`, by question, "grounding", "perception" or "replies"."""
        topics: dict[str, list[str]] = {}
        for remark in self.judges[judge]:
            topics.setdefault(remark.topic, []).append(remark.text)
        return {topic: " ".join(texts) for topic, texts in topics.items()}

    def leading(self, table: str, **keys: str) -> list[Row]:
        """A table's headline rows: on a question, those of each judge's main condition.

        Args:
            table: The table's name.
            keys: Keeps the rows with these values, such as `question="quality"`.

        Raises:
            KeyError: No audit has this table, or the table has no such key.
        """
        return [row for row in table_named(table).select(self.rows, **keys) if self._is_main(row)]

    def _display_fields(self) -> dict[str, Any]:
        """For a notebook."""
        boards = {f"{one.question}, {one.pool}": one for one in self.leaderboards}
        first = ((name, board.standings[0]) for name, board in boards.items())
        return {
            "first": "; ".join(f"{name}: {one.judge} {one.score:.2f}" for name, one in first),
            "judges": {judge: self.summary(judge) for judge in self.judges},
            "leaderboard": {name: board.standings for name, board in boards.items()},
            "comparisons": {name: one.sentences for name, one in boards.items() if one.sentences},
            "alt_test": [
                dict(r.keys, conclusion=r.extras["conclusion"]) for r in ALT_TEST.select(self.rows)
            ],
        }

    def as_dict(self) -> dict[str, Any]:
        """The JSON of `venire audit`."""
        tables: dict[str, list[dict[str, Any]]] = {}
        for row in self.rows:
            tables.setdefault(row.table, []).append(row.as_dict())
        return {
            "read": self.read,
            "questions": {
                name: {"judges": self._question(name), **self._ranking(name)}
                for name in self.panels
            },
            "judges": {
                judge: {"summary": self.summary(judge), "traits": sorted(self.traits(judge))}
                for judge in self.judges
            },
            "tables": tables,
            "set_aside": self.set_aside,
            "ratings_set_aside": self.ratings_set_aside,
            "notes": list(self.notes),
            "simulated": self.simulated,
            "report": self.report and str(self.report),
        }

    def _ranking(self, name: str) -> dict[str, Any]:
        own = [board for board in self.leaderboards if board.question == name]
        return {
            "leaderboard": {board.pool: list(map(asdict, board.standings)) for board in own},
            "comparisons": {board.pool: list(board.sentences) for board in own},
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
            stats = {key: value for key, value in row.as_dict().items() if key not in row.keys}
            pool = judges[row.keys["judge"]]["pools"].setdefault(row.keys["pool"], {"by": {}})
            if row.keys["by"]:
                pool["by"].setdefault(row.keys["by"], {})[row.keys["label"]] = stats
            else:
                pool.update(stats)
        for row in ALT_TEST.select(self.rows, question=name):
            judges[row.keys["judge"]]["pools"][row.keys["pool"]]["alt_test"] = dict(row.extras)
        for table in (POSITION, LENGTH, RANKINGS):
            for row in self.leading(table.name, question=name):
                own = judges[row.keys["judge"]]
                own = own["pools"][row.keys["pool"]] if "pool" in row.keys else own
                own |= {
                    key: asdict(value) for key, value in row.figures.items() if key in _HEADLINE
                }
        return judges
