"""The report and the audit's page, in a real browser with no network."""

import pandas as pd
import pytest

import venire
from venire.cards.report import page as report

pytestmark = pytest.mark.slow


def test_the_report_opens_with_the_verdict_and_stays_small(study, page, monkeypatch):
    monkeypatch.setattr(report, "PAIRS", 2)
    monkeypatch.setattr(report, "CONTESTED", 3)
    gates = [{"check": "divergence", "question": "liking", "expect": "similar"}]
    validation = study.edit(gates=gates).rated().validate()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(validation.report.as_uri())

    opening = page.inner_text(".verdict")
    assert opening.startswith("Not ready: 1 of 9 gates blocks")
    assert "order the items differently" in opening
    assert all(url.startswith("data:") for url in asked[1:])
    assert page.locator(".picture").count() == 2 * 2 + 3
    widest = validation.questions["liking"].items["item_id"][0]
    assert page.locator(".grid figcaption").first.inner_text().startswith(widest)
    assert page.locator("circle.dot").count() > 12
    assert "**fail** | `divergence/liking/us/cn`" in validation.summary.read_text("utf-8")


@pytest.mark.parametrize(
    "values",
    [[1, 2, 2, 3, 5, 5], [0.13, 0.5, 2.7, 9, -4, 0], ["a", "b", "b", "b", "<i>", "a"], [3] * 6],
)
@pytest.mark.parametrize("pools", [["all"] * 6, list("aabbab"), list("abcabc")])
def test_agree_writes_a_report_for_any_kind_of_answer(tmp_path, page, values, pools):
    frame = pd.DataFrame({"item": list("xxyyzz"), "rater": list("pqpqpq"), "pool": pools})
    found = venire.agree(frame.assign(value=values), report=tmp_path / "report.html")
    page.goto(found.report.as_uri())
    text = page.inner_text("body")
    assert "Question: value" in text
    assert not {"nan", "None", "inf"} & set(text.split())
