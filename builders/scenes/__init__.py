"""The scene renderer: draws images from data, so that every value in them is known."""

from venire.builders.scenes.renderer import RENDERER_VERSION, render

__all__ = ["RENDERER_VERSION", "render"]
