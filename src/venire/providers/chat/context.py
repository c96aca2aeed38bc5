"""The `ChatContext` of a workspace."""

from collections.abc import Callable
from pathlib import Path

from venire.providers.chat.messages import ImageRef
from venire.providers.cluster import Cluster
from venire.providers.local.portable import LoadedModel, PortableModel, Task
from venire.providers.local.weights import HubModel
from venire.workspace.records.calls import MODEL_COMMITS
from venire.workspace.store import Workspace


class WorkspaceContext:
    """A `ChatContext`, with two more methods for the local models that are built in."""

    def __init__(self, folder: Path, workspace: Workspace, cluster: Cluster | None) -> None:
        self.folder, self._workspace, self._cluster = folder, workspace, cluster

    def read_image(self, image: ImageRef) -> bytes:
        return self._workspace.get(image.hash)

    def pinned_commit(self, model: HubModel, look_up: Callable[[HubModel], str]) -> str:
        """The Hub commit of this model that the workspace first used."""
        key = f"{model.name}@{model.revision or ''}"
        if not (commit := self._workspace.record(MODEL_COMMITS, key)):
            commit = look_up(model)
            self._workspace.put_records(MODEL_COMMITS, {key: commit})
        return str(commit)

    def load(self, model: PortableModel[Task]) -> LoadedModel[Task]:
        """Load a model on the command's Ray cluster, or else in this process."""
        return self._cluster.load(model) if self._cluster else model.load(model.weights)
