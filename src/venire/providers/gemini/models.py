"""Gemini's image models and their list prices, as of December 2026."""

from collections.abc import Mapping
from dataclasses import dataclass

NAME_PATTERN = r"[\w.-]+"  # of chat models too
BATCH_SHARE = 0.5
RETIRED = ("gemini-3-pro-image-preview", "gemini-3.1-flash-image-preview", "gemini-3.1-flash-image")

_ASPECTS = ("1:1", "2:3", "3:2", "3:4", "4:3", "4:5", "5:4", "9:16", "16:9", "21:9")


@dataclass(frozen=True)
class ImageModel:
    """An image model's sizes, aspects and prices, in US dollars for a million tokens."""

    input_usd: float
    text_usd: float  # thinking too
    image_usd: float
    image_tokens: Mapping[str, int]  # by size
    aspects: tuple[str, ...] | None = None

    def usd(self, sent: int, text: int, image: int) -> float:
        return (sent * self.input_usd + text * self.text_usd + image * self.image_usd) / 1e6


MODELS = {
    "gemini-3-pro-image": ImageModel(2, 12, 120, {"1K": 1120, "2K": 1120, "4K": 2000}, _ASPECTS),
    "gemini-nano-banana-2.1": ImageModel(
        1.5, 7.5, 30, {"1K": 1120, "2K": 1680, "4K": 3780}, (*_ASPECTS, "1:4", "4:1", "1:8", "8:1")
    ),
    "gemini-3.1-flash-lite-image": ImageModel(0.25, 1.5, 30, {"1K": 1120}),
}
