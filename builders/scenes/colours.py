"""The palettes. Colours that carry a cue belong to their scene, and are the same in all."""

from dataclasses import dataclass

from venire.specs.scenes import PaletteName

WHITE = "#ffffff"
BLACK = "#000000"


def mix(colour: str, other: str, share: float) -> str:
    """The colour that lies `share` of the way to `other`."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


@dataclass(frozen=True)
class Palette:
    """`ink` and `accent` are legible on `paper`, and `paper` is legible on `accent`."""

    wall: str
    pattern: str
    paper: str
    ink: str
    accent: str

    @property
    def muted(self) -> str:
        """For small print."""
        return mix(self.ink, self.paper, 0.32)

    @property
    def rule(self) -> str:
        """For grid lines and borders."""
        return mix(self.ink, self.paper, 0.88)


PALETTES: dict[PaletteName, Palette] = {
    "cream": Palette("#efe6d6", "#dccdb2", "#fffdf8", "#2b2622", "#9c4f1c"),
    "sky": Palette("#c5dff2", "#9cc3e3", "#ffffff", "#14283c", "#1d5fa8"),
    "mint": Palette("#cde8dd", "#a2d0be", "#fbfffd", "#17302b", "#0f6a70"),
    "sand": Palette("#e9bd6e", "#d49c45", "#fffaf0", "#33260f", "#2f4470"),
    "rose": Palette("#f3d3cf", "#e3aca9", "#fffbfa", "#38202a", "#873a63"),
    "slate": Palette("#56657a", "#404d60", "#f6f8fb", "#1b2430", "#35508c"),
    "night": Palette("#0a0e1a", "#151d35", "#28344f", "#f1f4fa", "#f2bd54"),
    "forest": Palette("#1f443c", "#2e5c50", "#faf6ea", "#1e2b26", "#84561a"),
    "plum": Palette("#b9a8d6", "#9a85c2", "#2a2140", "#f7f2ff", "#f5b58f"),
}
