"""venire's projects on a server, and their tasks: one project for each rater, round and form."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any

import pandas as pd

from venire._util.progress import progress
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.tasks import Assignment
from venire.annotation.backend import RaterProgress
from venire.annotation.erasure.raw_files import without_accounts
from venire.annotation.erasure.traces import RaterTraces
from venire.annotation.label_studio.client import LabelStudioClient
from venire.annotation.label_studio.form import LabelingForm, config_hash
from venire.annotation.label_studio.images import allow_local_files
from venire.annotation.label_studio.unchanged import unchanged_export
from venire.readers.ratings.label_studio_ratings import as_times
from venire.workspace.opaque_ids import OpaqueIds
from venire.workspace.records.annotation import (
    CHANGED_FORM_TIMES,
    PROJECTS,
    RAW_EXPORTS,
    ProjectRecord,
    RawExport,
)
from venire.workspace.store import Workspace

ExportedTask = dict[str, Any]

_TITLE_LENGTH = 50
_TASKS_AT_ONCE = 500


@dataclass(frozen=True)
class FetchedProject:
    """A project as the server holds it now. `url` is its rater's link."""

    record: ProjectRecord
    id: int
    url: str
    instructions: str
    export: bytes = b"[]"
    tasks: list[ExportedTask] = field(default_factory=list)  # the export, parsed


def task_id(task: ExportedTask) -> str:
    """venire's id of a task on the server. Anyone can add tasks there, and under any id."""
    return str(task["data"].get("item"))


def fetch_projects(
    client: LabelStudioClient,
    workspace: Workspace,
    round_name: str | None,
    erased: Mapping[int, str],
    *,
    reuse: bool,
) -> tuple[list[FetchedProject], list[ProjectRecord]]:
    """The projects that the server has, each stored raw as it arrives, and those that it lacks.

    Args:
        erased: By user id, the emails whose work is dropped before anything is stored.
        reuse: Whether the last pull's export may stand for a project that has not changed.
    """
    records = [r for r in workspace.records(PROJECTS).values() if round_name in (None, r.round)]
    listed = client.projects()
    fetched, missing = [], []
    with progress("Reading projects", len(records)) as advance:
        for record in sorted(records, key=lambda r: (r.round, r.slot, r.made or ())):
            matches = [p for p in listed if (p.id, str(p.created_at)) == record.made]
            matches += [p for p in listed if record.key in (p.description or "")]
            if matches:
                number = matches[0].id
                known = unchanged_export(client, workspace, record, number) if reuse else None
                export = _without_erased(known or client.export(number), record, erased)
                fetched.append(_store(client, workspace, record, matches[0], export))
            elif record.made:
                missing.append(record)
            advance()
    return fetched, missing


def _without_erased(export: bytes, record: ProjectRecord, erased: Mapping[int, str]) -> bytes:
    if not erased:
        return export
    traces = RaterTraces(record.pool, list(erased.values()))
    return json.dumps(without_accounts(json.loads(export), [*map(str, erased)], traces)).encode()


def _store(
    client: LabelStudioClient,
    workspace: Workspace,
    record: ProjectRecord,
    listed: Any,
    export: bytes,
) -> FetchedProject:
    """Keep an export, and record which annotations may have been made under a changed form."""
    workspace.put_records(RAW_EXPORTS, {workspace.put(export): RawExport(str(record))})
    # Asked for second: if it is intact now, it was when the export was made.
    config = client.sdk.projects.get(listed.id).label_config or ""
    record = replace(record, made=(listed.id, str(listed.created_at)))
    tasks = json.loads(export)
    updates = [(task_id(t), a["updated_at"]) for t in tasks for a in t["annotations"]]
    times = as_times([time for _, time in updates])
    suspect: dict[str, set[str]] = {}
    if record.spoiled or config_hash(config) != record.meaning:
        # A page that is still open keeps the changed form, so putting it back fixes nothing.
        record = replace(record, spoiled=True)
        for (task, _), time in zip(updates, times, strict=True):
            if not record.sound_until or time > pd.Timestamp(record.sound_until):
                known = workspace.record(CHANGED_FORM_TIMES, task) or ()
                suspect.setdefault(task, set(known)).add(str(time))
    elif updates:
        record = replace(record, sound_until=str(times.max()))
    with workspace.transaction():
        workspace.put_records(CHANGED_FORM_TIMES, {t: sorted(at) for t, at in suspect.items()})
        workspace.put_records(PROJECTS, {record.key: record})
    url = client.rater_url(listed.id)
    return FetchedProject(record, listed.id, url, listed.expert_instruction or "", export, tasks)


