"""The report's table of items, in a real browser with no network."""

import pytest

import venire
from tests.support.studies.image_files import FileStudy
from tests.support.studies.outputs import OutputStudy, battles

pytestmark = pytest.mark.slow

REPLY = "<think>It is bright.</think> 4"
HOSTILE = '</script><!--<img src=x onerror="document.title=1"> & {{ 7 * 7 }}'


def open_item(page, item):
    page.fill("#search", item)
    page.locator("#item-table").get_by_role("button", name=item, exact=True).click()


def answers(page, title):
    """The rows under a heading of the open item, each by its columns' names."""
    rows = page.locator(f"dialog h3:text-is('{title}') + table tr")
    header, *cells = rows.evaluate_all(
        "(all) => all.map((r) => [...r.cells].map((c) => c.innerText))"
    )
    return [dict(zip(header, row, strict=True)) for row in cells]


def listed(page):
    return page.locator("#item-table button").all_inner_texts()


def test_an_image_opens_with_each_answer_on_a_failing_study(tmp_path, page):
    study = FileStudy(tmp_path, groups=13)
    study.edit(gates=[{"check": "divergence", "question": "liking", "expect": "similar"}]).rated()
    venire.judge(study.spec, lambda _: REPLY, name="kind", language="en")
    validation = study.validate()
    assert not validation.passed
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(validation.report.as_uri())

    assert page.inner_text("#found") == "25 of 26 shown"
    page.click("#more")
    assert sorted(listed(page)) == sorted(study.ids)
    page.fill("#search", "G12")
    assert sorted(listed(page)) == ["g12-cn", "g12-us"]
    open_item(page, "g12-cn")
    page.wait_for_function("document.querySelector('dialog img').naturalWidth")
    assert study.stored_table("items").set_index("item_id")["image"]["g12-cn"][:16] in asked[-1]
    assert all(url.startswith(("file:", "data:")) for url in asked)

    given = study.ratings().query("item == 'g12-cn'")
    assert {row["Rater"]: int(row["Answer"]) for row in answers(page, "Raters")} == {
        study.pseudonym(row.rater): row.value for row in given.itertuples()
    }
    assert "example.org" not in validation.report.read_text("utf-8")
    (judged,) = answers(page, "Judges")
    assert (judged["Judge"], judged["Answer"], judged["Reply"]) == ("kind", "4", REPLY)


def test_texts_and_replies_are_found_and_stay_text(tmp_path, page):
    rows = battles(3)
    row = rows[4]
    row["response_b"] += HOSTILE
    row["model_a"] = "<b>bold</b>"
    study = OutputStudy(tmp_path, rows).voted()

    def judge(seen):
        return f"No verdict on {HOSTILE} zebra" if HOSTILE in seen.text else "A"

    venire.judge(study.spec, judge, name="picky")
    page.goto(study.validate().report.as_uri())
    for words, found in (("onerror", [row["id"]]), ("ZEBRA picky", [row["id"]]), ("yak", [])):
        page.fill("#search", words)
        assert listed(page) == found
    open_item(page, row["id"])

    texts = page.locator("dialog pre").all_text_contents()
    assert texts == [row["prompt"], row["response_a"], row["response_b"]]
    assert "Output a, by <b>bold</b>" in page.inner_text("dialog")
    votes = study.votes()
    assert {one["Rater"]: (one["Answer"], one["Order"]) for one in answers(page, "Raters")} == {
        study.pseudonym(vote.rater): (vote.value, vote.order)
        for vote in votes[votes["item"].eq(row["id"])].itertuples()
    }
    assert {(one["Answer"], one["Reply"]) for one in answers(page, "Judges")} == {
        ("unreadable", f"No verdict on {HOSTILE} zebra")
    }
    assert page.locator("img, dialog b, #item-table b").count() == 0
    assert page.title() == "tiny 1.0.0"
