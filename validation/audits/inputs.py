"""What judges are audited against: a study's tables, or a user's rating files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.files import expand_home
from venire._util.text import abbreviate_list, comparable, pluralize
from venire.readers.inputs import Data, LoadedInput
from venire.readers.item_rows import item_rows, read_item_file
from venire.readers.judgment_file import JudgmentFile
from venire.readers.options import RatingOptions
from venire.readers.ratings.answers import usual_spellings
from venire.readers.table.cells import series_column
from venire.study.study import Study
from venire.tables import CONTENT
from venire.tables.items import INPUT_COLUMNS, MODEL_COLUMNS
from venire.tables.judgments import TASKS
from venire.validation.agreement.question_agreement import QuestionAgreement, question_agreements
from venire.validation.agreement.rating_files import (
    AgreementResult,
    agreement_in_files,
    agreement_in_norms,
    holds_norms,
)
from venire.validation.audits.all_audits import AuditInputs
from venire.validation.audits.scales import Scale

_AREAS = {"under 1%": 0.01, "1% to 5%": 0.05, "over 5%": 1}  # of the image, changed by an edit


def study_audit_inputs(study: Study, by: Sequence[str], seed: int) -> AuditInputs:
    agreements = question_agreements(study)
    facets = {name: facet_labels(study, agreements, name) for name in by}
    if study.items["split"].nunique() > 1:
        facets["split"] = study.column("split")
    probes = study.tables["probes"].set_index("probe_id")
    area = pd.cut(probes["changed_area"], [-1, *_AREAS.values()], labels=list(_AREAS))
    probes = probes.assign(area=area, **{"edit and size": probes["edit"] + ", " + probes["size"]})
    splits = ("edit", "size", "edit and size", "area", "source", "split")
    probes = probes[["group_id", *(s for s in splits if s == "edit" or probes[s].nunique() > 1)]]
    questions = {
        name: replace(found, facets={**found.facets, **facets}, seed=seed)
        for name, found in agreements.items()
    }
    content = {name: study.tables[name].set_index(table.id) for name, table in CONTENT.items()}
    groups = {task: content[name]["group_id"] for task, name in TASKS.items()}
    return AuditInputs(questions, probes, content["triplets"], groups, content["items"])


def facet_labels(study: Study, agreements: dict[str, QuestionAgreement], name: str) -> pd.Series:
    """A column of the items, or a question, whose mean over the pools is rounded."""
    ordered = [question for question, one in agreements.items() if one.answers.level != "nominal"]
    if name in ordered:
        return agreements[name].means.mean(axis=1).round().add(0).map("{:g}".format)
    columns = [column for column in study.items.columns if column not in ("item_id", "image")]
    if name not in columns:
        fix = did_you_mean(name, [*columns, *ordered])
        raise InputError(f"The items have no column or question '{name}' (--by).", fix=fix)
    return study.column(name)


def rated_questions(
    inputs: Sequence[LoadedInput], options: RatingOptions, scale: Scale | None, seed: int
) -> AgreementResult:
    """The agreement in these rating files, or in one file of norms."""
    if not inputs:
        return AgreementResult({}, {}, ())
    if holds_norms(inputs, options):
        return agreement_in_norms(inputs[0], options, scale, seed)
    return agreement_in_files(inputs, options, scale, seed)


def file_audit_inputs(
    rated: AgreementResult, files: Sequence[JudgmentFile], items: pd.DataFrame
) -> AuditInputs:
    """The inputs without a study, where only the judgments describe probes and triplets."""
    questions = dict(rated.questions)
    for name, one in questions.items() if "group" in items else ():
        if one.answers.groups is None:
            questions[name] = replace(one, answers=replace(one.answers, groups=items["group"]))
    content = pd.concat([file.content for file in files]).groupby(level=0).first()
    rated_groups = next((one.answers.groups for one in questions.values()), None)
    groups = dict.fromkeys(TASKS, content["group_id"]) | {"rating": rated_groups}
    triplets = content[["group_id"]].assign(fact_choices=None)
    return AuditInputs(questions, content, triplets, groups, items)


def described_items(data: Data | None, rated: AgreementResult) -> tuple[pd.DataFrame, list[str]]:
    """By id, the responses, models and groups in the file that --items names; and notes."""
    if data is None:
        return pd.DataFrame(), []
    if isinstance(data, pd.DataFrame):
        name, records = "the items", data.rename(columns=str).to_dict("records")
        rows = item_rows(records, {}, (), name, lambda n: f"the items, row {n + 1}")
    else:
        name, rows = Path(data).name, read_item_file(expand_home(data), {})
    items = rows.cells.filter(
        ["id", "group", "category", "variant", "response_a", "response_b", *MODEL_COLUMNS]
    )
    if "group" not in items and len(rows.cells.filter(INPUT_COLUMNS).columns):
        given = rows.cells.reindex(columns=INPUT_COLUMNS, fill_value="")
        items["group"] = given["image"].mask(given["image"].eq(""), given["prompt"].map(comparable))
    if "id" not in items or len(items.columns) < 2:
        fix = "Give it `id`, and any of group, model, model_a, model_b, response_a and response_b."
        raise InputError("This file does not describe the items (--items).", name, fix)
    items = items.replace("", None).drop_duplicates()
    if (again := items["id"].duplicated()).any():
        what = f"The item '{items['id'][again].iloc[0]}' is described twice, differently."
        raise InputError(what, rows.where(items.index[again][0]), "Keep one of its rows.")
    ids = {
        item for one in rated.questions.values() for item in one.answers.ratings["item_id"].unique()
    }
    absent = sorted(ids - set(items["id"]))
    if absent and len(absent) == len(ids):
        what = f"It describes none of the rated items, such as {abbreviate_list(absent, 3)}."
        raise InputError(what, name, "Use the same ids in both files.")
    note = f"{name} lacks {pluralize(len(absent), 'rated item')}: {abbreviate_list(absent, 3)}."
    return items.set_index("id"), [note] * bool(absent)


def join_judgments(
    stored: pd.DataFrame, files: Sequence[JudgmentFile]
) -> tuple[pd.DataFrame, list[str]]:
    """One table, in which the files' rows are `foreign`, and notes. No two sources may overlap."""
    tables = [stored, *(file.judgments for file in files)]
    rows = pd.concat([table.assign(file=n) for n, table in enumerate(tables)], ignore_index=True)
    notes: list[str] = []
    if files:
        judges, notes = usual_spellings(series_column(rows["judge"]), "judge")
        rows["judge"] = pd.Series(judges, dtype="str")
    key = ["judge", "condition", "question", "item_id", "side"]
    rows["side"] = rows["order"].where(rows["task"].eq("rating"))  # a file may hold one order
    distinct = rows.drop_duplicates([*key, "file"]) if rows["file"].nunique() > 1 else rows[:0]
    if (twice := distinct.duplicated(key)).any():
        first = distinct[twice].iloc[0]
        raise InputError(
            f"Two sources hold scores of '{first['judge']}' under '{first['condition']}'.",
            f"item '{first['item_id']}'",
            "Give each file once, and give each run its own judge or condition.",
        )
    return rows.drop(columns="side").assign(foreign=rows["file"] > 0), notes
