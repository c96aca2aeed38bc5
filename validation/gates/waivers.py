"""Waivers: the author's stated reasons for releasing in spite of a gate."""

from collections.abc import Sequence
from dataclasses import replace

from venire.specs.gates import Waiver
from venire.validation.gates.gate_result import GateResult


def names(waiver: Waiver, result: GateResult) -> bool:
    return f"{result.gate}/".startswith(f"{waiver.gate}/")


def waived(result: GateResult, waivers: Sequence[Waiver]) -> GateResult:
    """The result with its waiver, if the waivers that name it cover all that it found."""
    if result.status == "pass" or result.gate == "schema":
        return result
    offenders = set(result.offenders)
    apt = [w for w in waivers if names(w, result) and (not w.ids or offenders & set(w.ids))]
    covered = {name for waiver in apt for name in waiver.ids or offenders}
    if not apt or offenders - covered:
        return result
    return replace(result, waiver=" ".join(dict.fromkeys(waiver.reason for waiver in apt)))
