"""The rating site in Chromium, on a phone's screen and a laptop's."""

import os
from pathlib import Path

import pytest
import yaml
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.paths import ROOT
from tests.support.studies.rating import RatingStudy

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
LANGUAGES = ("en", "zh", "ar")
ANN = "ann@example.org"


def words(*texts):
    return dict(zip(LANGUAGES, texts, strict=True))


def labels(**own):
    return {name: {key: texts[n] for key, texts in own.items()} for n, name in enumerate(LANGUAGES)}


SPEC = {
    "pools": {
        name: {
            "language": name,
            "per_item": 9,
            "crowd": {"batch_size": 2, "completion_code": "7391"},
        }
        for name in LANGUAGES
    },
    "questions": {
        "worth": {
            "scale": [1, 5],
            "text": words("How good is it?", "它有多好？", "ما مدى جودتها؟"),
            "labels": labels(
                **{"1": ("Very bad", "很差", "سيئة جدًا"), "5": ("Very good", "很好", "جيدة جدًا")}
            ),
        },
        "place": {"scale": [-3, 3], "text": words("Where is it?", "在哪里？", "أين هي؟")},
    },
    "annotation": {
        "site_text": {
            "ar": yaml.safe_load((ROOT / "tests/fixtures/site_text_ar.yaml").read_bytes())
        },
        "consent": words("We store your answers.", "我们会保存你的回答。", "نحفظ إجاباتك."),
        "instructions": words("Use your own taste.", "请按自己的喜好作答。", "اتبع ذوقك."),
        "background": {
            "age": {"text": words("Your age?", "你的年龄？", "عمرك؟"), "choices": ["18-39", "40+"]}
        },
        "comprehension": [
            {
                "text": words("Whose taste counts?", "以谁的喜好为准？", "ذوق من يُعتمد؟"),
                "choices": ["mine", "theirs"],
                "labels": labels(
                    mine=("Mine", "我的", "ذوقي"), theirs=("Theirs", "别人的", "ذوقهم")
                ),
                "answer": "mine",
            }
        ],
    },
}


@pytest.fixture
def tab(page):
    """Opens a tab that may reach loopback, and fails the test if it asks for anything else."""
    contexts, elsewhere = [], []

    def opened(url, **device):
        contexts.append(context := page.context.browser.new_context(**device))
        context.on(
            "request",
            lambda one: one.url.startswith("http://127.0.0.1:") or elsewhere.append(one.url),
        )
        context.set_default_timeout(10_000)
        (new := context.new_page()).goto(url)
        return new

    yield opened
    for context in contexts:
        context.close()
    assert not elsewhere


def check_screen(tab, language, name):
    """With VENIRE_SCREENS set to a folder, it also saves each screen there."""
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert tab.evaluate("getComputedStyle(document.body).direction") == (
        "rtl" if language == "ar" else "ltr"
    )
    if language != "en":
        assert not [
            word
            for word in tab.inner_text("body").split()
            if word.isascii() and word.isalpha() and len(word) > 1
        ]
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        if scheme == "light" or language == "en":
            found = Axe().run(tab).response["violations"]
            assert not [
                (one["id"], one["nodes"][0]["html"])
                for one in found
                if one["impact"] in ("serious", "critical")
            ]
        if folder := os.environ.get("VENIRE_SCREENS"):
            tab.screenshot(
                path=Path(folder, f"{language}-{tab.viewport_size['width']}-{scheme}-{name}.png")
            )


def shown_item(study, tab):
    return study.item_in(tab.request.get(tab.evaluate("document.images[0].src")).body())


def press(tab, *keys):
    """The last key leads to another page."""
    with tab.expect_navigation():
        for key in keys:
            tab.keyboard.press(key)


def tap(tab, *selectors):
    with tab.expect_navigation():
        for selector in selectors:
            tab.locator(selector).first.click()


