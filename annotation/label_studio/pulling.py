"""From the server's projects to ratings in the workspace."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from venire._util.errors import InputError, did_you_mean
from venire._util.files import atomic_write
from venire._util.hashing import digest
from venire._util.text import abbreviate_list
from venire.annotation.importing.rating_files import (
    ImportResult,
    for_spec,
    import_rows,
    mark_answered,
)
from venire.annotation.label_studio.client import LabelStudioClient
from venire.annotation.label_studio.projects import FetchedProject, fetch_projects, known_projects
from venire.readers.ratings import Layout, read_tasks
from venire.specs.loader import SpecFile
from venire.workspace.records.annotation import ADMINS, TASKS, Project
from venire.workspace.store import Workspace

_COUNTS = ("added", "already_there", "stale", "overwritten", "replaced", "partial")


def check_pushed(file: SpecFile, workspace: Workspace, round_name: str | None) -> None:
    rounds = sorted({project.round for project in known_projects(workspace)})
    if not rounds:
        raise InputError(
            "Nothing has been pushed yet.", fix=f"Run: venire annotate push {file.path}"
        )
    if round_name not in (None, *rounds):
        what = f"Nothing has been pushed in the round '{round_name}'."
        raise InputError(what, fix=did_you_mean(str(round_name), rounds))


def pull(
    file: SpecFile,
    workspace: Workspace,
    client: LabelStudioClient,
    round_name: str | None,
    *,
    keep: bool,
) -> tuple[ImportResult, list[FetchedProject]]:
    """Import one round, or all. With `keep`, the raw exports are also filed under their names."""
    fetched, missing = fetch_projects(client, workspace, round_name)
    if not fetched:
        raise InputError(
            "This server has none of the study's projects.",
            client.address.url,
            "Check --url. If they were deleted, push again: what was pulled before is kept.",
        )
    imported = take_in(file, workspace, client, fetched, keep=keep)
    return replace(imported, notes=(*imported.notes, *_warnings(fetched, missing))), fetched


def take_in(
    file: SpecFile,
    workspace: Workspace,
    client: LabelStudioClient,
    fetched: Sequence[FetchedProject],
    *,
    keep: bool,
) -> ImportResult:
    emails = client.emails()
    workspace.put_records(ADMINS, {client.admin(): True})
    if keep:
        folder = workspace.root / "pulled"
        users = [{"id": number, "email": email} for number, email in emails.items()]
        atomic_write(folder / "users.json", json.dumps(users))
        for one in fetched:
            atomic_write(
                folder / f"{one.project.round}-{one.project.slot}-{one.id}.json", one.export
            )
    layout = for_spec(Layout(), file)
    results = []
    with workspace.transaction():
        known = workspace.records(TASKS)
        for name in dict.fromkeys(one.project.round for one in fetched):
            projects = [one for one in fetched if one.project.round == name]
            tasks = [task for one in projects for task in one.tasks]
            # Anyone can add tasks to a project, and under any id.
            ours = [task for task in tasks if str(task["data"].get("item")) in known]
            others = sum(len(t["annotations"]) for t in tasks) - sum(
                len(t["annotations"]) for t in ours
            )
            read = read_tasks(ours, layout, users=emails)
            read = replace(
                read, set_aside=dict(Counter(read.set_aside) + Counter({"unknown task": others}))
            )
            originals = {str(one.project): digest(one.export) for one in projects}
            results.append(import_rows(file, workspace, read, name, originals, pulled=True))
            mark_answered(workspace, ours)
    return _summed(results)


def _summed(results: Sequence[ImportResult]) -> ImportResult:
    return ImportResult(
        table="ratings",
        round=", ".join(result.round for result in results),
        set_aside=dict(sum((Counter(result.set_aside) for result in results), Counter[str]())),
        notes=tuple(dict.fromkeys(note for result in results for note in result.notes)),
        **{name: sum(getattr(result, name) for result in results) for name in _COUNTS},
    )


def _warnings(fetched: Sequence[FetchedProject], missing: Sequence[Project]) -> list[str]:
    notes = []
    if spoiled := [str(one.project) for one in fetched if one.project.spoiled]:
        notes.append(
            f"Someone changed the form of {abbreviate_list(spoiled)}. Answers given there since it "
            "was last seen unchanged do not count. A push asks them again, in a new project."
        )
    if missing:
        notes.append(
            f"The server no longer has {abbreviate_list([str(project) for project in missing])}. "
            "What was pulled before is kept, and a push sends the rest again."
        )
    return notes
