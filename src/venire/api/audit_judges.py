"""From judgments and what they are of, to the audit and its report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, cast

import pandas as pd

from venire._util.errors import InputError, check_keywords
from venire._util.text import abbreviate_list
from venire.api.audit_inputs import evidence_in_files, evidence_in_study
from venire.cards.audit.page import write_audit
from venire.readers.judgments import JudgmentFile, JudgmentLayout, read_judgments
from venire.readers.options import Columns, Data, layout_from, sources_from
from venire.readers.ratings import Layout
from venire.study.eval_target import EvalTarget
from venire.study.judgment_status import current_judgments
from venire.tables import make_table
from venire.validation.agreement.questions import QuestionAgreement
from venire.validation.audits.all_audits import AuditInputs, run_audits
from venire.validation.audits.audit import Audit
from venire.validation.audits.diagnosis import diagnose

__all__ = ["Audit", "AuditOptions", "audit_files", "audit_target"]

_RUN = ["judge", "condition", "question"]


class _Own(TypedDict, total=False):
    ratings: Data | Sequence[Data] | None
    judgments: Data | Sequence[Data] | None
    level: str | None
    scale: tuple[float, float] | None
    judge: str | None
    score: str | Sequence[str] | None
    judge_scale: tuple[float, float] | None
    versions: tuple[str, str] | None
    seed: int | None


class AuditOptions(_Own, Columns, total=False):
    """Each is named like its flag, and docs/audit.md explains it."""


def audit_target(subject: EvalTarget, options: AuditOptions) -> Audit:
    """Audit what `venire judge` stored and what a release ships, beside any files given."""
    layout, study = _layout(options), subject.study
    for name in ("ratings", "level", "scale", "rater", "pool", "cluster", "shape", "sheet"):
        if options.get(name) is not None:
            raise InputError(
                f"--{name} is for rating files, and a spec or release has its own ratings.",
                fix=f"Leave out --{name}, or the spec or release.",
            )
    evidence = evidence_in_study(study, layout.by, options.get("seed"))
    files = _read(options, layout, evidence.questions)
    stored, made = subject.judgments(), subject.workspace.table("judgments")
    stale = len(made) - len(current_judgments(study.spec, study.tables, made))
    if stored.empty and not files:
        raise InputError(
            "There are no judgments" + (" of the content as it is now." if stale else " yet."),
            fix="Run `venire judge`, or give your own scores with --judgments FILE.",
        )
    seed = options.get("seed")
    audit = _audit(evidence, stored, files, options, study.spec.seed if seed is None else seed)
    audit = replace(
        audit,
        set_aside=audit.set_aside | ({"of content that has changed since": stale} if stale else {}),
        simulated=study.simulated and bool(audit.panels),
    )
    title = f"Judges on {study.spec.card.title or study.spec.name} {study.spec.version}"
    return write_audit(audit, title, subject.reports)


def audit_files(out: Path | None, options: AuditOptions) -> Audit:
    """Audit judgments against rating files. The report is written only if `out` is given."""
    layout, seed = _layout(options), options.get("seed") or 0
    if not _listed(options.get("judgments")):
        raise InputError(
            "There is nothing to audit.",
            fix="Name a spec or a release, or give --ratings FILE and --judgments FILE.",
        )
    sources = sources_from(_listed(options.get("ratings")))
    rated = evidence_in_files(sources, layout, options.get("level"), options.get("scale"), seed)
    files = _read(options, layout, rated.questions)
    if not sources and all(file.judgments["task"].eq("rating").all() for file in files):
        raise InputError("There are no ratings to audit against.", fix="Give --ratings FILE.")
    content = pd.concat([file.content for file in files]).groupby(level=0).first()
    evidence = AuditInputs(
        rated.questions, content, content[["group_id"]].assign(fact_choices=None)
    )
    audit = _audit(evidence, make_table("judgments", []), files, options, seed)
    unused = (f"Ratings set aside: {n:,} {reason}." for reason, n in rated.set_aside.items())
    audit = replace(audit, notes=(*rated.notes, *unused, *audit.notes))
    names = [Path(one).name for one in _listed(options["judgments"]) if _is_path(one)]
    title = f"Judges in {abbreviate_list(names, 3)}" if names else "Judges"
    return audit if out is None else write_audit(audit, title, out)


def _audit(
    evidence: AuditInputs,
    stored: pd.DataFrame,
    files: Sequence[JudgmentFile],
    options: AuditOptions,
    seed: int,
) -> Audit:
    tables = [stored, *(file.judgments for file in files)]
    rows = pd.concat([table.assign(file=n) for n, table in enumerate(tables)], ignore_index=True)
    _refuse_overlaps(rows)
    scale = options.get("judge_scale")
    found = run_audits(
        evidence,
        rows.assign(foreign=rows["file"] > 0),
        scale and (scale[0], scale[1]),
        options.get("versions"),
        seed,
    )
    notes = (*(note for file in files for note in file.notes), *found.notes)
    return Audit(diagnose(found), found.rows, found.panels, dict(found.set_aside), notes)


def _refuse_overlaps(rows: pd.DataFrame) -> None:
    cells = (
        rows.drop_duplicates([*_RUN, "item_id", "file"]) if rows["file"].nunique() > 1 else rows[:0]
    )
    if (twice := cells.duplicated([*_RUN, "item_id"])).any():
        first = cells[twice].iloc[0]
        raise InputError(
            f"Two sources hold scores of '{first['judge']}' under '{first['condition']}'.",
            f"item '{first['item_id']}'",
            "Give each file once, and give each run its own judge or condition.",
        )


def _layout(options: AuditOptions) -> Layout:
    given: dict[str, Any] = dict(options)
    check_keywords(given, AuditOptions)
    for name in ("scale", "judge_scale"):
        ends = given.get(name)
        if ends is not None and not (
            len(ends) == 2 and all(map(isfinite, ends)) and ends[0] < ends[1]
        ):
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} must run from low to high.", fix=f"Write --{flag} 1 5.")
    return layout_from(
        cast(Columns, {k: v for k, v in given.items() if k in Columns.__annotations__})
    )


def _read(
    options: AuditOptions, layout: Layout, questions: Mapping[str, QuestionAgreement]
) -> list[JudgmentFile]:
    own = JudgmentLayout(
        item=layout.item,
        question=layout.question,
        values=layout.values,
        missing=layout.missing,
        judge=options.get("judge"),
        scores=tuple(_listed(options.get("score"))),
        scale=options.get("judge_scale"),
    )
    words = {name: finding.answer_names for name, finding in questions.items()}
    return [
        read_judgments(Path(one).expanduser() if _is_path(one) else one, own, words)
        for one in _listed(options.get("judgments"))
    ]


def _is_path(given: object) -> bool:
    return isinstance(given, str | PathLike)


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if _is_path(given) or isinstance(given, pd.DataFrame) else list(given)
