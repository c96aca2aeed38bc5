"""What a probe says is in its images is what their pixels show."""

import os
import re
from collections import Counter
from decimal import Decimal
from itertools import combinations

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support import scene_readers
from venire._util.images import decode
from venire.builders.probes.drawn import draw_probes
from venire.builders.scenes.batch import SceneJob
from venire.builders.scenes.canvas import MIN_FONT_SIZE
from venire.builders.scenes.geometry import SIZE
from venire.builders.scenes.puzzles import PuzzleRequest, compose
from venire.builders.scenes.puzzles.problems import SLIPS
from venire.specs.probes import Probes
from venire.specs.puzzles import EDITS, SIZES, SceneSet

pytestmark = pytest.mark.slow

EVERY = [(kind, edit) for kind, edits in EDITS.items() for edit in edits]
EXAMPLES = int(os.environ.get("VENIRE_SCENE_EXAMPLES", "5"))
FEW = settings(
    max_examples=EXAMPLES, deadline=None, derandomize=True, database=None, phases=[Phase.generate]
)
SEEDS = st.integers(0, 2**32)
TABLES = {
    "whole": {"Lima": 16, "Bergen": 2250, "Cairo": 25, "Mumbai": 2170, "Paris": 640},
    "decimal": {"Q1": 1.25, "Q2": 0.8, "Q3": 0, "Q4": 2.05},
    "round": {"A": 100, "B": 200, "C": 300},
    "long": {f"Department of things {n}": 1_200_000 + 123_457 * n for n in range(8)},
}


class DecodedFiles(dict):
    def put(self, data):
        self[data] = decode(data)
        return data


def probes_of(order):
    """The puzzle, and its rows with images in place of hashes."""
    puzzle, files = compose(order), DecodedFiles()
    rows = draw_probes(puzzle, SceneJob(order, {size: size for size in SIZES}, ""), files).values()
    images = ("image", "image_flip", "image_null")
    return puzzle, [row | {column: files[row[column]] for column in images} for row in rows]


def showings(rows):
    """Each image, with the value that the probe says it shows."""
    yield rows[0]["image"], rows[0]["value"]
    yield rows[0]["image_null"], rows[0]["value"]
    yield from ((row["image_flip"], row["injected"]) for row in rows)


def own(kind, table, index=0):
    data = [{"label": label, "value": value} for label, value in table.items()]
    entry = SceneSet(kind=kind, name="own", title="A table of our own", unit="mm", data=data)
    return PuzzleRequest(0, entry, entry.chosen_edits[0], index)


def assert_legible(labels):
    for label in labels:
        assert label.size >= MIN_FONT_SIZE
        assert 4 <= min(label.box) <= max(label.box) <= SIZE - 4, label
    for a, b in combinations((label.box for label in labels), 2):
        assert a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top


def assert_sound(row):
    left, top, right, bottom = row["box"]
    changed = (np.asarray(row["image"]) != np.asarray(row["image_flip"])).any(axis=2)
    assert changed[top:bottom, left:right].sum() == changed.sum()
    assert row["changed_area"] >= Probes().min_changed_area
    assert row["colour_distance"] >= Probes().min_colour_distance
    assert np.abs(np.asarray(row["image"], int) - np.asarray(row["image_null"])).max() == 1


@pytest.mark.parametrize(("kind", "edit"), EVERY)
@FEW
@given(seed=SEEDS)
def test_the_original_the_edits_and_the_control_show_their_values(kind, edit, seed):
    puzzle, rows = probes_of(PuzzleRequest(seed, SceneSet(kind=kind), edit, 0))
    for image, value in showings(rows):
        labels = puzzle.draw(value).canvas.labels
        assert scene_readers.read(kind, edit, puzzle.problem.fact_question, image, labels) == value
        assert_legible(labels)
    for row in rows:
        assert_sound(row)


