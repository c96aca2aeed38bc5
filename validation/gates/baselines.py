"""The gate on a release's baseline judges, and how much of the benchmark each has judged."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from venire._util.text import abbreviate_list, join_words
from venire.study.study import Study
from venire.tables import CONTENT
from venire.tables.judgments import TASKS
from venire.validation.gates.gate_result import GateResult, none_allowed


@dataclass(frozen=True)
class BaselineCoverage:
    """One judge on one content table, at the question and condition where it has the least."""

    judge: str
    table: str
    splits: list[str]  # those that it has judged any of
    rows: int  # in them
    asked: int  # with every call that the others got
    usable: int  # of those, with a value from each
    setups: int  # the models, wordings or settings that stand under one question and condition

    def __str__(self) -> str:
        lost = f", {self.usable:,} with usable answers" * (self.usable < self.asked)
        where = f"in {join_words(self.splits)}"
        return f"{self.judge} has judged {self.asked:,} of {self.rows:,} {self.table} {where}{lost}"


def baseline_coverage(study: Study) -> Iterator[BaselineCoverage]:
    judgments = study.tables["judgments"]
    for (judge, name), own in judgments.groupby(["judge", judgments["task"].map(TASKS)]):
        split = study.tables[str(name)].set_index(CONTENT[str(name)].id)["split"]
        splits = sorted(split.reindex(own["item_id"]).dropna().unique())
        counts = [_counts(run) for _, run in own.groupby(["condition", "question"])]
        asked, usable, setups = zip(*counts, strict=True)
        sizes = int(split.isin(splits).sum()), min(asked), min(usable), max(setups)
        yield BaselineCoverage(str(judge), str(name), splits, *sizes)


def _counts(run: pd.DataFrame) -> tuple[int, int, int]:
    """Under one condition and question: `asked`, `usable` and `setups`."""
    calls, read = (
        rows.drop_duplicates(["item_id", "view", "text", "order"]).groupby("item_id").size()
        for rows in (run, run.dropna(subset="value"))
    )
    setups = run["setup"].nunique() if "setup" in run else 1
    return int(calls.eq(calls.max()).sum()), int(read.eq(calls.max()).sum()), setups


def baselines(study: Study) -> Iterator[GateResult]:
    if not study.spec.baselines:
        return
    absent = sorted(set(study.spec.baselines) - set(study.tables["judgments"]["judge"]))
    covered = list(baseline_coverage(study)) if study.uses(2) else []
    short = [one for one in covered if one.asked < one.rows or not one.usable]
    mixed = sorted({one.judge for one in covered if one.setups > 1})
    faults = [f"There are no current judgments by: {abbreviate_list(absent)}."] * bool(absent)
    faults += [f"{one}." for one in short]
    faults += [f"{judge} mixes runs with other models, wordings or settings." for judge in mixed]
    yield none_allowed(
        "baselines",
        {*absent, *mixed, *(one.judge for one in short)},
        clean=" ".join(f"{one}." for one in covered)
        or "Every baseline has judgments of the current content.",
        faulty=" ".join(faults),
        fix="Run `venire judge` to its end, or correct the names under `baselines`.",
    )
