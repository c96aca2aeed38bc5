"""The group id of a user's image, which is the same in every table."""

from PIL import Image

from venire._util.hashing import digest, fingerprint


def image_group_id(image: Image.Image) -> str:
    """A hash of the pixels, so that another name or file format cannot leak into another split."""
    return f"image-{fingerprint(image.size, digest(image.tobytes()))[:12]}"
