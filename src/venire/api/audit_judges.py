"""The steps of `audit`, for a spec or release and for plain files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.errors import InputError
from venire._util.text import abbreviate_list, count_reason
from venire.api.audit import AuditOptions, JudgedFiles
from venire.cards.audit.page import write_audit
from venire.readers.inputs import LoadedInput, as_list, check_selection, load_inputs, parse_inputs
from venire.readers.judgment_file import JudgmentFile, load_judgments, read_judgments
from venire.readers.options import JudgmentOptions, RatingOptions
from venire.study.eval_target import OWN_RUN, EvalTarget
from venire.study.judgment_status import no_judgments, stale_notes
from venire.tables import make_table
from venire.validation.agreement.question_agreement import QuestionAgreement
from venire.validation.agreement.rating_files import AgreementResult
from venire.validation.audits.all_audits import AuditInputs, run_audits
from venire.validation.audits.audit import Audit
from venire.validation.audits.diagnosis import diagnose
from venire.validation.audits.inputs import (
    described_items,
    file_audit_inputs,
    join_judgments,
    rated_questions,
    study_audit_inputs,
)
from venire.validation.audits.panel import EPSILON
from venire.validation.audits.scales import Scale

_FOR_RATING_FILES = (
    *("ratings", "items", "level", "scale"),
    *("rater", "pool", "cluster", "shape", "sheet"),
)


class Keywords:
    """The keywords of `audit`, checked and sorted into their groups."""

    def __init__(self, given: Mapping[str, Any], own: type[JudgedFiles] = AuditOptions) -> None:
        groups = (own, RatingOptions, JudgmentOptions)
        own.from_keywords(given, *groups)
        self.audit = AuditOptions.from_keywords(given, *groups)
        self.ratings = RatingOptions.from_keywords(given, *groups)
        self.judgments = JudgmentOptions.from_keywords(given, *groups)

    @cached_property
    def rating_files(self) -> list[LoadedInput]:
        return load_inputs(parse_inputs(self.audit.ratings), self.ratings)

    @cached_property
    def judgment_files(self) -> list[LoadedInput]:
        return load_judgments(as_list(self.audit.judgments), self.judgments)

    def check_selection(self) -> None:
        check_selection([*self.rating_files, *self.judgment_files], self.ratings)

    def check_for_target(self, given: Mapping[str, Any]) -> None:
        for name in _FOR_RATING_FILES:
            if given.get(name) is not None:
                raise InputError(
                    f"--{name} is for rating files, and a spec or release has its own ratings.",
                    fix=f"Leave out --{name}, or the spec or release.",
                )
        self.check_selection()

    @property
    def judge_scale(self) -> Scale | None:
        ends = self.judgments.judge_scale
        return ends and (ends[0], ends[1])  # it may have come as a list

    def read_judgments(self, questions: Mapping[str, QuestionAgreement]) -> list[JudgmentFile]:
        words = {name: question.answer_names for name, question in questions.items()}
        return [read_judgments(one, self.judgments, words) for one in self.judgment_files]


def audit_target(target: EvalTarget, keywords: Mapping[str, Any], seed: int | None) -> Audit:
    """Audit what `venire judge` stored and what a release ships, beside any files given."""
    options = Keywords(keywords)
    options.check_for_target(keywords)
    study = target.study
    seed = study.spec.seed if seed is None else seed
    inputs = study_audit_inputs(study, options.ratings.by, seed)
    files = options.read_judgments(inputs.questions)
    files = [replace(one, judgments=target.apart_from_baselines(one.judgments)) for one in files]
    made = target.stored_judgments()
    stored = made.current
    if stored.empty and not files:
        raise no_judgments(made.stale)
    audit = _audit(inputs, stored, files, options, seed)
    changed = {"of content that has changed since": made.left_out} if made.left_out else {}
    set_aside = audit.set_aside | changed
    judges = {
        judge for one in (stored, *(file.judgments for file in files)) for judge in one["judge"]
    }
    renamed = [
        f"'{name}' is kept apart from the release's baseline of that name."
        for name in sorted(judges - target.baselines)
        if name.endswith(OWN_RUN)
    ]
    setups = make_table("judgments", stored).groupby(["judge", "condition", "question"])["setup"]
    mixed = [
        f"'{name}' mixes runs with other models, wordings or settings. Judge again with --name."
        for name in dict.fromkeys(key[0] for key, own in setups if own.nunique() > 1)
    ]
    audit = replace(audit, notes=(*renamed, *mixed, *stale_notes(made.stale), *audit.notes))
    return replace(audit, set_aside=set_aside, simulated=study.simulated and bool(audit.panels))


def report_on_target(audit: Audit, target: EvalTarget) -> Audit:
    spec = target.study.spec
    return write_audit(
        audit, f"Judges on {spec.card.title or spec.name} {spec.version}", target.reports
    )


def notes_on_ratings_set_aside(rated: AgreementResult) -> list[str]:
    return [f"Ratings set aside: {count_reason(n, why)}." for why, n in rated.set_aside.items()]


def audit_files(
    out: Path | None, keywords: Mapping[str, Any], seed: int, for_summary: bool = False
) -> Audit:
    """Audit judgments against rating files. The report is written only if `out` is given."""
    options = Keywords(keywords)
    if not (judgments := as_list(options.audit.judgments)):
        raise InputError(
            "There is nothing to audit.",
            fix="Name a spec or a release, or give --ratings FILE and --judgments FILE.",
        )
    options.check_selection()
    ratings = options.rating_files
    rated = rated_questions(ratings, options.ratings, options.audit.scale, seed)
    files = options.read_judgments(rated.questions)
    if not ratings and all(file.judgments["task"].eq("rating").all() for file in files):
        raise InputError("There are no ratings to audit against.", fix="Give --ratings FILE.")
    items, lacking = described_items(options.audit.items, rated)
    inputs, stored = file_audit_inputs(rated, files, items), make_table("judgments", [])
    audit = _audit(inputs, stored, files, options, seed, for_summary)
    notes = (*rated.notes, *lacking, *notes_on_ratings_set_aside(rated), *audit.notes)
    read = f"{rated.read} {audit.read}".strip()
    audit = replace(audit, notes=notes, read=read, ratings_set_aside=rated.set_aside)
    names = [Path(one).name for one in judgments if not isinstance(one, pd.DataFrame)]
    title = f"Judges in {abbreviate_list(names, 3)}" if names else "Judges"
    return audit if out is None else write_audit(audit, title, out)


def _audit(
    inputs: AuditInputs,
    stored: pd.DataFrame,
    files: Sequence[JudgmentFile],
    options: Keywords,
    seed: int,
    for_summary: bool = False,
) -> Audit:
    epsilon = EPSILON if options.audit.epsilon is None else options.audit.epsilon
    judgments, respelled = join_judgments(stored, files)
    found = run_audits(
        inputs, judgments, options.judge_scale, options.audit.versions, seed, epsilon, for_summary
    )
    notes = (*(note for file in files for note in file.notes), *respelled, *found.notes)
    set_aside = sum((Counter(file.set_aside) for file in files), Counter(found.set_aside))
    read = " ".join(file.summary.line for file in files)
    remarks = {} if found.summary_only else diagnose(found)
    return Audit(remarks, found.rows, found.panels, dict(set_aside), notes, read=read)
