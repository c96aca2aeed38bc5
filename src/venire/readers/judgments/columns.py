"""Which column of a file of judgments holds what."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.text import abbreviate_list
from venire.readers.table import Table
from venire.tables.judgments import TASKS, TEXTS

_NAMES = {
    "item": ("item", "item_id", "probe_id", "probe", "triplet_id", "triplet", "stimulus"),
    "judge": ("judge", "judge_id", "judge_name", "judge_model", "model"),
    "question": ("question",),
    "value": ("value", "score", "rating", "verdict", "answer", "label"),
}
OPTIONAL = (
    *("origin", "condition", "language", "persona", "examples", "sample", "outcome"),
    *("task", "view", "text", "order", "group_id", "edit", "size"),
)


@dataclass(frozen=True, kw_only=True)
class JudgmentLayout:
    """What the user says about the file.

    Attributes:
        item: with `question` and `values`, the ratings' columns, used where this file has them.
        scores: the columns of scores, where they differ. Several are a judge each, or a
            question each if another column names the judge.
        scale: the lowest and highest score on offer.
    """

    item: str | None = None
    question: str | None = None
    values: tuple[str, ...] = ()
    judge: str | None = None
    scores: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    scale: tuple[float, float] | None = None

    @property
    def expected(self) -> list[str]:
        given = (self.item, self.question, self.judge, *self.values, *self.scores)
        return [*filter(None, given), *_NAMES]


def long_form(table: Table, layout: JudgmentLayout) -> tuple[pd.DataFrame, list[str]]:
    """A row for each score under our own column names, with its `line`, and what was assumed."""
    notes, taken = list[str](), set[str]()

    def find(role: str, flag: str, given: Sequence[str]) -> list[str]:
        found = [header for header in map(table.column, given) if header]
        if not found or len(found) < len(given):
            found = [h for h in map(table.column, _NAMES[role]) if h and h not in taken][:1]
            if found and not found[0].casefold().startswith(role) and role != "item":
                notes.append(
                    f"{table.name}: took the column '{found[0]}' for the {role}. "
                    f"--{flag} picks another."
                )
        taken.update(found)
        return found

    _require(table, "judge", [layout.judge] if layout.judge else [])
    _require(table, "score", layout.scores)
    item = layout.item or "item"
    items = find("item", "item", [item] if table.column(item) else item.split("+"))
    scores = find("value", "score", layout.scores or layout.values)
    for found, what, flag in (
        (items, "names the items", "item"),
        (scores, "holds scores", "score"),
    ):
        if not found:
            fix = f"Name it with --{flag}."
            raise InputError(f"No column {what}. {_listing(table)}", table.name, fix)
    cells = table.cells.astype("str")
    columns = {"item_id": cells[items[0]]}
    for header in items[1:]:
        columns["item_id"] = columns["item_id"] + " / " + cells[header]
    for role, given in (("judge", layout.judge), ("question", layout.question)):
        for header in find(role, role, [given] if given else []):
            columns[role] = cells[header]
    for name in OPTIONAL:
        if (own := table.column(name)) and own not in taken:
            columns[name] = cells[own]
    rows = _without_namesakes(pd.DataFrame(columns), table, notes).assign(line=cells.index)
    stands_for = "judge" if layout.scores and "judge" not in rows else "question"
    if len(scores) > 1 and stands_for in rows:
        raise InputError(
            "There are several columns of scores, beside one that names the question.",
            table.name,
            "Name one of them with --score.",
        )
    if "judge" not in rows and stands_for != "judge":
        rows["judge"] = Path(table.name).stem
        notes.append(f"{table.name} has no column 'judge', so the judge is named after the file.")
    named = len(scores) > 1 or stands_for == "judge"
    named |= "question" not in rows and bool(layout.values) and scores[0] in layout.values
    pieces = [rows.assign(answer=cells[h], **({stands_for: h} if named else {})) for h in scores]
    return pd.concat(pieces, ignore_index=True), notes


def _without_namesakes(rows: pd.DataFrame, table: Table, notes: list[str]) -> pd.DataFrame:
    """`task` and `text` are common headers for other things, such as a data set or a caption."""
    for name, known in (("task", list(TASKS)), ("text", list(TEXTS))):
        if name in rows and rows[name].ne("").any() and not rows[name].isin(known).any():
            notes.append(
                f"{table.name}: ignored '{name}', which holds none of {abbreviate_list(known)}."
            )
            rows = rows.drop(columns=name)
    return rows


def _require(table: Table, flag: str, names: Sequence[str]) -> None:
    for name in names:
        if not table.column(name):
            what = f"There is no column '{name}' (--{flag}). {_listing(table)}"
            raise InputError(what, table.name, did_you_mean(name, table.cells.columns))


def _listing(table: Table) -> str:
    return (
        f"The columns are: {abbreviate_list([header[:40] for header in table.cells.columns], 30)}."
    )
