"""Whole studies on one real server. The first run installs it, which takes minutes."""

import json
import os
import random
import re
import shutil
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import venire
from tests.support.cli import start_cli
from tests.support.faults.processes import (
    FILL,
    KILL,
    WALKS,
    check_stop,
    fault_runner,
    leftovers,
    needs_faults,
)
from tests.support.label_studio_server import (
    RaterAccount,
    ServeProcess,
    chromium,
    open_page,
    project_of,
)
from tests.support.studies.folder import StudyFolder
from tests.support.studies.outputs import (
    BETTER,
    STRENGTH,
    WHY,
    OutputStudy,
    battles,
    quality_lead,
    quality_of_image,
)
from tests.support.studies.rating import AWKWARD, QUESTIONS, RatingStudy
from venire._util.errors import CheckError, InputError
from venire.annotation.label_studio import server_backend
from venire.annotation.label_studio.client import KEY_VARIABLE, LabelStudioClient
from venire.annotation.label_studio.launch import BLOCKED
from venire.cli import main

pytestmark = pytest.mark.slow

EMAILS = {pool: [f"{pool}.person{n}@example.org" for n in range(5)] for pool in ("us", "cn")}
INSTRUCTIONS = {"en": "Spend $5 & <b>enjoy</b> it.", "zh": "请独立完成 & <b>认真</b>作答。"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One pool lists its members, and the other does not."""
    return RatingStudy(
        tmp_path_factory.mktemp("served"),
        pools={"us": {"members": EMAILS["us"]}, "cn": {"language": "zh", "raters": 5}},
        annotation={"instructions": INSTRUCTIONS, "attention_checks": 1, "repeats": 1},
    )


@pytest.fixture(scope="module")
def server(study):
    server = ServeProcess(study.folder)
    try:
        interrupt_a_first_start(server)
        server.start()
        yield server
    finally:
        server.stop()


def interrupt_a_first_start(server):
    """Killed while it makes its database, whose last write is torn."""
    database = server.study / "workspace" / "label-studio" / "data" / "label_studio.sqlite3"
    size = random.Random(0).randrange(10_000, 100_000)
    with start_cli("annotate", "serve", server.study, "--port", server.port) as serve:
        while serve.poll() is None and not (database.exists() and database.stat().st_size > size):
            time.sleep(0.05)
        serve.kill()
    assert serve.returncode < 0
    os.truncate(database, size)


@pytest.fixture(scope="module")
def runner(server, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    with fault_runner(scratch, {KEY_VARIABLE: server.token}, "label_studio_sdk.client") as runner:
        yield runner


@pytest.fixture(scope="module")
def people(server):
    return {e: RaterAccount(server.served["invite"], e) for pool in EMAILS.values() for e in pool}


@pytest.fixture
def remote(server, tmp_path, monkeypatch):
    """Makes another study, to which the same server is one that the user already had."""
    monkeypatch.setenv(KEY_VARIABLE, server.token)
    return lambda **spec: RatingStudy(tmp_path / "study", **spec)


def answers_of(study, email, item):
    number, person = study.ids.index(item), int(email[9])
    worth = 1 + (number if email.startswith("us") else 3 * number + 2) % 5
    return {"worth": worth, "place": (number + (person == number)) % 5 - 2}


def work_through(study, account, link):
    """Rate all that the stream offers, knowing only what it shows. Returns what was entered."""
    entered = {}
    while task := account.next_task(link):
        item = study.item_in(account.call("GET", task["data"]["image"]).content)
        answers = answers_of(study, account.email, item)
        if dictated := re.search(r"“(\d)", task["data"]["text_1"]):
            answers["worth"] = dictated[1]
        else:
            entered |= {(account.email, item, name): value for name, value in answers.items()}
        account.rate(task, answers)
    return entered


def rate_in_browser(browser, study, server, account, link, language, shots):
    first = server.tasks(link)[0]
    item = study.item_in(account.call("GET", first["data"]["image"]).content)
    answers = answers_of(study, account.email, item)
    page = open_page(browser, account.email, link)
    page.get_by_text(INSTRUCTIONS[language], exact=True).wait_for()
    page.keyboard.press("Escape")
    page.get_by_text(INSTRUCTIONS[language], exact=True).wait_for(state="hidden")
    page.wait_for_function("document.querySelector('.venire img')?.naturalWidth === 256")

    shown = page.inner_text(".venire")
    assert AWKWARD in shown
    assert {"en": "1 of 10", "zh": "第 1 项，共 10 项"}[language] in shown
    assert "Update" in shown
    assert all(label in shown for label in QUESTIONS["worth"]["labels"][language].values())
    image, questions = (page.locator(part).bounding_box() for part in (".picture", ".questions"))
    bottom = page.locator(".lsf-bottombar").bounding_box()["y"]
    assert image["x"] + image["width"] <= questions["x"]
    assert max(box["y"] + box["height"] for box in (image, questions)) <= bottom

    if language == "en":
        page.keyboard.press(str(answers["worth"]))
        page.keyboard.press("qwert"[answers["place"] + 2])
    else:
        page.locator(".question label").nth(answers["worth"] - 1).click()
        page.locator(".question label").nth(5 + answers["place"] + 2).click()
    page.locator(".ant-radio-wrapper-checked").nth(1).wait_for()
    page.screenshot(path=shots / f"form-{language}.png")
    page.set_viewport_size({"width": 390, "height": 844})
    points = page.locator(".question").first.locator("label").all()
    assert len({round(one.bounding_box()["y"]) for one in points}) == 1
    with page.expect_response(lambda r: r.request.method == "POST" and "/annotations" in r.url):
        page.keyboard.press("Control+Enter")
    page.context.close()
    return {(account.email, item, name): value for name, value in answers.items()}


def test_two_pools_from_push_to_release_and_a_replaced_image(study, server, people, tmp_path):
    pushed = study.annotate.push()
    assert (pushed.added, pushed.images) == (10 * (8 + 2), 8)
    assert [link.rater for link in pushed.links] == [*EMAILS["us"], *[None] * 5]
    links = dict(zip(people, (link.url for link in pushed.links), strict=True))
    assert study.annotate.push().added == 0
    visible = [server.admin("GET", "/api/projects/"), *map(server.tasks, links.values())]
    assert not re.search(r"dish|north|south|repeat[^(]|attention", json.dumps(visible))

    entered = {}
    with chromium() as browser:
        for email, language in ((EMAILS["us"][0], "en"), (EMAILS["cn"][0], "zh")):
            who = (people[email], links[email], language, tmp_path)
            entered |= rate_in_browser(browser, study, server, *who)
    early = study.annotate.status()
    assert (early.not_pulled, study.counted_ratings()) == (4, {})
    assert {one.rater for one in early.raters if one.rated} == {EMAILS["us"][0], EMAILS["cn"][0]}
    study.annotate.pull()
    assert study.counted_ratings() == entered

    time.sleep(1)  # the lock on the task that each page had moved on to
    with ThreadPoolExecutor(2) as pool:
        for given in pool.map(lambda e: work_through(study, people[e], links[e]), people):
            entered |= given
    status = study.annotate.status()
    assert {(one.rated, one.waiting) for one in status.raters} == {(10, 0)}
    assert status.agreement["worth"]["cn"].alpha.value == pytest.approx(1)
    assert status.flags == ()
    pulled = study.annotate.pull()
    assert (pulled.added, pulled.set_aside) == (10 * 10 * 2 - 4, {})
    assert len(entered) == 10 * 8 * 2
    assert study.counted_ratings() == entered
    assert study.annotate.pull().added == 0
    raw = sorted((study.folder / "workspace" / "pulled").glob("main-*.json"))
    assert study.annotate.import_ratings(raw).added == 0

    release = study.release().path
    for file in filter(Path.is_file, release.rglob("*")):
        text = (
            pd.read_parquet(file).to_csv() if file.suffix == ".parquet" else str(file.read_bytes())
        )
        assert not re.search(r"\.person|example\.org|127\.0\.0\.1", text), file

    study.replace("dish1-south")
    assert len(study.counted_ratings()) == 10 * 7 * 2
    again = study.annotate.push()
    assert [link.url for link in again.links] == list(links.values())
    for email, link in links.items():
        assert {item for _, item, _ in work_through(study, people[email], link)} == {"dish1-south"}
    study.annotate.pull()
    assert study.counted_ratings() == entered
    assert study.table("ratings").query("role == 'normal'")["status"].eq("stale").sum() == 20


def test_a_killed_push_is_finished_without_duplicates(remote, server):
    study = remote(pairs=10, pools={"us": {"raters": 4}})
    before = server.admin("GET", "/api/projects/")["count"]

    def projects():
        return server.admin("GET", "/api/projects/?ordering=-id&include=id,task_number")

    moments = (
        lambda listed: listed["count"] > before + 1,
        lambda listed: any(p["task_number"] for p in listed["results"][: listed["count"] - before]),
    )
    for reached in moments:
        with start_cli("annotate", "push", study.folder, "--url", server.url) as push:
            while push.poll() is None and not reached(projects()):
                time.sleep(0.1)
            push.kill()
        assert push.returncode < 0

    links = study.annotate.push().links
    assert projects()["count"] == before + 4 + 1  # and one for the pictures
    sent = Counter(task["data"]["item"] for link in links for task in server.tasks(link.url))
    assert sent == Counter(study.tasks().keys())
    assert len(sent) == 4 * 20

    twin = server.tasks(links[0].url)[0]["data"]
    server.admin("POST", f"/api/projects/{project_of(links[0].url)}/import", json=[twin])
    assert study.annotate.push().withdrawn == 1


@needs_faults
def test_a_push_that_is_killed_or_finds_the_disk_full_sends_each_task_once(
    server, runner, tmp_path
):
    def push_of(name):
        study = RatingStudy(tmp_path / name, pairs=1, pools={"us": {"raters": 2}})
        return study, ["annotate", "push", study.folder, "--url", server.url, "--json"]

    changes = runner.run(push_of("baseline")[1]).changes
    for fault in (KILL, FILL):
        for at in random.Random(fault).sample(range(1, changes - 5), WALKS):
            study, push = push_of(f"{fault}-{at}")
            before = server.admin("GET", "/api/projects/")["count"]
            assert check_stop(runner.run(push, fault, at), fault)
            links = [link["url"] for link in runner.run(push).json["links"]]
            sent = [task["data"]["item"] for link in links for task in server.tasks(link)]
            assert (len(sent), set(sent)) == (2 * 2, set(study.tasks()))
            assert server.admin("GET", "/api/projects/")["count"] == before + 2 + 1
            assert not leftovers(study.folder)


@needs_faults
def test_a_pull_that_is_killed_or_finds_the_disk_full_loses_nothing(
    remote, server, runner, people, tmp_path
):
    study = remote(pairs=2, pools={"us": {"raters": 1}})
    link = study.annotate.push(url=server.url).links[0].url
    for task in server.tasks(link):
        people[EMAILS["us"][0]].rate(task, {"worth": 3, "place": 0})

    def pull_into(name):
        return ["annotate", "pull", shutil.copytree(study.folder, tmp_path / name)]

    changes = runner.run(pull_into("baseline")).changes
    ratings = StudyFolder(tmp_path / "baseline").stored_table("ratings")
    assert len(ratings) == 8
    for fault in (KILL, FILL):
        for at in random.Random(fault).sample(range(1, changes - 5), WALKS):
            pull = pull_into(f"{fault}-{at}")
            assert check_stop(runner.run(pull, fault, at), fault)
            assert runner.run(pull).code == 0
            assert StudyFolder(pull[-1]).stored_table("ratings").equals(ratings)
            assert not leftovers(pull[-1])


def test_what_goes_wrong_among_raters_is_counted_and_asked_again(remote, server, people):
    ann, bob, stranger = (people[email] for email in EMAILS["us"][:3])
    cho = people[EMAILS["cn"][0]]
    study = remote(
        pools={"us": {"members": [ann.email, bob.email]}, "cn": {"members": [cho.email]}}
    )
    link = study.annotate.push(url=server.url, pools="us").links[0].url
    tasks, good = server.tasks(link), {"worth": 3, "place": 0}
    item = [study.tasks()[task["data"]["item"]].item_id for task in tasks]

    changed, overwritten = ann.rate(tasks[0], good), ann.rate(tasks[1], good)
    ann.rate(tasks[2], good, was_cancelled=True)
    assert study.annotate.pull().set_aside == {"skipped": 1}
    ann.edit(changed, {"worth": 5, "place": 0})
    bob.edit(overwritten, {"worth": 1, "place": 1})
    bob.rate(tasks[0], good)
    ann.rate(tasks[3], {"worth": 2})
    ann.rate(tasks[4], {"worth": 9, "place": 2})
    stranger.rate(tasks[5], good)
    cho.rate(tasks[6], good)
    ann.call("POST", f"/api/tasks/{tasks[7]['id']}/drafts", json={"result": []})

    pulled = study.annotate.pull()
    reasons = ("skipped", "draft", "out of range", "outsider", "wrong pool", "wrong project")
    assert pulled.set_aside == dict.fromkeys(reasons, 1)
    assert (pulled.replaced, pulled.overwritten, pulled.partial) == (1, 2, 1)
    assert study.annotate.pull().added == 0
    assert study.set_aside() == pulled.set_aside
    assert {key[1:]: value for key, value in study.counted_ratings().items()} == {
        (item[0], "worth"): 5,
        (item[0], "place"): 0,
        (item[1], "worth"): 3,  # as it was pulled before it was overwritten
        (item[1], "place"): 0,
        (item[3], "worth"): 2,
        (item[4], "place"): 2,
    }
    progress = study.annotate.status().raters[0]
    assert (progress.rater, progress.drafts, progress.skips) == (ann.email, 1, {item[2]: ""})
    assert [link.added for link in study.annotate.push(pools="us").links] == [4, 0]
    assert {asked for _, asked, _ in work_through(study, ann, link)} == set(item[3:])


def test_an_untouched_task_of_a_colleague_counts_once_for_whoever_rated_it(remote, server, people):
    ann, bob = (people[email] for email in EMAILS["us"][:2])
    study = remote(pools={"us": {"members": [ann.email, bob.email]}})
    links = study.annotate.push(url=server.url).links
    sent = study.tasks()
    anns, bobs = (
        {sent[task["data"]["item"]].item_id: task for task in server.tasks(link.url)}
        for link in links
    )
    untouched, twice = list(anns)[:2]
    bob.rate(anns[untouched], {"worth": 1, "place": 0})
    bob.rate(anns[twice], {"worth": 2, "place": 0})
    bob.rate(bobs[twice], {"worth": 4, "place": 0})

    pulled = study.annotate.pull()
    assert pulled.set_aside == {"wrong project": 1}
    assert f"{bob.email} rated untouched tasks in another project" in " ".join(pulled.notes)
    worth = {key[:2]: value for key, value in study.counted_ratings().items() if "worth" in key}
    assert worth == {(bob.email, untouched): 1, (bob.email, twice): 4}


def test_only_projects_that_changed_are_exported_again(remote, server, people, monkeypatch):
    ann, bob = (people[email] for email in EMAILS["us"][:2])
    study = remote(pairs=2, pools={"us": {"members": [ann.email, bob.email]}})
    link = study.annotate.push(url=server.url).links[0].url
    tasks, good = server.tasks(link), {"worth": 3, "place": 0}
    oldest, newer = ann.rate(tasks[0], good), ann.rate(tasks[1], good)
    assert study.annotate.pull().added == 4

    exported, export = [], LabelStudioClient.export
    monkeypatch.setattr(LabelStudioClient, "export", lambda *a: exported.append(a[1]) or export(*a))
    monkeypatch.setattr("venire.annotation.label_studio.unchanged._NEWEST_TASKS", 1)
    assert (study.annotate.status().raters[0].rated, study.annotate.pull().already_there) == (2, 4)
    assert exported == []

    (copy,) = (study.folder / "workspace" / "pulled").glob(f"main-*-{project_of(link)}.json")
    changes = [
        lambda: ann.edit(oldest, {"worth": 5, "place": 0}),
        lambda: ann.call("DELETE", f"/api/annotations/{newer['id']}/"),
        lambda: ann.call("POST", f"/api/tasks/{tasks[2]['id']}/drafts", json={"result": []}),
        lambda: ann.rate(tasks[1], good, was_cancelled=True),
        lambda: ann.call("DELETE", f"/api/tasks/{tasks[3]['id']}/"),
        lambda: copy.write_bytes(copy.read_bytes().replace(b'["5"]', b'["1"]')),
    ]
    for number, change in enumerate(changes, 1):
        change()
        study.annotate.pull()
        assert sorted(json.loads(copy.read_bytes()), key=lambda t: t["id"]) == server.tasks(link)
        study.annotate.pull()
        assert exported == [project_of(link)] * number
    assert 5 in study.counted_ratings().values()


def test_a_corrected_email_keeps_its_project_and_an_erased_one_stays_out(remote, server, people):
    ann, bob = (people[email] for email in EMAILS["us"][:2])
    study = remote(pairs=1, pools={"us": {"members": ["us.persno0@example.org", bob.email]}})
    links = [one.url for one in study.annotate.push(url=server.url).links]
    ann.rate(server.tasks(links[0])[0], {"worth": 3, "place": 0})
    assert study.annotate.pull().set_aside == {"outsider": 1}
    pushed = study.edit(pools={"us": {"members": [ann.email, bob.email]}}).annotate.push()
    assert [(one.url, one.added, one.waiting) for one in pushed.links] == [
        (links[0], 0, 1),
        (links[1], 0, 2),
    ]
    kept = work_through(study, bob, links[1])
    study.annotate.pull()
    assert len(study.counted_ratings()) == len(kept) + 2

    assert study.annotate.erase(ann.email, delete=True).servers == (
        f"the Label Studio at {server.url}",
    )
    ann.rate(server.tasks(links[0])[1], {"worth": 3, "place": 0})
    assert (study.annotate.pull().added, study.counted_ratings()) == (0, kept)
    stored = [path.read_bytes() for path in study.folder.rglob("*") if path.is_file()]
    exports = [
        json.loads(data) for data in stored if data.startswith(b"[{") and b"annotations" in data
    ]
    authors = {
        one["completed_by"] for tasks in exports for task in tasks for one in task["annotations"]
    }
    assert (len(authors), study.verify().passed) == (1, True)
    assert not [data for data in stored if ann.email.encode() in data]


def test_a_changed_form_sets_aside_only_what_came_after(remote, server, people):
    ann = people[EMAILS["us"][0]]
    study = remote(pairs=2, pools={"us": {"raters": 1}})
    link = study.annotate.push(url=server.url).links[0].url
    tasks, path = server.tasks(link), f"/api/projects/{project_of(link)}"
    config = server.admin("GET", path)["label_config"]
    ann.call("PATCH", path, json={"label_config": config.replace("gap: 28px", "gap: 9px")})
    ann.rate(tasks[0], {"worth": 3, "place": 0})
    assert study.annotate.pull().added == 2

    swapped = re.sub(r'alias="([45])"', lambda m: f'alias="{9 - int(m[1])}"', config)
    ann.call("PATCH", path, json={"label_config": swapped})
    ann.rate(tasks[1], {"worth": 4, "place": 0})
    assert study.annotate.pull().set_aside == {"changed form": 1}
    ann.call("PATCH", path, json={"label_config": config})
    assert study.annotate.pull().added == 0
    raw = list((study.folder / "workspace" / "pulled").glob("main-*.json"))
    assert study.annotate.import_ratings(raw).added == 0

    again = study.annotate.push()
    assert (again.added, again.withdrawn) == (3, 2)
    assert again.links[0].url != link
    assert "new link" in again.notes[0]
    assert [len(task["annotations"]) for task in server.tasks(link)] == [1, 1]


def test_a_task_rated_during_a_push_is_not_withdrawn(remote, server, people, monkeypatch):
    study = remote(pairs=2, pools={"us": {"raters": 1}})
    link = study.annotate.push(url=server.url).links[0].url
    doomed = [t for t in server.tasks(link) if "dish0" in study.tasks()[t["data"]["item"]].item_id]
    study.edit(exclude={"items": {"dish0": "blurred"}})
    check = server_backend.check_images

    def rate_meanwhile(*arguments):
        people[EMAILS["us"][0]].rate(doomed[0], {"worth": 3, "place": 0})
        check(*arguments)

    monkeypatch.setattr(server_backend, "check_images", rate_meanwhile)
    pushed = study.annotate.push()
    assert (pushed.withdrawn, pushed.held_back) == (1, {"excluded": 2})
    assert study.annotate.pull().added == 2


def test_deleted_projects_and_images_come_back(remote, server, people, study, monkeypatch):
    ann = people[EMAILS["us"][0]]
    monkeypatch.setenv(KEY_VARIABLE, ann.call("POST", "/api/token/").json()["token"])
    own = remote(pairs=1, pools={"us": {"members": EMAILS["us"][:2]}})
    first, second = (link.url for link in own.annotate.push(url=server.url + "/").links)
    ann.rate(server.tasks(first)[0], {"worth": 3, "place": 0})
    assert own.annotate.pull().added == 2

    holder = server.tasks(first)[0]["data"]["image"].split("/")[3]
    for project in (holder, project_of(first)):
        server.admin("DELETE", f"/api/projects/{project}")
    assert "no longer has" in own.annotate.pull().notes[0]
    assert [link.added for link in own.annotate.push().links] == [1, 0]
    assert len(work_through(own, people[EMAILS["us"][1]], second)) == 2 * 2

    own.replace("dish0-north")
    own.annotate.push()
    uploads = study.folder / "workspace" / "label-studio" / "data" / "media" / "upload"
    for file in max(uploads.iterdir(), key=lambda folder: int(folder.name)).iterdir():
        file.write_bytes(b"damaged")
    with pytest.raises(CheckError, match="do not load"):
        own.annotate.push()


def vote_in_browser(account, link, shots):
    """Choose the better image by its key, and say why."""
    with chromium() as browser:
        page = open_page(browser, account.email, link)
        images = page.locator(".part.response_1 img, .part.response_2 img")
        page.wait_for_function(
            "[...document.querySelectorAll('.part img')].filter(i => i.naturalWidth).length === 3"
        )
        left, right = (image.bounding_box() for image in images.all())
        assert left["x"] + left["width"] <= right["x"]
        assert all(left[key] == pytest.approx(right[key]) for key in ("y", "width", "height"))
        assert AWKWARD in page.inner_text(".part.prompt")
        sources = (image.get_attribute("src") for image in images.all())
        one, two = (quality_of_image(account.call("GET", src).content) for src in sources)
        page.keyboard.press("q" if one > two else "e")
        page.locator(".ant-radio-wrapper-checked").wait_for()
        page.fill(".question textarea", "Sharper,\n<b>by far</b>")
        page.screenshot(path=shots / "form-pairwise.png")
        with page.expect_response(lambda r: r.request.method == "POST" and "/annotations" in r.url):
            page.get_by_test_id("bottombar-submit-button").click()


def test_image_battles_from_push_to_release(remote, server, people, tmp_path):
    emails = EMAILS["us"][:2]
    rows = [row | {"prompt": f"{AWKWARD} {row['prompt']}"} for row in battles(2)]
    truth = {row["id"]: "ab"[quality_lead(row) < 0] for row in rows}
    keys = {"pools": {"us": {"members": emails}}, "questions": BETTER | WHY}
    study = OutputStudy(tmp_path / "battles", rows, **keys).with_images()
    study.build()
    links = [link.url for link in study.annotate.push(url=server.url).links]
    assert not re.search("|".join([*STRENGTH, "q00"]), json.dumps([*map(server.tasks, links)]))

    vote_in_browser(people[emails[0]], links[0], tmp_path)
    for account, link in zip(map(people.get, emails), links, strict=True):
        for task in (task for task in server.tasks(link) if not task["annotations"]):
            sources = re.findall('src="(.+?)"', task["data"]["parts"])[1:]
            one, two = (quality_of_image(account.call("GET", src).content) for src in sources)
            account.rate(task, {"better": "first" if one > two else "second"})
    pulled = study.annotate.pull()
    assert (pulled.added, pulled.set_aside) == (13, {})
    assert study.annotate.push().added == 0

    release = study.waive_blocking().release().path
    assert venire.verify(release).passed
    votes = venire.Benchmark(release).table("ratings")
    assert votes["choice"].eq(votes["item_id"].map(truth)).all()
    assert list(votes.groupby(["item_id", "order"]).size()) == [1] * 12
    assert list(study.table("comments")["text"]) == ["Sharper,\n<b>by far</b>"]


def test_a_first_start_that_was_cut_short_is_set_aside(study, server):
    home = study.folder / "workspace" / "label-studio"
    assert len(list(home.glob("data-set-aside-*/label_studio.sqlite3"))) == 1
    assert "never_answered" not in json.loads((home / "server.json").read_bytes())


def test_a_wrong_token_is_refused_and_never_shown(remote, server, monkeypatch):
    study = remote(pairs=1)
    monkeypatch.setenv(KEY_VARIABLE, "0123456789" * 4)
    with pytest.raises(InputError, match="refuses the token") as refusal:
        study.annotate.push(url=server.url)
    assert "0123456789" not in str(refusal.value)


def test_the_server_is_closed_to_strangers_and_calls_nobody(study, server, people):
    assert people[EMAILS["us"][0]].http.cookies.get("sessionid")
    with pytest.raises(AssertionError):
        RaterAccount(server.url + "/user/signup/", "uninvited@example.org")
    with pytest.raises(InputError, match="running already"), study.annotate.serve():
        pass
    log = Path(server.served["log"]).read_text("utf-8")
    assert server.token not in log
    # At each start it looks for a local Redis, and is stopped before it connects.
    assert set(re.findall(f"^{BLOCKED} (.*)", log, re.M)) <= {"('127.0.0.1', 6379)"}


@needs_faults
def test_a_server_that_goes_away_stops_commands_and_loses_nothing(
    study, remote, server, runner, people
):
    own = remote(pairs=1, pools={"us": {"raters": 1}})
    link = own.annotate.push(url=server.url).links[0].url
    entered = work_through(own, people[EMAILS["us"][0]], link)
    study.annotate.push()

    server.stop()
    for _ in range(100):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", server.port)):
                break
        time.sleep(0.1)
    for folder in (study.folder, own.folder):
        for command in ("push", "status", "pull"):
            with pytest.raises(SystemExit) as stopped:
                main(["annotate", command, str(folder)])
            assert stopped.value.code == 3

    # These lie in the write of the file that holds the admin's token.
    for fault, at in ((KILL, 2), (KILL, 3), (FILL, 1), (FILL, 2)):
        assert check_stop(runner.run(["annotate", "serve", study.folder], fault, at), fault)
    server.start()
    own.annotate.pull()
    assert own.counted_ratings() == entered
