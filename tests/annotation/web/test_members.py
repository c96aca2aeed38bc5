"""Members on the rating site, over real HTTP."""

import re

import httpx2
import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.site import SiteRater, links_of
from tests.support.studies.rating import AWKWARD, QUESTIONS, RatingStudy
from venire import InputError
from venire.annotation.assignments.task_text import hotkeys
from venire.specs.questions import Question
from venire.workspace.records.annotation import CONSENTS

pytestmark = pytest.mark.slow

ANN, BOB, TYPO = "ann@example.org", "bob@example.org", "ann@exmaple.org"
GOOD = {"q1": 4, "q2": -1}


@pytest.fixture
def study(tmp_path):
    return RatingStudy(tmp_path, 2, pools={"us": {"members": [ANN, BOB]}})


def test_what_is_pulled_is_what_was_sent_last(study, host):
    ann, expected = SiteRater(host(study)[ANN]).start(), {}
    first = ann.page.url
    for number in range(1, 5):
        assert f"{number} of 4" in ann.text
        item = study.item_in(ann.image())
        expected |= {(ANN, item, "worth"): number, (ANN, item, "place"): number - 3}
        ann.send(q1=number, q2=number - 3)
    assert "all your answers are saved" in ann.text
    assert study.annotate.pull().added == 8
    assert study.counted_ratings() == expected

    expected[ANN, study.item_in(ann.open(first).image()), "worth"] = 5
    ann.send(q1=5, q2=-2).open(first).send(skip="other")  # which must not discard the answer
    assert (study.annotate.pull().replaced, study.annotate.pull().added) == (1, 0)
    assert study.counted_ratings() == expected
    assert study.verify().passed


def test_consent_comes_first_and_is_recorded(study, host):
    study.edit(annotation={"consent": {"en": "I <b>agree</b> to {it}."}})
    ann = SiteRater(host(study)[ANN])
    assert "I &lt;b&gt;agree&lt;/b&gt; to {it}." in ann.page.text
    assert "not to take part" in ann.send(consent="no").text
    task = next(key for key, one in study.tasks().items() if one.number == 1)
    assert httpx2.post(ann.page.url.join(task), data=GOOD, trust_env=False).status_code == 404
    ann.open().send(consent="yes")
    study.annotate.pull()
    with study.workspace() as workspace:
        (consent,) = workspace.records(CONSENTS).values()
    assert consent.text == "I <b>agree</b> to {it}."
    assert abs(pd.Timestamp(consent.time) - pd.Timestamp.now("UTC")) < pd.Timedelta(minutes=5)


def test_a_rater_reaches_only_their_own_tasks(study, host):
    links = host(study)
    ann, bob = (SiteRater(links[who]).start() for who in (ANN, BOB))
    own, theirs = str(ann.page.url), str(ann.page.url.join(bob.task))
    altered = re.sub(r"/r/.", "/r/x", own)
    for url in (theirs, f"{theirs}/0", altered, f"{altered}/0", f"{own}/7", own.split("/r/")[0]):
        assert (ann.open(url).page.status_code, "not valid" in ann.text) == (404, True)
    for url in (theirs, altered):
        assert ann.http.post(url, data=GOOD).status_code == 404
    assert study.annotate.pull().added == 0


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"q1": 6, "q2": 0}, 422, "not one of the possible answers to question 1"),
        ({"q1": 3, "q2": 0.5}, 422, "answers to question 2"),
        ({"q1": "nan", "q2": 0}, 422, "answers to question 1"),
        ({"q1": 3}, 422, "Please answer question 2"),
        ({"skip": "<script>"}, 422, "Why are you skipping"),
        (GOOD | {"more": "x" * 300_000}, 413, "too long"),
    ],
)
def test_a_bad_answer_is_refused_and_stores_nothing(study, host, fields, status, words):
    ann = SiteRater(host(study)[ANN]).start()
    assert (ann.send(**fields).page.status_code, words in ann.text) == (status, True)
    assert "1 of 4" in ann.open().text


def test_no_page_or_header_tells_what_an_item_is(tmp_path, host):
    origin = {
        "choices": ["north", "south"],
        "text": "From?",
        "labels": {"en": {"north": "A", "south": "B"}},
    }
    study = RatingStudy(
        tmp_path, 2, pools={"us": {"members": [ANN]}}, questions=QUESTIONS | {"origin": origin}
    )
    ann, hashes = SiteRater(host(study)[ANN]).start(), list(study.table("items")["image"])
    assert AWKWARD in ann.text
    assert "<b>more" not in ann.page.text
    while ann.task:
        image = ann.http.get(f"{ann.page.url}/0")
        seen = f"{ann.page.url} {ann.page.text} {ann.page.headers} {image.headers}"
        assert not [word for word in ("dish", "north", "south", "origin", *hashes) if word in seen]
        assert not re.search(r"(src|href)=\"(https?:)?//", seen)
        assert not {"etag", "last-modified"} & set(image.headers)
        ann.send(**GOOD, q3=2)
    study.annotate.pull()
    assert set(study.table("ratings")["choice"].dropna()) == {"south"}


