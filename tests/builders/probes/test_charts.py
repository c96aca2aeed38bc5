"""`edit: swap-labels`, with the real OCR on charts that Matplotlib draws."""

import io
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import venire
from tests.support.studies.folder import StudyFolder
from venire import InputError
from venire.builders.probes.charts.layout import read_chart
from venire.builders.probes.charts.probe import ChartTask, chart_probe
from venire.builders.probes.charts.swaps import UncertainError
from venire.builders.probes.charts.words import have_an_order, parse_number, share_named
from venire.providers.ocr import find_lines, read_line

pytestmark = pytest.mark.slow

FRUIT = {"Apples": 85, "Cherries": 62, "Plums": 47, "Melons": 31, "Lemons": 18}
YEARS = dict(zip(map(str, range(2015, 2020)), FRUIT.values(), strict=True))
TABLES = {
    "headed": [("Fruit", "2023"), *((name, str(value)) for name, value in FRUIT.items())],
    "units": list(zip(FRUIT, ("850 g", "620 g", "470 kg", "310 kg", "180 kg"), strict=True)),
    "dotted": list(zip(FRUIT, ("25.500", "9.300", "14.200", "3.100", "18.700"), strict=True)),
    "two texts": [(name, f"Farm {name[:3]}ton", str(value)) for name, value in FRUIT.items()],
}


def draw(axes, kind):
    if kind == "table":
        axes.axis("off")
        for row, (name, value) in enumerate(FRUIT.items()):
            axes.text(0.1, 0.9 - row / 6, name)
            axes.text(0.6, 0.9 - row / 6, str(value))
    elif kind in TABLES:
        axes.axis("off")
        for row, cells in enumerate(TABLES[kind]):
            for column, cell in enumerate(cells):
                axes.text(0.1 + 0.3 * column, 0.95 - row / 7, cell)
    elif kind == "sample sizes":
        axes.bar(list(FRUIT), FRUIT.values())
        for place, size in enumerate((120, 340, 95, 410, 230)):
            axes.text(place, 95, str(size), ha="center")
        axes.set_ylim(0, 105)
    elif kind == "legend":
        for place, (name, values) in enumerate({"Rail": (42, 57), "Road": (75, 23)}.items()):
            axes.bar_label(axes.bar(np.arange(2) + place / 3, values, 1 / 3, label=name), padding=2)
        axes.set(xticks=np.arange(2) + 1 / 6, xticklabels=["2019", "2020"], ylim=(0, 110))
        axes.legend(frameon=False, ncols=2)
    else:
        values = YEARS if kind == "years" else FRUIT
        bars = (axes.barh if kind == "horizontal" else axes.bar)(list(values), values.values())
        axes.bar_label(bars, padding=3)
        axes.margins(0.12)
        axes.set_title("Cherries are back" if kind == "titled" else "Harvest")
    axes.tick_params(length=0, pad=8)
    if kind == "coloured":
        for label, colour in zip(axes.get_xticklabels(), "rgbmk", strict=True):
            label.set_color(colour)


@cache
def chart(kind):
    figure = Figure((6, 3.6), dpi=110, layout="constrained")
    draw(figure.subplots(), kind)
    figure.savefig(file := io.BytesIO())
    image = Image.open(file).convert("RGB")
    return image, find_lines(image)


def probe_of(kind, question, answer, seed=0, write=False):
    return chart_probe(*chart(kind), ChartTask(question, answer, write, 4, seed), read_line)


@pytest.mark.parametrize("kind", ["horizontal", "vertical", "table"])
def test_the_named_label_gets_another_value_in_the_pixels(kind):
    probe = probe_of(kind, "How many cherries were picked?", "62")
    swapped = probe.images[0 if probe.original_is_swapped else 1]
    axis = read_chart(np.asarray(swapped, np.int16), find_lines(swapped)).axis
    now = {one.label.text: int(one.values[0].text) for one in axis.categories}
    partner = probe.swap.labels[1].text
    assert now == FRUIT | {"Cherries": FRUIT[partner], partner: 62}
    assert set(probe.values) == {"62", str(FRUIT[partner])}


def test_the_swapped_chart_is_the_original_about_half_of_the_time():
    probes = [probe_of("horizontal", "How many plums?", "47", seed) for seed in range(12)]
    assert 3 <= sum(one.original_is_swapped for one in probes) <= 9
    for one in probes:
        untouched = np.abs(np.asarray(one.images[0], int) - chart("horizontal")[0]).max() < 50
        assert untouched == (one.values[0] == "47")


def test_in_a_legend_the_swatches_change_places():
    probe = probe_of("legend", "How much went by rail in 2020?", "57")
    assert (probe.swap.in_legend, set(probe.values)) == (True, {"57", "23"})


def test_a_rank_and_a_sum_follow_from_the_swap():
    top = probe_of("horizontal", "Which fruit has the highest harvest?", "Apples")
    assert top.swap.after == top.swap.labels[1].text != "Apples"
    total = probe_of("horizontal", "What is the sum of Plums and Melons?", "78")
    moved, partner = (FRUIT[label.text] for label in total.swap.labels)
    after = 78 - moved + partner
    assert {total.reasoning(value).answer for value in total.values} == {"78", str(after)}


