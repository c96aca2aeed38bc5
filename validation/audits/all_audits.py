"""Match judgments to the rated content, and run every audit that they allow."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.progress import progress
from venire._util.text import abbreviate_list
from venire._util.votes import NEITHER, A
from venire.validation.agreement.question_agreement import QuestionAgreement
from venire.validation.audits.against_pools import audit_pools
from venire.validation.audits.alt_test import audit_alt_test
from venire.validation.audits.anchor_calibration import audit_anchors
from venire.validation.audits.conclusions import conclude
from venire.validation.audits.geometry import audit_geometry
from venire.validation.audits.grounding import audit_grounding
from venire.validation.audits.leaderboard import audit_leaderboard
from venire.validation.audits.model_order import audit_model_order
from venire.validation.audits.model_origin import audit_origin
from venire.validation.audits.nominal_agreement import audit_choices
from venire.validation.audits.pairwise import audit_length, audit_position
from venire.validation.audits.panel import EPSILON, Panel, has_many_pools, make_panel
from venire.validation.audits.perception import audit_perception
from venire.validation.audits.prompt_effects import audit_effects
from venire.validation.audits.scales import Scale, align_scores
from venire.validation.audits.schema import Row
from venire.validation.audits.stacked_geometry import audit_stacked, audit_versions, run_named
from venire.validation.audits.tilt import audit_tilt
from venire.validation.audits.unusable_replies import audit_replies

_NEARLY_ALL = 0.95

# Each takes one question's `Panel` and yields rows of the tables that it declares.
ORDERED_AUDITS = (
    audit_pools,
    audit_leaderboard,
    audit_alt_test,
    audit_tilt,
    audit_effects,
    audit_origin,
    audit_geometry,
    audit_anchors,
    audit_model_order,
)
NOMINAL_AUDITS = (audit_choices, audit_leaderboard, audit_alt_test, audit_model_order)
VOTE_AUDITS = (audit_position, audit_length)
# What a terminal's summary shows of many pools. The rest grows with the pairs of pools.
SUMMARY_AUDITS = (audit_leaderboard, audit_alt_test, audit_position)


@dataclass(frozen=True)
class AuditInputs:
    """What judges are audited against.

    Attributes:
        probes: by id, `group_id` and the columns that split the results.
        triplets: by id, `group_id` and `fact_choices`; from a study, every column.
        groups: by judge task, each id's group.
        items: by id, the texts and models of those that are known.
    """

    questions: Mapping[str, QuestionAgreement]
    probes: pd.DataFrame
    triplets: pd.DataFrame
    groups: Mapping[str, pd.Series | None]
    items: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True)
class AuditOutput:
    """The rows of all audit tables, the data behind them, and what was left out or assumed."""

    rows: list[Row] = field(default_factory=list)
    panels: dict[str, Panel] = field(default_factory=dict)
    set_aside: Counter[str] = field(default_factory=Counter)  # judgments, by reason
    notes: list[str] = field(default_factory=list)
    summary_only: bool = False  # then only `SUMMARY_AUDITS` ran on the panels


def make_panels(
    inputs: AuditInputs, judgments: pd.DataFrame, judge_scale: Scale | None = None
) -> tuple[AuditOutput, pd.DataFrame]:
    """An output with its panels but no rows yet, and the judgments of known content.

    `judgments` has a further column `foreign`, true where a score comes from a user's file, so that
    its scale is unknown.
    """
    output = AuditOutput()
    inputs = replace(
        inputs, questions={n: _with_every_vote(q) for n, q in inputs.questions.items()}
    )
    judgments = _match_to_content(inputs, judgments, output)
    tasks = judgments["task"]
    scores = judgments[tasks.eq("rating")]
    for question, rows in scores.groupby("question", sort=False):
        name, agreement = str(question), inputs.questions[str(question)]
        aligned = align_scores(name, agreement.answers, scores, judge_scale)
        output.set_aside.update({"off the scale": aligned.dropped} if aligned.dropped else {})
        output.notes.extend(aligned.notes)
        if agreement.votes is None and rows["order"].notna().any():
            words = abbreviate_list(list(agreement.answer_names.values()) or ["numbers"], 8)
            output.notes.append(
                f"Position and length bias on {name} are not audited. That needs the raters' "
                f"answers as a, b, tie and neither, without --order, and they are: {words}."
            )
        output.panels[name] = make_panel(name, agreement, aligned, inputs.items)
    return output, judgments


def run_audits(
    inputs: AuditInputs,
    judgments: pd.DataFrame,
    judge_scale: Scale | None = None,
    versions: Sequence[str] | None = None,
    seed: int = 0,
    epsilon: float = EPSILON,
    for_summary: bool = False,
) -> AuditOutput:
    """Compute every audit table, from judgments as `make_panels` takes them.

    `for_summary` leaves out, where pools are many, what a terminal has no room for.
    """
    output, judgments = make_panels(inputs, judgments, judge_scale)
    output.panels.update({name: replace(p, epsilon=epsilon) for name, p in output.panels.items()})
    tasks = judgments["task"]
    output.notes.extend(dict.fromkeys(n for p in output.panels.values() for n in _caveats(p)))
    ordered = [panel for panel in output.panels.values() if not panel.nominal]
    if versions:
        _check_versions(ordered, versions)
        output.rows.extend(audit_versions(ordered, *versions))
    steps = [(audit, panel) for panel in ordered for audit in ORDERED_AUDITS]
    steps += [(audit, p) for p in output.panels.values() if p.nominal for audit in NOMINAL_AUDITS]
    voted = [panel for panel in output.panels.values() if panel.finding.votes is not None]
    steps += [(audit, panel) for panel in voted for audit in VOTE_AUDITS]
    if summary_only := for_summary and has_many_pools(output.panels):
        steps, ordered = [step for step in steps if step[0] in SUMMARY_AUDITS], []
    with progress("Auditing", len(steps)) as advance:
        for audit, panel in steps:
            output.rows.extend(audit(panel))
            advance()
    output.rows.extend(audit_stacked(ordered))
    output.rows.extend(audit_grounding(judgments[tasks.eq("grounding")], inputs.probes, seed))
    output.rows.extend(audit_perception(judgments, inputs.triplets, seed))
    output.rows.extend(audit_replies(judgments, inputs.groups, seed))
    return replace(output, rows=conclude(output.rows), summary_only=summary_only)


def _with_every_vote(agreement: QuestionAgreement) -> QuestionAgreement:
    """A judge's vote is right or wrong, and `neither` is as good an answer as any."""
    if agreement.votes is None:
        return agreement
    counted = agreement.votes[~agreement.votes["repeat"]]
    answers = replace(agreement.answers, ratings=counted, level="nominal", scale=(A, NEITHER))
    return replace(agreement, answers=answers)


