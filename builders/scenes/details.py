"""Details that several kinds of scene share."""

from hashlib import sha256

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import WHITE
from venire.builders.scenes.geometry import Box, Point

# The names in `calendar` follow the machine's locale.
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def money(amount: float, currency: str) -> str:
    return currency + f"{amount:,.2f}".removesuffix(".00")


def barcode(canvas: Canvas, box: Box, seed: str) -> None:
    """A decorative barcode, which encodes nothing."""
    canvas.rectangle(box, WHITE, 3)
    bars = box.inset(6, 4)
    left = bars.left
    for byte in sha256(seed.encode()).digest() * 4:
        width, gap = 1 + byte % 3, 1 + byte // 3 % 3
        if left + width > bars.right:
            break
        canvas.rectangle(Box(left, bars.top, left + width, bars.bottom), "#1c1c1c")
        left += width + gap


def screw(canvas: Canvas, centre: Point) -> None:
    x, y = centre
    canvas.disc(centre, 5, "#7f868f")
    canvas.disc(centre, 4, "#c6cbd1")
    canvas.line([(x - 2, y + 2), (x + 2, y - 2)], "#6a717a", 1.3)
