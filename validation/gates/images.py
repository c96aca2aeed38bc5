"""Gates on the images: readable, not repeated, and matched within each pair."""

from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from venire._util.text import abbreviate_list, pluralize
from venire.specs.gates import Balance, Duplicates, Matching
from venire.specs.spec import Spec
from venire.study.study import Study
from venire.tables.items import PAIR_MEASURES
from venire.validation.gates.gate_result import GateResult, decided, none_allowed, not_run
from venire.validation.gates.tables import held
from venire.validation.images.duplicates import near_duplicates
from venire.validation.images.match import Match, MatchThresholds, check_match
from venire.validation.images.measures_table import pairs_in
from venire.validation.stats.analytic_intervals import mean_interval

_QUALITIES = {"brightness": "brighter", "sharpness": "sharper", "saturation": "more saturated"}
_NO_PAIRS = "Give the images groups and variants, or drop this gate."


def item_gates(study: Study) -> Iterator[GateResult]:
    """The gates on items that take no settings."""
    yield from held(study)
    if study.spec.pools and not _without_images(study):
        yield images(study)
    if study.items["review"].notna().any():
        yield review(study)


def images(study: Study) -> GateResult:
    measures, outcomes = _image_measures(study), study.tables["outcomes"]
    unreadable = list(outcomes.query("stage == 'build' and outcome == 'unreadable'")["id"])
    kinds = {
        "unreadable": unreadable,
        "damaged in storage": list(measures.index[measures["phash"].isna()]),
        "blank": list(measures.index[measures["blank"].eq(1)]),
    }
    found = [
        f"{pluralize(len(ids), 'image')} {kind} ({abbreviate_list(ids)})"
        for kind, ids in kinds.items()
        if ids
    ]
    return none_allowed(
        "images",
        [item for ids in kinds.values() for item in ids],
        clean="Every image is readable, and none is blank.",
        faulty=f"{'; '.join(found)}.",
        fix="Replace the files and run `venire build`, or exclude the items in the spec.",
    )


def duplicates(gate: Duplicates, study: Study) -> GateResult:
    hashes = _image_measures(study)["phash"].dropna()
    groups, splits = study.column("group_id").to_dict(), study.column("split").to_dict()
    offenders, found = [], []
    for i, j, bits in near_duplicates(list(hashes), gate.max_distance):
        first, second = hashes.index[i], hashes.index[j]
        if groups[first] != groups[second]:
            across = ", across splits" if splits[first] != splits[second] else ""
            found.append(f"{first} and {second} are {pluralize(bits, 'bit')} apart{across}")
            offenders += [first, second]
    near = f"No two groups have images within {pluralize(gate.max_distance, 'bit')} in pHash."
    spread = study.items.groupby("group_id")["split"].nunique()
    found += [f"the group {group} lies in several splits" for group in spread.index[spread > 1]]
    return none_allowed(
        "duplicates",
        [*offenders, *spread.index[spread > 1]],
        clean="No group lies in two splits." if _without_images(study) else near,
        faulty=f"Found: {abbreviate_list(found, 3)}.",
        fix="Exclude one of each two, put them in one group, or waive the gate for these ids.",
    )


def match_thresholds(spec: Spec) -> MatchThresholds:
    gate = next((gate for gate in spec.gates if isinstance(gate, Matching)), None)
    changes = gate.model_dump(exclude={"check"}, exclude_none=True) if gate else {}
    return MatchThresholds(**changes)


def pair_matches(study: Study) -> dict[tuple[str, str], Match | None]:
    """How well each two variants match; None where they could not be measured."""
    thresholds = match_thresholds(study.spec)
    measured = study.tables["measures"].dropna(subset=["other_id", *PAIR_MEASURES])
    scores = measured.set_index(["item_id", "other_id"])[list(PAIR_MEASURES)].to_dict("index")
    return {
        pair: check_match(scores[pair], thresholds) if pair in scores else None  # type: ignore[arg-type]
        for pair in pairs_in(_matched_items(study))
    }


def match(study: Study) -> GateResult:
    matches, groups = pair_matches(study), study.column("group_id")
    if not matches:
        return not_run("match", "There are no pairs.", _NO_PAIRS)
    failing = {
        groups[first]: found.failures[0] if found else "it could not be measured"
        for (first, _), found in matches.items()
        if not (found and found.passed)
    }
    reasons = [f"{group}: {reason}" for group, reason in failing.items()]
    return none_allowed(
        "match",
        failing,
        clean="Every pair matches in layout, lighting and size, and differs.",
        faulty=f"Not matched: {abbreviate_list(reasons, 3)}.",
        fix="Look at them in reports/review.html. Then raise `attempts`, reword, or exclude them.",
    )


def balance(gate: Balance, study: Study) -> Iterator[GateResult]:
    items = _matched_items(study).dropna(subset="variant")
    measured = items.join(_image_measures(study)[list(_QUALITIES)], on="item_id")
    if items["variant"].nunique() < 2:
        yield not_run("balance", "There are no pairs.", _NO_PAIRS, gate.max_difference)
        return
    for quality, more in _QUALITIES.items():
        grid = measured.pivot(index=["source", "group_id"], columns="variant", values=quality)
        for first, second in combinations(grid.columns, 2):
            both = grid[[first, second]].dropna()
            if both.empty:
                continue
            common = max(float(both.to_numpy().mean()), 1e-9)
            gap = mean_interval((both[first] - both[second]) / common)
            size = gap.value or 0.0
            # Systematic means more than chance, where there are pairs enough to tell.
            by_chance = gap.low is not None and gap.high is not None and gap.low <= 0 <= gap.high
            small = abs(size) <= gate.max_difference
            chance = ", which may be chance" if by_chance and not small else ""
            yield decided(
                f"balance/{quality}/{first}/{second}",
                small or by_chance,
                f"'{first if size >= 0 else second}' is {abs(size):.1%} {more} on average{chance}; "
                f"the limit is {gate.max_difference:.0%}.",
                "Raters could follow this in place of the cue. Even it out in the subjects' "
                "wording, or redo the pairs that differ most.",
                gap,
                gate.max_difference,
            )


def review(study: Study) -> GateResult:
    pending = set(study.items.loc[study.items["review"].eq("pending"), "group_id"])
    return none_allowed(
        "review",
        pending,
        clean="Every pair was accepted in review.",
        faulty=f"Waiting for review: {pluralize(len(pending), 'pair')}.",
        fix="Open reports/review.html, save your decisions beside the spec, and build again.",
    )


def _image_measures(study: Study) -> pd.DataFrame:
    measures = study.tables["measures"].set_index("item_id")
    ids = study.items.dropna(subset="image")["item_id"]
    return measures[measures["other_id"].isna()].reindex(ids)


def _without_images(study: Study) -> bool:
    """Whether there are items, and none has an input image. An output is whatever a model made."""
    return len(study.items) > 0 and bool(study.items["image"].isna().all())


def _matched_items(study: Study) -> pd.DataFrame:
    """The pairs that venire made, or else the user's own, without the photo check's images."""
    made = study.items[study.items["source"].isin(["generated", "scene"])]
    return made if len(made) else study.items[study.items["twin_of"].isna()]
