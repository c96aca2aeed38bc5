"""Power analysis for a rating study."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from venire._util.errors import InputError
from venire.api.locations import Location

if TYPE_CHECKING:
    from venire.validation.agreement.pools import QuestionData
    from venire.validation.agreement.rating_files import AgreementResult
    from venire.validation.power.plan import PowerPlan
    from venire.validation.power.search import PowerResult


def power(
    spec: Location | None = None,
    *,
    pilot: AgreementResult | str | None = None,
    question: str | None = None,
    alpha: float | None = None,
    r: float | None = None,
    scale: tuple[int, int] | None = None,
    min_alpha: float | None = None,
    min_consensus: float | None = None,
    chance: float | None = None,
    raters: Sequence[int] | None = None,
    items: Sequence[int] | None = None,
    seed: int = 0,
    leniency: float | None = None,
    shift: float | None = None,
) -> PowerResult:
    """Find how many raters and items the gates need, by simulating studies. Nothing is written.

    A value given here overrides the pilot's and the spec's.

    Args:
        spec: A spec or its folder, which gives the scale, the pools and the gates. Without one,
            the plan is for two pools and a spec's default gates.
        pilot: Ratings from which to estimate the raters and the scale: the result of `agree`, or
            the name of one of the spec's rounds. The chances count its uncertainty.
        question: The question to plan for. By default the first that has a gate, or the only one.
        alpha: The assumed Krippendorff's alpha of single raters. By default 0.7.
        r: The assumed correlation of two pools' true item scores. By default 0.5.
        scale: The lowest and highest answer. By default 1 and 5.
        min_alpha: A gate on alpha. It or `min_consensus` replaces all other reliability gates.
        min_consensus: A gate on the reliability of the pool's mean, ICC(k).
        chance: The wanted power: the probability that all gates pass. By default 0.8.
        raters: The pool sizes to try. By default 3, 5, 8, 12, 20 and 40.
        items: The numbers of items to try with each. By default 25, 50, 100, 200 and 400.
        seed: Seeds the simulation.
        leniency: The assumed SD of the raters' own mean answers, in scale points. By default it
            follows from `alpha`: on a scale of 1 to 5, 0.3 at alpha 0.7 and 0.5 at alpha 0.3.
        shift: How far apart two pools' mean answers are assumed to be. By default 0.

    Returns:
        The chance of passing for each design in `grid`, with its Monte Carlo interval; the
        `smallest` design that reaches `chance` on fresh runs, or None; and `why`, the answer in
        words.

    Raises:
        InputError: The spec is invalid, a value is out of range, the question or round is unknown
            or ambiguous, the pilot shows no agreement, or there is no gate to plan for.
    """
    plan, answers = _plan_and_pilot(spec, pilot, question)
    if answers is not None:
        plan = plan.with_pilot(answers, scale, seed)
    plan = plan.assuming(scale, **_given(alpha=alpha, true_r=r, leniency_sd=leniency, shift=shift))
    if min_alpha is not None or min_consensus is not None:
        plan = plan.with_reliability(min_alpha, min_consensus)
    sizes = _given(raters=tuple(raters or ()) or None, items=tuple(items or ()) or None)
    return replace(plan, targets=replace(plan.targets, **_given(chance=chance), **sizes)).run(seed)


def _plan_and_pilot(
    spec: Location | None, pilot: AgreementResult | str | None, question: str | None
) -> tuple[PowerPlan, QuestionData | None]:
    """What the spec gives, and the pilot's answers to the question."""
    from venire.specs.loader import load_spec
    from venire.study.assemble import assemble_study
    from venire.validation.agreement.of_study import question_data
    from venire.validation.power.from_spec import choose_question
    from venire.validation.power.plan import PowerPlan
    from venire.workspace.store import open_workspace

    rated = {} if pilot is None or isinstance(pilot, str) else pilot.questions
    if spec is None:
        if pilot and isinstance(pilot, str):
            raise InputError("A round belongs to a spec.", fix="Name the spec too.")
        return PowerPlan(), rated[choose_question(question, list(rated))].answers if rated else None
    file = load_spec(Path(spec))
    name = choose_question(question, list(file.spec.closed_questions), file.spec)
    plan = PowerPlan.of_spec(file.spec, name)
    if rated:  # a pilot's only question may have any name
        return plan, rated[choose_question(name if len(rated) > 1 else None, list(rated))].answers
    if pilot and isinstance(pilot, str):
        file = file.counting(pilot)
        with open_workspace(file.workspace, write=False) as workspace:
            return plan, question_data(assemble_study(file, workspace), name)
    return plan, None


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
