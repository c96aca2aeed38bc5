"""Test images, and image files down to their bytes."""

import struct
import zlib
from io import BytesIO

import numpy as np
from PIL import Image

from venire._util.hashing import digest, seed_from
from venire.validation.images.match import decoded_match_scores


def make_image(name, variant="", size=64):
    """Blotches that depend on `name` alone, with a small mark that depends on the variant."""
    blotches = np.random.default_rng(seed_from(name)).integers(40, 215, (8, 8, 3), np.uint8)
    image = Image.fromarray(blotches).resize((size, size), Image.Resampling.BICUBIC)
    colour = tuple(np.random.default_rng(seed_from(name, variant)).integers(0, 256, 3).tolist())
    image.paste(colour, (size * 3 // 8,) * 2 + (size * 5 // 8,) * 2)
    return image


def encoded(image, kind, **options):
    image.save(buffer := BytesIO(), kind, **options)
    return buffer.getvalue()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def raw_png(width, height, depth, colour_type, rows):
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    parts = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(rows)), chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


_scores = {}


def remembered_match_scores(*images):
    key = tuple((image.size, digest(image.tobytes())) for image in images)
    if key not in _scores:
        _scores[key] = decoded_match_scores(*images)
    return dict(_scores[key])
