"""The report, the audit's page and the review page on a phone, in dark mode and on paper."""

import re

import numpy as np
import pandas as pd
import pytest

import venire
from tests.support.studies.image_files import FileStudy

pytestmark = pytest.mark.slow

A4_PIXELS = 718  # between margins of 1 cm
LONG_NAME = "a_judge_with_a_very_long_name_that_has_no_place_to_break_at_all_v2"
PAGES = ("report", "audit", "review")


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    study = FileStudy(tmp_path_factory.mktemp("layout")).rated()
    scores = study.ratings(raters=1, prefix="judge").drop(columns="rater")
    judges = scores.pop("pool").map({"us": LONG_NAME, "cn": "short"})
    constant = scores.drop_duplicates("item").assign(judge="constant", value=3)  # has no r
    venire.audit(study.spec, judgments=pd.concat([scores.assign(judge=judges), constant]))
    return study.validate().report.parent


def show(page, path, width, media="screen"):
    """Opens a page in dark mode, and gives the brightness of its background."""
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media, color_scheme="dark")
    page.goto(path.as_uri())
    page.evaluate("dispatchEvent(new Event('beforeprint'))")  # unfolds everything
    return page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")


def sticking_out(page, selector):
    beyond = "(all) => all.filter((one) => one.getBoundingClientRect().right > innerWidth + 1)"
    return page.eval_on_selector_all(selector, f"{beyond}.map((one) => one.outerHTML)")


@pytest.mark.parametrize("name", PAGES)
def test_a_phone_shows_whole_plots_and_does_not_scroll_sideways(reports, page, name):
    assert show(page, reports / f"{name}.html", 390) < 50
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not sticking_out(page, "svg, img, .bars")


@pytest.mark.parametrize("name", PAGES[:2])
def test_paper_is_white_and_keeps_every_column_and_bar(reports, page, name):
    assert show(page, reports / f"{name}.html", A4_PIXELS, "print") == 255
    assert not sticking_out(page, "td, th, svg")
    assert page.locator("details:not([open])").count() == 0
    # Without this a browser leaves backgrounds out, and a bar is one.
    adjust = page.eval_on_selector(".bars i", "(bar) => getComputedStyle(bar).printColorAdjust")
    assert adjust == "exact"


def test_the_audit_gives_each_reason_once(reports, page):
    show(page, reports / "audit.html", 1280)
    text = page.inner_text("body")
    assert "undefined" not in text
    assert text.count("each item was judged once") == 1


def test_reasons_that_differ_in_a_count_are_one(tmp_path):
    rng = np.random.default_rng(0)
    items = pd.DataFrame({"item": range(12), "kind": list("aaabbbbccccc")})
    ratings = pd.concat([items.assign(rater=name, value=rng.normal(size=12)) for name in "pqr"])
    judgments = items[["item"]].assign(judge="j", value=rng.normal(size=12))
    audit = venire.audit(ratings=ratings, judgments=judgments, by="kind", out=tmp_path)
    listed = re.findall("<li>.*?</li>", audit.report.read_text("utf-8"))
    (reason,) = (one for one in listed if "independent items" in one)
    assert "and there are 3 or 4 or 5." in reason
