from dataclasses import astuple
from itertools import combinations
from zipfile import ZipFile

import imagehash
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from tests.support.images import encoded
from venire._util.images import clean_image, decode
from venire.validation.images.duplicates import near_duplicates
from venire.validation.images.group_measures import measure_group
from venire.validation.images.measures import measure_image

IMAGE = Image.fromarray(
    np.random.default_rng(0).integers(60, 180, (12, 16, 3), dtype=np.uint8)
).resize((320, 240), Image.Resampling.NEAREST)


def measured(image):
    return measure_image(decode(encoded(image, "BMP")))


def test_the_size_and_hash_are_those_of_the_image():
    measures = measured(IMAGE)
    assert (measures.width, measures.height) == (320, 240)
    assert measures.phash == str(imagehash.phash(IMAGE))


def test_the_measures_are_those_that_earlier_releases_hold():
    """`verify` measures again, so a change in `imagehash` needs a new MEASURES_VERSION."""
    stored = (320, 240, "a2f9f464a229887f", 0.45999, 0.08881, 0.03824, 0.2394, False)
    assert astuple(measured(IMAGE)) == stored
    assert measured(Image.new("RGB", (64, 48), "teal")).phash == "8000000000000000"
    assert measured(Image.new("RGB", (1, 1))).phash == "0000000000000000"


def test_known_values():
    halves = Image.new("RGB", (100, 100))
    halves.paste("white", (0, 0, 50, 100))
    measures = measured(halves)
    assert (measures.brightness, measures.contrast, measures.saturation) == (0.5, 0.5, 0)
    assert measures.sharpness == pytest.approx(np.sqrt(2 / 196), abs=1e-5)
    assert measured(Image.new("RGB", (1, 1), "red")).saturation == 1


@pytest.mark.parametrize(
    ("name", "less"),
    [
        ("brightness", ImageEnhance.Brightness(IMAGE).enhance(0.9)),
        ("contrast", ImageEnhance.Contrast(IMAGE).enhance(0.9)),
        ("saturation", ImageEnhance.Color(IMAGE).enhance(0.9)),
        ("sharpness", IMAGE.filter(ImageFilter.GaussianBlur(0.5))),
    ],
)
def test_each_measure_follows_its_own_change(name, less):
    assert getattr(measured(less), name) < 0.95 * getattr(measured(IMAGE), name)


def test_flat_and_nearly_flat_images_are_blank():
    noise = np.random.default_rng(0).normal(128, 2, (512, 512, 3)).astype(np.uint8)
    assert measured(Image.fromarray(noise)).blank
    assert measured(Image.new("RGB", (512, 512), "teal")).blank


def test_sparse_images_are_not_blank():
    word = Image.new("RGB", (1024, 1024), "white")
    ImageDraw.Draw(word).text((500, 500), "exit", "black")
    equally_light = Image.new("RGB", (1024, 1024), (255, 0, 0))
    equally_light.paste((0, 130, 0), (500, 500, 520, 520))
    assert not measured(word).blank
    assert not measured(equally_light).blank


def test_an_image_measures_the_same_among_any_others_and_an_unreadable_one_gives_none():
    """On flat and mirrored images, rounding decides the hash."""
    rng, images = np.random.default_rng(0), []
    for size in [(64, 48)] * 60 + [(48, 64), (1, 1), (2, 300), (64, 48)] * 25:
        half = rng.integers(0, rng.choice([1, 3, 200]), (4, rng.integers(1, 4), 3), np.uint8) + 50
        pixels = np.hstack([half, half[:, ::-1]]) if rng.random() < 0.5 else half
        images.append(Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST))
    files = [encoded(image, "BMP") for image in images]
    alone = list(map(measured, images))
    assert [one.phash for one in alone] == [str(imagehash.phash(image)) for image in images]
    for place in (0, 5, 6, 77, 159):
        files[place], alone[place] = b"<html>", None
    together = measure_group(dict(enumerate(files)), [[place] for place in range(len(files))])
    assert together == [vars(one) if one else {} for one in alone]


@pytest.mark.parametrize("distance", [0, 1, 4, 8, 10, 11, 30, 64])
def test_the_search_finds_what_comparing_all_pairs_finds(distance):
    rng = np.random.default_rng(distance)
    families = rng.integers(0, 2, (10, 64), dtype=bool)[rng.integers(0, 10, 200)]
    rows = np.packbits(families ^ (rng.random((200, 64)) < rng.random((200, 1)) * 0.12), axis=1)
    hashes = [row.tobytes().hex() for row in rows]
    expected = [
        (i, j, bits)
        for (i, a), (j, b) in combinations(enumerate(hashes), 2)
        if (bits := (int(a, 16) ^ int(b, 16)).bit_count()) <= distance
    ]
    assert expected
    assert near_duplicates(hashes, distance) == expected


def test_fewer_than_two_hashes_have_no_duplicates():
    assert near_duplicates([], 4) == near_duplicates(["f" * 16], 4) == []


@pytest.mark.slow
def test_bass_has_no_blank_image_and_one_near_duplicate(public_data):
    with ZipFile(public_data("bass") / "BASS_images.zip") as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".png"))
        measures = [measure_image(decode(clean_image(archive.read(name), name))) for name in names]
    assert len(measures) == 583
    assert not any(each.blank for each in measures)
    [(i, j, bits)] = near_duplicates([each.phash for each in measures], 8)
    assert (names[i], names[j], bits) == ("images/badminton.png", "images/tennis2.png", 2)
