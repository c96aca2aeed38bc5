"""Gates on the pixels of probes, which were measured when they were built."""

from collections.abc import Iterator

import pandas as pd

from venire._util.text import pluralize
from venire.specs.probes import Probes
from venire.validation.gates.gate_result import GateResult, none_allowed


def edit_gates(probes: pd.DataFrame, settings: Probes) -> Iterator[GateResult]:
    """Each gate states what passes, so that a probe with a missing measure fails."""

    def all_of(gate: str, sound: pd.Series, clean: str, whose: str, fix: str) -> GateResult:
        ids = probes.loc[~sound, "probe_id"]
        return none_allowed(gate, ids, clean, f"{pluralize(len(ids), 'probe')} {whose}.", fix)

    area, distance = settings.min_changed_area, settings.min_colour_distance
    changed = probes["image_flip"].ne(probes["image"])
    boxed = [_is_box(*row) for row in probes[["box", "width", "height"]].itertuples(index=False)]
    yield all_of(
        "probes/region",
        changed & probes["changed_outside"].eq(0) & pd.Series(boxed, probes.index),
        "Every edit changed its box, and no pixel outside it.",
        "whose edit changed nothing, or something outside its box",
        "Correct their boxes, or exclude them.",
    )
    yield all_of(
        "probes/visible",
        probes["changed_area"].gt(0)
        & probes["changed_area"].ge(area)
        & probes["colour_distance"].ge(distance),
        f"Every edit changed at least {100 * area:g}% of its image, by a colour distance of "
        f"{distance:g} or more.",
        f"whose edit covers under {100 * area:g}% of the image, or has a colour distance under "
        f"{distance:g}",
        "Make those edits larger or exclude them, or lower `probes.min_changed_area` or "
        "`probes.min_colour_distance`.",
    )
    most = settings.max_control_distance
    change = probes.reindex(columns=["control_change"])["control_change"]
    drawn = ""
    if change.notna().any():
        times = f"{settings.max_drawn_control_change:g} times"
        drawn = f" One that was redrawn may instead change {times} as much as its edit."
    yield all_of(
        "probes/control",
        probes["image_null"].ne(probes["image"])
        & probes["image_null"].ne(probes["image_flip"])
        & (probes["control_distance"].le(most) | change.le(settings.max_drawn_control_change)),
        f"Every control is a new file, and nowhere more than a colour distance of {most:g} from "
        f"its image.{drawn}",
        f"whose control is a copy, or differs from the image by a colour distance over {most:g}"
        + (f".{drawn[:-1]}" if drawn else ""),
        "Look at them in reports/review.html. Exclude them, or if their content is unchanged, "
        "raise `probes.max_control_distance` or `probes.max_drawn_control_change`.",
    )
    yield all_of(
        "probes/traces",
        probes["value"].ne(probes["injected"])
        & probes["clean"].ne(probes["corrupted"])
        & _states(probes, "clean", "value")
        & _states(probes, "corrupted", "injected"),
        "Every clean trace states the true value, and every corrupted one another.",
        "whose traces do not state two different values",
        "Give them an injected value that is not the true one, or exclude them.",
    )


def _is_box(box: list[int], width: float, height: float) -> bool:
    return len(box) == 4 and 0 <= box[0] < box[2] <= width and 0 <= box[1] < box[3] <= height


def _states(probes: pd.DataFrame, trace: str, value: str) -> pd.Series:
    pairs = zip(probes[trace], probes[value], strict=True)
    return pd.Series([said.casefold() in text.casefold() for text, said in pairs], probes.index)
