"""What makes a probe's control differ from its original."""

from PIL import Image

_LOWEST_BLUE_BIT = [*range(256), *range(256), *(level ^ 1 for level in range(256))]


def tint(
    picture: Image.Image, box: tuple[int, int, int, int], mask: Image.Image | None = None
) -> Image.Image:
    """One level of blue in the box makes the picture new to any cache, and to no eye."""
    picture.paste(picture.crop(box).point(_LOWEST_BLUE_BIT), box, mask)
    return picture
