"""A photograph to edit, and a reader of its colour."""

import numpy as np
from PIL import Image, ImageDraw

from tests.support.images import make_image


def ball():
    """A red ball, lit from the right, on grey blotches."""
    photo = make_image("wall").convert("L").convert("RGB").resize((160, 120))
    disc = Image.new("L", photo.size)
    ImageDraw.Draw(disc).circle((80, 60), 24, 255)
    shaded = np.linspace(0, 1.5, 160)[None, :, None] * np.full((120, 1, 3), (220, 25, 30))
    photo.paste(Image.fromarray(shaded.clip(0, 255).astype(np.uint8)), mask=disc)
    return photo


def colour_of(image):
    red, _, blue = np.asarray(image, int)[60, 80]
    return "red" if red > blue + 50 else "blue" if blue > red + 50 else "none of these"
