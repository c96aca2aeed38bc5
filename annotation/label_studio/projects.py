"""venire's projects on a server: one for each rater and round, until its form changes."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from venire._util.progress import progress
from venire.annotation.label_studio.client import LabelStudioClient
from venire.annotation.label_studio.form import meaning_of
from venire.readers.ratings.label_studio import as_times
from venire.workspace.records.annotation import (
    DOUBTED_TIMES,
    PROJECTS,
    RAW_EXPORTS,
    Project,
    RawExport,
)
from venire.workspace.store import Workspace

Json = dict[str, Any]


@dataclass(frozen=True)
class FetchedProject:
    """A project as the server holds it now."""

    project: Project
    id: int
    instructions: str
    export: bytes

    @cached_property
    def tasks(self) -> list[Json]:
        return list(json.loads(self.export))


def known_projects(workspace: Workspace) -> list[Project]:
    projects = workspace.records(PROJECTS).values()
    return sorted(projects, key=lambda project: (project.round, project.slot, project.made or ()))


def record_project(workspace: Workspace, project: Project) -> None:
    workspace.put_records(PROJECTS, {project.key: project})


def fetch_projects(
    client: LabelStudioClient, workspace: Workspace, round_name: str | None
) -> tuple[list[FetchedProject], list[Project]]:
    """The projects that the server has, each kept raw as it arrives, and those that it lacks."""
    wanted = [
        project for project in known_projects(workspace) if round_name in (None, project.round)
    ]
    listed = client.projects()
    fetched, missing = [], []
    with progress("Reading projects", len(wanted)) as advance:
        for project in wanted:
            matches = [p for p in listed if (p.id, str(p.created_at)) == project.made]
            matches += [p for p in listed if project.key in (p.description or "")]
            if matches:
                fetched.append(_fetch(client, workspace, project, matches[0]))
            elif project.made:
                missing.append(project)
            advance()
    return fetched, missing


def link_to(client: LabelStudioClient, project: int) -> str:
    """Straight into the stream of blank forms, past the table that shows others' answers."""
    return f"{client.address.public_url}/projects/{project}/data?labeling=1"


def _fetch(
    client: LabelStudioClient, workspace: Workspace, project: Project, listed: Any
) -> FetchedProject:
    number = listed.id
    fetched = FetchedProject(
        project, number, listed.expert_instruction or "", client.export(number)
    )
    raw = workspace.put(fetched.export)
    workspace.put_records(RAW_EXPORTS, {raw: RawExport(str(project))})
    # Asked for second: if it is sound now, it was when the export was made.
    config = client.sdk.projects.get(number).label_config or ""
    project = replace(project, made=(number, str(listed.created_at)))
    notes = [(str(t["data"].get("item")), a) for t in fetched.tasks for a in t["annotations"]]
    times = as_times([annotation["updated_at"] for _, annotation in notes])
    doubted: dict[str, list[str]] = {}
    if project.spoiled or meaning_of(config) != project.meaning:
        # A page that is still open keeps the changed form, so putting it back mends nothing.
        project = replace(project, spoiled=True)
        for (task, _), time in zip(notes, times, strict=True):
            if not project.sound_until or time > pd.Timestamp(project.sound_until):
                doubted.setdefault(task, workspace.record(DOUBTED_TIMES, task) or []).append(
                    str(time)
                )
    elif notes:
        project = replace(project, sound_until=str(times.max()))
    with workspace.transaction():
        workspace.put_records(
            DOUBTED_TIMES, {task: sorted(set(at)) for task, at in doubted.items()}
        )
        record_project(workspace, project)
    return replace(fetched, project=project)
