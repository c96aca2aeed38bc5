"""Every label of every valid scene is whole, apart from the others, and readable."""

from itertools import combinations
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from venire._util.errors import InputError
from venire.builders.scenes import render
from venire.builders.scenes.canvas import MIN_FONT_SIZE, Canvas
from venire.builders.scenes.geometry import SIZE, Box
from venire.builders.scenes.renderer import draw
from venire.specs import scenes

FEW = settings(max_examples=12, deadline=None, derandomize=True, database=None)
LETTERS = st.characters(min_codepoint=32, max_codepoint=126) | st.sampled_from("éÅßñЖдΩ¥€")


def words(most):
    return st.text(LETTERS, min_size=1, max_size=most).filter(str.strip)


def any_of(model, **fields):
    """Scenes with these fields, and with every choice that the model offers."""
    for name, field in model.model_fields.items():
        if name not in fields and (options := get_args(field.annotation)):
            fields[name] = st.sampled_from(options)
    return st.builds(model, **fields)


MONEY = st.integers(1, 9_999_999).map(lambda cents: cents / 100)
ANY = {
    "price-chart": any_of(
        scenes.PriceChart, title=words(24), prices=st.lists(MONEY, min_size=2, max_size=40)
    ),
    "lift-panel": any_of(
        scenes.LiftPanel,
        buttons=st.integers(4, 24),
        lowest=st.integers(1, 60),
        without=st.lists(st.integers(1, 99), max_size=12),
        columns=st.integers(3, 6),
        lit=st.none(),
    ),
    "price-tag": any_of(scenes.PriceTag, product=words(24), price=MONEY, note=words(24)),
    "gift-envelope": any_of(scenes.GiftEnvelope, message=words(24), amount=st.integers(1, 99_999)),
    "ticket": any_of(scenes.Ticket, event=words(24), date=st.dates(), seat=words(5)),
    "number-plate": any_of(scenes.NumberPlate, number=words(10)),
    "forecast": any_of(
        scenes.Forecast,
        place=words(24),
        celsius=st.lists(st.floats(-30, 50), min_size=1, max_size=5),
    ),
    "calendar": any_of(scenes.CalendarPage, note=words(24), date=st.dates()),
}
WIDE = "W" * 24
EXTREMES = [
    scenes.PriceChart(title=WIDE, prices=(0.01, 99_999.99), style="line"),
    scenes.PriceChart(title=WIDE, prices=(99_999.99, 99_999.99), style="candles"),
    scenes.LiftPanel(buttons=16, columns=2, lowest=60, lit=68),
    *(
        scenes.PriceTag(product=WIDE, note=WIDE, price=99_999.99, style=style)
        for style in ("swing", "shelf", "burst")
    ),
    scenes.GiftEnvelope(message=WIDE, amount=99_999, style="upright"),
    scenes.GiftEnvelope(message="A " + WIDE[2:], amount=1, style="upright"),
    scenes.Ticket(event=WIDE, date="9999-12-31", seat="WWWWW", style="pass"),
    scenes.NumberPlate(number=WIDE[:10]),
    scenes.Forecast(place=WIDE, celsius=(50, -30, 50, -30, 50), unit="F"),
    scenes.CalendarPage(note=WIDE, date="2027-05-31"),
]


def assert_legible(scene):
    canvas = draw(scene)
    grey = np.asarray(canvas.image().convert("L"))
    for label in canvas.labels:
        left, top, right, bottom = map(round, label.box.inset(-1, -1))
        assert label.size >= MIN_FONT_SIZE
        assert 0 < left < right < SIZE
        assert 0 < top < bottom < SIZE
        assert np.ptp(grey[top:bottom, left:right]) > 80, label
    for (a, first), (b, second) in combinations([(x.box, x.text) for x in canvas.labels], 2):
        apart = a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top
        assert apart, (first, second)


def test_every_kind_is_tried():
    models = get_args(get_args(scenes.Scene)[0])
    assert {model.model_fields["kind"].default for model in models} == set(ANY)


@pytest.mark.parametrize("kind", ANY)
@FEW
@given(data=st.data())
def test_any_valid_scene_is_legible(kind, data):
    assert_legible(data.draw(ANY[kind]))


@pytest.mark.parametrize("scene", EXTREMES, ids=lambda scene: scene.kind)
def test_the_longest_texts_and_largest_numbers_are_legible(scene):
    assert_legible(scene)


@pytest.mark.parametrize("method", [Canvas.text, Canvas.heading])
@FEW
@given(text=words(24).map(str.strip), size=st.integers(12, 90))
def test_ink_stays_inside_its_box(method, text, size):
    canvas = Canvas("#000000")
    method(canvas, text, Box(100, 200, 400, 240), "#ffffff", size, "Serif")
    assert "".join(label.text for label in canvas.labels).replace(" ", "") == text.replace(" ", "")
    left, top, right, bottom = canvas.image().getbbox()
    assert 100 <= left < right <= 400
    assert 200 <= top < bottom <= 240


@pytest.mark.parametrize("char", ["茶", "🧧", "א", "\u200b", "\x00"])
def test_a_character_that_cannot_be_drawn_is_named(char):
    with pytest.raises(InputError, match="font cannot draw") as raised:
        render(scenes.PriceTag(product=f"Tea {char}", price=8))
    assert repr(char) in raised.value.what


def test_a_text_of_very_wide_signs_is_refused_and_not_shrunk_further():
    with pytest.raises(InputError, match="too long"):
        render(scenes.Forecast(place="‱" * 24, celsius=(20,)))
