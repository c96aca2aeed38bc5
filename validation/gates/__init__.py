"""Gates: pure functions of a study, shared by `validate`, `release` and `verify`."""

from venire.validation.gates.gate_result import GateResult, headline
from venire.validation.gates.images import match_thresholds, pair_matches
from venire.validation.gates.registry import run_gates
from venire.validation.gates.waivers import check_waivers

__all__ = [
    "GateResult",
    "check_waivers",
    "headline",
    "match_thresholds",
    "pair_matches",
    "run_gates",
]
