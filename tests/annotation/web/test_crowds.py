"""A crowd on the rating site: leases, checks, codes and limits."""

import random
import signal
import threading
import time
from collections import Counter
from contextlib import suppress

import httpx2
import pandas as pd
import pytest

from tests.support.cli import run_cli, start_cli
from tests.support.site import SiteRater, links_of
from tests.support.studies.outputs import OutputStudy
from tests.support.studies.rating import RatingStudy

pytestmark = pytest.mark.slow

GOOD = {"q1": 4, "q2": -1}
CROWD = {
    "id_parameter": "PID",
    "batch_size": 4,
    "completion_code": "DONE 1",
    "declined_code": "NO2",
    "screened_out_code": "OUT3",
    "return_url": "https://panel.example/back?cc={code}&id={id}",
}
CHECK = {"text": {"en": "Whose taste counts?"}, "choices": ["Mine", "Theirs"], "answer": "Mine"}


def crowd_study(folder, pairs=4, each=2, **annotation):
    return RatingStudy(
        folder, pairs, pools={"us": {"per_item": each, "crowd": CROWD}}, annotation=annotation
    )


@pytest.fixture
def clock(monkeypatch):
    """Moves the site's time on by so many minutes."""
    offset, real = [0], time.time
    monkeypatch.setattr(time, "time", lambda: real() + 60 * offset[0])
    return lambda minutes: offset.__setitem__(0, offset[0] + minutes)


def quotas(study):
    study.annotate.pull()
    return Counter(item for _, item, question in study.counted_ratings() if question == "worth")


def test_batches_are_balanced_and_a_full_study_says_so_at_once(tmp_path, host):
    study = crowd_study(tmp_path)
    link = host(study)["us"]
    raters = [SiteRater(f"{link}w{n}").start() for n in range(4)]
    late = SiteRater(link + "late")
    assert (late.page.status_code, "no free places" in late.text) == (409, True)
    assert "no free places" in late.send(consent="yes").text
    tasks = study.tasks()
    for rater in raters:
        groups, variants = zip(
            *(tasks[key].item_id.split("-") for key in rater.rate(**GOOD)), strict=True
        )
        assert (len(set(groups)), Counter(variants)) == (4, {"north": 2, "south": 2})
    assert quotas(study) == dict.fromkeys(study.ids, 2)


def test_the_code_comes_only_after_the_last_answer(tmp_path, host):
    rater = SiteRater(host(crowd_study(tmp_path))["us"] + "w.1").start()
    rater.rate(3, **GOOD)
    assert "DONE" not in rater.open(rater.page.url.join("end")).page.text
    elsewhere = SiteRater(rater.link)
    assert "4 of 4" in elsewhere.text
    assert "Your code: DONE 1" in elsewhere.send(**GOOD).text
    assert 'href="https://panel.example/back?cc=DONE%201&amp;id=w.1"' in elsewhere.page.text


def test_an_expired_lease_returns_only_its_unanswered_items(tmp_path, host, clock):
    study = crowd_study(tmp_path, pairs=2, each=1)
    link = host(study)["us"]
    gone = SiteRater(link + "gone").start()
    clock(20)
    gone.rate(1, **GOOD)
    clock(20)
    assert SiteRater(link + "next").page.status_code == 409
    clock(11)
    assert len(SiteRater(link + "next").start().rate(**GOOD)) == 3
    assert "time ran out" in gone.open().text
    assert "DONE" not in gone.open(gone.page.url.join("end")).text
    assert quotas(study) == dict.fromkeys(study.ids, 1)
    assert {one.rater: one.state for one in study.annotate.status().raters} == {
        "gone": "expired",
        "next": "finished",
    }


def test_whoever_comes_back_late_goes_on_and_loses_no_answer(tmp_path, host, clock):
    study = crowd_study(tmp_path, attention_checks=1)
    rater = SiteRater(host(study)["us"] + "slow").start()
    rater.rate(1, **GOOD)
    clock(90)
    assert len(rater.rate(**GOOD)) == 4
    assert sum(quotas(study).values()) == 4


