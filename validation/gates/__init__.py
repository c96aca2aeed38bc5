"""Gates: pure functions of a study, shared by `validate`, `release` and `verify`."""

from venire.validation.gates.pictures import match_thresholds, pair_matches
from venire.validation.gates.result import GateResult, headline
from venire.validation.gates.run import check_waivers, run_gates

__all__ = [
    "GateResult",
    "check_waivers",
    "headline",
    "match_thresholds",
    "pair_matches",
    "run_gates",
]
