"""Image decoding and encoding. Stored images are upright, sRGB, opaque and free of metadata."""

import re
import struct
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BytesIO
from itertools import product

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, JpegImagePlugin, UnidentifiedImageError

from venire._util.errors import InputError
from venire._util.extras import require_extra
from venire._util.image_metadata import JPEG_SIGNATURE, PNG_SIGNATURE, strip_jpeg, strip_png
from venire._util.limits import MAX_FILE_BYTES, MAX_PIXELS, MAX_SIDE, check_limit

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)
HEIC_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
REVIEW_PIXELS = 640  # of a thumbnail on the review page

_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")
_HEIC = re.compile(rb"....ftyp(....){0,6}he[iv][cxms]", re.DOTALL)
_DECODE_ERRORS = (
    OSError,
    RuntimeError,
    ValueError,
    SyntaxError,
    EOFError,
    IndexError,
    TypeError,
    struct.error,
)
_ROTATED = range(2, 9)  # the EXIF orientations that rotate or mirror
_PNG_BIT_DEPTH = 24
# The many profiles that call themselves sRGB differ by rounding.
_SRGB_TOLERANCE = 2


def clean_image(data: bytes, name: str) -> bytes:
    """The PNG or JPEG that is stored and shown. Cleaning it again changes nothing.

    An ordinary JPEG or PNG only loses its metadata. Any other image is converted: a JPEG or HEIC
    to a JPEG of quality 95, the rest to PNG.

    Raises:
        InputError: The file is damaged, animated, too large or no image. It names `name`.
    """
    check_limit(MAX_FILE_BYTES, len(data), "bytes", name, "Save it as a PNG or a JPEG.")
    if _HEIC.match(data):
        return _heic_as_jpeg(data, name)
    with _opened(data, name) as image:
        image.load()
        ordinary = _is_ordinary(image, data)
        if isinstance(image, JpegImagePlugin.JpegImageFile):
            return strip_jpeg(
                data if ordinary else _encode(_as_shown(image), "JPEG", quality=95, subsampling=0)
            )
        return strip_png(data if ordinary else _encode(_as_shown(image), "PNG"))


def _heic_as_jpeg(data: bytes, name: str) -> bytes:
    require_extra("heic", "pi_heif", where=name)
    from pi_heif import register_heif_opener

    register_heif_opener()
    with _opened(data, name, ("HEIF",)) as image:
        return strip_jpeg(_encode(_as_shown(image), "JPEG", quality=95, subsampling=0))


def suffix_of(data: bytes) -> str:
    """The file suffix of a cleaned image."""
    if data.startswith(PNG_SIGNATURE):
        return ".png"
    if data.startswith(JPEG_SIGNATURE):
        return ".jpg"
    raise InputError("The image is neither a PNG nor a JPEG file.")


def mime_type(data: bytes) -> str:
    """Of a cleaned image."""
    return "image/png" if suffix_of(data) == ".png" else "image/jpeg"


def data_url(data: bytes) -> str:
    return f"data:{mime_type(data)};base64,{b64encode(data).decode()}"


def decode(data: bytes) -> Image.Image:
    """The image in RGB, as raters and models see it. An unreadable one is an InputError."""
    with _opened(data) as image:
        return _as_shown(image)


def as_png(image: Image.Image) -> bytes:
    """Encode an image as a PNG, compressed lightly for speed."""
    return _encode(image, "PNG", compress_level=3)


def same_pixels(a: bytes, b: bytes) -> bool:
    """Whether two files show exactly the same image, however they store it."""
    if a == b:
        return True
    first, second = decode(a), decode(b)
    return first.size == second.size and first.tobytes() == second.tobytes()


def thumbnail(data: bytes, size: int) -> bytes:
    """A JPEG whose longer side is at most `size` pixels."""
    with _opened(data) as image:
        image.draft(None, (size, size))
        small = _as_shown(image)
    small.thumbnail((size, size))
    return _encode(small, "JPEG", quality=85)


