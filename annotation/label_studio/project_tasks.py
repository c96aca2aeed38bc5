"""The tasks in one project on the server: adding, withdrawing and counting them."""

import json
from collections import Counter
from collections.abc import Sequence
from statistics import median

from venire.annotation.backend import RaterProgress
from venire.annotation.label_studio.client import LabelStudioClient
from venire.annotation.label_studio.projects import ExportedTask, FetchedProject, task_id

TASKS_AT_ONCE = 500


def add_tasks(
    client: LabelStudioClient, project: FetchedProject, wanted: list[dict[str, str]]
) -> tuple[int, list[ExportedTask]]:
    """Add the tasks that a project lacks. Returns their number, and all that it holds now."""
    there = {task_id(task): task for task in project.tasks}
    for data in wanted:
        task = there.get(data["item"])
        if task and task["data"] != data:  # edited, or its image was uploaded anew
            client.sdk.tasks.update(str(task["id"]), data=data)
    new = [{"data": data} for data in wanted if data["item"] not in there]
    for start in range(0, len(new), TASKS_AT_ONCE):
        client.sdk.projects.import_tasks(project.id, request=new[start : start + TASKS_AT_ONCE])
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
    states, seconds = Counter[str](), []
    for task in (task for project in projects for task in project.tasks):
        given = [one for one in task["annotations"] if not one.get("was_cancelled")]
        states["rated" if given else "skipped" if task["annotations"] else "waiting"] += 1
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
    )
