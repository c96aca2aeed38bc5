"""Imports files, or the answers that a back end has fetched: all of them, or none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from venire._util.errors import InputError
from venire.annotation.assignments.round_state import check_round, round_notes
from venire.annotation.assignments.tasks import record_answered
from venire.annotation.backend import RoundAnswers
from venire.annotation.importing.append import append_norms, append_ratings
from venire.annotation.importing.authorization import authorize_rows
from venire.annotation.importing.duplicate_raters import notes_on_public_ids, notes_on_shared_raters
from venire.annotation.importing.import_counts import record_export_counts, record_table_counts
from venire.annotation.importing.matching import Problems, from_export, match_rows
from venire.readers.inputs import LoadedInput, RatingInput, check_selection, load_inputs
from venire.readers.options import RatingOptions
from venire.readers.ratings.label_studio_json import is_task
from venire.readers.ratings.load import read_ratings
from venire.readers.ratings.norms import is_norms, read_norms
from venire.readers.ratings.rating_file import RatingFile, combine
from venire.readers.table.csv_writer import write_csv
from venire.readers.table.records import Records
from venire.specs.loader import SpecFile
from venire.study.build_state import built_items, known_versions, record_versions
from venire.study.item_versions import shown_now
from venire.workspace.pseudonyms import RATER_KEY, people_by_pseudonym
from venire.workspace.records.annotation import TASKS
from venire.workspace.store import Workspace

_COUNTS = ("added", "already_there", "stale", "overwritten", "replaced", "partial")


@dataclass(frozen=True)
class ImportResult:
    """How many rows an import added, and how many it left out."""

    table: str  # "ratings" or "norms"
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
    return replace(options, questions=tuple(words), words=words, free_text=free_text)


def import_files(
    file: SpecFile,
    workspace: Workspace,
    inputs: Sequence[RatingInput],
    options: RatingOptions,
    round_name: str,
) -> ImportResult:
    options = with_spec_questions(options, file)
    loaded = load_inputs(inputs, options)
    check_selection(loaded, options)
    kinds = {is_norms(one, options) for one in loaded}
    if len(kinds) > 1:
        fix = "Import the norms and the ratings one after the other."
        raise InputError("Some of these files hold norms, and others single ratings.", fix=fix)
    if True in kinds:
        parsed = combine([read_norms(one, options) for one in loaded])
    else:
        parsed = read_ratings(loaded, options)
    originals = {
        "/".join(one.path.resolve().parts[-2:]): workspace.put(one.raw)
        for one in loaded
        if one.path
    }
    with workspace.transaction():
        imported = _import_rows(file, workspace, parsed, round_name, originals)
        if from_export(parsed.rows).any():
            _record_answered_tasks(workspace, [one.selection(options)[0] for one in loaded])
    write_rater_key(workspace)
    return replace(imported, read=parsed.summary.line)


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
                _import_rows(file, workspace, parsed, answers.round, answers.originals, pulled=True)
            )
            record_answered(workspace, {key: () for key in answers.closed if key in tasks})
    if workspace.writing:
        write_rater_key(workspace)
    notes = [note for result in results for note in result.notes]
    notes += [note for answers in fetched for note in answers.notes]
    return ImportResult(
        table="ratings",
        round=", ".join(result.round for result in results),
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
    originals: dict[str, str],
    *,
    pulled: bool = False,
) -> ImportResult:
    """Import what was read. `originals` gives the stored raw files' hashes by their names."""
    spec = file.spec
    check_round(round_name)
    items, tasks = built_items(file, workspace), workspace.records(TASKS)
    with workspace.transaction():
        record_versions(spec, items, workspace)
        problems, notes = Problems(parsed), list(parsed.notes)
        rows = match_rows(spec, known_versions(workspace), tasks, round_name, problems)
        rows = rows.assign(status="ok", simulated=False)
        if (exported := from_export(rows)).any():
            kept, more = authorize_rows(spec, workspace, tasks, rows[exported], problems)
            kept = kept.assign(status=kept["flag"].astype("str").replace("", "ok"))
            rows, notes = pd.concat([rows[~exported], kept]), notes + more
        append = append_norms if "mean" in rows else append_ratings
        appended = append(spec, workspace, rows, problems)
        set_aside = dict(Counter(parsed.set_aside) + problems.set_aside)
        if not (pulled or len(appended.added) or appended.already_there):
            raise _nothing_counts(problems)
        if pulled or from_export(parsed.rows).any():
            whole = round_name if pulled else None
            record_export_counts(workspace, parsed.rows, rows, originals, set_aside, whole)
        else:
            record_table_counts(workspace, rows, originals, set_aside, not appended.added.empty)

    rounds = sorted(set(rows["round"])) or [round_name]
    notes += [f"The first {why} is {example}" for why, example in problems.examples.items()]
    notes += [note for name in rounds for note in round_notes(spec, name)]
    notes += notes_on_public_ids(rows, workspace) + notes_on_shared_raters(workspace)
    stale = shown_now(spec, items, appended.added) != appended.added["shown"]
    return ImportResult(
        appended.table,
        ", ".join(rounds),
        len(appended.added),
        appended.already_there,
        int(stale.sum()),
        set_aside,
        tuple(notes),
        int(appended.added["status"].eq("overwritten").sum()),
        appended.replaced,
        _count_partial(rows[from_export(rows) & rows["question"].isin([*spec.required_questions])]),
    )


def _record_answered_tasks(workspace: Workspace, loaded: Sequence[LoadedInput]) -> None:
    """A skip or an empty submission gives no row, but its task will not be shown again."""
    if known := workspace.records(TASKS):
        exports = [one.content.objects for one in loaded if isinstance(one.content, Records)]
        tasks = (task for export in exports for task in export if is_task(task))
        keys = (str(task["data"].get("item")) for task in tasks if task.get("annotations"))
        record_answered(workspace, {key: () for key in keys if key in known})


def write_rater_key(workspace: Workspace) -> None:
    people = sorted((alias, *one) for alias, one in people_by_pseudonym(workspace).items())
    if people:
        key = pd.DataFrame(people, columns=["pseudonym", "pool", "rater"])
        write_csv(key, workspace.root / RATER_KEY)


def _count_partial(rows: pd.DataFrame) -> int:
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