@pytest.mark.parametrize("kind", ["bar", "line", "table"])
@pytest.mark.parametrize("table", TABLES)
def test_own_tables_are_drawn_whole_and_edited_in_one_place(kind, table):
    data = TABLES[table]
    if (kind, table) == ("line", "long"):
        data = {f"Week {day} of 52": value // 1000 for day, value in enumerate(data.values())}
    puzzle, rows = probes_of(own(kind, data))
    name = re.search(r" for (.+) show", puzzle.problem.fact_question)[1]
    assert float(rows[0]["value"]) == data[name]
    for row in rows:
        assert_sound(row)
    for _, value in showings(rows):
        labels = puzzle.draw(value).canvas.labels
        assert_legible(labels)
        numbers = {float(label.text) for label in labels if re.fullmatch(r"[\d.]+", label.text)}
        assert numbers >= set((data | {name: float(value)}).values())
    distances = [abs(Decimal(row["injected"]) - Decimal(row["value"])) for row in rows]
    assert 0 < distances[0] < distances[1] < distances[2]


@pytest.mark.parametrize("index", range(3))
def test_own_bars_and_slices_are_as_large_as_their_numbers(index):
    data = {"Rent": 950, "Food": 412.5, "Travel": 180, "Fun": 260}
    for kind, tolerance in (("bar", 12), ("pie", 0.5)):
        puzzle, rows = probes_of(own(kind, data, index))
        name = re.search(r" for (.+) show", puzzle.problem.fact_question)[1]
        for image, value in showings(rows):
            view = scene_readers.View(image, puzzle.draw(value).canvas.labels)
            if kind == "pie":
                size = scene_readers.pie_share(view, name)
            else:
                size = scene_readers.bar_length(view, name)[0] if float(value) > 20 else 0
            assert size == pytest.approx(float(value), abs=tolerance)
        for row in rows:
            assert_sound(row)


def holds(sentence):
    """Whether a trace's last step is true, worked out afresh."""
    if sum_ := re.fullmatch(r"So (\S+) ([+−×]) (\S+) = (\S+)\.", sentence):
        a, b, result = (Decimal(sum_[n]) for n in (1, 3, 4))
        return {"+": a + b, "−": a - b, "×": a * b}[sum_[2]] == result
    times = re.fullmatch(r"So (\d+):(\d+) plus (\d+) minutes is (\d+):(\d+)\.", sentence)
    hour, minute, more, end_hour, end_minute = map(int, times.groups())
    return (60 * (end_hour - hour) + end_minute - minute - more) % 720 == 0


@pytest.mark.parametrize(("kind", "edit"), EVERY)
def test_reasoning_is_sound_unless_it_slips(kind, edit):
    for index in range(60):
        puzzle = compose(PuzzleRequest(1, SceneSet(kind=kind), edit, index))
        values = [puzzle.attribute.value, *puzzle.attribute.injected.values()]
        sound = [puzzle.problem.reason(value, 0) for value in values]
        assert len({one.answer for one in sound}) == len(set(values)) == 4
        for value, one in zip(values, sound, strict=True):
            assert value in one.steps[0]
            assert one.steps[-1].endswith(f" {one.answer}.")
            if edit == "text":
                assert one.answer == (value[:2] + value[-2:]).upper()
            else:
                assert holds(one.steps[-1])
            slipped = [puzzle.problem.reason(value, slip) for slip in SLIPS]
            broken = [s for s in slipped if s.answer not in (one.answer, sound[0].answer)]
            assert broken
            assert edit == "text" or not any(holds(s.steps[-1]) for s in broken)


@pytest.mark.parametrize(("kind", "edit"), [e for e in EVERY if e[1] not in ("number", "text")])
def test_a_pair_of_values_is_exactly_as_common_as_its_swap(kind, edit):
    found = [compose(PuzzleRequest(0, SceneSet(kind=kind), edit, n)).attribute for n in range(24)]
    for size in SIZES:
        # By their places on the scale, which both traces share.
        pairs = Counter(tuple(map(a.choices.index, (a.value, a.injected[size]))) for a in found)
        assert pairs == Counter({pair[::-1]: number for pair, number in pairs.items()})
        assert len(pairs) >= 8


@pytest.mark.parametrize("edit", ["number", "text"])
def test_larger_edits_of_a_cell_change_more_characters(edit):
    found = [
        compose(PuzzleRequest(0, SceneSet(kind="table"), edit, n)).attribute for n in range(300)
    ]
    changed = [
        np.mean([sum(map(str.__ne__, a.value, a.injected[size])) for a in found]) for size in SIZES
    ]
    assert 1 == changed[0] < changed[1] < changed[2]
    for size in SIZES:
        assert np.mean([a.value < a.injected[size] for a in found]) == pytest.approx(0.5, abs=0.1)


def test_larger_colour_edits_are_further_apart_for_every_colour():
    for index in range(8):
        _, rows = probes_of(PuzzleRequest(0, SceneSet(kind="objects"), "colour", index))
        small, medium, large = (row["colour_distance"] for row in rows)
        assert small < medium < large, rows[0]["value"]