@pytest.mark.parametrize("language", LANGUAGES)
def test_from_link_to_code_by_touch_and_by_keyboard_alone(tmp_path, host, tab, language):
    study, expected = RatingStudy(tmp_path, 2, **SPEC), {}
    link = host(study)[language]
    for who, device in (("phone", PHONE), ("laptop", LAPTOP)):
        page = tab(link + who, **device)
        steps = {
            "consent": ([".primary"], ["Tab", "Enter"]),
            "background": (["[value='40+']", ".primary"], ["Tab", "Space", "Tab", "Enter"]),
            "instructions": (
                ["[name=q1][value='0']", ".primary"],
                ["Tab", "Space", "Tab", "Enter"],
            ),
        }
        for name, (selectors, keys) in steps.items():
            check_screen(page, language, name)
            tap(page, *selectors) if who == "phone" else press(page, *keys)
        check_screen(page, language, "task")
        expect(page.locator("#answers .primary")).to_be_in_viewport(ratio=1)
        assert len({one.bounding_box()["y"] for one in page.locator("[name=q2]").all()}) == 1
        for worth, place, key in ((2, -3, "q"), (5, 1, "t")):
            item = shown_item(study, page)
            expected |= {(who, item, "worth"): worth, (who, item, "place"): place}
            if who == "phone":
                tap(page, f"[name=q1][value='{worth}']", f"[name=q2][value='{place}']", ".primary")
            else:
                press(page, str(worth), key, "Enter")
        expect(page.locator(".code")).to_have_text("7391")
        check_screen(page, language, "end")
    study.annotate.pull()
    assert study.counted_ratings() == expected


@pytest.fixture
def rating(tmp_path, host, tab):
    """A study of six items, and a member's tab at the first."""
    study = RatingStudy(tmp_path, 3, pools={"us": {"members": [ANN]}})
    page = tab(host(study)[ANN], **LAPTOP)
    tap(page, ".primary")
    tap(page, ".primary")
    return study, page


def test_a_double_tap_back_reload_and_two_tabs_misplace_nothing(rating):
    study, page = rating
    items = [shown_item(study, page)]
    page.keyboard.type("1q")
    with page.expect_navigation():
        page.dblclick(".primary")
    page.click(".primary")  # a late second tap finds nothing chosen
    expect(page.get_by_role("alert").first).to_have_text("Please answer question 1.")
    items.append(shown_item(study, page))
    other = page.context.new_page()
    other.goto(page.url)
    press(page, "2", "q", "Enter")
    page.go_back()
    expect(page.locator("[name=q1][value='2']")).to_be_checked()
    page.go_back()
    page.reload()
    press(page, "3", "Enter")
    expect(page.locator("h1")).to_have_text("3 of 6")
    press(other, "4", "q", "Enter")  # it still shows the second item
    expect(other.locator("h1")).to_have_text("3 of 6")
    study.annotate.pull()
    worth = {
        item: value for (_, item, name), value in study.counted_ratings().items() if name == "worth"
    }
    assert (worth, len(study.table("ratings"))) == (dict(zip(items, (3, 4), strict=True)), 4)


@pytest.mark.parametrize("arrives", [False, True], ids=["request lost", "reply lost"])
def test_a_network_cut_during_a_save_keeps_the_form(rating, arrives):
    study, page = rating
    page.route("**/*", lambda route: (arrives and route.fetch(), route.abort()))
    page.keyboard.type("5w\n")
    expect(page.get_by_role("alert").first).to_contain_text("has not been saved")
    expect(page.locator("[name=q1][value='5']")).to_be_checked()
    page.unroute("**/*")
    press(page, "Enter")
    expect(page.locator("h1")).to_have_text("2 of 6")
    assert (study.annotate.pull().added, sorted(study.counted_ratings().values())) == (2, [-1, 5])


def test_an_image_can_be_enlarged_and_a_broken_one_only_reported(rating):
    study, page = rating
    page.keyboard.press("+")
    assert (
        page.locator("dialog img").bounding_box()["width"]
        > page.locator(".zoom img").bounding_box()["width"]
    )
    page.keyboard.type("1q\n")
    page.keyboard.press("Escape")
    assert page.locator(":checked").count() == 0
    item = shown_item(study, page)
    page.route("**/0", lambda route: route.abort())
    page.reload()
    page.keyboard.type("1q\n")
    expect(page.get_by_role("alert").first).to_contain_text("has not loaded")
    tap(page, "summary", "[value=broken_image]", "details button")
    (ann,) = study.annotate.status().raters
    assert (ann.rated, ann.skips) == (0, {item: "broken image"})
