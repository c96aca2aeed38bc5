"""Power analysis for a rating study."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from venire.api.locations import Location, optional_path

if TYPE_CHECKING:
    from venire.api.file_agreement import AgreementResult
    from venire.validation.power.search import Power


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
) -> Power:
    """How many raters and items the gates need, found by simulating studies.

    Args:
        spec: Gives the scale, the pools and the gates.
        pilot: Gives `alpha` and `r`: the result of `agree`, or a round of the spec's ratings.
        question: The one to plan for, where there are several.
        alpha: The agreement that single raters are assumed to reach.
        r: The assumed correlation of two pools' true item scores.
        scale: The lowest and highest answer.
        min_alpha: The reliability gate, with `min_consensus`, in place of the spec's.
        chance: The wanted chance that all gates pass.
        raters: The pool sizes to try, with the numbers of `items`.
    """
    from venire.validation.power import planning
    from venire.validation.power.search import power

    piloted = {} if pilot is None or isinstance(pilot, str) else pilot.questions
    assumed, targets = planning.starting_point(
        optional_path(spec),
        pilot if isinstance(pilot, str) else None,
        {name: found.answers for name, found in piloted.items()},
        question,
    )
    if min_alpha is not None or min_consensus is not None:
        targets = replace(targets, min_alpha=min_alpha, min_consensus=min_consensus)
    sizes = {"raters": tuple(raters or ()) or None, "items": tuple(items or ()) or None}
    return power(
        planning.overridden(assumed, {"alpha": alpha, "true_r": r, "scale": scale}),
        planning.overridden(targets, {"chance": chance, **sizes}),
        seed,
    )
