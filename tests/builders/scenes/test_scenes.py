"""What a scene states is what its pixels show, and a parameter governs only its own pixels."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from pydantic import TypeAdapter, ValidationError
from scipy import ndimage

from venire.builders.scenes import render
from venire.builders.scenes.renderer import draw
from venire.specs.scenes import Scene

SCENES = TypeAdapter(Scene)
EXAMPLES = {
    "price-chart": {"title": "Harbour Foods", "prices": [12, 14, 13, 18]},
    "lift-panel": {},
    "price-tag": {"product": "Silk Scarf", "price": 19.99},
    "gift-envelope": {"message": "Best Wishes", "amount": 40},
    "ticket": {"event": "Spring Concert", "date": "2027-03-04"},
    "number-plate": {"number": "RTB 744"},
    "forecast": {"place": "Old Town", "celsius": [20, -5]},
    "calendar": {"note": "Moving day", "date": "2027-08-13"},
}


def scene(kind, **changes):
    return SCENES.validate_python({"kind": kind} | EXAMPLES[kind] | changes)


def pixels(kind, **changes):
    return np.asarray(Image.open(BytesIO(render(scene(kind, **changes))))).astype(int)


def texts(kind, **changes):
    return [label.text for label in draw(scene(kind, **changes)).labels]


def reds_and_greens(image):
    lead = image[..., 0] - image[..., 1]
    return lead > 100, lead < -100


def blobs(mask, least):
    """The centres (y, x) of the connected regions that have at least `least` pixels."""
    regions, count = ndimage.label(mask)
    large = [index for index in range(1, count + 1) if (regions == index).sum() >= least]
    return ndimage.center_of_mass(mask, regions, large)


@pytest.mark.parametrize("kind", EXAMPLES)
def test_a_scene_is_a_bare_rgb_png(kind):
    image = Image.open(BytesIO(render(scene(kind))))
    image.load()
    assert (image.format, image.mode, image.size, image.info) == ("PNG", "RGB", (512, 512), {})


def test_threads_and_a_round_trip_through_json_give_the_same_bytes():
    scenes = [scene(kind) for kind in EXAMPLES]
    copies = [SCENES.validate_json(one.model_dump_json()) for one in scenes]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(render, copies * 2)) == [render(one) for one in scenes] * 2


def test_a_fresh_process_gives_the_same_bytes_and_imports_nothing_heavy():
    code = """
