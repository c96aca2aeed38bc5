import json
import os
import time

import pytest
from datasets import load_dataset

import venire
from tests.support.cli import start_cli
from tests.support.studies.folder import StudyFolder
from venire._util.errors import InputError
from venire.builders.scenes import batch

pytestmark = pytest.mark.slow

SIGNS = {"kind": "sign", "edits": "number", "count": 2}
RAIN = {"kind": "bar", "name": "rain", "title": "Rain", "unit": "mm", "data": "rain.csv"}


def test_the_sizes_of_an_edit_share_their_original_with_its_triplet(tmp_path):
    study = StudyFolder(tmp_path, probes={"scenes": [SIGNS]}, triplets={"scenes": [SIGNS]})
    assert (study.plan().probes, study.plan().triplets, study.plan().to_make) == (6, 2, 8)
    study.build()
    probes, triplets = study.stored_table("probes"), study.stored_table("triplets")
    assert list(probes["size"]) == sorted(probes["size"][:3]) * 2
    assert probes["image_flip"].is_unique
    shared = ["group_id", "image", "question"]
    assert probes[shared].drop_duplicates().to_numpy().tolist() == triplets[shared].values.tolist()
    assert list(triplets["fact_answer"]) == list(probes["value"][::3])


def test_a_second_build_draws_nothing(tmp_path, monkeypatch):
    study = StudyFolder(tmp_path, probes={"scenes": [SIGNS]}, triplets={"scenes": [SIGNS]})
    study.build()
    monkeypatch.setattr(batch, "compose", None)
    assert (study.plan().to_make, study.plan().cached) == (0, 8)
    assert (study.build().made, study.build().cached) == (0, 8)


def test_more_kinds_counts_and_sizes_leave_existing_probes_alone(tmp_path):
    splits = {"train": 0.5, "test": 0.5}
    StudyFolder(tmp_path, probes={"scenes": [SIGNS], "sizes": "large"}, splits=splits).build()
    before = StudyFolder(tmp_path).stored_table("probes")
    more = {"scenes": [{"kind": "pie", "count": 1}, SIGNS | {"count": 3}]}
    built = StudyFolder(tmp_path, probes=more, splits=splits).build()
    assert (built.made, built.cached) == (10, 2)
    after = StudyFolder(tmp_path).stored_table("probes")
    kept = after[after["probe_id"].isin(before["probe_id"])]
    assert kept.to_json(orient="records") == before.to_json(orient="records")
    assert after.groupby("group_id")["image"].nunique().eq(1).all()


def test_another_seed_gives_other_scenes(tmp_path):
    StudyFolder(tmp_path, probes={"scenes": [SIGNS]}).build()
    before = StudyFolder(tmp_path).stored_table("probes")
    assert StudyFolder(tmp_path, probes={"scenes": [SIGNS]}, seed=1).build().made == 6
    assert not set(before["image"]) & set(StudyFolder(tmp_path).stored_table("probes")["image"])


def test_a_damaged_image_is_drawn_again(tmp_path):
    study = StudyFolder(tmp_path, probes={"scenes": [SIGNS]})
    study.build()
    image = study.stored_table("probes")["image_flip"][4]
    with study.workspace() as workspace:
        workspace.path(image).write_bytes(b"damaged")
        assert study.build().made == 1
        assert workspace.holds(image)


def test_a_limited_build_shows_every_kind_and_cannot_be_released(tmp_path):
    study = StudyFolder(tmp_path, probes={"scenes": [SIGNS, {"kind": "pie", "count": 2}]})
    built = study.build(limit=2)
    assert (built.probes, len(built.missing)) == (6, 6)
    assert set(study.stored_table("probes")["kind"]) == {"sign", "pie"}
    assert list(study.blocking()) == ["complete"]
    assert study.build().made == 6
    assert list(study.blocking()) == []


def test_excluded_probes_and_groups_are_neither_drawn_nor_missed(tmp_path):
    exclude = {"items": {"sign-number-001": "ugly", "sign-number-002-small": "too small"}}
    study = StudyFolder(tmp_path, probes={"scenes": [SIGNS]}, exclude=exclude)
    built = study.build()
    assert (built.made, built.missing) == (2, ())
    released = load_dataset(str(study.release().path), "probes", cache_dir=tmp_path / "cache")
    assert released["test"]["probe_id"] == ["sign-number-002-medium", "sign-number-002-large"]


