"""Each judge's summary in words. A claim needs its whole confidence interval."""

from collections.abc import Sequence

from venire.validation.audits.all_audits import AuditOutput
from venire.validation.audits.grounding import GROUNDING
from venire.validation.audits.output_sentences import output_sentences
from venire.validation.audits.perception import PERCEPTION
from venire.validation.audits.probe_sentences import grounding_sentences, perception_sentences
from venire.validation.audits.rating_sentences import rating_sentences
from venire.validation.audits.remarks import MANY_LOST, Remark, Sentences, percent
from venire.validation.audits.schema import Row
from venire.validation.audits.unusable_replies import REPLIES
from venire.validation.stats.sample import ALL_ITEMS

SUMMARISED = ((GROUNDING, grounding_sentences), (PERCEPTION, perception_sentences))


def diagnose(output: AuditOutput) -> dict[str, list[Remark]]:
    """The remarks on each judge. Those on a question describe its main condition."""
    found: dict[str, list[Remark]] = {}
    rows = [row for row in output.rows if not row.key("by")]
    for judge in dict.fromkeys(row.keys["judge"] for row in REPLIES.select(rows)):
        own = [row for row in rows if row.key("judge") == judge]
        remarks = found[judge] = []
        for name, panel in output.panels.items():
            if run := panel.main.get(judge):
                asked = [row for row in own if row.key("question") == name]
                mine = [r for r in asked if r.key("condition", run.condition) == run.condition]
                remarks += [Remark(name, *one) for one in rating_sentences(panel, run, mine)]
                remarks += [Remark(name, *one) for one in output_sentences(mine)]
        for table, summarise in SUMMARISED:
            conditions = table.select(own, **ALL_ITEMS)
            for row in conditions:
                topic = table.name + f", {row.keys['condition']}" * (len(conditions) > 1)
                remarks += [Remark(topic, *sentence) for sentence in summarise(row)]
        remarks += [Remark("replies", *sentence) for sentence in _replies(REPLIES.select(own))]
    return found


def _replies(rows: Sequence[Row]) -> Sentences:
    lost, asked = (sum(int(row.extras[name] or 0) for row in rows) for name in ("lost", "replies"))
    worst = max(rows, key=lambda row: row.figures["unusable"].value or 0)
    if (worst.figures["unusable"].value or 0) > MANY_LOST:
        where = f"{worst.keys['question']} under {worst.keys['condition']}"
        most = f", most on {where} ({percent(worst.figures['unusable'])})" if len(rows) > 1 else ""
        yield f"{lost:,} of its {asked:,} replies were refused or unreadable{most}.", None
