"""Gates on probes and triplets. All run wherever those tables have rows."""

from collections.abc import Iterator

import pandas as pd

from venire._util.text import abbreviate_list
from venire.specs.probes import Probes
from venire.specs.triplets import Triplets
from venire.study.study import Study
from venire.tables import CONTENT
from venire.validation.gates.gate_result import GateResult, none_allowed
from venire.validation.gates.probes.answers import answer_gate
from venire.validation.gates.probes.balance import balance_gates
from venire.validation.gates.probes.edits import edit_gates
from venire.validation.gates.probes.text_only import text_gates
from venire.validation.gates.probes.verified import verified


def probe_gates(study: Study) -> Iterator[GateResult]:
    spec, probes, triplets = study.spec, study.tables["probes"], study.tables["triplets"]
    if len(probes):
        settings = spec.probes or Probes()
        yield from edit_gates(probes, settings)
        yield from verified(study)
        yield from balance_gates(probes, settings)
        most = settings.max_text_accuracy
        yield from text_gates("probes", probes, "clean", "corrupted", most, spec.seed)
    if len(triplets):
        yield answer_gate(triplets)
        most = (spec.triplets or Triplets()).max_text_accuracy
        yield from text_gates("triplets", triplets, "correct", "misperceived", most, spec.seed)
    if len(probes) or len(triplets):
        yield _splits(study)


def _splits(study: Study) -> GateResult:
    """Across all tables: training on a triplet must not show the image of a probe under test."""
    uses = pd.concat(
        study.tables[name][["group_id", "split", column]].rename(columns={column: "image"})
        for name, content in CONTENT.items()
        for column in content.images
    ).reset_index(drop=True)
    spread = [uses.groupby(key)["split"].transform("nunique") > 1 for key in ("group_id", "image")]
    groups = sorted(set(uses.loc[spread[0] | spread[1], "group_id"]))
    return none_allowed(
        "splits",
        groups,
        clean="No image, and no group, lies in two splits.",
        faulty=f"These groups have an image in two splits: {abbreviate_list(groups)}.",
        fix="Give copies of an image one group and one split, or exclude all but one.",
    )
