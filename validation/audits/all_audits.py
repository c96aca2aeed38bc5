"""Every audit that the judgments allow."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.progress import progress
from venire._util.text import abbreviate_list, pluralize
from venire.validation.agreement.questions import QuestionAgreement
from venire.validation.audits.anchors import audit_anchors
from venire.validation.audits.choices import audit_choices
from venire.validation.audits.effects import audit_effects
from venire.validation.audits.geometry import audit_geometry
from venire.validation.audits.grounding import audit_grounding
from venire.validation.audits.origin import audit_origin
from venire.validation.audits.panel import Panel, make_panel
from venire.validation.audits.perception import audit_perception
from venire.validation.audits.pools import audit_pools
from venire.validation.audits.replies import audit_replies
from venire.validation.audits.scales import (
    Scale,
    doubt_about,
    far_off,
    mapped,
    mismatch,
    scale_behind,
    strays,
)
from venire.validation.audits.schema import Row
from venire.validation.audits.stacked import audit_stacked, audit_versions, run_named
from venire.validation.audits.tilt import audit_tilt

_NEARLY_ALL = 0.95

# Each takes one question's `Panel` and yields rows of the tables that it declares.
ORDERED_AUDITS = (
    audit_pools,
    audit_tilt,
    audit_effects,
    audit_origin,
    audit_geometry,
    audit_anchors,
)
NOMINAL_AUDITS = (audit_choices,)


@dataclass(frozen=True)
class AuditInputs:
    """What judges are audited against.

    Attributes:
        probes: by id, `group_id` and the columns that split the results.
        triplets: by id, `group_id` and `fact_choices`.
    """

    questions: Mapping[str, QuestionAgreement]
    probes: pd.DataFrame
    triplets: pd.DataFrame


@dataclass(frozen=True)
class AuditTables:
    rows: list[Row] = field(default_factory=list)
    panels: dict[str, Panel] = field(default_factory=dict)
    set_aside: Counter[str] = field(default_factory=Counter)  # judgments, by reason
    notes: list[str] = field(default_factory=list)


def run_audits(
    evidence: AuditInputs,
    judgments: pd.DataFrame,
    judge_scale: Scale | None = None,
    versions: Sequence[str] | None = None,
    seed: int = 0,
) -> AuditTables:
    """`judgments` has a further column `foreign`, true where a score's scale is not known."""
    results = AuditTables()
    judgments = _matched(evidence, judgments, results)
    tasks = judgments["task"]
    for question, rows in judgments[tasks.eq("rating")].groupby("question", sort=False):
        name = str(question)
        results.panels[name] = _panel(name, evidence.questions[name], rows, judge_scale, results)
    results.notes.extend(dict.fromkeys(n for p in results.panels.values() for n in _cautions(p)))
    ordered = [panel for panel in results.panels.values() if not panel.nominal]
    if versions:
        _check_versions(ordered, versions)
        results.rows.extend(audit_versions(ordered, *versions))
    steps = [(audit, panel) for panel in ordered for audit in ORDERED_AUDITS]
    steps += [(audit, p) for p in results.panels.values() if p.nominal for audit in NOMINAL_AUDITS]
    with progress("Auditing", len(steps)) as advance:
        for audit, panel in steps:
            results.rows.extend(audit(panel))
            advance()
    results.rows.extend(audit_stacked(ordered))
    results.rows.extend(audit_grounding(judgments[tasks.eq("grounding")], evidence.probes, seed))
    results.rows.extend(audit_perception(judgments, evidence.triplets, seed))
    groups = {
        "rating": next((found.answers.groups for found in evidence.questions.values()), None),
        "grounding": evidence.probes["group_id"],
        **dict.fromkeys(("ranking", "fact"), evidence.triplets["group_id"]),
    }
    results.rows.extend(audit_replies(judgments, groups, seed))
    return results


