"""A gate, and its result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from venire._util.text import pluralize
from venire.study.study import Study
from venire.validation.stats.estimates import Estimate


@dataclass(frozen=True)
class GateResult:
    """The result of one gate. A release needs each to pass or be waived."""

    gate: str  # its id, such as reliability/evaluation/us/alpha
    status: Literal["pass", "fail", "not_run"]
    summary: str
    value: Estimate | None = None
    threshold: float | None = None
    offenders: tuple[str, ...] = ()
    fix: str | None = None
    waiver: str | None = None  # the reason that the spec gives

    @property
    def blocks(self) -> bool:
        return self.status != "pass" and self.waiver is None

    @property
    def figure(self) -> str:
        """The value as text: a count of offenders, or an estimate."""
        if self.value is None:
            return ""
        count = len(self.offenders)
        is_count = self.threshold == 0 and self.value.low is None and self.value.value == count
        return str(count if is_count else self.value)

    @property
    def label(self) -> str:
        return "waived" if self.waiver else self.status.replace("_", " ")


@dataclass(frozen=True)
class Gate:
    """A check that runs on every study.

    Attributes:
        run: A pure function from a study to results, of which it gives none where it does not
            apply. A fault in the study is a result, and never raised.
        since: The method version that introduced it. Earlier releases are verified without it,
            so a new gate takes one more than the last released version.
    """

    run: Callable[[Study], Iterable[GateResult]]
    since: int


def headline(gates: Sequence[GateResult], round_name: str | None = None) -> str:
    blocking = sum(gate.blocks for gate in gates)
    waived = sum(gate.waiver is not None for gate in gates)
    if round_name:  # which says nothing of the release
        passing = len(gates) - blocking - waived
        return f"On the round '{round_name}' alone, {passing} of {len(gates)} gates pass."
    if blocking:
        verb = "blocks" if blocking == 1 else "block"
        return f"Not ready: {blocking} of {pluralize(len(gates), 'gate')} {verb} the release."
    if waived:
        return (
            f"Ready to release: {len(gates) - waived} of {len(gates)} gates pass, {waived} waived."
        )
    return f"Ready to release: all {len(gates)} gates pass."


def decided(
    gate: str,
    passed: bool,
    summary: str,
    fix: str,
    value: Estimate | None = None,
    threshold: float | None = None,
    offenders: Iterable[str] = (),
) -> GateResult:
    """The result of a gate that passes or fails.

    Args:
        gate: Its id, which waivers name.
        passed: Whether it passes.
        summary: What was found, in a sentence.
        fix: What to do about a failure.
        value: The statistic that was tested.
        threshold: What it was held to.
        offenders: The ids at fault, which a waiver may list.
    """
    status: Literal["pass", "fail"] = "pass" if passed else "fail"
    ids = tuple(sorted(set(offenders)))
    return GateResult(gate, status, summary, value, threshold, ids, None if passed else fix)


def none_allowed(
    gate: str, offenders: Iterable[str], clean: str, faulty: str, fix: str
) -> GateResult:
    """The result of a gate that passes, saying `clean`, only if there are no offenders."""
    ids = set(offenders)
    return decided(gate, not ids, faulty if ids else clean, fix, Estimate(float(len(ids))), 0, ids)


def not_run(gate: str, why: str, fix: str, threshold: float | None = None) -> GateResult:
    return GateResult(gate, "not_run", why, threshold=threshold, fix=fix)
