"""Makes the provider that a spec names. `specs.registry` lists them."""

from pathlib import Path

from venire.providers.chat import ChatProvider
from venire.providers.chat.context import WorkspaceContext
from venire.providers.cluster import Cluster
from venire.providers.images import ImageProvider
from venire.specs.chat import ChatModel
from venire.specs.generator import Generator
from venire.specs.registry import CHAT, IMAGES, provider_class
from venire.workspace.store import Workspace


def image_provider(generator: Generator, folder: Path) -> ImageProvider:
    """The provider that the spec in `folder` names. A wrong name or option is a `Mistake`."""
    kind: type[ImageProvider] = provider_class(IMAGES, generator.provider, "model")
    return kind(generator, folder)


def chat_provider(
    model: ChatModel, workspace: Workspace, folder: Path, cluster: Cluster | None
) -> ChatProvider:
    kind: type[ChatProvider] = provider_class(CHAT, model.provider)
    return kind(model, WorkspaceContext(folder, workspace, cluster))
