"""Gates on probes and triplets. All run wherever those tables have rows."""

from collections.abc import Iterator

from venire.specs.probes import Probes
from venire.specs.triplets import Triplets
from venire.study.study import Study
from venire.validation.gates.gate_result import GateResult
from venire.validation.gates.probes.answers import answer_gate
from venire.validation.gates.probes.balance import balance_gates
from venire.validation.gates.probes.edits import edit_gates
from venire.validation.gates.probes.text_only import text_gates
from venire.validation.gates.probes.verified import verified


def probe_gates(study: Study) -> Iterator[GateResult]:
    probes, settings = study.tables["probes"], study.spec.probes or Probes()
    if len(probes):
        yield from edit_gates(probes, settings)
        yield from verified(study)
        yield from balance_gates(probes, settings)
        most = settings.max_text_accuracy
        yield from text_gates("probes", probes, "clean", "corrupted", most, study.spec.seed)


def triplet_gates(study: Study) -> Iterator[GateResult]:
    triplets, settings = study.tables["triplets"], study.spec.triplets or Triplets()
    if len(triplets):
        yield answer_gate(triplets)
        most, seed = settings.max_text_accuracy, study.spec.seed
        yield from text_gates("triplets", triplets, "correct", "misperceived", most, seed)
