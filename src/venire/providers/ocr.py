"""Optical character recognition with RapidOCR, whose models come with the package."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from venire._util.extras import require_extra

Point = tuple[float, float]


@dataclass(frozen=True)
class TextLine:
    """One line of text. Its corners run clockwise from the top left of its first letter."""

    text: str
    score: float
    corners: tuple[Point, ...]


def find_lines(image: Image.Image) -> list[TextLine]:
    found = _engine()(_bgr(image), use_det=True, use_cls=False, use_rec=True)
    if not getattr(found, "txts", None):
        return []
    return [
        TextLine(text.strip(), float(score), tuple((x, y) for x, y in corners.tolist()))
        for text, score, corners in zip(found.txts, found.scores, found.boxes, strict=True)
    ]


def read_line(image: Image.Image) -> str:
    """The text of an image that holds one level line."""
    found = _engine()(_bgr(image), use_det=False, use_cls=False, use_rec=True)
    return str(found.txts[0]).strip() if getattr(found, "txts", None) else ""


def _bgr(image: Image.Image) -> Any:
    return np.ascontiguousarray(np.asarray(image)[..., ::-1])


@cache
def _engine() -> Any:
    require_extra("ocr", "rapidocr", "onnxruntime")
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    return RapidOCR(params={"Global.log_level": "critical"})