def _match_to_content(
    inputs: AuditInputs, judgments: pd.DataFrame, output: AuditOutput
) -> pd.DataFrame:
    """The judgments of known content. The others are counted, and named in a note."""
    tasks, questions, ids = judgments["task"], judgments["question"], judgments["item_id"]
    rated = {name: _rated_items(agreement) for name, agreement in inputs.questions.items()}
    unrated = tasks.eq("rating") & ~questions.isin([name for name in rated if len(rated[name])])
    checks = [("on questions with no ratings", unrated, questions, pd.Index(list(rated)))]
    for name, known in rated.items():
        among = tasks.eq("rating") & questions.eq(name) & ~unrated
        checks.append(("of items with no ratings", among & ~ids.isin(known), ids, known))
    for what, among, known in (
        ("probes", tasks.eq("grounding"), inputs.probes.index),
        ("triplets", tasks.isin(["ranking", "fact"]), inputs.triplets.index),
    ):
        checks.append((f"of unknown {what}", among & ~ids.isin(known), ids, known))
    unmatched, notes = pd.Series(False, judgments.index), dict[str, str]()
    for reason, unknown, names, known in checks:
        if unknown.any():
            unmatched |= unknown
            output.set_aside[reason] += int(unknown.sum())
            some = abbreviate_list(known[:3].tolist())
            examples = f" Known ones look like: {some}." if len(known) else ""
            listed = abbreviate_list(names[unknown].unique().tolist(), 3)
            notes.setdefault(reason, f"There are judgments {reason}: {listed}.{examples}")
    if unmatched.all():
        raise InputError(
            f"No judgment can be audited. {' '.join(notes.values())}",
            fix="Use the same ids and question names for judges and raters, and check that the "
            "ratings are in.",
        )
    output.notes.extend(notes.values())
    return judgments[~unmatched]


def _rated_items(agreement: QuestionAgreement) -> pd.Index:
    tables = (agreement.answers.ratings, agreement.answers.norms)
    ids = [rows["item_id"].drop_duplicates().astype("str") for rows in tables if rows is not None]
    return pd.Index(pd.concat(ids)).unique()


def _caveats(panel: Panel) -> Iterator[str]:
    if len(panel.runs) > len(panel.main):
        names = abbreviate_list(list(dict.fromkeys(run.condition for run in panel.main.values())))
        yield (
            f"The headline statistics are of each judge's first neutral condition ({names}). The "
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
            "their statistics rest on different items. The table 'comparisons' uses shared ones."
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
