"""Take ratings and norms into the workspace: all of a file, or none of it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.errors import InputError
from venire.annotation.assignments.needs import check_round, round_notes
from venire.annotation.assignments.tasks import record_answered
from venire.annotation.importing.duplicate_raters import in_several_pools
from venire.annotation.importing.import_counts import tally_export, tally_table
from venire.annotation.importing.matching import Problems, from_export, match_rows
from venire.annotation.importing.merging import merge_norms, merge_ratings
from venire.annotation.label_studio.authorization import screen
from venire.readers.ratings import (
    Layout,
    RatingFile,
    RatingInput,
    is_norms,
    read_norms,
    read_ratings,
)
from venire.readers.ratings.exports import is_task
from venire.readers.ratings.rating_file import combine
from venire.readers.table import Records, load, write_csv
from venire.specs.loader import SpecFile
from venire.study.build_state import built_items, known_versions, record_versions
from venire.study.item_versions import shown_now
from venire.workspace.pseudonyms import pseudonyms
from venire.workspace.records.annotation import TASKS
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class ImportResult:
    """What an import did."""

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


def for_spec(layout: Layout, file: SpecFile) -> Layout:
    words = {name: question.words for name, question in file.spec.questions.items()}
    return replace(layout, questions=tuple(words), words=words)


def import_files(
    file: SpecFile,
    workspace: Workspace,
    sources: Sequence[RatingInput],
    layout: Layout,
    round_name: str,
) -> ImportResult:
    layout = for_spec(layout, file)
    paths = [source.data for source in sources if not isinstance(source.data, pd.DataFrame)]
    kinds = {is_norms(source.data, layout) for source in sources}
    if len(kinds) > 1:
        fix = "Import the norms and the ratings one after the other."
        raise InputError("Some of these files hold norms, and others single ratings.", fix=fix)
    if True in kinds:
        named = [
            (one.data, replace(layout, pool_name=one.pool or layout.pool_name)) for one in sources
        ]
        read = combine([read_norms(*arguments) for arguments in named])
    else:
        read = read_ratings(sources, layout)
    originals = {
        "/".join(path.resolve().parts[-2:]): workspace.put(path.read_bytes()) for path in paths
    }
    with workspace.transaction():
        imported = import_rows(file, workspace, read, round_name, originals)
        if from_export(read.rows).any():
            mark_answered(workspace, (task for path in paths for task in _tasks_in(path)))
    write_rater_key(workspace)
    return imported


def import_rows(
    file: SpecFile,
    workspace: Workspace,
    read: RatingFile,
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
        problems, notes = Problems(read), list(read.notes)
        rows = match_rows(spec, known_versions(workspace), tasks, round_name, problems)
        rows = rows.assign(status="ok", simulated=False)
        if (exported := from_export(rows)).any():
            kept, more = screen(spec, workspace, tasks, rows[exported], problems)
            kept = kept.assign(status=kept["flag"].astype("str").replace("", "ok"))
            rows, notes = pd.concat([rows[~exported], kept]), notes + more
        merge = merge_norms if "mean" in rows else merge_ratings
        merged = merge(spec, workspace, rows, problems)
        set_aside = dict(Counter(read.set_aside) + problems.set_aside)
        if not (pulled or len(merged.added) or merged.already_there):
            raise _nothing_counts(problems)
        if pulled or from_export(read.rows).any():
            whole = round_name if pulled else None
            tally_export(workspace, read.rows, rows, originals, set_aside, whole)
        else:
            tally_table(workspace, rows, originals, set_aside, changed=not merged.added.empty)

    rounds = sorted(set(rows["round"])) or [round_name]
    notes += [f"The first {why} is {example}" for why, example in problems.examples.items()]
    notes += [note for name in rounds for note in round_notes(spec, name)]
    notes += in_several_pools(workspace)
    stale = shown_now(spec, items, merged.added) != merged.added["shown"]
    return ImportResult(
        merged.table,
        ", ".join(rounds),
        len(merged.added),
        merged.already_there,
        int(stale.sum()),
        set_aside,
        tuple(notes),
        int(merged.added["status"].eq("overwritten").sum()),
        merged.replaced,
        _partial(rows[from_export(rows)]),
    )


def mark_answered(workspace: Workspace, exported: Iterable[Mapping[str, Any]]) -> None:
    """A skip or an empty submission gives no row, but its task will not be shown again."""
    if known := workspace.records(TASKS):
        keys = (str(task["data"].get("item")) for task in exported if task.get("annotations"))
        record_answered(workspace, {key: () for key in keys if key in known})


def write_rater_key(workspace: Workspace) -> None:
    people = sorted((alias, *person) for person, alias in pseudonyms(workspace).items())
    if people:
        key = pd.DataFrame(people, columns=["pseudonym", "pool", "rater"])
        write_csv(key, workspace.root / "raters.csv")


def _tasks_in(path: Path) -> list[dict[str, Any]]:
    loaded = load(path) if ".json" in "".join(path.suffixes).lower() else None
    return list(filter(is_task, loaded.objects)) if isinstance(loaded, Records) else []


def _partial(rows: pd.DataFrame) -> int:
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
