"""The DejaVu fonts that come with matplotlib, so that a machine's own fonts play no part."""

import threading
import unicodedata
from functools import cache
from importlib.metadata import distribution
from typing import Literal

from PIL import ImageFont

from venire._util.errors import InputError
from venire._util.text import abbreviate_list

Face = Literal["Sans", "Sans-Bold", "Serif", "Serif-Bold", "SansMono-Bold"]

_UNASSIGNED = "\U0010ffff"
_THREAD = threading.local()  # FreeType's faces must not be shared between threads


def load(face: Face, size: int) -> ImageFont.FreeTypeFont:
    fonts: dict[tuple[Face, int], ImageFont.FreeTypeFont] = vars(_THREAD).setdefault("fonts", {})
    if (face, size) not in fonts:
        # Basic layout gives the same pixels whether or not the machine has a shaping library.
        layout = ImageFont.Layout.BASIC
        fonts[face, size] = ImageFont.truetype(_path(face), size, layout_engine=layout)
    return fonts[face, size]


def check_drawable(text: str, face: Face) -> None:
    """Refuse a text that would come out as empty boxes, or backwards."""
    if lacking := [char for char in dict.fromkeys(text) if not _drawable(char, face)]:
        raise InputError(
            f"The scene font cannot draw {abbreviate_list([repr(char) for char in lacking])}.",
            where=f"the scene text {text!r}",
            fix="Use Latin, Greek or Cyrillic letters in a scene. Prompts may use any script.",
        )


@cache
def _path(face: Face) -> str:
    file = f"matplotlib/mpl-data/fonts/ttf/DejaVu{face}.ttf"
    return str(distribution("matplotlib").locate_file(file))


@cache
def _drawable(char: str, face: Face) -> bool:
    if " " <= char <= "~":
        return True
    if not char.isprintable() or unicodedata.bidirectional(char) in ("R", "AL"):
        return False
    font = load(face, 32)
    glyph = bytes(font.getmask(char))
    return any(glyph) and glyph != bytes(font.getmask(_UNASSIGNED))
