"""Draws scenes: pictures whose every value is known, because the spec states it."""

from venire.builders.scenes.renderer import RENDERER_VERSION, render

__all__ = ["RENDERER_VERSION", "render"]
