"""The provider registry: which class serves the `<provider>` of `<provider>/<model>`.

Each capability is an entry-point group, and a class is imported only when it is named. The
registry lies among the specs because a chat model's keys are checked against its provider's class.
"""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from venire.specs.base import Mistake, check_known

IMAGES = "venire.image_providers"
CHAT = "venire.chat_providers"

_BUILT_IN = (
    EntryPoint("gemini", "venire.providers.gemini.images:GeminiImages", IMAGES),
    EntryPoint("diffusers", "venire.providers.diffusion.images:DiffusionImages", IMAGES),
    EntryPoint("gemini", "venire.providers.gemini.chat:GeminiChat", CHAT),
    EntryPoint("openai", "venire.providers.openai.chat:OpenAIChat", CHAT),
    EntryPoint("transformers", "venire.providers.transformers.chat:TransformersChat", CHAT),
    EntryPoint("anthropic", "venire.providers.anthropic.chat:AnthropicChat", CHAT),
    EntryPoint("embedding", "venire.providers.transformers.chat:EmbeddingChat", CHAT),
    EntryPoint("python", "venire.providers.function:FunctionChat", CHAT),
)


def registered(group: str) -> dict[str, EntryPoint]:
    """A capability's providers, by name. A plug-in cannot replace a built-in one."""
    points = (*entry_points(group=group), *_BUILT_IN)
    return {point.name: point for point in points if point.group == group}


@cache
def provider_class(group: str, name: str, *at: str) -> Any:
    """Import a provider's class. A name that is unknown or does not load is a `Mistake` `at`."""
    known = registered(group)
    check_known("provider", name, known, *at)
    try:
        return known[name].load()
    except (ImportError, AttributeError) as error:
        fix = f"Reinstall the package that holds {known[name].module}."
        raise Mistake(f"The provider '{name}' cannot be loaded: {error}.", fix, *at) from None