def test_optional_answers_and_free_text_can_be_given_and_taken_back(tmp_path, host):
    more = {
        "sure": {"scale": [0, 100], "text": "Sure?", "optional": True},
        "why": {"free_text": True, "text": "Why?", "optional": True},
    }
    study = RatingStudy(tmp_path, 1, pools={"us": {"members": [ANN]}}, questions=QUESTIONS | more)
    ann, text = SiteRater(host(study)[ANN]).start(), "=1+1\n</textarea><script>'; DROP TABLE queue"
    first = ann.page.url
    assert "<script>'" not in ann.send(**GOOD, q3=70, q4=text).open(first).page.text
    study.annotate.pull()
    assert (list(study.table("comments")["text"]), 70 in study.counted_ratings().values()) == (
        [text],
        True,
    )
    ann.send(**GOOD)
    for _ in range(2):
        study.annotate.pull()
        assert (len(study.table("comments")), sorted(study.counted_ratings().values())) == (
            0,
            [-1, 4],
        )


def test_an_empty_box_on_an_edited_item_takes_no_comment_back(tmp_path, host):
    why = {"why": {"free_text": True, "text": "Why?", "optional": True}}
    pools = {"us": {"members": [ANN]}}
    study = RatingStudy(tmp_path, names=["soup"], pools=pools, questions=QUESTIONS | why)
    image = study.folder / "images" / "soup.png"
    original = image.read_bytes()
    ann = SiteRater(host(study)[ANN]).start()
    ann.send(**GOOD, q3="Too salty.")
    study.annotate.pull()
    study.replace("soup")
    study.annotate.push()
    ann.open().send(**GOOD)
    pulled = study.annotate.pull()
    assert (pulled.added, pulled.replaced) == (2, 0)
    image.write_bytes(original)
    study.build()
    assert list(study.table("comments")["text"]) == ["Too salty."]


def test_a_skipped_item_is_named_and_never_given_to_that_rater_again(study, host):
    ann = SiteRater(host(study)[ANN]).start()
    item = study.item_in(ann.image())
    ann.send(skip="broken_image").rate(**GOOD)
    printed = " ".join(run_cli("annotate", "status", study.folder).out.split())
    assert f"{ANN} skipped {item} (broken image)" in printed
    assert study.annotate.push().added == 0
    assert ann.open().task is None


def test_a_push_updates_the_running_site_and_keeps_an_answer_that_was_on_its_way(study, host):
    ann = SiteRater(host(study)[ANN]).start()
    item = study.item_in(ann.image())
    study.replace(item)
    assert (study.annotate.push().withdrawn, study.validate().passed) == (2, False)
    assert len(ann.rate(**GOOD)) == 5
    pulled = study.annotate.pull()
    assert (pulled.added, pulled.stale) == (10, 2)


def test_links_outlive_the_site_and_follow_the_public_url(study, port):
    with study.annotate.host(port=port) as site:
        link = links_of(site)[ANN]
        SiteRater(link).start().rate(1, **GOOD)
        with study.annotate.host(round="second") as again:
            assert "1 of 4" in SiteRater(links_of(again)[ANN]).start().text
        with pytest.raises(InputError, match="running already"), study.annotate.host(port=1):
            pass
    assert study.annotate.status(round="main").not_pulled == 2
    with study.annotate.host(public_url="https://example.org/rate/") as site:
        assert links_of(site)[ANN] == "https://example.org/rate/r/" + link.partition("/r/")[2]
        assert "2 of 4" in SiteRater(link).text
        assert (
            not SiteRater(link)
            .http.get(link, follow_redirects=False)
            .headers["location"]
            .startswith(("/", "http"))
        )


def test_a_corrected_email_keeps_its_link_and_count(study, host):
    study.edit(pools={"us": {"members": [TYPO, BOB]}})
    ann = SiteRater(host(study)[TYPO]).start()
    ann.rate(2, **GOOD)
    study.annotate.pull()
    pseudonym = study.pseudonym(TYPO)
    ann.rate(1, **GOOD)
    with pytest.raises(InputError, match=f"renamed: {{{TYPO}: {ANN}}}"):
        study.edit(pools={"us": {"members": [ANN, BOB]}}).annotate.push()
    pushed = study.edit(
        pools={"us": {"members": [ANN, BOB], "renamed": {TYPO: ANN}}}
    ).annotate.push()
    assert (pushed.links[0].rater, pushed.links[0].url, pushed.added) == (ANN, ann.link, 0)
    assert "4 of 4" in ann.open().text
    ann.rate(**GOOD)
    study.annotate.pull()
    assert (study.pseudonym(ANN), len(study.counted_ratings())) == (pseudonym, 8)


