"""The review page in a real browser: no decision is lost, and each reaches the build."""

import pytest

from tests.support.studies.generated import GeneratedStudy

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def no_script_errors(page):
    errors = []

    def record(error):
        errors.append(error.error)

    page.context.on("weberror", record)
    yield
    page.context.remove_listener("weberror", record)
    assert not errors


def reviewed(folder, concepts=3, **generator):
    study = GeneratedStudy(folder, concepts=concepts, **generator)
    study.pairs["review"] = "review.csv"
    return study


def open_page(page, url):
    page.goto(url)
    page.wait_for_selector("body:not([inert])")


def build_and_open(study, page):
    built = study.build()
    open_page(page, built.review.as_uri())
    return built


@pytest.fixture
def study(tmp_path, gemini, page):
    """The pairs c0, c1 and c2, undecided and open in the browser."""
    study = reviewed(tmp_path)
    build_and_open(study, page)
    return study


def save(page, study, name="review.csv"):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(study.folder / name)


def decisions(page):
    """What is checked, by concept."""
    checked = "(all) => all.map((one) => [one.closest('.pair').id, one.value])"
    return dict(page.eval_on_selector_all(".decide :checked", checked))


def statuses(study):
    return {item[:2]: status for item, status in study.column("review").items()}


def test_decisions_reach_the_build(study, page):
    assert study.gates()["review"].offenders == ("c0", "c1", "c2")
    for concept, decision in {"c0": "accept", "c1": "reject", "c2": "redo"}.items():
        page.check(f"#{concept} [value={decision}]")
    note = '=Wrong "dish", 米 </script><b>'
    page.fill("#c1 [name=note]", note)
    open_page(page, page.url)
    assert page.inner_text("#tally") == "3 of 3 decided"
    page.wait_for_function("[...document.images].every((image) => image.naturalWidth)")
    save(page, study)
    built = build_and_open(study, page)

    assert (built.calls, built.made) == (2, 2)
    assert {(one.outcome, one.detail) for one in built.missing} == {("rejected", note)}
    assert study.gates()["review"].offenders == ("c2",)
    assert page.inner_text("#tally") == "2 of 3 decided"
    assert page.input_value("#c1 [name=note]") == note
    assert page.inner_text("#unsaved") == page.inner_text("#unbuilt") == ""
    assert "1 other attempt" in page.text_content("#c2")


def test_decisions_after_the_last_save_survive_a_build(study, page):
    page.check("#c0 [value=accept]")
    page.check("#c1 [value=accept]")
    save(page, study)
    page.check("#c1 [value=reject]")
    page.check("#c2 [value=accept]")
    build_and_open(study, page)
    assert statuses(study) == {"c0": "accepted", "c1": "accepted", "c2": "pending"}
    assert decisions(page) == {"c0": "accept", "c1": "reject", "c2": "accept"}
    assert page.inner_text("#unsaved") == "2 unsaved"
    save(page, study)
    study.build()
    assert statuses(study) == {"c0": "accepted", "c2": "accepted"}


def test_storage_is_left_alone_until_the_browser_has_answered(study, page):
    hold_back_the_answer = """
        navigator.locks.query = () => new Promise((resolve) => (window.answer = resolve));
        const storage = Object.getOwnPropertyDescriptor(window, "localStorage").get;
        window.touches = 0;
        const get = () => (window.touches++, storage.call(window));
        Object.defineProperty(window, "localStorage", { get });
    """
    with page.context.new_page() as tab:
        tab.add_init_script(hold_back_the_answer)
        tab.goto(page.url)
        assert tab.evaluate("[touches, document.body.inert]") == [0, True]
        tab.evaluate("answer()")
        tab.check("#c0 [value=accept]")
        assert tab.evaluate("touches") > 0
    page.wait_for_selector("#tally:text-is('1 of 3 decided')")


def test_a_build_of_an_earlier_save_does_not_undo_a_later_one(study, page):
    page.check("#c0 [value=accept]")
    save(page, study)
    page.check("#c0 [value=reject]")
    save(page, study, "review (1).csv")
    build_and_open(study, page)
    assert decisions(page) == {"c0": "reject"}
    assert page.inner_text("#unbuilt") == "1 saved, not yet built"

    # As it was built, but no longer as it was saved.
    page.check("#c0 [value=accept]")
    open_page(page, page.url)
    assert page.inner_text("#unsaved") == "1 unsaved"


