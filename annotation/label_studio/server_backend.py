"""The back end for a Label Studio server, local or remote: a project for each rater and round."""

import json
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from venire._util.errors import InputError
from venire._util.files import atomic_write
from venire._util.hashing import digest
from venire._util.progress import progress
from venire._util.text import abbreviate_list
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.tasks import Assignment
from venire.annotation.backend import Delivery, OnlineBackend, RaterLink, RoundAnswers
from venire.annotation.importing.importer import with_spec_questions
from venire.annotation.label_studio.client import connect
from venire.annotation.label_studio.form import LabelingForm
from venire.annotation.label_studio.images import check_images, send_images
from venire.annotation.label_studio.projects import (
    FetchedProject,
    add_tasks,
    count_tasks,
    ensure_project,
    fetch_projects,
    task_id,
    withdraw_tasks,
)
from venire.annotation.label_studio.unchanged import PULLED, pulled_path
from venire.readers.options import RatingOptions
from venire.readers.ratings.load import read_tasks
from venire.specs.loader import SpecFile
from venire.workspace.erased import ErasedIds
from venire.workspace.records.annotation import ADMINS, PROJECTS, SERVER_URL, TASKS, ProjectRecord
from venire.workspace.store import Workspace

USERS = "users.json"  # beside the latest exports


class LabelStudioServer(OnlineBackend):
    """The server at `url`: by default that of the last push, or else the one that `serve` runs."""

    def __init__(self, url: str | None) -> None:
        self._url = url
        # As of the last fetch, so that a push downloads each project once.
        self._fetched: list[FetchedProject] = []
        self._missing: list[ProjectRecord] = []

    def rounds(self, workspace: Workspace) -> list[str]:
        return sorted({record.round for record in workspace.records(PROJECTS).values()})

    def fetch(
        self, file: SpecFile, workspace: Workspace, round_name: str | None, *, for_push: bool
    ) -> list[RoundAnswers]:
        with connect(workspace, self._url) as client:
            known = ErasedIds(workspace)
            accounts = client.emails() if known.records else {}
            erased = {number: who for number, who in accounts.items() if known.pseudonyms(who)}
            # A push edits and deletes tasks by what it reads here, so it exports every project.
            self._fetched, self._missing = fetch_projects(
                client, workspace, round_name, erased, reuse=not for_push
            )
            if not self._fetched and for_push:
                return []
            if not self._fetched:
                raise InputError(
                    "This server has none of the study's projects.",
                    client.address.url,
                    "Check --url. If they were deleted, push again: what was pulled before is "
                    "kept.",
                )
            emails = {
                number: who for number, who in client.emails().items() if number not in erased
            }
            if not known.pseudonyms(admin := client.admin()):
                workspace.put_records(ADMINS, {admin: True})
        if workspace.writing:
            users = [{"id": number, "email": email} for number, email in emails.items()]
            atomic_write(workspace.root / PULLED / USERS, json.dumps(users))
            for one in self._fetched:
                atomic_write(pulled_path(workspace, one.record, one.id), one.export)
        options, tasks = with_spec_questions(RatingOptions(), file), workspace.records(TASKS)
        return [
            self._answers(name, list(projects), options, tasks, emails)
            for name, projects in groupby(self._fetched, lambda one: one.record.round)
        ]

    def _answers(
        self,
        round_name: str,
        projects: Sequence[FetchedProject],
        options: RatingOptions,
        known: Container[str],
        emails: Mapping[int, str],
    ) -> RoundAnswers:
        tasks = [task for one in projects for task in one.tasks]
        ours = [task for task in tasks if task_id(task) in known]
        unknown = sum(len(task["annotations"]) for task in tasks if task_id(task) not in known)
        read = read_tasks(ours, options, users=emails)
        set_aside = Counter(read.set_aside) + Counter({"unknown task": unknown})
        return RoundAnswers(
            round_name,
            replace(read, set_aside=dict(set_aside)),
            [task_id(task) for task in ours if task["annotations"]],
            {str(one.record): digest(one.export) for one in projects},
            [count_tasks(list(own)) for _, own in groupby(projects, lambda one: one.record.slot)],
            list(self._warnings()),
        )

    def _warnings(self) -> Iterator[str]:
        if changed := [str(one.record) for one in self._fetched if one.record.spoiled]:
            yield (
                f"Someone changed the form of {abbreviate_list(changed)}. Answers given there "
                "since it was last seen unchanged do not count. A push asks them again, in a new "
                "project."
            )
        if missing := [str(record) for record in self._missing]:
            yield (
                f"The server no longer has {abbreviate_list(missing)}. "
                "What was pulled before is kept, and a push sends the rest again."
            )

    def send(
        self, state: RoundState, workspace: Workspace, assignments: Sequence[Assignment]
    ) -> Delivery:
        """Bring the server's projects in line with the assignments, from any state."""
        with connect(workspace, self._url) as client:
            address = client.address
            workspace.put_single(SERVER_URL, None if address.image_folder else address.url)
            projects = [
                (queue, project)
                for queue in assignments
                if (project := ensure_project(client, workspace, state, queue, self._fetched))
            ]
            images = state.images(task for queue in assignments for task in queue.tasks)
            image_urls = send_images(client, workspace, images)
            check_images(client, workspace, image_urls)

            links = []
            on_server = {p.id: p.tasks for p in self._fetched if p.record.pool in state.pools}
            with progress("Sending tasks", len(projects)) as advance:
                for queue, project in projects:
                    form = LabelingForm(state, queue.slot.pool)
                    data = form.queue_data(queue, image_urls)
                    added, on_server[project.id] = add_tasks(client, project, data)
                    who = (str(queue.slot), queue.slot.pool, queue.owner)
                    links.append(RaterLink(*who, project.url, added, len(data)))
                    advance()
            # Last, or a new task could get the id of a deleted one that a rater still has open.
            known = set(workspace.records(TASKS))
            wanted = {one.id: {task.id for task in queue.tasks} for queue, one in projects}
            withdrawn = sum(
                withdraw_tasks(client, number, tasks, known, wanted.get(number, set()))
                for number, tasks in on_server.items()
            )

        earlier = {r.slot for r in (*self._missing, *(one.record for one in self._fetched))}
        moved = [str(q.slot) for q, p in projects if q.slot in earlier and p not in self._fetched]
        note = f"Send these raters their new link: {abbreviate_list(moved, 20)}."
        return Delivery(tuple(links), withdrawn, len(image_urls), (note,) if moved else ())
