"""From the `<provider>/<model>` of a spec to the provider, which is imported only then."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from venire.providers.chat.gemini import GeminiChat
from venire.providers.chat.local import LocalChat
from venire.providers.chat.messages import ChatProvider
from venire.providers.chat.server import ServerChat
from venire.providers.cluster import Cluster
from venire.providers.images import ImageProvider
from venire.specs.base import Mistake, must_know
from venire.specs.chat import ChatModel
from venire.specs.generator import Generator
from venire.workspace.store import Workspace

GROUP = "venire.image_providers"

_OURS = {
    "gemini": "venire.providers.gemini:GeminiImages",
    "diffusers": "venire.providers.diffusion:DiffusionImages",
}


def image_provider(generator: Generator, folder: Path) -> ImageProvider:
    """The provider that the spec in `folder` names. A wrong name or option is a `Mistake`."""
    return _provider_class(generator.provider)(generator, folder)


@cache
def _provider_class(name: str) -> type[ImageProvider]:
    known = {point.name: point for point in entry_points(group=GROUP)}
    known |= {ours: EntryPoint(ours, target, GROUP) for ours, target in _OURS.items()}
    must_know("provider", name, known, "model")
    try:
        loaded: type[ImageProvider] = known[name].load()
    except (ImportError, AttributeError) as error:
        fix = f"Reinstall the package that holds {known[name].module}."
        raise Mistake(f"The provider '{name}' cannot be loaded: {error}.", fix, "model") from None
    return loaded


def chat_provider(
    model: ChatModel, workspace: Workspace, folder: Path, cluster: Cluster | None
) -> ChatProvider:
    if not model.remote:
        return LocalChat(model, workspace, folder, cluster)
    return (GeminiChat if model.provider == "gemini" else ServerChat)(model, workspace)