def test_an_edit_of_the_saved_file_shows_on_the_page(study, page):
    page.check("#c0 [value=accept]")
    save(page, study)
    file = study.folder / "review.csv"
    file.write_bytes(file.read_bytes().replace(b"accept", b"reject"))
    build_and_open(study, page)
    assert decisions(page) == {"c0": "reject"}


def test_two_tabs_keep_each_others_decisions(study, page):
    with page.context.new_page() as other:
        open_page(other, page.url)
        page.check("#c0 [value=accept]")
        other.check("#c1 [value=reject]")
        page.check("#c2 [value=accept]")
        for tab in (page, other):
            tab.wait_for_selector("#tally:text-is('3 of 3 decided')")
        save(other, study)
    page.wait_for_selector("#unsaved:empty", state="attached")
    study.build()
    assert statuses(study) == {"c0": "accepted", "c2": "accepted"}


def test_a_note_typed_before_a_decision_is_kept(study, page):
    page.fill("#c1 [name=note]", "the wrong dish")
    page.check("#c0 [value=accept]")
    save(page, study)
    build_and_open(study, page)
    page.check("#c1 [value=reject]")
    save(page, study)
    assert {one.detail for one in study.build().missing} == {"the wrong dish"}


def test_accepting_another_attempt_takes_back_the_first(tmp_path, gemini, page):
    study = reviewed(tmp_path, concepts=1)
    gemini.script(None, "unmatched")
    build_and_open(study, page)
    unmatched, matched = study.attempts("c0")
    for chosen in ([unmatched, matched], [unmatched], [matched]):
        page.click("summary")
        for attempt in chosen:
            page.check(f"[data-shown={attempt.shown}] [value=accept]")
        assert page.locator("[value=accept]:checked").count() == 1
        save(page, study)
        assert (study.folder / "review.csv").read_text("utf-8").count("accept") == 1
        assert build_and_open(study, page).calls == 0
        assert set(study.column("image").values()) == set(chosen[-1].images.values())
        assert statuses(study) == {"c0": "accepted"}


def test_a_rejected_scene_stays_on_the_page_and_can_be_accepted(tmp_path, page):
    study = reviewed(tmp_path, concepts=1, model="scenes")
    study.concepts[0]["scene"] = {"kind": "price-chart", "title": "Tea", "prices": [1, 3, 2, 4]}
    study.concepts[0]["differs"] = {"us": {"rise": "green"}, "cn": {"rise": "red"}}
    build_and_open(study, page)
    page.check("[value=reject]")
    save(page, study)
    assert build_and_open(study, page).items == 0
    assert (decisions(page), page.locator("#c0 img").count()) == ({"c0": "reject"}, 2)
    page.check("[value=accept]")
    save(page, study)
    study.build()
    assert statuses(study) == {"c0": "accepted"}


def test_a_rejected_pair_leads_with_the_attempt_that_was_rejected(tmp_path, gemini, page):
    study = reviewed(tmp_path, concepts=1)
    gemini.script(None, "unmatched")
    study.build()
    first, _ = study.attempts("c0")
    study.review(("c0", first.shown, "accept"))
    build_and_open(study, page)
    page.check("#c0 > .decide [value=reject]")
    save(page, study)
    assert build_and_open(study, page).items == 0
    assert page.is_checked(f"#c0 > [data-shown={first.shown}] [value=reject]")
    assert page.inner_text("#tally") == "1 of 1 decided"


def test_keys_the_undecided_filter_and_the_unsaved_count(study, page):
    def visible():
        return page.eval_on_selector_all(".pair:not([hidden])", "(all) => all.map((p) => p.id)")

    first, second, third = visible()
    page.check("#undecided")
    page.keyboard.type("jajrn")
    page.keyboard.type("a dark jar\n")  # keys that decide, outside a note
    assert decisions(page) == {first: "accept", second: "reject"}
    assert page.input_value(f"#{second} [name=note]") == "a dark jar"
    assert visible() == [second, third]
    assert page.inner_text("#unsaved") == "2 unsaved"
    page.keyboard.type("j")
    assert visible() == [third]

    save(page, study)
    assert page.inner_text("#unsaved") == ""
    page.uncheck("#undecided")
    page.keyboard.type("jjkd")
    assert decisions(page) == {first: "redo", second: "reject"}
    assert page.inner_text("#unsaved") == "1 unsaved"
