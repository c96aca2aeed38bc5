"""venire's projects on a server: one for each rater and round, until its form changes."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from venire.annotation.assignments.tasks import Seat
from venire.annotation.files.label_studio import as_times
from venire.annotation.studio.client import Client
from venire.annotation.studio.form import meaning_of
from venire.core.progress import progress
from venire.core.workspace import Workspace

Json = dict[str, Any]


@dataclass(frozen=True)
class Project:
    """A project as the ledger knows it. It is recorded before the server is asked to make it.

    Attributes:
        key: stands in its description, so that a push that was killed finds it again.
        meaning: the hash of the config that was sent.
        made: the server's id and time of creation. Ids alone are reused.
        sound_until: the time of the last annotation that was seen under that config.
        spoiled: whether another config was ever seen.
    """

    key: str
    round: str
    pool: str
    number: int
    form: str
    meaning: str
    made: tuple[int, str] | None = None
    sound_until: str = ""
    spoiled: bool = False

    @property
    def seat(self) -> Seat:
        return Seat(self.pool, self.number)

    def __str__(self) -> str:
        return f"{self.seat} ({self.round})"


@dataclass(frozen=True)
class Fetched:
    """A project as the server holds it now."""

    project: Project
    id: int
    instructions: str
    export: bytes

    @cached_property
    def tasks(self) -> list[Json]:
        return list(json.loads(self.export))


def known_projects(workspace: Workspace) -> list[Project]:
    records = workspace.records("project").values()
    projects = [Project(**r | {"made": tuple(r["made"] or ()) or None}) for r in records]
    return sorted(projects, key=lambda project: (project.round, project.seat, project.made or ()))


def record_project(workspace: Workspace, project: Project) -> None:
    workspace.remember("project", {project.key: asdict(project)})


def fetch_projects(
    client: Client, workspace: Workspace, round_name: str | None
) -> tuple[list[Fetched], list[Project]]:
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


def link_to(client: Client, project: int) -> str:
    """Straight into the stream of blank forms, past the table that shows others' answers."""
    return f"{client.address.public_url}/projects/{project}/data?labeling=1"


def _fetch(client: Client, workspace: Workspace, project: Project, listed: Any) -> Fetched:
    number = listed.id
    fetched = Fetched(project, number, listed.expert_instruction or "", client.export(number))
    raw = workspace.put(fetched.export)
    workspace.remember("raw export", {raw: {"project": str(project)}})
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
                doubted.setdefault(task, workspace.record("doubted", task) or []).append(str(time))
    elif notes:
        project = replace(project, sound_until=str(times.max()))
    with workspace.transaction():
        workspace.remember("doubted", {task: sorted(set(at)) for task, at in doubted.items()})
        record_project(workspace, project)
    return replace(fetched, project=project)
