"""The back end for a Label Studio that venire cannot reach: each rater's project as files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from venire._util.files import atomic_write
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.tasks import Assignment
from venire.annotation.backend import Delivery, RatingBackend
from venire.annotation.export import atomic_folder
from venire.annotation.label_studio.form import LabelingForm
from venire.annotation.label_studio.images import copy_images
from venire.workspace.records.annotation import EXPORTED_TASKS
from venire.workspace.store import Workspace

_ONLY_NEW = (
    "tasks.json holds all that is unanswered. Into a project that has an earlier export "
    "and the same config.xml, import only new-tasks.json."
)


@dataclass(frozen=True)
class LabelStudioFiles(RatingBackend):
    out: Path

    def send(
        self, state: RoundState, workspace: Workspace, assignments: Sequence[Assignment]
    ) -> Delivery:
        queues = [queue for queue in assignments if queue.tasks]
        tasks = [task for queue in queues for task in queue.tasks]
        before = workspace.records(EXPORTED_TASKS)
        with atomic_folder(self.out) as folder:
            image_urls = copy_images(workspace, set(map(state.image, tasks)), folder / "pictures")
            for queue in queues:
                form, project = LabelingForm(state, queue.slot.pool), folder / str(queue.slot)
                atomic_write(project / "config.xml", form.config)
                atomic_write(project / "instructions.html", form.instructions)
                listed = [{"data": form.task_data(task, image_urls)} for task in queue.tasks]
                _write_json(project / "tasks.json", listed)
                if before:
                    new = [task for task in listed if task["data"]["item"] not in before]
                    _write_json(project / "new-tasks.json", new)
        workspace.put_records(EXPORTED_TASKS, {task.id: True for task in tasks})
        owners = tuple(f"{queue.slot} is for {queue.owner}." for queue in queues if queue.owner)
        return Delivery(notes=(_ONLY_NEW, *owners) if before else owners)


def _write_json(path: Path, tasks: object) -> None:
    atomic_write(path, json.dumps(tasks, ensure_ascii=False, indent=1))
