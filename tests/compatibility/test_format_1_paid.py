"""Paid replies and pushed projects of venire 0.1.0 stay valid. See fixtures/format-1/README.md."""

import json
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

import venire
from tests.compatibility import paid_study
from tests.compatibility.paid_study import JUDGE, JUDGE_MODEL, RELEASE
from tests.compatibility.waivers import waive_shared_facts

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    return paid_study.unpack(tmp_path / "study")


@pytest.fixture(autouse=True)
def servers(monkeypatch):
    pytest.importorskip("google.genai")
    with paid_study.model_servers(monkeypatch) as servers:
        yield servers


@pytest.fixture
def label_studio(folder, monkeypatch):
    pytest.importorskip("label_studio_sdk")
    with paid_study.recorded_label_studio(folder, monkeypatch) as server:
        yield server


def tables_of(release):
    paths = sorted(release.rglob("*.parquet"))
    return {path.relative_to(release).as_posix(): pq.read_table(path) for path in paths}


def edit_spec(folder, old, new):
    text = (folder / "venire.yaml").read_text("utf-8")
    assert old in text
    (folder / "venire.yaml").write_text(text.replace(old, new), "utf-8")


def test_nothing_is_stale_or_bought_again(folder, servers):
    study = venire.Benchmark(folder)
    plan = study.plan()
    assert (plan.items, plan.probes, plan.triplets) == (6, 3, 2)
    assert (plan.cached, plan.to_make, plan.stale, plan.held) == (11, 0, 0, ())
    assert (plan.cost.calls, plan.cost.calls_at_worst, plan.cost.usd_at_worst) == (0, 0, 0)
    assert plan.cost.spent_usd == pytest.approx(0.919516)
    built = study.build()
    assert (built.made, built.calls, built.missing) == (0, 0, ())
    judged = venire.judge(folder, JUDGE_MODEL, **JUDGE)
    assert (judged.calls, judged.plan.cost.cached) == (0, 36)
    assert {tally.task for tally in judged.tallies} == {"rating", "grounding", "ranking", "fact"}
    assert servers.requests == 0


def test_new_work_would_reach_the_fake_servers(folder, servers):
    """Otherwise a count of zero requests would prove nothing."""
    assert venire.judge(folder, "gemini/other", limit=1, **JUDGE).calls == len(
        servers.chat.requests
    )
    assert servers.chat.requests
    edit_spec(folder, "edit: instruction", "edit: instruction\n      redo: 1")
    venire.Benchmark(folder).build()
    assert servers.images.requests


def test_the_workspace_and_the_release_verify(folder):
    for found in (venire.Benchmark(folder).verify(), venire.verify(folder / RELEASE)):
        assert (found.passed, found.problems) == (True, ())


@pytest.mark.parametrize("prune", [False, True])
def test_releasing_again_gives_the_same_tables(folder, tmp_path, servers, prune):
    old = tables_of(shutil.move(folder / RELEASE, tmp_path / "old"))
    waive_shared_facts(folder)
    study = venire.Benchmark(folder)
    study.build()  # unpacking changed the image files' times
    if prune:
        study.prune(delete=True)
        study.build()
        venire.judge(folder, JUDGE_MODEL, **JUDGE)
    new = tables_of(study.release().path)
    wanted = {"items", "probes", "triplets", "ratings", "judgments", "outcomes"}
    assert {name.partition("/")[0] for name in old} >= wanted
    for name, table in old.items():
        # Columns may be added.
        again = new[name].select(table.column_names)
        pd.testing.assert_frame_equal(again.to_pandas(), table.to_pandas(), obj=name)
    assert study.verify().passed
    assert servers.requests == 0


def test_pushed_projects_and_their_tasks_are_still_known(folder, label_studio):
    annotate = venire.Benchmark(folder).annotate
    status = annotate.status(url=label_studio.url)
    assert {one.project: (one.rater, one.rated, one.waiting) for one in status.raters} == {
        "us-project-1": ("ann@example.org", 8, 0),
        "us-project-2": ("bob@example.org", 8, 0),
        "cn-project-1": ("chen@example.org", 4, 4),
        "cn-project-2": (None, 0, 8),
    }
    assert (status.round, status.not_pulled, status.set_aside) == ("main", 0, {})
    pulled = annotate.pull(url=label_studio.url)
    assert (pulled.added, pulled.already_there, pulled.stale) == (0, 20, 0)
    pushed = annotate.push(url=label_studio.url)
    assert (pushed.added, pushed.withdrawn, pushed.pulled) == (0, 0, 0)
    assert {link.url for link in pushed.links} == {one.url for one in status.raters}
    assert label_studio.writes == []


def test_an_answer_given_since_the_last_pull_counts(folder, label_studio):
    exports = [reply["json"] for path, reply in label_studio.replies.items() if "/export" in path]
    (tasks,) = (one for one in exports if len({bool(task["annotations"]) for task in one}) == 2)
    answer = next(task for task in tasks if task["annotations"])["annotations"][0]
    waiting = next(task for task in tasks if not task["annotations"])
    waiting["annotations"] = [answer | {"id": 1000, "task": waiting["id"]}]
    pulled = venire.Benchmark(folder).annotate.pull(url=label_studio.url)
    assert (pulled.added, pulled.stale, pulled.set_aside) == (1, 0, {})


def test_an_export_holds_the_assignments_that_were_pushed(folder):
    replies = json.loads((folder / paid_study.RECORDING).read_bytes())
    exports = [reply["json"] for path, reply in replies.items() if "/export" in path]
    waiting = [task for tasks in exports for task in tasks if not task["annotations"]]
    exported = venire.Benchmark(folder).annotate.export().path
    tasks = [
        task for path in exported.glob("*/tasks.json") for task in json.loads(path.read_bytes())
    ]
    assert len(waiting) == 12
    assert {task["data"]["item"] for task in tasks} == {task["data"]["item"] for task in waiting}