import sys
from venire.specs.scenes import Ticket
assert "PIL" not in sys.modules
from venire.builders.scenes import render
sys.stdout.buffer.write(render(Ticket(event="Spring Concert", date="2027-03-04")))
assert not {"matplotlib", "pandas"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout == render(scene("ticket"))


@pytest.mark.parametrize("style", ["line", "area", "candles"])
@pytest.mark.parametrize(
    ("prices", "rise", "shown"),
    [
        ([10, 12, 15], "red", "red"),
        ([10, 12, 15], "green", "green"),
        ([15, 12, 10], "red", "green"),
        ([15, 12, 10], "green", "red"),
        ([10, 10, 10], "red", None),
    ],
)
def test_the_chart_has_the_colour_of_its_move(style, prices, rise, shown):
    plot = pixels("price-chart", prices=prices, rise=rise, style=style)[190:]
    red, green = reds_and_greens(plot)
    assert (red.any(), green.any()) == (shown == "red", shown == "green")


def test_prices_can_be_read_off_the_axis():
    chart = scene("price-chart", prices=[12.5, 19, 14, 17], style="line")
    canvas = draw(chart)
    ticks = [label for label in canvas.labels if label.text.isdigit()]
    price_at = np.poly1d(
        np.polyfit([tick.box.centre[1] for tick in ticks], [int(tick.text) for tick in ticks], 1)
    )
    _, green = reds_and_greens(np.asarray(canvas.image()).astype(int))
    green[:150] = False  # the badge
    xs = np.flatnonzero(green.any(axis=0))
    days = np.linspace(xs[0] + 2, xs[-1] - 7, 4).round().astype(int)
    read = [price_at(np.flatnonzero(green[:, x]).mean()) for x in days]
    assert read == pytest.approx(chart.prices, abs=0.15)


def test_each_candle_has_the_colour_of_its_own_day():
    plot = pixels("price-chart", prices=[10, 13, 11, 12, 15], rise="red", style="candles")[200:]
    red, green = reds_and_greens(plot)
    found = [(x, "red") for _, x in blobs(red, 50)] + [(x, "green") for _, x in blobs(green, 50)]
    assert [colour for _, colour in sorted(found)] == ["red", "green", "red", "red"]


@pytest.mark.parametrize("style", ["round", "square"])
@pytest.mark.parametrize(("buttons", "columns"), [(4, 6), (11, 3), (16, 2), (24, 6)])
def test_the_panel_has_its_number_of_buttons(style, buttons, columns):
    image = pixels("lift-panel", buttons=buttons, columns=columns, style=style, palette="sky")
    assert len(blobs((image == 255).all(axis=2), 200)) == buttons


def test_the_numbering_skips_floors_and_the_lit_one_glows():
    panel = scene("lift-panel", buttons=12, without=[4, 13, 14], lit=15, palette="sky")
    canvas = draw(panel)
    display, *buttons = canvas.labels
    assert display.text == "15"
    assert [int(button.text) for button in buttons] == [1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 15]
    image = np.asarray(canvas.image()).astype(int)
    [(y, x)] = blobs(image[..., 0] - image[..., 2] > 150, 1000)
    assert (x, y) == pytest.approx(buttons[-1].box.centre, abs=3)


@pytest.mark.parametrize(
    ("kind", "changes", "expected"),
    [
        ("price-chart", {"prices": [20, 15]}, {"15.00", "−25.0%"}),
        ("price-tag", {"price": 88, "currency": "¥"}, {"¥88"}),
        ("price-tag", {"price": 1200.5}, {"$1,200.50"}),
        ("ticket", {"order": "mdy", "clock": 12, "hour": 0}, {"03/04/2027", "12:30 AM"}),
        ("ticket", {"order": "dmy", "clock": 12, "hour": 12}, {"04/03/2027", "12:30 PM"}),
        ("ticket", {"order": "ymd", "hour": 7, "minute": 5}, {"2027/03/04", "07:05"}),
        ("forecast", {"unit": "F"}, {"68°F", "23°"}),
        ("forecast", {"celsius": [-0.2, -5]}, {"0°C", "−5°"}),
    ],
)
def test_values_are_printed_as_people_write_them(kind, changes, expected):
    assert expected <= set(texts(kind, **changes))


@pytest.mark.parametrize(("week_starts", "first"), [("sunday", "Sun"), ("monday", "Mon")])
def test_the_marked_day_stands_under_its_weekday(week_starts, first):
    canvas = draw(scene("calendar", week_starts=week_starts, palette="sky"))
    at = {label.text: label.box.centre for label in canvas.labels}
    image = np.asarray(canvas.image()).astype(int)
    [(_, x)] = blobs(image[150:, :, 2] - image[150:, :, 0] > 120, 500)
    assert x == pytest.approx(at["13"][0], abs=2)
    assert x == pytest.approx(at["Fri"][0], abs=2)
    assert canvas.labels[1].text == first


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("price-chart", {"title": "Juniper Energy"}),
        ("lift-panel", {"without": [4, 14]}),
        ("price-tag", {"price": 19.88}),
        ("price-tag", {"currency": "¥"}),
        ("price-tag", {"note": "Hand finished"}),
        ("gift-envelope", {"amount": 888}),
        ("gift-envelope", {"message": "With Love on Your Day"}),
        ("ticket", {"order": "ymd"}),
        ("ticket", {"clock": 12}),
        ("number-plate", {"number": "RTB 168"}),
        ("forecast", {"unit": "F"}),
        ("calendar", {"note": "Our wedding"}),
    ],
)
def test_a_change_of_text_touches_only_the_labels_that_differ(kind, changes):
    before, after = draw(scene(kind)), draw(scene(kind, **changes))
    changed = (np.asarray(before.image()) != np.asarray(after.image())).any(axis=2)
    assert changed.any()
    for label in set(before.labels) ^ set(after.labels):
        left, top, right, bottom = map(round, label.box.inset(-1, -1))
        changed[top:bottom, left:right] = False
    assert not changed.any()


@pytest.mark.parametrize("style", ["line", "area", "candles"])
def test_the_colour_of_a_rise_only_trades_red_for_green(style):
    green, red = (
        pixels("price-chart", rise=rise, style=style, palette="sky") for rise in ("green", "red")
    )
    changed = (green != red).any(axis=2)
    assert changed.any()
    shift = (red - green)[changed]
    assert (shift[:, 0] * shift[:, 1] <= 0).all()  # the faintest edges round to zero
    assert not changed[:, :24].any()


def test_the_envelope_takes_its_colour_and_leaves_note_and_backdrop_alone():
    white, red = (pixels("gift-envelope", colour=colour) for colour in ("white", "red"))
    changed = (white != red).any(axis=2)
    assert reds_and_greens(red)[0][changed].mean() > 0.9
    assert not reds_and_greens(white)[0].any()
    assert not changed[130:220, 160:352].any()
    changed[47:461, 55:457] = False
    assert not changed.any()


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        ("price-chart", {"prices": [1]}, "at least 2"),
        ("price-chart", {"raise": "red"}, "Unknown key"),
        ("price-tag", {"price": 1.999}, "more than two decimals"),
        ("price-tag", {"product": "  "}, "blank"),
        ("price-tag", {"product": "x" * 25}, "at most 24"),
        ("ticket", {"seat": "123456"}, "at most 5 characters"),
        ("lift-panel", {"without": [4], "lit": 4}, "has no button"),
        ("lift-panel", {"buttons": 20, "columns": 2}, "more than 8 rows"),
    ],
)
def test_a_scene_that_cannot_be_drawn_is_invalid(kind, changes, message):
    with pytest.raises(ValidationError, match=message):
        scene(kind, **changes)
