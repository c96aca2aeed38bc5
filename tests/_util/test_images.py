import struct
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from tests.support.images import encoded, raw_png
from venire._util.errors import InputError
from venire._util.images import (
    IMAGE_SUFFIXES,
    clean_image,
    decode,
    same_pixels,
    suffix_of,
    thumbnail,
)

SECRET = "Ada Lovelace, 12 St James's Square"
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
IMAGE = Image.fromarray(
    np.random.default_rng(0).integers(0, 256, (3, 4, 3), dtype=np.uint8)
).resize((64, 48))


def exif(orientation=1):
    tags = Image.Exif()
    tags[ExifTags.Base.Artist] = SECRET
    tags[ExifTags.Base.Orientation] = orientation
    return tags


def cleaned(data):
    """Clean a file, and hold the result to what is promised of every cleaned image."""
    result = clean_image(data, "photo")
    assert clean_image(result, "photo") == result
    assert SECRET.encode() not in result
    assert all(key.startswith(("jfif", "progressi")) for key in Image.open(BytesIO(result)).info)
    return result


def error_between(data, image):
    return np.abs(np.asarray(decode(data), int) - np.asarray(image)).mean()


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_loses_its_metadata_and_nothing_else(mode, options):
    image = IMAGE.convert(mode)
    plain = encoded(image, "JPEG", **options)
    tags = {"exif": exif(), "xmp": SECRET.encode(), "comment": SECRET, "icc_profile": SRGB}
    tagged = encoded(image, "JPEG", dpi=(300, 300), **tags, **options)
    preview = encoded(IMAGE, "JPEG")
    segment = b"\xff\xed" + struct.pack(">H", len(preview) + 2) + preview
    tagged = tagged[:2] + segment + tagged[2:] + SECRET.encode()
    assert cleaned(tagged) == cleaned(plain) == plain
    assert suffix_of(plain) == ".jpg"


@pytest.mark.parametrize("mode", ["RGB", "L", "P", "1"])
def test_a_png_loses_its_metadata_and_nothing_else(mode):
    image = IMAGE.convert(mode)
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", SECRET)
    tagged = encoded(image, "PNG", pnginfo=text, exif=exif(), icc_profile=SRGB, dpi=(300, 300))
    plain = encoded(image, "PNG")
    assert cleaned(tagged + SECRET.encode()) == cleaned(plain) == plain
    assert suffix_of(plain) == ".png"


def test_a_phone_jpeg_keeps_only_its_first_image():
    data = encoded(IMAGE, "MPO", save_all=True, append_images=[IMAGE.rotate(180)])
    assert cleaned(data) == encoded(IMAGE, "JPEG")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_rotated_photo_is_stored_upright(kind):
    lying = IMAGE.transpose(Image.Transpose.ROTATE_90)
    options = {} if kind == "TIFF" else {"quality": 95, "subsampling": 0, "lossless": True}
    assert error_between(cleaned(encoded(lying, kind, exif=exif(6), **options)), IMAGE) < 3


@pytest.mark.parametrize(
    ("mode", "kind", "options", "suffix"),
    [
        ("CMYK", "JPEG", {"quality": 95}, ".jpg"),
        ("RGB", "JPEG", {"quality": 95, "keep_rgb": True}, ".jpg"),
        ("CMYK", "TIFF", {}, ".png"),
        ("RGB", "WEBP", {"lossless": True}, ".png"),
        ("RGB", "AVIF", {"quality": 100, "subsampling": "4:4:4"}, ".png"),
        ("RGB", "BMP", {}, ".png"),
        ("RGBA", "PNG", {}, ".png"),
        ("RGB", "PNG", {"icc_profile": b"not a profile"}, ".png"),
    ],
)
def test_other_files_are_converted_with_their_colours(mode, kind, options, suffix):
    result = cleaned(encoded(IMAGE.convert(mode), kind, **options))
    assert suffix_of(result) == suffix
    assert f".{kind.lower()}" in IMAGE_SUFFIXES
    assert error_between(result, IMAGE) < 3


