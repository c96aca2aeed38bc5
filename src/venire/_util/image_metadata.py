"""Strip the metadata from a JPEG or PNG file, leaving its pixels as they are."""

import re
import struct
import zlib

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
JPEG_SIGNATURE = b"\xff\xd8"

_PLAIN_JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
# Stuffed zeros, restart markers and padding belong to the compressed data.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_END_OF_IMAGE, _START_OF_SCAN, _COMMENT = 0xD9, 0xDA, 0xFE
_APPLICATION_SEGMENTS = range(0xE0, 0xF0)
_PALETTE_COLOUR_TYPE = 3


def strip_jpeg(data: bytes) -> bytes:
    """The tables and scans of a grey or YCbCr JPEG's first frame, under one fixed header."""
    kept = [JPEG_SIGNATURE, _PLAIN_JFIF]
    position = len(JPEG_SIGNATURE)
    in_scan = False
    while found := _MARKER.search(data, position):
        start = found.start()
        if in_scan:
            kept.append(data[position:start])
        marker = data[start + 1]
        if marker == _END_OF_IMAGE:
            return b"".join([*kept, found.group()])
        position = found.end() + int.from_bytes(data[start + 2 : start + 4])
        if marker not in _APPLICATION_SEGMENTS and marker != _COMMENT:
            kept.append(data[start:position])
        in_scan = marker == _START_OF_SCAN
    raise ValueError("the file is cut short")


def strip_png(data: bytes) -> bytes:
    """The header, palette and pixel data of an opaque PNG."""
    bodies: dict[bytes, list[bytes]] = {b"IHDR": [], b"PLTE": [], b"IDAT": [], b"IEND": []}
    position = len(PNG_SIGNATURE)
    while not bodies[b"IEND"]:
        end = position + 8 + int.from_bytes(data[position : position + 4])
        if end + 4 > len(data):
            raise ValueError("the file is cut short")
        if (kind := data[position + 4 : position + 8]) in bodies:
            # Pillow does not check the pixel data's sums, and ours would hide the damage.
            if zlib.crc32(data[position + 4 : end]) != int.from_bytes(data[end : end + 4]):
                raise ValueError("a checksum is wrong")
            bodies[kind].append(data[position + 8 : end])
        position = end + 4
    if bodies[b"IHDR"][0][9] != _PALETTE_COLOUR_TYPE:
        del bodies[b"PLTE"]
    return PNG_SIGNATURE + b"".join(_chunk(kind, b"".join(body)) for kind, body in bodies.items())


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