def _matched(evidence: AuditInputs, judgments: pd.DataFrame, results: AuditTables) -> pd.DataFrame:
    """The judgments of known content. The others are counted, and named in a note."""
    tasks, questions, ids = judgments["task"], judgments["question"], judgments["item_id"]
    rated = {name: _rated(finding) for name, finding in evidence.questions.items()}
    unrated = tasks.eq("rating") & ~questions.isin([name for name in rated if len(rated[name])])
    checks = [("on questions with no ratings", unrated, questions, pd.Index(list(rated)))]
    for name, known in rated.items():
        among = tasks.eq("rating") & questions.eq(name) & ~unrated
        checks.append(("of items with no ratings", among & ~ids.isin(known), ids, known))
    for what, among, known in (
        ("probes", tasks.eq("grounding"), evidence.probes.index),
        ("triplets", tasks.isin(["ranking", "fact"]), evidence.triplets.index),
    ):
        checks.append((f"of unknown {what}", among & ~ids.isin(known), ids, known))
    lost, told = pd.Series(False, judgments.index), dict[str, str]()
    for reason, unknown, names, known in checks:
        if unknown.any():
            lost |= unknown
            results.set_aside[reason] += int(unknown.sum())
            examples = (
                f" Known ones look like: {abbreviate_list(known[:3].tolist())}."
                if len(known)
                else ""
            )
            listed = abbreviate_list(names[unknown].unique().tolist(), 3)
            told.setdefault(reason, f"There are judgments {reason}: {listed}.{examples}")
    if lost.all():
        raise InputError(
            f"No judgment can be audited. {' '.join(told.values())}",
            fix="Use the same ids and question names for judges and raters, and check that the "
            "ratings are in.",
        )
    results.notes.extend(told.values())
    return judgments[~lost]


def _rated(finding: QuestionAgreement) -> pd.Index:
    tables = (finding.answers.ratings, finding.answers.norms)
    ids = [
        table["item_id"].drop_duplicates().astype("str") for table in tables if table is not None
    ]
    return pd.Index(pd.concat(ids)).unique()


def _panel(
    name: str,
    finding: QuestionAgreement,
    rows: pd.DataFrame,
    own: Scale | None,
    results: AuditTables,
) -> Panel:
    answers, unmapped = finding.answers, {}
    given = answers.ratings["value"].dropna().to_numpy(float)
    if not len(given) and answers.norms is not None:
        given = answers.norms["mean"].to_numpy(float)
    scale = answers.scale or scale_behind(given)
    foreign = rows["foreign"] & (answers.level != "nominal")
    values = rows["value"].copy()
    judged = dict(list(values[foreign].dropna().groupby(rows["judge"])))
    for judge, scores in judged.items():
        if own:
            alone = len(judged) == 1
            reason = doubt_about(scores.to_numpy(), own, scale, answers.scale is None, alone)
            values.loc[scores.index] = mapped(scores.to_numpy(), own, scale)
        elif not (reason := mismatch(scores.to_numpy(), scale)):
            far = scores.index[far_off(scores.to_numpy(), scale)]
            values.loc[far] = np.nan
            results.set_aside.update({"off the scale": len(far)} if len(far) else {})
            if outside := strays(scores.to_numpy(), scale):
                results.notes.append(
                    f"{name}: {judge} has {pluralize(outside, 'score')} outside {scale[0]:g} to "
                    f"{scale[1]:g}. {len(far)} lay far off and were set aside; --missing VALUE "
                    "leaves out another."
                )
        if reason:
            unmapped[str(judge)] = reason
    if own and judged and own != scale:
        results.notes.append(
            f"{name}: scores from {own[0]:g} to {own[1]:g} were mapped linearly onto the "
            f"raters' {scale[0]:g} to {scale[1]:g}."
        )
    return make_panel(name, finding, scale, rows.assign(value=values), unmapped)


def _cautions(panel: Panel) -> Iterator[str]:
    if len(panel.runs) > len(panel.main):
        names = abbreviate_list(list(dict.fromkeys(run.condition for run in panel.main.values())))
        yield (
            f"The headline figures are of each judge's first neutral condition ({names}). The "
            "report and its tables hold the others."
        )
    if any(np.isfinite(run.second).any() for run in panel.runs) and not panel.nominal:
        yield (
            "Correlations, errors and tilts use the mean of an item's samples. Whatever is set "
            "beside a single rater uses the first sample."
        )
    answered = np.isfinite([run.values for run in panel.main.values()])
    shared, most = int(answered.all(axis=0).sum()), int(answered.sum(axis=1).max())
    if shared < _NEARLY_ALL * most:
        yield (
            f"{panel.question}: only {shared:,} of {most:,} items were answered by every judge, so "
            "their figures rest on different items. The table 'comparisons' uses shared ones."
        )


def _check_versions(panels: Sequence[Panel], versions: Sequence[str]) -> None:
    if isinstance(versions, str) or len(versions) != 2:
        raise InputError("Two versions are needed.", fix="Name the earlier one, then the later.")
    runs = [run for panel in panels for run in panel.runs]
    known = [*(run.judge for run in runs), *(f"{run.judge}@{run.condition}" for run in runs)]
    for name in versions:
        if not any(run_named(panel, name) for panel in panels):
            fix = did_you_mean(name, dict.fromkeys(known))
            raise InputError(f"No judge '{name}' has rated items (--versions).", fix=fix)
