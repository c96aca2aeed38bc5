"""A price in a shop."""

import math

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import BLACK, WHITE, Palette, mix
from venire.builders.scenes.details import barcode, money
from venire.builders.scenes.geometry import SIZE, Box
from venire.specs.scenes import PriceTag


def paint(canvas: Canvas, scene: PriceTag, palette: Palette) -> None:
    {"swing": _swing, "shelf": _shelf, "burst": _burst}[scene.style](canvas, scene, palette)


def _swing(canvas: Canvas, scene: PriceTag, palette: Palette) -> None:
    tag = Box(116, 150, 396, 472)
    canvas.card(tag, palette.paper, 14)
    canvas.polygon(
        [(116, 170), (116, 144), (196, 68), (316, 68), (396, 144), (396, 170)], palette.accent
    )
    canvas.disc((256, 110), 17, palette.paper)
    canvas.disc((256, 110), 10, palette.wall)
    canvas.line([(238, -4), (256, 106), (276, -4)], "#a98d62", 3)
    inner = tag.inset(18, 0)
    canvas.heading(scene.product, inner.band(40, 66), palette.ink, 26, "Serif")
    canvas.rectangle(inner.inset(92, 0).band(116, 2), palette.accent)
    price = money(scene.price, scene.currency)
    canvas.text(price, inner.band(130, 84), palette.ink, 66, "Serif-Bold")
    if scene.note:
        canvas.text(scene.note, tag.inset(6, 0).band(220, 24), palette.muted, 16)
    barcode(canvas, inner.inset(44, 0).band(256, 44), scene.product)


def _shelf(canvas: Canvas, scene: PriceTag, palette: Palette) -> None:
    for slot in Box(16, 50, 496, 250).columns(4):
        _jar(canvas, slot.inset(12, 0), palette)
    canvas.card(Box(-20, 250, SIZE + 20, 306), "#c9ced4")
    canvas.rectangle(Box(0, 250, SIZE, 257), "#e9ecef")
    label = Box(56, 268, 456, 464)
    canvas.card(label, palette.paper, 6)
    canvas.rectangle(label.inset(10, 0).band(10, 46), palette.accent, 4)
    inner = label.inset(24, 0)
    canvas.text(scene.product, inner.band(16, 34), palette.paper, 24, "Sans-Bold", "left")
    price = money(scene.price, scene.currency)
    canvas.text(price, Box(196, 334, inner.right, 422), palette.ink, 70, "Sans-Bold", "right")
    barcode(canvas, Box(inner.left - 6, 352, 178, 406), scene.product)
    if scene.note:
        canvas.text(scene.note, inner.band(158, 24), palette.muted, 16, "Sans", "right")


def _jar(canvas: Canvas, box: Box, palette: Palette) -> None:
    body = box._replace(top=box.top + 46)
    canvas.rectangle(box.inset(14, 0).band(20, 34), mix(palette.accent, BLACK, 0.45), 5)
    canvas.rectangle(body, mix(palette.accent, WHITE, 0.15), 16)
    canvas.rectangle(body.band(44, 70), "#fbf6ea")
    canvas.disc(body.band(44, 70).centre, 17, mix(palette.accent, WHITE, 0.45))


def _burst(canvas: Canvas, scene: PriceTag, palette: Palette) -> None:
    corners = [(math.tau * index / 48, 200 if index % 2 else 226) for index in range(48)]
    for drop, colour in ((7, mix(palette.pattern, BLACK, 0.22)), (0, palette.accent)):
        points = [(256 + r * math.sin(a), 254 + drop + r * math.cos(a)) for a, r in corners]
        canvas.polygon(points, colour)
    canvas.disc((256, 254), 186, palette.paper)
    canvas.disc((256, 254), 183, palette.accent)
    canvas.heading(scene.product, Box(124, 138, 388, 204), palette.paper, 27, "Sans-Bold")
    price = money(scene.price, scene.currency)
    canvas.text(price, Box(96, 208, 416, 318), palette.paper, 88, "Sans-Bold")
    if scene.note:
        canvas.text(scene.note, Box(118, 330, 394, 358), palette.paper, 19)
