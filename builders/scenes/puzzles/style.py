"""The look of a scene: its palette, type and framing."""

from dataclasses import dataclass
from random import Random
from typing import get_args

from venire.builders.scenes.backdrops import backdrop_canvas
from venire.builders.scenes.canvas import Align, Canvas
from venire.builders.scenes.colours import BLACK, PALETTES, Palette, mix
from venire.builders.scenes.fonts import Face
from venire.builders.scenes.geometry import SIZE, Box
from venire.specs.scenes import Backdrop

_FACES: tuple[tuple[Face, Face], ...] = (
    ("Sans", "Sans-Bold"),
    ("Sans", "Sans-Bold"),
    ("Serif", "Serif-Bold"),
    ("Sans", "Serif-Bold"),
)
_ALIGNMENTS: tuple[Align, ...] = ("left", "centre")


@dataclass(frozen=True)
class Style:
    palette: Palette
    face: Face
    bold: Face
    align: Align
    backdrop: Backdrop
    framed: bool  # a card on the backdrop, or else a page that fills the image
    radius: int

    @classmethod
    def random(cls, rng: Random) -> "Style":
        return cls(
            rng.choice(list(PALETTES.values())),
            *rng.choice(_FACES),
            align=rng.choice(_ALIGNMENTS),
            backdrop=rng.choice(get_args(Backdrop)),
            framed=rng.random() < 0.5,
            radius=rng.choice((0, 6, 16)),
        )

    def page(self, title: str, note: str = "") -> tuple[Canvas, Box]:
        """A page with its heading, and the area that is left on it."""
        palette, whole = self.palette, Box(0, 0, SIZE, SIZE)
        canvas = backdrop_canvas(self.backdrop, palette) if self.framed else Canvas(palette.paper)
        if self.framed:
            card = whole.inset(16, 16)
            edge = mix(palette.pattern, BLACK, 0.2)
            canvas.rectangle(card._replace(bottom=card.bottom + 3), edge, self.radius)
            canvas.rectangle(card, palette.paper, self.radius)
        area = whole.inset(34, 32) if self.framed else whole.inset(24, 24)
        canvas.text(title, area.band(0, 30), palette.ink, 22, self.bold, self.align)
        if note:
            canvas.text(note, area.band(32, 20), palette.muted, 14, self.face, self.align)
        return canvas, area._replace(top=area.top + (64 if note else 48))