def test_items_go_to_others_when_skipped_or_excluded_but_not_for_ever(tmp_path, host):
    study = crowd_study(tmp_path, pairs=1, each=1)
    link = host(study)["us"]
    SiteRater(link + "careless").start().rate(**GOOD)
    study.annotate.pull()
    assert (
        study.edit(exclude={"raters": {"careless": "Too fast."}}).annotate.push().links[0].waiting
        == 2
    )
    for number in range(3):
        assert len(SiteRater(f"{link}w{number}").start().rate(skip="broken_image")) == 2
    assert SiteRater(link + "w3").page.status_code == 409
    assert study.annotate.status().pools["us"].missing == 2


def test_declining_and_failing_the_check_have_their_own_codes(tmp_path, host):
    study = crowd_study(tmp_path, pairs=2, each=1, comprehension=[CHECK])
    link = host(study)["us"]
    assert "NO2" in SiteRater(link + "declines").send(consent="no").text
    fails = SiteRater(link + "fails").send(consent="yes")
    fails.send(tries=0, q1=1).send(tries=0, q1=1)  # a double tap
    assert "one more try" in fails.text
    assert "OUT3" in fails.send(tries=1, q1=1).text
    assert (
        "OUT3"
        in fails.http.post(fails.page.url.join("instructions"), data={"tries": 2, "q1": 0}).text
    )
    passes = SiteRater(link + "passes").send(consent="yes").send(tries=0, q1=1).send(tries=1, q1=0)
    assert len(passes.rate(**GOOD)) == 4
    assert [(one.rater, one.state) for one in study.annotate.status().raters] == [
        ("fails", "screened out"),
        ("passes", "finished"),
    ]


def test_the_owner_gets_a_list_to_approve_payment(tmp_path, host):
    study = crowd_study(tmp_path / "study", attention_checks=2)
    link = host(study)["us"]
    tasks, careful = study.tasks(), SiteRater(link + "careful").start()
    while careful.task:
        careful.send(q1=(tasks[careful.task].expected or (0, 3))[1], q2=0)
    SiteRater(link + "careless").start().rate(q1=3, q2=0)  # no check asks for the midpoint
    SiteRater(link + "slow").start().rate(1, **GOOD)
    assert (
        "2 of 2" in run_cli("annotate", "status", study.folder, "--out", tmp_path / "pay.csv").out
    )
    listed = pd.read_csv(tmp_path / "pay.csv")[
        ["rater", "state", "rated", "checks_passed", "checks_failed"]
    ]
    assert listed.to_numpy().tolist() == [
        ["careful", "finished", 6, 2, 0],
        ["careless", "finished", 6, 0, 2],
        ["slow", "rating", 1, 0, 0],
    ]


def test_sides_are_counterbalanced_and_a_vote_names_the_output(tmp_path, host):
    study = OutputStudy(tmp_path).edit(pools={"all": {"per_item": 2, "crowd": {"batch_size": 500}}})
    study.build()
    link, items = host(study)["all"], study.table("items")
    for who in ("w1", "w2"):
        rater = SiteRater(link + who).start()
        assert not [
            model for model in {*items["model_a"], *items["model_b"]} if model in rater.text
        ]
        rater.rate(q1=1)  # always the first position
    study.annotate.pull()
    votes = study.table("ratings")
    assert (votes["choice"] == votes["order"].str[0]).all()
    assert set(votes.groupby("item_id")["choice"].agg(lambda own: "".join(sorted(own)))) == {"ab"}


