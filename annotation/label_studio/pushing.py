"""Bring the server's projects in line with the raters' queues, from any state."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from venire._util.progress import progress
from venire._util.text import abbreviate_list
from venire.annotation.assignments.needs import Needs, round_needs, round_notes
from venire.annotation.assignments.queues import Queue, fill_queues
from venire.annotation.assignments.tasks import OpaqueIds
from venire.annotation.label_studio.client import LabelStudioClient
from venire.annotation.label_studio.form import Form, meaning_of
from venire.annotation.label_studio.images import allow_local_files, check_pictures, place_pictures
from venire.annotation.label_studio.projects import (
    FetchedProject,
    Json,
    fetch_projects,
    known_projects,
    link_to,
    record_project,
)
from venire.annotation.label_studio.pulling import take_in
from venire.specs.loader import SpecFile
from venire.workspace.records.annotation import PUSHED_ROUND, SERVER_URL, TASKS, Project
from venire.workspace.store import Workspace

TASKS_AT_ONCE = 500
_TITLE_LENGTH = 50


@dataclass(frozen=True)
class Link:
    """Where one rater works. `rater` is None until an account has taken the project."""

    project: str
    pool: str
    rater: str | None
    url: str
    added: int
    waiting: int


@dataclass(frozen=True)
class Pushed:
    """What a push did."""

    round: str
    links: tuple[Link, ...]
    added: int  # tasks
    withdrawn: int  # unrated tasks that are no longer wanted
    pulled: int  # new ratings, which are taken in first
    images: int  # checked to load
    held_back: dict[str, int]  # items, by reason
    notes: tuple[str, ...]


def push(
    file: SpecFile,
    workspace: Workspace,
    client: LabelStudioClient,
    round_name: str,
    pools: Sequence[str],
    sample: int | None,
) -> Pushed:
    fetched, missing = fetch_projects(client, workspace, round_name)
    # What is missing depends on what was answered.
    pulled = take_in(file, workspace, client, fetched, keep=True).added if fetched else 0
    needs = round_needs(file, workspace, round_name, pools, sample)
    file.spec.check_workload(len(needs.items))
    queues = fill_queues(needs, workspace)
    url = None if client.address.pictures else client.address.url
    with workspace.transaction():
        workspace.put_single(SERVER_URL, url)
        workspace.put_single(PUSHED_ROUND, round_name)

    forms = {pool: Form(file.spec, file.spec.pools[pool].language) for pool in needs.pools}
    homes = {
        q.slot: _home(client, workspace, needs, q, forms[q.slot.pool], fetched) for q in queues
    }
    images = {needs.items[task.item_id]["image"] for queue in queues for task in queue.waiting}
    addresses = place_pictures(client, workspace, images)
    check_pictures(client, workspace, addresses)

    links, holdings = [], {one.id: one.tasks for one in fetched if one.project.pool in needs.pools}
    with progress("Sending tasks", len(queues)) as advance:
        for queue in queues:
            if home := homes[queue.slot]:
                wanted = forms[queue.slot.pool].data(queue.waiting, needs.items, addresses)
                added, holdings[home.id] = _add(client, home, wanted)
                who = (str(queue.slot), queue.slot.pool, queue.owner)
                links.append(Link(*who, link_to(client, home.id), added, len(wanted)))
            advance()
    # Last, or a new task could get the id of a deleted one that a rater still has on screen.
    known = set(workspace.records(TASKS))
    waiting = {home.id: queue.waiting for queue in queues if (home := homes[queue.slot])}
    withdrawn = sum(
        _withdraw(client, number, tasks, known, {task.id for task in waiting.get(number, ())})
        for number, tasks in holdings.items()
    )

    notes = round_notes(file.spec, round_name)
    made = [home.project.slot for home in homes.values() if home and home not in fetched]
    earlier = {project.slot for project in (*missing, *(one.project for one in fetched))}
    if moved := [str(seat) for seat in made if seat in earlier]:
        notes.append(f"Send these raters their new link: {abbreviate_list(moved, 20)}.")
    return Pushed(
        round_name,
        tuple(links),
        sum(link.added for link in links),
        withdrawn,
        pulled,
        len(addresses),
        needs.held_back,
        tuple(notes),
    )


def _home(
    client: LabelStudioClient,
    workspace: Workspace,
    needs: Needs,
    queue: Queue,
    form: Form,
    fetched: Sequence[FetchedProject],
) -> FetchedProject | None:
    """The project for a queue. A config never changes under answers: a new form gets a new one."""
    about = (needs.round, *queue.slot, needs.forms[queue.slot.pool])
    spoiled = sum(
        p.spoiled and (p.round, *p.slot, p.form) == about for p in known_projects(workspace)
    )
    key = OpaqueIds(workspace)("project", about, spoiled)
    home = next((one for one in fetched if one.project.key == key), None)
    instructions = form.instructions
    if home and home.instructions != instructions:
        client.sdk.projects.update(
            home.id, expert_instruction=instructions, show_instruction=bool(instructions)
        )
    if not home and queue.waiting:
        project = Project(key, *about, meaning_of(form.config))
        record_project(workspace, project)
        made = client.sdk.projects.create(
            title=str(project)[:_TITLE_LENGTH],
            description=f"For one rater. Please work only in your own project. {key}",
            label_config=form.config,
            expert_instruction=instructions,
            show_instruction=bool(instructions),
            sampling="Sequential sampling",
            maximum_annotations=1,
            skip_queue="REQUEUE_FOR_OTHERS",
            enable_empty_annotation=False,
            show_collab_predictions=False,
        )
        project = replace(project, made=(made.id, str(made.created_at)))
        record_project(workspace, project)
        home = FetchedProject(project, made.id, instructions, b"[]")
    if home:
        allow_local_files(client, home.id)
    return home


def _add(
    client: LabelStudioClient, home: FetchedProject, wanted: list[dict[str, str]]
) -> tuple[int, list[Json]]:
    """How many tasks the project lacked, and all that it holds now."""
    there = {str(task["data"].get("item")): task for task in home.tasks}
    for data in wanted:
        task = there.get(data["item"])
        if task and task["data"] != data:  # edited, or its image was uploaded anew
            client.sdk.tasks.update(str(task["id"]), data=data)
    new = [{"data": data} for data in wanted if data["item"] not in there]
    for start in range(0, len(new), TASKS_AT_ONCE):
        client.sdk.projects.import_tasks(home.id, request=new[start : start + TASKS_AT_ONCE])
    # The server may have been busy with a killed push's request when it was first asked.
    return len(new), json.loads(client.export(home.id)) if new else home.tasks


def _withdraw(
    client: LabelStudioClient, project: int, tasks: list[Json], known: set[str], wanted: set[str]
) -> int:
    """Delete venire's unanswered tasks that are not wanted, or are there twice."""
    unwanted, seen = [], set()
    for task in sorted(tasks, key=lambda task: (not task["annotations"], task["id"])):
        key = str(task["data"].get("item"))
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
