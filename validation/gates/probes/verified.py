"""The gate that model-made edits were verified, and the definitions that the builder shares."""

from collections.abc import Iterator, Mapping
from typing import Any

from venire._util.hashing import fingerprint, seed_from
from venire._util.text import abbreviate_list, pluralize
from venire.specs.photo_probes import CHECK_CHOICES
from venire.specs.spec import Spec
from venire.study.study import Study
from venire.tables import CONTENT
from venire.validation.gates.gate_result import GateResult, none_allowed

# The values of the probes table's `verified` column.
UNVERIFIED, BY_MODEL, REFUTED, SEE_RATINGS = "unverified", "by-model", "refuted", "see-ratings"
FEWEST_RATINGS = 2

_GATE = "probes/verified"


def check_id(probe_id: str, column: str) -> str:
    """The item in which raters see one of a probe's images. It does not tell which."""
    return f"check-{fingerprint(probe_id, column)[:12]}"


def in_asked_order(probe_id: str, value: str, injected: str) -> tuple[str, str]:
    """The order of the choices: alike for all three images, so that text alone cannot pass."""
    return (value, injected) if seed_from("check", probe_id) % 2 else (injected, value)


def check_questions(spec: Spec) -> list[str]:
    return [name for name, one in spec.questions.items() if one.choices == CHECK_CHOICES]


def verified(study: Study) -> Iterator[GateResult]:
    probes = study.tables["probes"].dropna(subset="verified")
    if probes.empty:
        return
    # Simulated raters have seen nothing.
    ratings = study.ratings[~study.ratings["simulated"]]
    ratings = ratings[ratings["question"].isin(check_questions(study.spec))]
    shown = study.column("image").to_dict()
    votes = {
        (item, shown[item]): [CHECK_CHOICES[int(value) - 1] for value in values]
        for item, values in ratings.groupby("item_id")["value"]
    }
    refuted, unchecked = [], []
    for probe in probes.to_dict("records"):
        if probe["verified"] == SEE_RATINGS:
            holds = _raters_agree(probe, votes)
        else:
            holds = {BY_MODEL: True, REFUTED: False}.get(probe["verified"])
        if holds is None:
            unchecked.append(probe["probe_id"])
        elif not holds:
            refuted.append(probe["probe_id"])
    yield _result(len(probes), refuted, unchecked)


def _raters_agree(
    probe: Mapping[Any, Any], votes: Mapping[tuple[Any, Any], list[str]]
) -> bool | None:
    """Whether most raters read each image as intended; None while an image has too few."""
    name, complete = probe["probe_id"], True
    order = in_asked_order(name, "value", "injected")
    for column in CONTENT["probes"].images:
        given = votes.get((check_id(name, column), probe[column]), [])
        right = CHECK_CHOICES[order.index("injected" if column == "image_flip" else "value")]
        if len(given) < FEWEST_RATINGS:
            complete = False
        elif 2 * given.count(right) <= len(given):
            return False
    return complete or None


def _result(total: int, refuted: list[str], unchecked: list[str]) -> GateResult:
    faults, fixes = [], []
    if refuted:
        faults.append(f"{len(refuted):,} did not pass the check ({abbreviate_list(refuted)})")
        fixes.append("Raise `redo` of those that did not pass, or exclude them.")
    if unchecked:
        faults.append(f"{len(unchecked):,} unverified ({abbreviate_list(unchecked)})")
        fixes.append(
            "Add a `verifier` and build, or under `probes.photos` set `raters: true` and collect "
            f"{FEWEST_RATINGS} real ratings of each image."
        )
    made = f"{pluralize(total, 'probe')} that a model edited"
    clean = f"In {made}, the edit shows the injected value, and image and control the true one."
    faulty = f"Of {made}: {'; '.join(faults)}."
    if refuted or not unchecked:
        return none_allowed(_GATE, [*refuted, *unchecked], clean, faulty, " ".join(fixes))
    return GateResult(_GATE, "not_run", faulty, offenders=tuple(sorted(unchecked)), fix=fixes[0])
