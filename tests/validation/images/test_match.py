import csv

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from tests.support.images import encoded
from venire.validation.images import layout
from venire.validation.images.match import MatchThresholds, check_match, match_scores

SIDE = 384
RED, GREEN = (220, 50, 50), (0, 160, 60)


def as_file(image, kind="BMP", **options):
    return encoded(image, kind, **options)


def match(a, b):
    return check_match(match_scores(as_file(a), as_file(b)))


def clutter(seed):
    """Overlapping shapes of many sizes, which have the statistics of a photograph."""
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", (SIDE, SIDE), "grey")
    draw = ImageDraw.Draw(image)
    for radius in np.geomspace(120, 5, 150):
        corners = rng.uniform(0, SIDE, 2) + rng.normal(0, radius, (3, 2))
        draw.polygon(corners.ravel().tolist(), tuple(rng.integers(30, 200, 3).tolist()))
    return image


def replaced(image, donor):
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).ellipse(
        np.multiply(image.size * 2, [0.15, 0.15, 0.85, 0.85]).tolist(), 255
    )
    return Image.composite(donor.resize(image.size), image, mask)


def cropped(image, *box):
    return image.resize(image.size, box=tuple(np.multiply(image.size * 2, box)))


def sign(price="$12.88", line=RED):
    image = Image.new("RGB", (SIDE, SIDE), "white")
    draw = ImageDraw.Draw(image)
    draw.line([40, 40, 40, 340, 340, 340], "black", 2)
    draw.line([60, 300, 130, 220, 200, 250, 320, 90], line, 2)
    draw.text((70, 50), price, "black", ImageFont.load_default(16))
    return image


def shape(kind, box):
    image = Image.new("RGB", (SIDE, SIDE), "white")
    getattr(ImageDraw.Draw(image), kind)(box, RED)
    return image