def ensure_project(
    client: LabelStudioClient,
    workspace: Workspace,
    state: RoundState,
    queue: Assignment,
    fetched: Sequence[FetchedProject],
) -> FetchedProject | None:
    """Find or create a queue's project. An empty queue gets no new one.

    A config never changes under answers: a new form gets a new project.
    """
    form = LabelingForm(state, queue.slot.pool)
    about = (state.round, *queue.slot, state.forms[queue.slot.pool])
    records = workspace.records(PROJECTS).values()
    abandoned = sum(r.spoiled and (r.round, *r.slot, r.form) == about for r in records)
    key = OpaqueIds(workspace)("project", about, abandoned)
    project = next((one for one in fetched if one.record.key == key), None)
    settings = {
        "expert_instruction": form.instructions,
        "show_instruction": bool(form.instructions),
    }
    if project and project.instructions != form.instructions:
        client.sdk.projects.update(project.id, **settings)
    if not project and queue.tasks:
        record = ProjectRecord(key, *about, config_hash(form.config))
        workspace.put_records(PROJECTS, {key: record})
        made = client.sdk.projects.create(
            title=str(record)[:_TITLE_LENGTH],
            description=f"For one rater. Please work only in your own project. {key}",
            label_config=form.config,
            sampling="Sequential sampling",
            maximum_annotations=1,
            skip_queue="REQUEUE_FOR_OTHERS",
            enable_empty_annotation=False,
            show_collab_predictions=False,
            **settings,
        )
        record = replace(record, made=(made.id, str(made.created_at)))
        workspace.put_records(PROJECTS, {key: record})
        project = FetchedProject(record, made.id, client.rater_url(made.id), form.instructions)
    if project:
        allow_local_files(client, project.id)
    return project


def add_tasks(
    client: LabelStudioClient, project: FetchedProject, wanted: list[dict[str, str]]
) -> tuple[int, list[ExportedTask]]:
    """Add the tasks that a project lacks. Returns their number, and all that it holds now."""
    there = {task_id(task): task for task in project.tasks}
    for data in wanted:
        task = there.get(data["item"])
        # Edited, or its image was uploaded anew. A new total is not worth a request for each task.
        if task and task["data"] | {"progress": data["progress"]} != data:
            client.sdk.tasks.update(str(task["id"]), data=data)
    new = [{"data": data} for data in wanted if data["item"] not in there]
    for start in range(0, len(new), _TASKS_AT_ONCE):
        client.sdk.projects.import_tasks(project.id, request=new[start : start + _TASKS_AT_ONCE])
    # The server may have been busy with a killed push's request when it was first asked.
    return len(new), json.loads(client.export(project.id)) if new else project.tasks


def withdraw_tasks(
    client: LabelStudioClient,
    project: int,
    tasks: list[ExportedTask],
    known: set[str],
    wanted: set[str],
) -> int:
    """Delete venire's unanswered tasks that are not wanted, or are there twice."""
    unwanted, seen = [], set()
    for task in sorted(tasks, key=lambda task: (not task["annotations"], task["id"])):
        key = task_id(task)
        if key in known and not task["annotations"] and (key in seen or key not in wanted):
            unwanted.append(task["id"])
        seen.add(key)
    if not unwanted:
        return 0
    # The server applies these itself, so an answer given a moment ago is safe too.
    unanswered = [
        {"filter": f"filter:tasks:{count}", "operator": "equal", "type": "Number", "value": 0}
        for count in ("total_annotations", "cancelled_annotations")
    ]
    reply = client.request(
        "POST",
        "api/dm/actions/",
        params={"id": "delete_tasks", "project": project},
        json={
            "selectedItems": {"all": False, "included": unwanted},
            "filters": {"conjunction": "and", "items": unanswered},
        },
    )
    return int(reply.json()["processed_items"])


def count_tasks(projects: Sequence[FetchedProject]) -> RaterProgress:
    """The progress in all projects of one rater slot, with the link to the one in use."""
    states, seconds, skips = Counter[str](), [], {}
    for task in (task for project in projects for task in project.tasks):
        given = [one for one in task["annotations"] if not one.get("was_cancelled")]
        states["rated" if given else "skipped" if task["annotations"] else "waiting"] += 1
        states["drafts"] += bool(task.get("drafts"))
        if task["annotations"] and not given:
            skips[task_id(task)] = ""
        seconds += [one["lead_time"] for one in given if one.get("lead_time") is not None]
    in_use = max(projects, key=lambda one: (not all(t["annotations"] for t in one.tasks), one.id))
    return RaterProgress(
        project=str(in_use.record.slot),
        pool=in_use.record.pool,
        rated=states["rated"],
        skipped=states["skipped"],
        waiting=states["waiting"],
        seconds=float(median(seconds)) if seconds else None,
        url=in_use.url,
        skips=skips,
        drafts=states["drafts"],
    )
