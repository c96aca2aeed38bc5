"""Image files, down to their bytes."""

import struct
import zlib
from functools import lru_cache
from io import BytesIO

from venire.validation.images.match import match_scores


def saved(picture, kind, **options):
    picture.save(buffer := BytesIO(), kind, **options)
    return buffer.getvalue()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def raw_png(width, height, depth, colour_type, rows):
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    parts = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(rows)), chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


_match_scores = lru_cache(1000)(match_scores)


def remembered_match_scores(first, second):
    """A plain function, so that it can be sent to another process."""
    return dict(_match_scores(first, second))