def thumbnail_name(image: str) -> str:
    return f"{image[:16]}.jpg"


@contextmanager
def _opened(
    data: bytes, name: str | None = None, formats: tuple[str, ...] = _FORMATS
) -> Iterator[Image.Image]:
    """Open a still image within the size limits. Pillow's errors become InputErrors."""
    try:
        image = Image.open(BytesIO(data), formats=formats)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if max(image.size) > MAX_SIDE:
            what = f"The image has more than {MAX_SIDE:,} pixels on one side."
            raise InputError(what, name, "Crop it, or scale it down.")
        # A phone's photograph carries depth maps and previews as further frames.
        if image.format not in ("MPO", "HEIF") and getattr(image, "is_animated", False):
            what = "The image is animated or has several pages."
            raise InputError(what, name, "Save one frame as a PNG.")
        if image.mode in ("I", "F"):
            what = "The image holds signed or 32-bit values, which have no fixed black and white."
            raise InputError(what, name, "Save it with 8 or 16 bits.")
        yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        what = f"The image has more than {MAX_PIXELS:,} pixels."
        raise InputError(what, name, "Scale it down.") from None
    except UnidentifiedImageError:
        fix = "Save it as PNG, JPEG, WebP, TIFF, BMP, GIF or AVIF."
        raise InputError("The file is not an image that can be read.", name, fix) from None
    except _DECODE_ERRORS as error:
        fix = "Copy or export the file again."
        raise InputError(f"The image is damaged: {error}.", name, fix) from error


def _is_ordinary(image: Image.Image, data: bytes) -> bool:
    """Whether the file would look the same without its metadata."""
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        # JPEGs that store RGB or CMYK say so in a segment that is stripped.
        channels = bytes(layer[0] for layer in image.layer)
        plain = image.mode == "L" or (
            image.mode == "RGB" and image.info.get("adobe_transform") != 0 and channels != b"RGB"
        )
    else:
        plain = (
            image.format == "PNG" and data[_PNG_BIT_DEPTH] <= 8 and not image.has_transparency_data
        )
    return plain and not _is_rotated(image) and _profile_transform(image) is None


def _is_rotated(image: Image.Image) -> bool:
    return image.getexif().get(ExifTags.Base.Orientation) in _ROTATED


def _as_shown(image: Image.Image) -> Image.Image:
    """The image as a browser shows it: upright, 8-bit sRGB, and flattened on white."""
    image.load()
    transform = _profile_transform(image)
    if _is_rotated(image):
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):
        image = _eight_bit_grey(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
    if transform:
        image = transform.apply(image.convert(transform.input_mode))
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if alpha:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    image.info = {}
    return image


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips 16-bit values instead of scaling them."""
    values = np.asarray(image)
    grey = ((values.astype(np.uint32) + 128) // 257).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _profile_transform(image: Image.Image) -> ImageCms.ImageCmsTransform | None:
    if not (profile := image.info.get("icc_profile")):
        return None
    grey = Image.getmodebase(image.mode) == "L"
    return _to_srgb(profile, "CMYK" if image.mode == "CMYK" else "L" if grey else "RGB")


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None when the profile acts as sRGB does, or is unusable: browsers ignore those too."""
    try:
        transform = ImageCms.ImageCmsTransform(
            ImageCms.ImageCmsProfile(BytesIO(profile)),
            ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # shared between threads
        )
    except (OSError, ValueError):
        return None
    colours = np.array([list(product(range(15, 256, 30), repeat=3))], dtype=np.uint8)
    sample = Image.fromarray(colours).convert(mode)
    change = np.asarray(transform.apply(sample), dtype=int) - np.asarray(sample.convert("RGB"))
    return transform if np.abs(change).max() > _SRGB_TOLERANCE else None


def _encode(image: Image.Image, kind: str, **options: int) -> bytes:
    buffer = BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()