def test_a_changed_table_redraws_its_own_probes_alone(tmp_path):
    study = StudyFolder(tmp_path, probes={"scenes": [SIGNS, RAIN | {"count": 3}]})
    (tmp_path / "rain.csv").write_text("label,value\nOslo,763\nRome,799.5\n<b>Lima,16\n")
    study.build()
    own = study.stored_table("probes").query("source == 'table'")
    assert set(own["value"]) == {"763.0", "799.5", "16.0"}
    assert set(own["group_id"]) == {"rain"}
    assert list(study.blocking()) == []
    for page in ("review", "report"):
        assert "<b>Lima" not in (tmp_path / "reports" / f"{page}.html").read_text()
    assert "&lt;b&gt;Lima" in (tmp_path / "reports" / "review.html").read_text()
    (tmp_path / "rain.csv").write_text("label,value\nOslo,763\nRome,799\nLima,16\n")
    assert (study.plan().to_make, study.plan().cached) == (9, 6)


@pytest.mark.parametrize(
    ("entry", "rows", "message"),
    [
        ({"kind": "pie", "edits": "colour"}, "", "has no edit 'colour'"),
        (SIGNS, "", "both called 'sign'"),
        ({"kind": "bar", "title": "Rain"}, "", "needs `data`"),
        (RAIN, "", "needs `data` with rows"),
        (RAIN | {"title": None}, "a,1\nb,2\nc,3", "a name and a title"),
        (RAIN | {"kind": "clock"}, "a,1\nb,2\nc,3", "cannot show a table"),
        (RAIN, "a,1\nb,2", "3 to 10"),
        (RAIN, "a,1\nA,2\nc,3", "stands twice"),
        (RAIN, "a,0\nb,0\nc,0", "Every value is 0"),
        (RAIN, "a,1\nb,-2\nc,3", r"rain\.csv, row 3"),
        (RAIN, "a,1\nb,2.0001\nc,3", "three decimals"),
        (RAIN | {"kind": "pie"}, "a,1\nb,50\nc,50", "too thin"),
        (RAIN | {"kind": "line"}, "Donaudampfschifffahrt,1\nb,2\nc,3\nd,4", "label is too long"),
        (RAIN, "北京,1\nb,2\nc,3", r"(?s)cannot draw.*venire\.yaml, line"),
    ],
)
def test_a_mistake_says_what_and_where(tmp_path, entry, rows, message):
    (tmp_path / "rain.csv").write_text(f"label,value\n{rows}\n", "utf-8")
    with pytest.raises(InputError, match=message):
        StudyFolder(tmp_path, probes={"scenes": [SIGNS, entry]}).build()


def test_a_killed_build_keeps_most_of_its_work(tmp_path):
    study = StudyFolder(tmp_path, probes={"scenes": [SIGNS | {"count": 150}]})
    with start_cli("build", tmp_path) as build:
        while len(list(tmp_path.glob("workspace/files/*/*"))) < 5 * 60 and build.poll() is None:
            time.sleep(0.05)
        build.kill()
    scenes_drawn = len(list(tmp_path.glob("workspace/files/*/*"))) // 5
    in_hand = batch.SAVE_EVERY // 3 + 2 * min(os.cpu_count(), 32) + 1
    assert study.plan().cached >= 3 * (scenes_drawn - in_hand)


def test_processes_draw_what_threads_draw(tmp_path, monkeypatch):
    StudyFolder(tmp_path / "threads", probes={"scenes": [SIGNS]}).build()
    monkeypatch.setattr(batch, "WORTH_PROCESSES", 1)
    monkeypatch.setattr(batch, "compose", None)
    StudyFolder(tmp_path / "processes", probes={"scenes": [SIGNS]}).build()
    assert (
        StudyFolder(tmp_path / "threads").stored_table("probes").to_json()
        == StudyFolder(tmp_path / "processes").stored_table("probes").to_json()
    )


@pytest.mark.parametrize(("template", "splits"), [("grounding-probes", 1), ("triplets", 2)])
def test_the_templates_release_as_they_are(tmp_path, template, splits):
    study = venire.init(template, tmp_path)
    study.build()
    release = study.release().path
    assert venire.verify(release).passed
    card = (release / "README.md").read_text()
    assert "Not stated" not in card
    assert all(f"(examples/{path.name})" in card for path in release.glob("examples/*"))

    triplets = load_dataset(str(release), "triplets", cache_dir=tmp_path / "cache")
    assert len(triplets) == splits
    first = triplets["test"][0]
    assert first["fact_answer"] in json.loads(first["fact_choices"])
    if template == "grounding-probes":
        probes = load_dataset(str(release), "probes", cache_dir=tmp_path / "cache")["test"]
        assert len(probes) >= 200
        assert len(set(zip(probes["kind"], probes["edit"], strict=True))) == 13
        assert probes[0]["image_flip"].size == (512, 512)
