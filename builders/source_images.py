"""The group of an image that the user brings, which is the same in every table."""

from PIL import Image

from venire._util.hashing import digest, fingerprint


def group_of(picture: Image.Image) -> str:
    """By its pixels, so that neither another name nor another container gets it a second split."""
    return f"image-{fingerprint(picture.size, digest(picture.tobytes()))[:12]}"
