"""Renders a scene of the spec as a PNG, by the painter of its kind."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

from venire.builders.scenes import (
    calendar_page,
    chart,
    envelope,
    forecast,
    lift,
    plate,
    tag,
    ticket,
)
from venire.builders.scenes.backdrops import backdrop_canvas
from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import PALETTES, Palette
from venire.specs import scenes

# Part of the cache key: raise it whenever an existing scene would get other pixels.
RENDERER_VERSION: int = 1

_PAINTERS: dict[type[scenes.Setting], Callable[[Canvas, Any, Palette], None]] = {
    scenes.PriceChart: chart.paint,
    scenes.LiftPanel: lift.paint,
    scenes.PriceTag: tag.paint,
    scenes.GiftEnvelope: envelope.paint,
    scenes.Ticket: ticket.paint,
    scenes.NumberPlate: plate.paint,
    scenes.Forecast: forecast.paint,
    scenes.CalendarPage: calendar_page.paint,
}


def render(scene: scenes.Scene) -> bytes:
    """The scene as an RGB PNG, 512 pixels square, with no metadata. Safe to call from threads.

    Args:
        scene: A model from `venire.specs.scenes`, such as `LiftPanel(lit=9)`.

    Returns:
        The file's bytes, which are the same for the same scene, Pillow and fonts.

    Raises:
        InputError: A text has a character that the font lacks, or cannot be fitted legibly.
    """
    png = BytesIO()
    draw(scene).image().save(png, "PNG")
    return png.getvalue()


def draw(scene: scenes.Scene) -> Canvas:
    """The drawn canvas, which also knows where each label is."""
    palette = PALETTES[scene.palette]
    canvas = backdrop_canvas(scene.backdrop, palette)
    _PAINTERS[type(scene)](canvas, scene, palette)
    return canvas