@pytest.mark.parametrize(
    ("kind", "question", "answer", "reason"),
    [
        ("years", "What was the harvest in 2016?", "62", "ordered_axis"),
        ("titled", "How many cherries?", "62", "repeated_label"),
        ("vertical", "How many cherries?", "47", "answer_not_found"),
        ("vertical", "Which is the sourest fruit?", "Lemons", "question_not_covered"),
        ("vertical", "What is the value of the first bar?", "85", "answer_not_found"),
        ("vertical", "Are there more apples than plums?", "Yes", "question_not_covered"),
    ],
)
def test_what_is_not_certain_is_skipped(kind, question, answer, reason):
    with pytest.raises(UncertainError) as caught:
        probe_of(kind, question, answer)
    assert caught.value.reason == reason


@pytest.mark.parametrize(
    ("text", "number"),
    [("14 195.0%", "14195"), ("$1,200", "1200"), ("−4.70", "-4.7"), ("3,5", None), ("1-9", None)],
)
def test_numbers_as_charts_print_them(text, number):
    assert parse_number(text) == number


def test_a_question_names_a_label_by_its_plural_but_not_by_any_prefix():
    assert share_named("Democrats", "What does a democrat say?") > 0.8
    assert share_named("WhatsApp", "What does a democrat say?") == 0


def test_ages_and_the_steps_of_a_scale_have_an_order():
    assert have_an_order(["18-24", "25-34", "Total"])
    assert have_an_order(["Never", "Rarely", "Often"])
    assert not have_an_order(list(FRUIT))


def test_a_dataset_gives_a_verified_release_and_counts_its_other_rows(tmp_path):
    for kind in ("horizontal", "vertical"):
        chart(kind)[0].save(tmp_path / f"{kind}.png")
    Image.linear_gradient("L").save(tmp_path / "plain.png")
    (tmp_path / "corrupt.png").write_bytes((tmp_path / "vertical.png").read_bytes()[:900])
    rows = [("horizontal.png", "How many plums?", 47), ("vertical.png", "Is it ripe?", "Yes")]
    rows += [("plain.png", "How many?", 1), ("corrupt.png", "How many?", 1)]
    pd.DataFrame(rows, columns=["image", "query", "answer"]).to_csv(tmp_path / "r.csv", index=False)
    dataset = {"file": "r.csv", "edit": "swap-labels", "credit": "Us", "license": "mit"}
    study = StudyFolder(tmp_path, probes={"dataset": dataset}, license="mit")
    with pytest.raises(InputError, match="'question'"):
        study.build()

    dataset["columns"] = {"question": "query"}
    assert study.save().build().probes == 1
    reasons = set(study.table("outcomes")["outcome"])
    assert reasons == {"question_not_covered", "no_text", "unreadable_image"}
    dataset["write_questions"] = True
    assert (study.save().build().probes, study.build().cached) == (2, 2)
    written = [json.loads(one)["question"] for one in study.table("probes")["provenance"]]
    assert sorted(written) == ["own", "written"]
    assert venire.verify(study.release().path).passed


def test_labels_in_the_colours_of_their_bars_stay():
    with pytest.raises(UncertainError, match="coloured_label"):
        probe_of("coloured", "How many cherries were picked?", "62")


def test_half_of_a_wrapped_label_never_moves():
    figure = Figure((6, 3.6), dpi=110)
    lines = {
        0.9: "Wine 11%",
        0.75: "Cider 5%",
        0.6: "Beer 32%",
        0.25: "drinks 16%",
        0.1: "Food 25%",
    }
    for height, line in (lines | {0.315: "Spirits and mixed"}).items():
        figure.text(0.1 + height / 5 * (height > 0.4), height, line)
    figure.savefig(file := io.BytesIO())
    image = Image.open(file).convert("RGB")
    found, tasks = (
        find_lines(image),
        (ChartTask("Share of beer?", "32", False, 4, n) for n in range(8)),
    )
    partners = {chart_probe(image, found, task, read_line).swap.labels[1].text for task in tasks}
    assert partners
    assert partners <= {"Wine", "Cider", "Food"}


@pytest.mark.parametrize(
    ("kind", "answer", "possible"),
    [
        ("headed", "62", {"62", "85", "47", "31", "18"}),
        ("units", "620", {"620", "850"}),
        ("dotted", "9.300", {"25.500", "9.300", "14.200", "3.100", "18.700"}),
    ],
)
def test_a_value_is_never_a_header_of_another_unit_or_respelt(kind, answer, possible):
    probes = [probe_of(kind, "How many cherries?", answer, seed) for seed in range(6)]
    assert all(answer in one.values and possible.issuperset(one.values) for one in probes)


@pytest.mark.parametrize(
    ("kind", "question", "answer"),
    [
        ("horizontal", "What is the largest value for cherries?", "62"),
        ("horizontal", "Which citrus fruit sold the least?", "Lemons"),
        ("horizontal", "Which of these fruits has a yellow peel?", "Lemons"),
        ("two texts", "How many cherries?", "62"),
    ],
)
def test_no_probe_where_the_answer_might_not_follow_the_label(kind, question, answer):
    with pytest.raises(UncertainError):
        probe_of(kind, question, answer)


def test_no_question_is_written_on_numbers_that_are_not_the_bars_values():
    with pytest.raises(UncertainError, match="no_labels"):
        probe_of("sample sizes", "Is it a bar chart?", "Yes", write=True)
