"""Tells whether a project is as it was at the last pull, which is far quicker than exporting it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from venire._util.hashing import digest
from venire.annotation.label_studio.client import LabelStudioClient
from venire.readers.ratings.label_studio_ratings import as_times
from venire.workspace.records.annotation import RAW_EXPORTS, ProjectRecord
from venire.workspace.store import Workspace

PULLED = "pulled"  # the workspace's folder of the latest exports, as plain files

# More than the newest one: two requests can be stored in another order than they were timed in.
_NEWEST_TASKS = 20
_HAS_DRAFT = {
    "filter": "filter:tasks:draft_exists",
    "operator": "equal",
    "type": "Boolean",
    "value": True,
}


def pulled_path(workspace: Workspace, record: ProjectRecord, project: int) -> Path:
    return workspace.root / PULLED / f"{record.round}-{record.slot}-{project}.json"


def unchanged_export(
    client: LabelStudioClient, workspace: Workspace, record: ProjectRecord, project: int
) -> bytes | None:
    """The last pull's export, if the server's counts and newest changes are still those in it.

    Label Studio sets a task's `updated_at` whenever an annotation is added, edited or deleted.
    """
    path = pulled_path(workspace, record, project)
    if not path.is_file() or not workspace.record(RAW_EXPORTS, digest(export := path.read_bytes())):
        return None
    tasks = json.loads(export)
    newest = _list_tasks(client, project, ordering=["-tasks:updated_at"])
    given = sum(not one.get("was_cancelled") for task in tasks for one in task["annotations"])
    if (newest.get("total"), newest.get("total_annotations")) != (len(tasks), given):
        return None
    if _newest_times(newest["tasks"]) != _newest_times(tasks):
        return None
    # A draft leaves its task's time as it is.
    drafts = _list_tasks(client, project, filters={"conjunction": "and", "items": [_HAS_DRAFT]})
    return export if drafts.get("total") == sum(bool(t.get("drafts")) for t in tasks) else None


def _list_tasks(client: LabelStudioClient, project: int, **query: object) -> dict[str, Any]:
    """The first page of a Data Manager query. Empty if the server does not take it."""
    page = {"project": project, "page_size": _NEWEST_TASKS, "include": "id,updated_at"}
    reply = client.send("GET", "api/tasks/", params=page | {"query": json.dumps(query)})
    return dict(reply.json()) if reply.is_success else {}


def _newest_times(tasks: Sequence[dict[str, Any]]) -> list[Any]:
    return list(as_times([task["updated_at"] for task in tasks]).sort_values()[-_NEWEST_TASKS:])
