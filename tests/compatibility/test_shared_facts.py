"""Triplets of venire 0.1.0, whose worse responses share a fact: kept, flagged, and replaced."""

import json
import shutil

import pytest

import venire
from tests.compatibility import paid_study
from tests.compatibility.waivers import waive_shared_facts
from tests.support.cli import run_cli
from tests.support.releases import reseal
from tests.support.studies.folder import StudyFolder
from tests.support.studies.written import MISREASONED, scripted_writer

pytestmark = pytest.mark.slow

RELEASE = "releases/tiny-1.0.0"
WARNING = "can be ranked without the image"


def replacing(folder, wanted=True):
    study = StudyFolder(folder)
    study.data["triplets"]["replace_shared_facts"] = wanted
    return study.save()


def test_verify_warns_of_a_single_triplet(format_1):
    result = run_cli("verify", format_1 / RELEASE)
    assert result.code == 0
    assert f"1 of 1 triplet {WARNING}" in " ".join(result.out.split())


def test_a_broad_waiver_from_before_the_gate_does_not_silence_the_warning(format_1):
    path = format_1 / RELEASE / "spec.json"
    spec = json.loads(path.read_bytes())
    spec["waivers"].append({"gate": "triplets", "reason": "Any.", "ids": []})
    path.write_text(json.dumps(spec), "utf-8")
    reseal(format_1 / RELEASE)
    found = venire.verify(format_1 / RELEASE)
    assert found.passed
    assert any(WARNING in note for note in found.notes)


def test_the_audit_and_the_training_set_show_what_text_alone_gets(format_1, tmp_path):
    audit = venire.audit(format_1 / RELEASE)
    assert set(audit.table("perception")["text_only"]) == {1}
    assert "the 100% that text alone gets" in audit.summary("seer")["perception"]
    notes = venire.export_training(format_1 / RELEASE, tmp_path / "set").notes
    assert any("earns a mean reward of 1.00" in note for note in notes)


def test_more_scenes_and_a_lost_image_leave_a_stored_triplet_as_it_is(format_1):
    study = StudyFolder(format_1)
    (before,) = study.stored_table("triplets").to_dict("records")
    with study.workspace() as workspace:
        workspace.path(before["image"]).unlink()
    study.edit(triplets={"scenes": [{"kind": "gauge", "count": 3}]}).build()
    assert study.stored_table("triplets").to_dict("records")[0] == before
    gate = study.blocking()["triplets/blind/scene/shared_fact"]
    assert gate.offenders == (before["triplet_id"],)


def test_scene_triplets_are_replaced_on_request_and_come_back_without_it(format_1):
    before, probes = (StudyFolder(format_1).stored_table(name) for name in ("triplets", "probes"))
    study = replacing(format_1)
    plan = study.plan()
    assert plan.to_make == 1
    assert "7 judgments of them will stop counting" in " ".join(plan.notes)
    assert study.build().calls == 0
    after = study.stored_table("triplets")
    assert [name for name in before if not before[name].equals(after[name])] == ["misreasoned"]
    assert study.stored_table("probes").equals(probes)
    assert not any(name.startswith("triplets") for name in study.blocking())
    assert not any("shared fact" in note for note in study.plan().notes)

    replacing(format_1, wanted=False).build()
    assert study.stored_table("triplets").equals(before)
    assert len(study.table("judgments")) == 19


def test_a_waived_release_says_so_on_its_card(format_1):
    shutil.rmtree(format_1 / "releases")
    waive_shared_facts(format_1)
    study = StudyFolder(format_1)
    study.build()
    assert f"**1 of 1 triplet {WARNING}.**" in (study.release().path / "README.md").read_text()


def test_replacing_written_triplets_buys_only_the_last_three_steps(tmp_path, monkeypatch):
    pytest.importorskip("google.genai")
    folder = paid_study.unpack(tmp_path / "study")
    assert any(WARNING in note for note in venire.verify(folder / paid_study.RELEASE).notes)
    with paid_study.model_servers(monkeypatch) as servers:
        servers.chat.respond = scripted_writer()
        study = replacing(folder)
        plan = study.plan()
        assert (plan.to_make, plan.cost.calls, servers.requests) == (2, 6, 0)
        assert study.build().calls == 4  # the answers are as before, and so is their comparison
    assert not any("List 3 to 6" in request.text for request in servers.chat.requests)
    assert list(study.table("triplets")["misreasoned"]) == [MISREASONED] * 2
    assert not any(name.startswith("triplets") for name in study.blocking())
