"""The leaderboards of the judges that a release ships."""

from venire.study.study import Study, once_per_study
from venire.validation.audits.all_audits import make_panels
from venire.validation.audits.inputs import study_audit_inputs
from venire.validation.audits.leaderboard import (
    Leaderboard,
    audit_leaderboard,
    leaderboards,
    with_ranks,
)
from venire.validation.audits.multiplicity import adjust_p_values


@once_per_study
def baseline_leaderboards(study: Study) -> list[Leaderboard]:
    judgments, key = study.tables["judgments"], ["item_id", "question"]
    rated = {*study.ratings[key].itertuples(index=False), *study.norms[key].itertuples(index=False)}
    judgments = judgments.loc[[one in rated for one in judgments[key].itertuples(index=False)]]
    if judgments.empty:
        return []
    inputs = study_audit_inputs(study, (), study.spec.seed)
    output, _ = make_panels(inputs, judgments.assign(foreign=False))
    rows = [row for panel in output.panels.values() for row in audit_leaderboard(panel)]
    return leaderboards(with_ranks(adjust_p_values(rows)))
