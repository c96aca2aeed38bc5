"""The steps of `estimate`, for a spec or release and for plain files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.api.audit import JudgedFiles
from venire.api.audit_judges import Keywords, notes_on_ratings_set_aside
from venire.readers.columns import ColumnMap
from venire.readers.inputs import LoadedInput
from venire.readers.judgment_file import JudgmentFile
from venire.study.eval_target import EvalTarget
from venire.study.judgment_status import no_judgments, stale_notes
from venire.tables import make_table
from venire.validation.agreement.question_agreement import question_agreements
from venire.validation.audits.inputs import (
    described_items,
    facet_labels,
    join_judgments,
    rated_questions,
)
from venire.validation.audits.pool_means import PoolMeans, estimate_means


def estimate_target(target: EvalTarget, keywords: Mapping[str, Any]) -> PoolMeans:
    options, study = Keywords(keywords, JudgedFiles), target.study
    options.check_for_target(keywords)
    questions = question_agreements(study)
    files = options.read_judgments(questions)
    files = [replace(one, judgments=target.apart_from_baselines(one.judgments)) for one in files]
    stored = target.stored_judgments()
    judgments, notes = join_judgments(stored.current, files)
    if judgments.empty:
        raise no_judgments(stored.stale)
    notes += stale_notes(stored.stale)
    known = judgments["item_id"].isin(study.items["item_id"]) | judgments["task"].ne("rating")
    notes += [f"Left out {(~known).sum():,} judgments of unknown items."] * (not known.all())
    # Not by a question: the unrated items have no answer to it.
    labels = {name: facet_labels(study, {}, name) for name in options.ratings.by}
    found = estimate_means(
        questions, judgments[known], labels, study.column("group_id"), options.judge_scale
    )
    return replace(_with_reading(found, files, "", notes), simulated=study.simulated)


def estimate_files(keywords: Mapping[str, Any]) -> PoolMeans:
    options = Keywords(keywords, JudgedFiles)
    if not (options.rating_files and options.judgment_files):
        fix = "Name a spec or a release, or give --ratings FILE and --judgments FILE."
        raise InputError("An estimate needs ratings and judgments.", fix=fix)
    options.check_selection()
    columns = replace(options.ratings, by=(), cluster=None)  # which may stand in any of the files
    rated = rated_questions(options.rating_files, columns, options.audit.scale, 0)
    files = options.read_judgments(rated.questions)
    judgments, notes = join_judgments(make_table("judgments", []), files)
    items, lacking = described_items(options.audit.items, rated)
    ids = pd.Index(judgments["item_id"].unique())
    labels = {name: _labels(name, "by", ids, items, options) for name in options.ratings.by}
    cluster = options.ratings.cluster
    groups = _labels(cluster, "cluster", ids, items, options) if cluster else items.get("group")
    found = estimate_means(rated.questions, judgments, labels, groups, options.judge_scale)
    aside = notes_on_ratings_set_aside(rated)
    return _with_reading(found, files, rated.read, [*rated.notes, *lacking, *aside, *notes])


def _labels(
    name: str, flag: str, ids: pd.Index, items: pd.DataFrame, options: Keywords
) -> pd.Series:
    """Each judged item's cell in this column, from whichever file has it."""
    sources = [items[name]] if name in items else []
    for files, item in (
        (options.judgment_files, options.judgments.judgment_item or options.judgments.item),
        (options.rating_files, options.ratings.item),
    ):
        sources += [_column(one.selection(options.ratings)[0], name, item) for one in files]
    known = (
        pd.concat(sources)
        .dropna()
        .reset_index()
        .set_axis(["item", "label"], axis=1)
        .drop_duplicates()
    )
    if len(twice := known["item"][known["item"].duplicated()]):
        raise InputError(
            f"The item '{twice.iloc[0]}' has more than one {name} (--{flag}).", fix="Give it one."
        )
    labels: pd.Series = known.set_index("item")["label"].reindex(ids)
    if absent := list(ids[labels.isna()]):
        what = f"{len(absent):,} judged items have no {name} (--{flag})"
        fix = f"Unrated items need one too. Add the column '{name}' to the judgments, or --items."
        raise InputError(f"{what}: {abbreviate_list(absent, 3)}.", fix=fix)
    return labels


def _column(loaded: LoadedInput, name: str, item: str | None) -> pd.Series:
    table, columns = loaded.table, ColumnMap(loaded.table)
    named = [table.column(part) for part in columns.split(item)] if item else []
    ids = named if named and all(named) else [columns.likeliest("item")]
    headers = {"item": ids, "label": [table.column(part) for part in columns.split(name)]}
    if not all(map(all, headers.values())):
        return pd.Series(dtype="str")
    texts = ColumnMap(table, {role: tuple(map(str, own)) for role, own in headers.items()}).texts()
    return pd.Series(texts["label"], list(texts["item"]), "str").replace("", None)


def _with_reading(
    found: PoolMeans, files: Sequence[JudgmentFile], read: str, notes: Sequence[str]
) -> PoolMeans:
    lines = " ".join([read, *(file.summary.line for file in files)]).strip()
    return replace(
        found, read=lines, notes=[*notes, *(n for f in files for n in f.notes), *found.notes]
    )
