"""The surface behind a scene's object."""

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import Palette
from venire.builders.scenes.geometry import SIZE, Box
from venire.specs.scenes import Backdrop


def backdrop_canvas(backdrop: Backdrop, palette: Palette) -> Canvas:
    canvas, colour = Canvas(palette.wall), palette.pattern
    match backdrop:
        case "table":
            canvas.rectangle(Box(0, 330, SIZE, SIZE), colour)
        case "diagonal":
            canvas.polygon([(SIZE, 60), (SIZE, SIZE), (20, SIZE)], colour)
        case "disc":
            canvas.disc((130, 140), 250, colour)
        case "stripes":
            for left in range(16, SIZE, 64):
                canvas.rectangle(Box(left, 0, left + 32, SIZE), colour)
        case "tiles":
            for at in range(32, SIZE, 64):
                canvas.rectangle(Box(at - 1, 0, at + 1, SIZE), colour)
                canvas.rectangle(Box(0, at - 1, SIZE, at + 1), colour)
    return canvas
