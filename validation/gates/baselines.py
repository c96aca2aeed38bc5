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
    """One judge on one content table: its least judged question, in that one's best condition."""

    judge: str
    table: str
    splits: list[str]  # `test`, and those that it has judged any of
    rows: int  # in them
    asked: int  # with every call that the others got
    usable: int  # of those, with a value from each
    setups: int  # the models, wordings or settings that stand under one question and condition
    unasked: list[str]  # questions that it never got
    partial: list[str]  # other conditions, in which it has judged less

    def __str__(self) -> str:
        lost = f", {self.usable:,} with usable answers" * (self.usable < self.asked)
        unasked = f", but none on {join_words(self.unasked)}" if self.unasked else ""
        fewer = f", and fewer as {abbreviate_list(self.partial)}" if self.partial else ""
        count = f"{self.asked:,} of {self.rows:,} {self.table} in {join_words(self.splits)}"
        return f"{self.judge} has judged {count}{lost}{unasked}{fewer}"


def baseline_coverage(study: Study) -> Iterator[BaselineCoverage]:
    judgments = study.tables["judgments"]
    judgments = judgments[judgments["view"].ne("blank")]  # an optional extra call
    for (judge, name), own in judgments.groupby(["judge", judgments["task"].map(TASKS)]):
        split = study.tables[str(name)].set_index(CONTENT[str(name)].id)["split"]
        splits = sorted({*split.reindex(own["item_id"]).dropna(), *split[split.eq("test")]})
        counts = {key: _counts(run) for key, run in own.groupby(["question", "condition"])}
        best = {q: max(c for (other, _), c in counts.items() if other == q) for q, _ in counts}
        asked, usable, _ = zip(*best.values(), strict=True)
        questions = study.spec.closed_questions if name == "items" else ()
        yield BaselineCoverage(
            str(judge),
            str(name),
            splits,
            int(split.isin(splits).sum()),
            min(asked),
            min(usable),
            max(count[2] for count in counts.values()),
            [question for question in questions if question not in best],
            sorted({str(c) for (q, c), count in counts.items() if count[0] < best[q][0]}),
        )


def coverage_sentences(study: Study) -> list[str]:
    """What each baseline has judged, and which kinds of content it has not."""
    covered = list(baseline_coverage(study))
    judged = {(one.judge, one.table) for one in covered}
    tables = [name for name in dict.fromkeys(TASKS.values()) if len(study.tables[name])]
    return [str(one) for one in covered] + [
        f"{judge} has judged no {name}"
        for judge in dict.fromkeys(one.judge for one in covered)
        for name in tables
        if (judge, name) not in judged
    ]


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
        clean=" ".join(f"{one}." for one in (coverage_sentences(study) if covered else ()))
        or "Every baseline has judgments of the current content.",
        faulty=" ".join(faults),
        fix="Run `venire judge` to its end, or correct the names under `baselines`.",
    )
