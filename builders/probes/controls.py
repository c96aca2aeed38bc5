"""The null edit that makes a probe's control image differ from its original."""

from PIL import Image

_LOWEST_BLUE_BIT = [*range(256), *range(256), *(level ^ 1 for level in range(256))]


def tint(
    image: Image.Image, box: tuple[int, int, int, int], mask: Image.Image | None = None
) -> Image.Image:
    """Flip the lowest blue bit inside the box, in place: invisible, yet new to any cache."""
    image.paste(image.crop(box).point(_LOWEST_BLUE_BIT), box, mask)
    return image
