"""Gates on the class balance of probes: their values, answers and edit positions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from venire._util.text import abbreviate_list
from venire.specs.probes import Probes
from venire.validation.gates.gate_result import GateResult, none_allowed
from venire.validation.gates.probes.answers import final_answer

_SIGNIFICANCE = 0.01
_MOST_ONE_WAY = 2 / 3  # of the edits that raise or lower a number; a fair share is a half
_ROWS, _COLUMNS = ("top", "middle", "bottom"), ("left", "centre", "right")


def balance_gates(probes: pd.DataFrame, settings: Probes) -> Iterator[GateResult]:
    family = probes["kind"].fillna(probes["source"]) + "-" + probes["edit"]
    families = {str(name): rows for name, rows in probes.groupby(family)}
    yield _enough_values(families, settings.min_values)
    yield _answers(families, settings.max_share)
    yield _positions(probes, settings.max_share)


def _enough_values(families: dict[str, pd.DataFrame], least: int) -> GateResult:
    """Where a probe does not say how many values it could take, those of its family count."""
    found = {}
    for name, rows in families.items():
        possible = rows["possible_values"].fillna(len({*rows["value"], *rows["injected"]}))
        if (possible < least).any():
            found[f"{name} has {possible.min():.0f}"] = rows.loc[possible < least, "probe_id"]
    return none_allowed(
        "probes/values",
        [probe for probes in found.values() for probe in probes],
        clean=f"Every edited attribute has at least {least} values.",
        faulty=f"Attributes need {least} values, and {abbreviate_list(list(found))}.",
        fix="With so few, a misreading often lands on the injected value. Use more values, or "
        "lower `probes.min_values`.",
    )


def _answers(families: dict[str, pd.DataFrame], most: float) -> GateResult:
    found = {}
    for name, rows in families.items():
        rise = np.sign(_numbers(rows["injected"]) - _numbers(rows["value"]))
        columns = {
            "true value": (rows["value"], most),
            "injected value": (rows["injected"], most),
            "answer": (rows["clean"].map(final_answer), most),
            "corrupted answer": (rows["corrupted"].map(final_answer), most),
            "direction": (rise.map({1: "up", -1: "down"}), max(most, _MOST_ONE_WAY)),
        }
        for what, (column, limit) in columns.items():
            if lead := _overused(column, rows["group_id"], limit):
                found[f"{name}/{what.replace(' ', '-')}"] = f"in {name}, the {what} is {lead}"
    return none_allowed(
        "probes/balance/answers",
        found,
        clean=f"Within each edit, no value or answer has clearly more than {most:.0%}, and numbers "
        "are not moved mostly one way.",
        faulty=f"Not balanced: {abbreviate_list(list(found.values()), 3)}.",
        fix="A judge could guess these. Vary the values, or raise `probes.max_share`.",
    )


def _positions(probes: pd.DataFrame, most: float) -> GateResult:
    ninths = [_ninth(*row) for row in probes[["box", "width", "height"]].itertuples(index=False)]
    places = pd.Series(ninths, probes.index)
    found = {
        str(source): f"in the source '{source}', the edit lies {lead}"
        for source, rows in probes.groupby("source")
        if (lead := _overused(places[rows.index], rows["group_id"], most))
    }
    return none_allowed(
        "probes/balance/positions",
        found,
        clean=f"No ninth of the image has clearly more than {most:.0%} of the edits.",
        faulty=f"Not balanced: {abbreviate_list(list(found.values()), 3)}.",
        fix="A judge could look there alone. Edit other places too, or raise `probes.max_share`.",
    )


def _overused(column: pd.Series, groups: pd.Series, most: float) -> str | None:
    """The commonest entry with its share, if chance does not explain that it exceeds `most`.

    Each source image counts once, however many probes it has.
    """
    column = column.dropna()
    if column.empty:
        return None
    groups = groups[column.index]
    counts = (1 / groups.map(groups.value_counts())).groupby(column).sum()
    count, total = float(counts.max()), groups.nunique()
    as_many_by_chance = special.betainc(count, total - count + 1, most)
    if count <= most * total or as_many_by_chance > _SIGNIFICANCE:
        return None
    return f"'{counts.idxmax()}' for {count / total:.0%} of the images"


def _numbers(values: pd.Series) -> pd.Series:
    return pd.to_numeric(values, errors="coerce").astype(float)


def _ninth(box: list[int], width: float, height: float) -> str | None:
    if len(box) != 4 or np.isnan(width + height):
        return None
    shares = ((box[0] + box[2]) / 2 / width, (box[1] + box[3]) / 2 / height)
    column, row = (min(2, max(0, int(3 * share))) for share in shares)
    return f"{_ROWS[row]} {_COLUMNS[column]}"
