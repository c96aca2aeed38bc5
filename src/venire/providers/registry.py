"""Makes the image provider that a spec names. `specs.registry` lists them."""

from pathlib import Path

from venire.providers.images import ImageProvider
from venire.specs.generator import Generator
from venire.specs.registry import IMAGES, provider_class


def image_provider(generator: Generator, folder: Path) -> ImageProvider:
    """The provider that the spec in `folder` names. A wrong name or option is a `Mistake`."""
    kind: type[ImageProvider] = provider_class(IMAGES, generator.provider, "model")
    return kind(generator, folder)
