from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageFilter

from venire._util.errors import InputError
from venire._util.images import decode
from venire.validation.images.edits import measure_edit

BOX = (10, 20, 30, 30)


def painted(image, colour, box=BOX):
    copy = image.copy()
    copy.paste(colour, box)
    return copy


# From the published CIELAB coordinates of the sRGB primaries.
@pytest.mark.parametrize(
    ("first", "second", "distance"),
    [("white", "black", 100), ("red", "blue", 176.3), ("lime", "white", 120.4)],
)
def test_area_and_distance_of_a_known_edit(first, second, distance):
    image = Image.new("RGB", (100, 50), first)
    found = measure_edit(image, painted(image, second), image, BOX)
    assert found["colour_distance"] == pytest.approx(distance, abs=0.1)
    assert (found["changed_area"], found["changed_outside"]) == (0.04, 0)
    assert (found["width"], found["height"], found["control_distance"]) == (100, 50, 0)


def test_one_level_outside_the_box_counts_and_one_inside_is_not_visible():
    image = Image.new("RGB", (100, 50), (90, 90, 90))
    found = measure_edit(image, painted(image, (90, 90, 91), (10, 20, 31, 30)), image, BOX)
    assert (found["changed_outside"], found["changed_area"], found["colour_distance"]) == (10, 0, 0)


def test_a_control_may_have_an_encoders_grain_but_no_new_detail():
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    photo, jpeg = Image.fromarray(noise).filter(ImageFilter.GaussianBlur(2)), BytesIO()
    photo.save(jpeg, "JPEG", quality=95, subsampling=0)
    assert 0 < measure_edit(photo, photo, decode(jpeg.getvalue()), BOX)["control_distance"] < 3
    stroke = painted(photo, "black", (50, 50, 51, 58))
    assert measure_edit(photo, photo, stroke, BOX)["control_distance"] > 3


def test_images_of_two_sizes_are_refused():
    small, large = Image.new("RGB", (40, 40)), Image.new("RGB", (50, 40))
    with pytest.raises(InputError, match="same size"):
        measure_edit(small, large, small, BOX)