@pytest.mark.parametrize(
    "data",
    [
        encoded(Image.fromarray(np.array([[0x8080]], np.uint16)), "PNG"),
        encoded(Image.fromarray(np.array([[0x8080]], ">u2")), "TIFF"),
        raw_png(1, 1, 16, 2, b"\0" + b"\x80" * 6),
    ],
)
def test_sixteen_bits_are_scaled_and_not_clipped(data):
    assert Image.open(BytesIO(cleaned(data))).getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (encoded(Image.new("RGBA", (2, 2), (255, 0, 0, 128)), "PNG"), (255, 127, 127)),
        (encoded(Image.new("LA", (2, 2)), "PNG"), (255, 255, 255)),
        (encoded(Image.new("RGB", (2, 2)), "PNG", transparency=(0, 0, 0)), (255, 255, 255)),
        (encoded(Image.new("I;16", (2, 2)), "PNG", transparency=0), (255, 255, 255)),
        (encoded(Image.new("P", (2, 2)), "GIF", transparency=0), (255, 255, 255)),
    ],
)
def test_transparency_is_flattened_on_white(data, colour):
    assert Image.open(BytesIO(cleaned(data))).getpixel((0, 0)) == colour


def test_a_colour_profile_is_applied():
    swapped = SRGB.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    data = encoded(Image.new("RGB", (2, 2), (200, 90, 30)), "PNG", icc_profile=swapped)
    assert decode(cleaned(data)).getpixel((0, 0)) == pytest.approx((30, 90, 200), abs=1)


def several_frames(kind):
    return encoded(IMAGE, kind, save_all=True, append_images=[IMAGE.rotate(180)])


REFUSED = {
    "empty": (b"", "not an image"),
    "svg": (b"<svg/>", "not an image"),
    "half a jpeg": (encoded(IMAGE, "JPEG")[:-200], "damaged"),
    "half a png": (encoded(IMAGE, "PNG")[:-200], "damaged"),
    "png with no end": (encoded(IMAGE, "PNG")[:-12], "damaged"),
    "float": (encoded(Image.new("F", (2, 2)), "TIFF"), "32-bit"),
    "large": (raw_png(9_000, 9_000, 8, 2, b""), "80,000,000 pixels"),
    "absurd": (raw_png(90_000, 90_000, 8, 2, b""), "80,000,000 pixels"),
} | {kind: (several_frames(kind), "animated") for kind in ("GIF", "PNG", "WEBP", "TIFF")}


@pytest.mark.parametrize("case", REFUSED)
def test_an_unusable_file_is_refused_by_name(case):
    data, reason = REFUSED[case]
    with pytest.raises(InputError, match=reason) as refusal:
        clean_image(data, "年夜饭 1.png")
    assert refusal.value.where == "年夜饭 1.png"


WHOLE = [encoded(IMAGE, kind, exif=exif(6)) for kind in ("JPEG", "PNG", "WEBP", "GIF", "BMP")]
WHOLE.append(encoded(IMAGE, "JPEG", exif=exif()))


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(WHOLE), st.integers(0, 700), st.binary(min_size=1, max_size=2))
def test_a_damaged_file_is_refused_or_cleaned_properly(whole, position, damage):
    data = whole[:position] + damage + whole[position + len(damage) :]
    try:
        result = clean_image(data, "photo")
    except InputError:
        return
    assert clean_image(result, "photo") == result
    assert decode(result).size == decode(data).size


def test_same_pixels_ignores_the_container_and_sees_one_level():
    changed = IMAGE.copy()
    changed.putpixel((0, 0), tuple(level ^ 1 for level in IMAGE.getpixel((0, 0))))
    assert same_pixels(encoded(IMAGE, "PNG"), encoded(IMAGE, "BMP"))
    assert not same_pixels(encoded(IMAGE, "PNG"), encoded(changed, "PNG"))
    assert not same_pixels(*(encoded(Image.new("RGB", size), "PNG") for size in [(1, 2), (2, 1)]))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_thumbnail_is_a_small_jpeg_of_the_same_shape(kind):
    small = thumbnail(encoded(IMAGE.resize((640, 480)), kind), 64)
    assert suffix_of(small) == ".jpg"
    assert error_between(small, IMAGE) < 6
