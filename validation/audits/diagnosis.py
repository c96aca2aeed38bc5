"""What the figures say about each judge."""

from collections.abc import Sequence
from dataclasses import dataclass

from venire.validation.audits.all_audits import AuditTables
from venire.validation.audits.formatting import Said, share
from venire.validation.audits.grounding import GROUNDING
from venire.validation.audits.perception import PERCEPTION
from venire.validation.audits.probe_summaries import on_grounding, on_perception
from venire.validation.audits.rating_summaries import on_ratings
from venire.validation.audits.replies import REPLIES
from venire.validation.audits.rows import WHOLE
from venire.validation.audits.schema import (
    Row,
)

MANY_LOST = 0.02


@dataclass(frozen=True)
class Remark:
    topic: str  # a question, or "grounding", "perception" or "replies"
    text: str
    trait: str | None = None


def diagnose(results: AuditTables) -> dict[str, list[Remark]]:
    """By judge. On a question, a judge stands under its main condition."""
    found: dict[str, list[Remark]] = {}
    rows = [row for row in results.rows if not row.key("by")]
    for judge in dict.fromkeys(row.keys["judge"] for row in REPLIES.select(rows)):
        own = [row for row in rows if row.key("judge") == judge]
        remarks = found[judge] = []
        for name, panel in results.panels.items():
            if run := panel.main.get(judge):
                asked = [row for row in own if row.key("question") == name]
                mine = [r for r in asked if r.key("condition", run.condition) == run.condition]
                remarks += [Remark(name, *said) for said in on_ratings(panel, mine)]
        for table, describe in ((GROUNDING, on_grounding), (PERCEPTION, on_perception)):
            conditions = table.select(own, **WHOLE)
            for row in conditions:
                topic = table.name + f", {row.keys['condition']}" * (len(conditions) > 1)
                remarks += [Remark(topic, *said) for said in describe(row)]
        remarks += [Remark("replies", *said) for said in _replies(REPLIES.select(own))]
    return found


def _replies(rows: Sequence[Row]) -> Said:
    lost, asked = (sum(int(row.extras[name] or 0) for row in rows) for name in ("lost", "replies"))
    worst = max(rows, key=lambda row: row.figures["unusable"].value or 0)
    if (worst.figures["unusable"].value or 0) > MANY_LOST:
        where = f"{worst.keys['question']} under {worst.keys['condition']}"
        most = f", most on {where} ({share(worst.figures['unusable'])})" if len(rows) > 1 else ""
        yield f"{lost:,} of its {asked:,} replies were refused or unreadable{most}.", None
