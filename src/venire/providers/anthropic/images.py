"""The largest image that Claude takes, whichever service it is reached through."""

from io import BytesIO

from PIL import Image

from venire._util.images import thumbnail

_MAX_SIDE = 8000
_MAX_BYTES = 3_750_000  # 5 MB in base64
_SHRUNK_SIDE = 4000


def within_limits(data: bytes) -> bytes:
    """The image itself, or if it would be refused, a smaller JPEG of it."""
    with Image.open(BytesIO(data)) as image:
        side = max(image.size)
    if side <= _MAX_SIDE and len(data) <= _MAX_BYTES:
        return data
    side = min(side, _SHRUNK_SIDE)
    while len(small := thumbnail(data, side)) > _MAX_BYTES:
        side = side * 3 // 4
    return small
