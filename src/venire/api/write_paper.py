"""The steps of `paper`."""

from dataclasses import replace
from pathlib import Path

from venire._util.errors import InputError
from venire.api.audit_judges import audit_target
from venire.api.open_target import open_target
from venire.api.tables import refuse_inside_release
from venire.cards.paper.write import PaperResult, write_paper
from venire.publish.reader import released_gates
from venire.study.judgment_status import stale_notes
from venire.validation.gates.registry import run_gates
from venire.validation.images.measures_table import with_measures


def write_paper_of(
    location: Path, out: Path, judged: Path | None, epsilon: float | None
) -> PaperResult:
    refuse_inside_release(out / "file")
    if judged and not (judged / "workspace").is_dir():
        fix = "Name the folder that `venire judge --out` was given."
        raise InputError("There are no judgments here.", str(judged), fix)
    with open_target(location, judged, images=False) as target:
        study, stored = target.study, target.stored_judgments()
        judgments = stored.current
        if target.released:
            gates = released_gates(location)
        else:
            gates = list(run_gates(with_measures(study, target.workspace)))
        # Judgments of items that nobody has rated yet cannot be audited.
        rated = judgments["item_id"].isin([*study.ratings["item_id"], *study.norms["item_id"]])
        usable = (rated | judgments["task"].ne("rating")).any()
        audit = audit_target(target, {"epsilon": epsilon}, None) if usable else None
    stale = [] if audit else stale_notes(stored.stale)  # an audit has its own
    result = write_paper(out, study, gates, judgments, audit)
    return replace(result, notes=(*result.notes, *stale))