SCENE, OTHER = clutter(0), clutter(1)
KEPT = {
    "subject": lambda p: replaced(p, OTHER),
    "negative": ImageOps.invert,
    "dark and grey": lambda p: ImageEnhance.Brightness(p.convert("L")).enhance(0.4),
    "trimmed": lambda p: p.crop((0, 0, round(p.width * 0.96), p.height)),
    "smaller": lambda p: p.resize((200, 190)),
    "subject, drifted": lambda p: replaced(p.rotate(0, translate=(0, p.height // 14)), OTHER),
}
CHANGED = {
    "zoom": lambda p: cropped(p, 0.1, 0.1, 0.9, 0.9),
    "corner": lambda p: cropped(p, 0, 0, 0.7, 0.7),
    "one side": lambda p: p.crop((0, 0, round(p.width * 0.6), p.height)),
    "shift": lambda p: p.rotate(0, translate=(p.width // 5, 0)),
    "mirror": ImageOps.mirror,
    "other scene": lambda p: OTHER,
}


@pytest.mark.parametrize("edit", KEPT | CHANGED)
def test_layout_follows_where_things_are(edit):
    assert match(SCENE, (KEPT | CHANGED)[edit](SCENE)).layout.passed == (edit in KEPT)


def rays():
    image = Image.new("RGB", (SIDE, SIDE))
    for number, start in enumerate(range(0, 360, 17)):
        fill = SCENE.getpixel((9 * number, 9 * number))
        ImageDraw.Draw(image).pieslice((-SIDE, -SIDE, 2 * SIDE, 2 * SIDE), start, 360, fill)
    return image


@pytest.mark.parametrize("kept", [1, 0.97, 0.94, 0.875, 0.5])
@pytest.mark.parametrize("still", [0, 0.4, 0.8])
def test_leaving_out_the_far_zooms_changes_no_score(kept, still, monkeypatch):
    """A share of the frame stays in place, and the rest is zoomed."""
    pairs = []
    for image in (SCENE, rays(), shape("ellipse", (165, 165, 219, 219))):
        zoomed = cropped(image, *[(1 - kept) / 2] * 2, *[(1 + kept) / 2] * 2)
        zoomed.paste(image.crop((0, 0, round(still * SIDE), SIDE)))
        pairs += [(image, zoomed), (image, Image.blend(image, zoomed, 0.55))]
    scores = [layout.layout_score(*pair) for pair in pairs]
    monkeypatch.setattr(layout, "_clearly_in_place", lambda *_: False)
    assert scores == pytest.approx([layout.layout_score(*pair) for pair in pairs], abs=1e-6)


@pytest.mark.parametrize(("axis", "turn"), [(0, ImageOps.flip), (1, ImageOps.mirror)])
def test_a_mirrored_spectrum_is_that_of_the_mirrored_image(axis, turn):
    spectra, expected = (layout._EdgeField(one).spectra(1, 1) for one in (SCENE, turn(SCENE)))
    for spectrum, wanted in zip(spectra, expected, strict=True):
        assert layout._mirrored(spectrum, axis) == pytest.approx(wanted, abs=1e-3)


def test_a_nearly_symmetric_image_does_not_match_its_mirror():
    image = SCENE.copy()
    image.paste(ImageOps.mirror(SCENE).crop((192, 0, 384, 150)), (192, 0))
    assert not match(image, ImageOps.mirror(image)).layout.passed


def test_a_symmetric_image_matches_itself():
    assert match(*[shape("ellipse", (110, 110, 274, 274))] * 2).layout.passed


def test_a_lone_subject_may_be_replaced_but_not_moved():
    disc = shape("ellipse", (110, 110, 274, 274))
    assert match(disc, shape("rectangle", (115, 115, 269, 269))).passed
    assert not match(disc, shape("ellipse", (30, 110, 194, 274))).layout.passed
    assert not match(disc, Image.new("RGB", disc.size, "white")).layout.passed


def test_lighting_ignores_the_subject_and_sees_exposure_and_cast():
    edited = replaced(SCENE, Image.new("RGB", (1, 1), "yellow"))
    warmer = SCENE.convert("RGB", (1.12, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0.88, 0))
    assert match(SCENE, edited).passed
    assert not match(SCENE, ImageEnhance.Brightness(edited).enhance(0.7)).lighting.passed
    assert not match(SCENE, warmer).lighting.passed


@pytest.mark.parametrize("variant", [sign(price="$12.99"), sign(line=GREEN)])
def test_a_small_real_change_makes_a_matched_pair(variant):
    assert match(sign(), variant).failures == []


@pytest.mark.parametrize("image", [SCENE, sign()])
def test_a_copy_is_not_distinct(image):
    smaller = image.resize((250, 250))
    for copy in (image, smaller, smaller.resize(image.size)):
        for data in (as_file(copy), as_file(copy, "JPEG", quality=60)):
            assert not check_match(match_scores(as_file(image), data)).distinct.passed


def test_one_pixel_of_size_fails_however_large_the_image():
    assert not match(Image.new("L", (4000, 8)), Image.new("L", (4001, 8))).size.passed


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (SIDE, SIDE)])
def test_scores_are_symmetric_and_in_range_for_any_shape(size):
    a, b = as_file(SCENE), as_file(OTHER.resize(size))
    scores = match_scores(a, b)
    assert scores == match_scores(b, a)
    assert all(type(score) is float and 0 <= score <= 1 for score in scores.values())


def test_failures_name_the_check_and_follow_the_thresholds():
    scores = {"layout": 0.4, "lighting": 0.9, "size": 1.0, "distinct": 0.5}
    assert check_match(scores).failures == ["the layouts differ (layout 0.4, needs 0.5)"]
    assert not check_match(scores).passed
    assert check_match(scores, MatchThresholds(layout=0.4)).passed


def test_real_edits_are_separated(public_data):
    folder = public_data("gemini-edits")
    labels = dict(list(csv.reader((folder / "labels.csv").read_text().splitlines()))[1:])
    found = {}
    for case in labels:
        pair = [(folder / f"{case}-{side}.jpg").read_bytes() for side in ("input", "output")]
        found[case] = "kept" if check_match(match_scores(*pair)).layout.passed else "changed"
    assert len(found) == 13
    assert found == labels


@pytest.mark.slow
def test_pairs_made_from_photos_are_separated(public_data):
    paths = sorted(public_data("photos").glob("*.png"))
    assert len(paths) == 12
    for path in paths:
        photo = Image.open(path)
        assert match(photo, KEPT["subject"](photo)).passed, path.name
        for name, edit in CHANGED.items():
            assert not match(photo, edit(photo)).layout.passed, (path.name, name)
