"""Imports files, or the answers that a back end has fetched: all of them, or none."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from venire._util.display import displayed
from venire._util.errors import InputError
from venire.annotation.assignments.renames import apply_corrected_ids, corrected_ids
from venire.annotation.assignments.round_state import check_round, round_notes
from venire.annotation.assignments.tasks import record_answered
from venire.annotation.backend import RoundAnswers
from venire.annotation.erasure.imports import store_originals, without_erased
from venire.annotation.erasure.raw_files import RATER_OPTIONS
from venire.annotation.importing.append import append_norms, append_ratings
from venire.annotation.importing.authorization import (
    authorize_rows,
    notes_on_former_members,
    record_rated,
)
from venire.annotation.importing.background import (
    background_in,
    import_background,
    notes_on_unread_background,
)
from venire.annotation.importing.duplicate_raters import notes_on_public_ids, notes_on_shared_raters
from venire.annotation.importing.import_counts import record_export_counts, record_table_counts
from venire.annotation.importing.matching import (
    Problems,
    from_export,
    match_rows,
    notes_on_dropped_questions,
)
from venire.readers.inputs import LoadedInput, RatingInput, check_selection, load_inputs
from venire.readers.options import RatingOptions
from venire.readers.ratings.label_studio_json import is_task
from venire.readers.ratings.load import read_ratings
from venire.readers.ratings.norms import is_norms, read_norms
from venire.readers.ratings.rating_file import RatingFile, combine
from venire.readers.table.csv_writer import write_csv
from venire.readers.table.records import Records
from venire.specs.loader import SpecFile
from venire.specs.spec import Spec
from venire.study.background import record_background
from venire.study.build_state import built_items, known_versions, record_versions
from venire.study.item_versions import shown_now
from venire.workspace.erased import ErasedIds
from venire.workspace.pseudonyms import (
    RATER_KEY,
    assign_pseudonyms,
    normalize_rater_id,
    people_by_pseudonym,
)
from venire.workspace.records.annotation import CONSENTS, TASKS, ImportRecord
from venire.workspace.store import Workspace

_COUNTS = ("added", "already_there", "stale", "overwritten", "replaced", "partial")


@displayed
@dataclass(frozen=True)
class ImportResult:
    """How many rows an import added, and how many it left out."""

    table: str  # "ratings", "norms", or "background", whose rows are raters
    round: str  # several are joined by commas
    added: int
    already_there: int
    stale: int  # of those added: kept, but of an earlier version of their item
    set_aside: dict[str, int]  # by reason
    notes: tuple[str, ...]
    overwritten: int = 0  # of those added: kept, but edited by someone else
    replaced: int = 0  # earlier answers that their rater has changed
    partial: int = 0  # annotations that leave a question out; their other answers count
    read: str = ""  # one line on how many ratings the files hold, and in which columns


def with_spec_questions(options: RatingOptions, file: SpecFile) -> RatingOptions:
    words = {name: question.words for name, question in file.spec.questions.items()}
    free_text = tuple(name for name in words if file.spec.questions[name].free_text)
    background = tuple(file.spec.annotation.background)
    return replace(
        options, questions=tuple(words), words=words, free_text=free_text, background=background
    )


def import_files(
    file: SpecFile,
    workspace: Workspace,
    inputs: Sequence[RatingInput],
    options: RatingOptions,
    round_name: str,
    only_background: bool = False,
) -> ImportResult:
    options = with_spec_questions(options, file)
    loaded = load_inputs(inputs, options)
    check_selection(loaded, options)
    if only_background:
        added, set_aside, notes = import_background(file.spec, workspace, loaded, options)
        return ImportResult("background", round_name, added, 0, 0, set_aside, notes)
    kinds = {is_norms(one, options) for one in loaded}
    if len(kinds) > 1:
        fix = "Import the norms and the ratings one after the other."
        raise InputError("Some of these files hold norms, and others single ratings.", fix=fix)
    if True in kinds:
        parsed = combine([read_norms(one, options) for one in loaded])
    else:
        parsed = read_ratings(loaded, options)
    originals = {"/".join(one.path.resolve().parts[-2:]): one.raw for one in loaded if one.path}
    with workspace.transaction():
        imported = _import_rows(file, workspace, parsed, round_name, originals, options)
        if from_export(parsed.rows).any():
            _record_answered_tasks(workspace, [one.selection(options)[0] for one in loaded])
    write_rater_key(workspace)
    notes = (*imported.notes, *notes_on_unread_background(loaded, options, parsed))
    return replace(imported, read=parsed.summary.line, notes=notes)


def import_answers(
    file: SpecFile, workspace: Workspace, fetched: Sequence[RoundAnswers]
) -> ImportResult:
    """Import these rounds in one transaction, and sum their counts."""
    results, tasks = [], workspace.records(TASKS)
    with workspace.transaction():
        for answers in fetched:
            blank = {name: "" for name in ("pool", "flag") if name not in answers.ratings.rows}
            # Marked like an export's, the rows are authorized, and faulty ones are set aside.
            parsed = answers.ratings.assign(label_studio=True, **blank)
            results.append(
                _import_rows(file, workspace, parsed, answers.round, {}, RatingOptions(), answers)
            )
            _record_people(file, workspace, answers)
            record_answered(workspace, {key: () for key in answers.closed if key in tasks})
    if workspace.writing:
        write_rater_key(workspace)
    return sum_results(results, [note for answers in fetched for note in answers.notes])


def sum_results(results: Sequence[ImportResult], more_notes: Sequence[str] = ()) -> ImportResult:
    notes = [*(note for result in results for note in result.notes), *more_notes]
    return ImportResult(
        table="ratings",
        round=", ".join(dict.fromkeys(result.round for result in results)),
        set_aside=dict(sum((Counter(result.set_aside) for result in results), Counter[str]())),
        notes=tuple(dict.fromkeys(notes)),
        read="",
        **{name: sum(getattr(result, name) for result in results) for name in _COUNTS},
    )


def _import_rows(
    file: SpecFile,
    workspace: Workspace,
    parsed: RatingFile,
    round_name: str,
    raw_files: Mapping[str, bytes],
    options: RatingOptions,
    pulled: RoundAnswers | None = None,
) -> ImportResult:
    """Import what was read from these files, or what was `pulled`."""
    spec = file.spec
    check_round(round_name)
    items, tasks = built_items(file, workspace), workspace.records(TASKS)
    with workspace.transaction():
        record_versions(spec, items, workspace)
        apply_corrected_ids(spec, workspace)
        problems = Problems(parsed)
        rows = match_rows(spec, known_versions(workspace), tasks, round_name, problems)
        rows = _with_corrected_ids(spec, rows.assign(status="ok", simulated=False))
        pools = sorted(set(rows["pool"]))
        rows, erased = without_erased(rows, workspace, problems)
        notes = [*parsed.notes, *notes_on_dropped_questions(spec, tasks, rows)]
        if pulled and pulled.authenticated:
            record_rated(workspace, rows)
            notes += notes_on_former_members(spec, rows)
        elif (exported := from_export(rows)).any():
            kept, more = authorize_rows(spec, workspace, tasks, rows[exported], problems)
            kept = kept.assign(status=kept["flag"].astype("str").replace("", "ok"))
            # Only now is an account that has just a number known as its slot's owner.
            kept, erased_owners = without_erased(kept, workspace, problems)
            rows = pd.concat([rows[~exported], kept])
            notes += more
            erased += erased_owners
        record_background(workspace, background_in(spec, rows, problems))
        append = append_norms if "mean" in rows else append_ratings
        appended = append(spec, workspace, rows, problems)
        set_aside = dict(Counter(parsed.set_aside) + problems.set_aside)
        if pulled:
            record = ImportRecord(dict(pulled.originals), pools, {})
            source = f"{pulled.source} {round_name}".strip()
            record_export_counts(workspace, parsed.rows, rows, record, set_aside, source)
        elif erased or len(appended.added) or appended.already_there:
            given = {name: value for name in RATER_OPTIONS if (value := getattr(options, name))}
            record = store_originals(raw_files, ImportRecord({}, pools, given), erased, workspace)
            if from_export(parsed.rows).any():
                record_export_counts(workspace, parsed.rows, rows, record, set_aside, None)
            else:
                record_table_counts(workspace, rows, record, set_aside, not appended.added.empty)
        else:
            raise _nothing_counts(problems)

    rounds = sorted(set(rows["round"])) or [round_name]
    notes += [f"The first {why} is {example}" for why, example in problems.examples.items()]
    notes += [note for name in rounds for note in round_notes(spec, name)]
    notes += notes_on_public_ids(rows, workspace) + notes_on_shared_raters(workspace)
    if appended.outdated:
        notes.append(
            f"Answers here that a corrected sheet has replaced: {appended.outdated:,}. The "
            "correction still counts."
        )
    added = appended.added
    return ImportResult(
        table=appended.table,
        round=", ".join(rounds),
        added=len(added),
        already_there=appended.already_there,
        stale=int((shown_now(spec, items, added) != added["shown"]).sum()),
        set_aside=set_aside,
        notes=tuple(notes),
        overwritten=int(added["status"].eq("overwritten").sum()),
        replaced=appended.replaced,
        partial=_count_partial(spec, rows),
    )


def _with_corrected_ids(spec: Spec, rows: pd.DataFrame) -> pd.DataFrame:
    if "rater" not in rows or not (corrected := corrected_ids(spec)):
        return rows
    people = zip(rows["pool"], rows["rater"], strict=True)
    return rows.assign(
        rater=[corrected.get((p, normalize_rater_id(who)), who) for p, who in people]
    )


def _record_people(file: SpecFile, workspace: Workspace, answers: RoundAnswers) -> None:
    corrected, erased = corrected_ids(file.spec), ErasedIds(workspace)
    consents = {
        (who[0], corrected.get(who, who[1])): one
        for who, one in answers.consents.items()
        if not erased(*who)
    }
    assign_pseudonyms(workspace, consents)  # so that one who has not rated can be excluded
    workspace.put_records(
        CONSENTS, {json.dumps([*who, answers.round]): one for who, one in consents.items()}
    )
    given = ((who, own) for who, own in answers.background.items() if not erased(*who))
    record_background(workspace, {(who[0], corrected.get(who, who[1])): own for who, own in given})


def _record_answered_tasks(workspace: Workspace, loaded: Sequence[LoadedInput]) -> None:
    """A skip or an empty submission gives no row, but its task will not be shown again."""
    if known := workspace.records(TASKS):
        exports = [one.content.objects for one in loaded if isinstance(one.content, Records)]
        tasks = (task for export in exports for task in export if is_task(task))
        keys = (str(task["data"].get("item")) for task in tasks if task.get("annotations"))
        record_answered(workspace, {key: () for key in keys if key in known})


def write_rater_key(workspace: Workspace) -> None:
    people = sorted((alias, *one) for alias, one in people_by_pseudonym(workspace).items())
    if people or (workspace.root / RATER_KEY).exists():
        key = pd.DataFrame(people, columns=["pseudonym", "pool", "rater"])
        write_csv(key, workspace.root / RATER_KEY)


def _count_partial(spec: Spec, rows: pd.DataFrame) -> int:
    """The annotations in exports that leave out a required question."""
    rows = rows[from_export(rows) & rows["question"].isin([*spec.required_questions])]
    if rows.empty:
        return 0
    answers = rows.groupby(["item", "pool", "rater"], observed=True).size()
    return int(answers.lt(rows["question"].nunique()).sum())


def _nothing_counts(problems: Problems) -> InputError:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in problems.set_aside.items())
    return InputError(
        f"None of these answers can be imported: {reasons}.",
        next(iter(problems.examples.values()), None),
        "Check that the export is this study's. If it knows raters by user id and `members` by "
        "email, save the server's /api/users/ beside it as users.json.",
    )
