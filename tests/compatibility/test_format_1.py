"""What venire 0.1.0 wrote, every later version must open. See fixtures/format-1/README.md."""

import json
import shutil

import pytest

import venire
from tests.compatibility.waivers import waive_shared_facts
from tests.support.files import files_of
from tests.support.studies.folder import StudyFolder
from venire.builders.pairs.client import PairsClient
from venire.builders.pairs.history import History
from venire.builders.pairs.order import recorded_firsts
from venire.builders.pairs.steps import Pair
from venire.specs.loader import load_spec
from venire.workspace.store import open_workspace

RELEASE = "releases/tiny-1.0.0"
JUDGE = {"name": "seer", "price": "2,10", "budget_usd": 100}


def test_nothing_is_made_or_bought_again(format_1, gemini):
    study, images = (
        venire.Benchmark(format_1),
        list(StudyFolder(format_1).stored_table("items")["image"]),
    )
    assert study.verify().passed
    plan = study.plan()
    assert (plan.cached, plan.to_make, plan.stale, plan.held) == (10, 0, 0, ())
    assert plan.cost.spent_usd == pytest.approx(0.983352)
    built = study.build()
    assert (built.made, built.calls, built.missing) == (0, 0, ())
    assert list(StudyFolder(format_1).stored_table("items")["image"]) == images
    judged = venire.judge(format_1, "gemini/seer", **JUDGE)
    assert (
        judged.calls,
        judged.plan.cost.cached,
        len(StudyFolder(format_1).stored_table("judgments")),
    ) == (0, 15, 19)
    assert not gemini.requests


def test_a_half_drawn_pair_would_find_its_replies(format_1):
    file = load_spec(format_1)
    cake = file.spec.pairs.concepts[1]
    with open_workspace(file.workspace) as workspace:
        first = recorded_firsts(file.spec.pairs, workspace)["cake"]
        step = Pair(PairsClient(file, workspace), History(file.spec, cake, []), first).next_step()
    assert step.drawings.keys() == {"us", "cn"}


def test_ratings_and_assignments_keep_their_meaning(format_1):
    study = venire.Benchmark(format_1)
    ratings = StudyFolder(format_1).table("ratings")
    assert ratings["status"].value_counts().to_dict() == {"ok": 36, "stale": 4}
    assert set(ratings.loc[ratings["status"].eq("stale"), "item_id"]) == {"g01-cn"}
    assert (ratings["value"].sum(), ratings["rater"].nunique()) == (94, 5)
    for name, rows in (("ratings.csv", 32), ("us-project-1.json", 4)):
        again = study.annotate.import_ratings(format_1 / name)
        assert (again.added, again.already_there) == (0, rows)
    exported = study.annotate.export()
    assert exported.tasks == 36 - 4 - 4  # less those answered, and those of the replaced image
    assert [path.read_text() for path in exported.path.glob("*/new-tasks.json")] == ["[]"] * 4


@pytest.mark.slow
def test_the_release_verifies_loads_and_audits(format_1, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    found = venire.verify(format_1 / RELEASE)
    assert (found.passed, found.problems) == (True, ())
    items = venire.load(format_1 / RELEASE, "items", split="test")
    assert sorted(image.width for image in items["image"]) == [64] * 4 + [96] * 4
    for table, rows in {"probes": 1, "triplets": 1, "ratings": 40, "judgments": 19}.items():
        assert len(venire.load(format_1 / RELEASE, table, split="test")) == rows
    pools = venire.audit(format_1 / RELEASE).table("pools").query("by == ''").set_index("pool")
    assert pools["r"].to_dict() == pytest.approx({"us": -0.245327, "cn": -0.222222}, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["workspace", "release"])
def test_a_new_release_from_it_has_the_same_content(format_1, source):
    spec = (format_1 / "venire.yaml").read_text("utf-8").replace("1.0.0", "1.0.1")
    if source == "release":
        shutil.rmtree(format_1 / "workspace")
        spec += f"base: {RELEASE}\n"
    (format_1 / "venire.yaml").write_text(
        spec.replace("budget_usd: 100", "budget_usd: 0.01"), "utf-8"
    )
    waive_shared_facts(format_1)
    study = venire.Benchmark(format_1)
    assert study.build().calls == 0
    study.prune(delete=True)
    changes = venire.diff(format_1 / RELEASE, study.release().path)
    assert (changes.comparable, changes.ratings) == (True, ())
    assert [table.unchanged for table in changes.tables.values()] == [8, 1, 1]
    assert study.verify().passed


@pytest.mark.slow
def test_a_study_moves_to_a_path_with_spaces_and_chinese(format_1, tmp_path, gemini):
    shutil.rmtree(format_1 / "releases")
    waive_shared_facts(format_1)
    venire.Benchmark(format_1).build()
    before = files_of(venire.Benchmark(format_1).release().path)
    shutil.rmtree(format_1 / "releases")
    new = shutil.copytree(format_1, tmp_path / "我的 研究" / "节日 meals #1 (100%)?")
    shutil.rmtree(format_1)

    study = venire.Benchmark(new)
    assert study.verify().passed
    assert files_of(study.release().path) == before
    assert study.build().made == venire.judge(new, "gemini/seer", **JUDGE).calls == 0
    assert study.annotate.import_ratings(new / "ratings.csv").added == 0
    assert venire.audit(new).report.is_file()
    assert venire.verify(new / RELEASE).passed
    assert not gemini.requests
    stored = b"".join(files_of(new / "workspace").values())
    assert tmp_path.name.encode() not in stored
    assert json.dumps("我的")[1:-1].encode() not in stored
