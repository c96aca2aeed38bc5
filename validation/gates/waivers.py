"""Waivers: the author's stated reasons for releasing in spite of a gate."""

from collections.abc import Sequence
from dataclasses import replace

from venire._util.errors import InputError, did_you_mean
from venire.specs.gates import Waiver
from venire.specs.loader import SpecFile
from venire.validation.gates.gate_result import GateResult


def names_gate(waiver: Waiver, result: GateResult) -> bool:
    return f"{result.gate}/".startswith(f"{waiver.gate}/")


def waived(result: GateResult, waivers: Sequence[Waiver]) -> GateResult:
    """The result with its waiver, if the waivers that name it cover all that it found."""
    if result.status == "pass" or result.gate == "schema":
        return result
    offenders = set(result.offenders)
    apt = [w for w in waivers if names_gate(w, result) and (not w.ids or offenders & set(w.ids))]
    covered = {name for waiver in apt for name in waiver.ids or offenders}
    if not apt or offenders - covered:
        return result
    return replace(result, waiver=" ".join(dict.fromkeys(waiver.reason for waiver in apt)))


def check_waivers(file: SpecFile, results: Sequence[GateResult]) -> None:
    """Refuse a waiver that names no gate, since the card would print it as if it held."""
    for index, waiver in enumerate(file.spec.waivers if len(results) > 1 else ()):
        if not any(names_gate(waiver, result) for result in results):
            raise InputError(
                f"There is no gate '{waiver.gate}' to waive.",
                where=file.where("waivers", index, "gate"),
                fix=did_you_mean(waiver.gate, [result.gate for result in results]),
            )