def test_bad_ids_and_floods_are_refused(tmp_path, host, monkeypatch, clock):
    monkeypatch.setattr("venire.annotation.web.submissions.MAX_ARRIVALS", 4)
    pools = {"us": {"per_item": 50, "crowd": {"ids_per_address": 2}}, "uk": {"per_item": 1}}
    links = host(RatingStudy(tmp_path, 1, pools=pools))
    for bad in ("", "{{%PROLIFIC_PID%}}", "=1+1", "x" * 101, "<b>", "us-0123456789"):
        assert "lacks a valid participant id" in SiteRater(links["us"] + bad).text

    def arrive(who, **headers):
        return SiteRater(links["us"] + who, headers=headers).send(consent="yes").page.status_code

    assert [arrive(f"a{n}", **{"X-Forwarded-For": "192.0.2.7"}) for n in range(3)] == [
        200,
        200,
        429,
    ]
    assert [arrive(f"b{n}") for n in range(3)] == [200, 200, 429]
    assert "Instructions" in SiteRater(links["us"] + "a0").text
    assert "taken part already" in SiteRater(links["uk"] + "a0").text
    clock(2)
    assert arrive("b2") == 200


def test_no_acknowledged_answer_is_lost_when_the_site_is_killed(tmp_path, port):
    study = RatingStudy(tmp_path, 40, pools={"us": {"raters": 60}})
    acknowledged, rng, names = {}, random.Random(0), [f"w{n}" for n in range(4)]

    def work(link, who, rng):
        with suppress(httpx2.TransportError):
            for batch in range(15):
                rater = SiteRater(f"{link}{who}-{batch}")
                rater = rater if rater.task else rater.send(consent="yes").send(tries=0)
                while task := rater.task:
                    worth = rng.randint(1, 5)
                    reply = rater.http.post(
                        rater.page.url, data={"q1": worth, "q2": 0}, follow_redirects=False
                    )
                    assert reply.status_code == 303
                    acknowledged[f"{who}-{batch}", task] = worth
                    rater.open(rater.page.url.join(reply.headers["location"]))

    for turn in range(3):
        with start_cli("annotate", "host", study.folder, "--port", port) as site:
            link = next(line for line in site.stdout if "/join/" in line).split()[-1]
            threads = [
                threading.Thread(target=work, args=(link, who, random.Random(turn)))
                for who in names
            ]
            before = len(acknowledged)
            for thread in threads:
                thread.start()
            while len(acknowledged) == before and any(thread.is_alive() for thread in threads):
                time.sleep(0.01)
            time.sleep(rng.random() / 2)
            site.send_signal(signal.SIGKILL)
            for thread in threads:
                thread.join()
    study.annotate.pull()
    counted, tasks = study.counted_ratings(), study.tasks()
    assert len(acknowledged) >= 3
    assert {
        key: counted[key[0], tasks[key[1]].item_id, "worth"] for key in acknowledged
    } == acknowledged


def test_a_reworded_question_refills_a_batch_and_gives_no_early_code(tmp_path, host):
    study = crowd_study(tmp_path)
    ann = SiteRater(host(study)["us"] + "ann").start()
    ann.rate(1, **GOOD)
    questions = {name: one | {"text": "Now?"} for name, one in study.data["questions"].items()}
    study.edit(questions=questions).annotate.push()
    assert "2 of 4" in ann.open().text
    assert len(ann.rate(**GOOD)) == 3


def test_no_place_goes_to_someone_whose_answers_would_not_count(tmp_path, host):
    pools = {"us": {"per_item": 3}, "uk": {"per_item": 3}, "lab": {"members": ["101"]}}
    study = RatingStudy(tmp_path, 1, pools=pools, rounds=["pilot", "main"])
    SiteRater(host(study, round="pilot", pools="us")["us"] + "bot").start()
    study.annotate.pull()
    study.edit(exclude={"raters": {"bot": "Never answered."}})
    with study.annotate.host(pools=["us", "uk"]) as site:
        links = links_of(site)
    tried = [("us", "bot"), ("us", "101"), ("uk", study.pseudonym("bot")), ("uk", "undefined")]
    codes = [SiteRater(links[pool] + who).page.status_code for pool, who in tried]
    assert codes == [403, 403, 400, 400]
    assert len(SiteRater(links["uk"] + "李明").start().rate(**GOOD)) == 2
    with study.annotate.host() as site:
        assert "--pool lab" in site.pushed.notes[-1]