def test_a_link_never_passes_to_another_person(study, host):
    bob = SiteRater(host(study)[BOB])
    with pytest.raises(InputError, match="Are they one person"):
        study.edit(pools={"us": {"members": [ANN, "cy@example.org"]}}).annotate.push()
    study.edit(pools={"us": {"members": [ANN, "cy@example.org"], "renamed": {BOB: None}}})
    assert bob.link not in [one.url for one in study.annotate.push().links]
    assert (bob.open().page.status_code, "no longer active" in bob.text) == (403, True)


def test_a_leavers_answers_stay_theirs_though_nobody_pulled_them(tmp_path, host):
    study = RatingStudy(tmp_path, 1, pools={"us": {"members": ["ann"]}}, rounds=["pilot", "main"])
    SiteRater(host(study, round="pilot")["ann"]).start().rate(**GOOD)
    study.edit(pools={"us": {"members": ["cyd"], "renamed": {"ann": None}}})
    with study.annotate.host():
        (note,) = study.annotate.pull().notes
    assert "ann is no longer in the pool" in note
    assert [who for who, _, _ in study.counted_ratings()] == ["ann"] * 4


def test_a_form_that_a_push_has_changed_is_shown_again(study, host):
    town = {"town": {"text": {"en": "Town?"}}}
    links = host(study.edit(annotation={"consent": {"en": "Old."}, "background": town}))
    ann, bob = SiteRater(links[ANN]), SiteRater(links[BOB]).send(consent="yes")
    job = {"job": {"text": {"en": "Job?"}}}
    study.edit(annotation={"consent": {"en": "New."}, "background": job | town}).annotate.push()
    assert "New." in ann.send(consent="yes").text
    assert "Job?" in bob.send(q1="Rome").text


def test_the_card_has_the_consent_that_was_given(study, host):
    links = host(study.edit(annotation={"consent": {"en": "Kept private."}}))
    for who in links:
        SiteRater(links[who]).start().rate(**GOOD)
    study.annotate.pull()
    release = study.edit(annotation={"consent": {"en": "Published."}}).waive_blocking().release()
    card = (release.path / "README.md").read_text("utf-8")
    assert "Recorded consent of 2 in the pool us: Kept private." in card
    assert "Published." not in card
    assert venire.verify(release.path).passed


def test_a_member_who_fails_the_check_can_be_excluded(study, host):
    check = {"text": {"en": "?"}, "choices": ["a", "b"], "answer": "a"}
    study.edit(pools={"us": {"members": [ANN, BOB], "per_item": 1}})
    ann = SiteRater(host(study.edit(annotation={"comprehension": [check]}))[ANN])
    ann.send(consent="yes").send(tries=0, q1=1).send(tries=1, q1=1)
    assert [note for note in study.annotate.push().notes if f"{ANN} failed" in note]
    (link,) = study.edit(exclude={"raters": {ANN: "Failed the check."}}).annotate.push().links
    assert (link.rater, link.waiting) == (BOB, 4)


@pytest.mark.parametrize(
    ("annotation", "words"),
    [
        ({}, "no words in 'fr' for title"),
        ({"site_text": {"fr": {"nxet": "Suivant"}}}, "Did you mean 'next'"),
        ({"site_text": {"fr": {"progress": "{n} sur {total}"}}}, "other placeholders"),
    ],
)
def test_no_word_is_shown_in_another_language(tmp_path, host, annotation, words):
    question = {"worth": {"scale": [1, 5], "text": "Combien ?"}}
    pools = {"fr": {"language": "fr", "members": [ANN]}}
    study = RatingStudy(tmp_path, 1, pools=pools, questions=question, annotation=annotation)
    with pytest.raises(InputError, match=words):
        host(study)
    assert not study.tasks()


@pytest.mark.parametrize(
    ("scales", "keys"),
    [
        ([(1, 5), (1, 5)], ["12345", "qwert"]),
        ([(0, 10), (1, 3)], ["0123456789-", "qwe"]),
        ([(1, 10)], ["1234567890"]),
        ([(0, 100), (1, 3)], ["", "qwe"]),
        ([(-1, 1), (1, 3)], ["qwe", "asd"]),
    ],
)
def test_a_digit_key_only_ever_gives_that_number(scales, keys):
    questions = {n: Question(text="?", scale=scale) for n, scale in enumerate(scales)}
    assert [hotkeys(questions).get(n, "")[: len(own) or None] for n, own in enumerate(keys)] == keys


def test_an_attention_check_stands_when_its_item_changes(study, host, tmp_path):
    ann = SiteRater(host(study.edit(annotation={"attention_checks": 1}))[ANN]).start()
    ann.rate(q1=3, q2=0)  # a check never asks for the middle
    study.annotate.pull()
    for item in study.ids:
        study.replace(item)
    assert [one.checks_failed for one in study.annotate.status().raters] == [1, 0]
    venire.paper(study.spec, tmp_path / "paper")
    methods = (tmp_path / "paper" / "venire-methods.tex").read_text()
    assert "answered 1 attention check, and failed 1." in methods
