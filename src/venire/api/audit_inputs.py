"""What judges are audited against: a study's tables, or a person's rating files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire.api.file_agreement import ONLY_POOL, AgreementResult, agreement_in_files
from venire.readers.ratings import Layout, RatingInput, is_norms, read_norms
from venire.study.study import Study
from venire.validation.agreement.pools import QuestionData, agreement
from venire.validation.agreement.questions import QuestionAgreement, question_agreements
from venire.validation.audits.all_audits import AuditInputs
from venire.validation.audits.scales import Scale

_AREAS = {"under 1%": 0.01, "1% to 5%": 0.05, "over 5%": 1}  # of the image, changed by an edit


def evidence_in_study(study: Study, by: Sequence[str], seed: int | None) -> AuditInputs:
    findings = question_agreements(study)
    facets = {name: _facet(study, findings, name) for name in by}
    if study.items["split"].nunique() > 1:
        facets["split"] = study.column("split")
    seed = study.spec.seed if seed is None else seed
    probes = study.tables["probes"].set_index("probe_id")
    area = pd.cut(probes["changed_area"], [-1, *_AREAS.values()], labels=list(_AREAS))
    probes = probes.assign(area=area, **{"edit and size": probes["edit"] + ", " + probes["size"]})
    splits = ("edit", "size", "edit and size", "area", "source", "split")
    return AuditInputs(
        {
            name: replace(f, facets={**f.facets, **facets}, seed=seed)
            for name, f in findings.items()
        },
        probes[["group_id", *(s for s in splits if s == "edit" or probes[s].nunique() > 1)]],
        study.tables["triplets"].set_index("triplet_id"),
    )


def _facet(study: Study, findings: dict[str, QuestionAgreement], name: str) -> pd.Series:
    """A column of the items, or a question, whose mean over the pools is rounded."""
    ordered = [question for question, found in findings.items() if found.answers.level != "nominal"]
    if name in ordered:
        return findings[name].means.mean(axis=1).round().add(0).map("{:g}".format)
    columns = [column for column in study.items.columns if column not in ("item_id", "image")]
    if name not in columns:
        fix = did_you_mean(name, [*columns, *ordered])
        raise InputError(f"The items have no column or question '{name}' (--by).", fix=fix)
    return study.column(name)


def evidence_in_files(
    sources: Sequence[RatingInput],
    layout: Layout,
    level: str | None,
    scale: Scale | None,
    seed: int,
) -> AgreementResult:
    if not sources:
        return AgreementResult({}, {}, ())
    path = sources[0].data
    if len(sources) > 1 or not isinstance(path, Path) or not _holds_norms(path, layout):
        return agreement_in_files(sources, layout, level, scale, seed)
    read = read_norms(path, replace(layout, pool_name=sources[0].pool or layout.pool_name))
    rows = read.rows.astype(dict.fromkeys(read.rows.select_dtypes("category").columns, "str"))
    rows = rows.rename(columns={"item": "item_id"}).replace({"pool": {"": ONLY_POOL}})
    labels = rows.drop_duplicates("item_id").set_index("item_id").replace("", None)
    facets = {name: labels[name] for name in (*layout.by, "category", "variant") if name in labels}
    nobody = pd.DataFrame({"item_id": [], "pool": [], "value": []})
    questions = {}
    for name, norms in rows.groupby("question", sort=False):
        answers = QuestionData(nobody, "interval", norms, labels.get("cluster"), scale)
        questions[str(name)] = QuestionAgreement(
            answers, agreement(answers, seed=seed), facets, seed=seed
        )
    return AgreementResult(questions, read.set_aside, read.notes)


def _holds_norms(path: Path, layout: Layout) -> bool:
    try:
        return is_norms(path, layout)
    except InputError:  # no plain table: the reader of ratings knows more forms, or says why not
        return False
