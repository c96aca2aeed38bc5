import shutil

import pandas as pd
import pytest

from tests.support.cli import run_cli
from tests.support.files import files_of
from tests.support.studies.generated import GeneratedStudy
from venire import CheckError, InputError
from venire._util.files import atomic_write, temporary_folder
from venire._util.hashing import digest
from venire.builders.prune import DRAFTS, IMAGES, REPLIES
from venire.workspace.records.building import review_id
from venire.workspace.records.kind import RecordKind
from venire.workspace.records.tables import TABLES
from venire.workspace.store import OLD_TABLES

pytestmark = pytest.mark.slow

pytest.importorskip("google.genai")


@pytest.fixture
def study(tmp_path, gemini):
    """One pair, whose first edit did not match."""
    study = GeneratedStudy(tmp_path, concepts=1)
    gemini.script(None, "unmatched")
    study.build()
    return study


def stored(study):
    return {path.name for path in study.folder.glob("workspace/files/*/*")}


def prune(study):
    """The numbers of images and replies that went."""
    kinds = study.save().prune(delete=True).kinds
    assert study.verify().passed
    return kinds[IMAGES].files, kinds[REPLIES].files


def images(study):
    return set(study.column("image").values())


def reword(study, subject="another thing"):
    study.concepts[0]["subject"] = {"us": f"{subject} a", "cn": f"{subject} b", "neutral": subject}
    study.build()


def rate(study, items=None):
    items = study.column("image") if items is None else items
    rows = "".join(f"{item},ann,us,fit,3\n" for item in items)
    (path := study.folder / "ratings.csv").write_text(f"item,rater,pool,question,value\n{rows}")
    study.save().annotate.import_ratings(path)


def test_it_deletes_only_when_told_to_and_only_what_it_said(study, gemini):
    (study.folder / "workspace" / "drafts" / "left").write_bytes(b"half")
    with temporary_folder(study.folder / "releases" / "killed") as draft:
        pass
    for folder in (draft, draft.with_name(".mine.part")):
        atomic_write(folder / "card", "a card")
    with study.workspace() as workspace:
        stranger = workspace.put(b"a file that nothing names")
    before, files = files_of(study.folder), stored(study)
    said = run_cli("prune", study.folder, "--json").json
    assert "Nothing was deleted" in run_cli("prune", study.folder).out
    assert files_of(study.folder) == before

    first, second = study.attempts("c0")
    (edit,) = set(first.images.values()) - set(second.images.values())
    assert said["kinds"][REPLIES] == {"files": 1, "bytes": len(gemini.requests[1].reply)}
    assert said["kinds"][DRAFTS] == {"files": 2, "bytes": 10}
    assert run_cli("prune", study.folder, "--delete", "--json").json == said | {"deleted": True}
    assert files - stored(study) == {edit, digest(gemini.requests[1].reply)}
    assert stranger in stored(study)
    assert list(files_of(study.folder / "releases")) == [".mine.part/card"]
    assert "nothing to prune" in run_cli("prune", study.folder).out


def test_the_study_is_the_same_afterwards(study, gemini):
    reword(study)
    study.review(("c0", review_id(images(study)), "redo"))
    gemini.script(None, "unmatched")
    study.build()
    study.review(("c0", review_id(images(study)), "accept"))
    study.build()
    study.save().annotate.simulate()

    def state():
        for name in ("reports", "releases"):
            shutil.rmtree(study.folder / name, ignore_errors=True)
        done = study.plan(), study.build(), study.release().path
        return done, study.spent(), [files_of(study.folder / n) for n in ("reports", "releases")]

    before, sent = state(), len(gemini.requests)
    assert list(study.stored_table("outcomes")["outcome"]) == ["redone", "unmatched"]
    assert study.save().prune().kinds[OLD_TABLES].files
    assert prune(study) == (6, 6)
    assert state() == before
    assert len(gemini.requests) == sent


def test_accepting_a_pruned_attempt_is_refused_with_its_row(study):
    prune(study)
    study.review(("c0", study.attempts("c0")[0].shown, "accept"))
    for command in (study.plan, study.build):
        with pytest.raises(InputError, match=r"attempt 1 at 'c0'.*venire prune") as raised:
            command()
        assert "review.csv" in raised.value.where


def test_a_looser_threshold_does_not_bring_a_pruned_attempt_back(study):
    prune(study)
    before = images(study)
    study.data["gates"] = [{"check": "match", "layout": 0, "lighting": 0}]
    study.review(("c0", review_id(before), "redo"))
    assert study.build().calls == 2
    assert images(study).isdisjoint(before)
    assert study.verify().passed


def test_an_undone_edit_is_drawn_anew_at_the_price_that_plan_names(study):
    wording, study.generator["attempts"] = study.concepts[0]["subject"], 2
    reword(study)
    assert prune(study) == (3, 3)
    study.concepts[0]["subject"] = wording
    assert study.plan().cost.calls == study.build().calls == 2
    assert study.verify().passed


@pytest.mark.parametrize("seen", [rate, lambda study: study.save().annotate.export()])
def test_what_raters_saw_stays_though_it_is_replaced(study, seen):
    shown = images(study)
    seen(study)
    study.data["replace"] = ["c0"]
    reword(study)
    before = files_of(study.folder / "workspace" / "files")
    ratings = study.stored_table("ratings")
    assert prune(study) == (1, 1)
    assert shown <= stored(study) - images(study)
    assert study.stored_table("ratings").equals(ratings)
    raw = [name[3:] for name, data in before.items() if data.startswith(b"item,rater")]
    assert len(raw) == (seen is rate)
    assert set(raw) <= stored(study)


def test_every_earlier_copy_of_the_ratings_stays(study):
    rate(study)
    with study.workspace() as workspace:
        earlier = workspace.record(TABLES, "ratings")
    study.save().annotate.simulate()
    prune(study)
    assert earlier in stored(study)


@pytest.mark.parametrize("why", ["awaits review", "removed", "another spec", "unknown record"])
def test_what_may_still_be_wanted_stays(study, why):
    if why == "awaits review":
        study.review()
    elif why == "removed":
        study.concepts[0]["id"] = "c9"
        study.concepts[0]["subject"]["us"] = "another thing"
    elif why == "another spec":
        shutil.copy(study.folder / "venire.yaml", study.folder / "other.yaml")
        reword(study)
    else:
        with study.workspace(write=True) as workspace:
            workspace.put_records(
                RecordKind("of a plug-in", object), {"key": study.attempts("c0")[0].images}
            )
    study.build()
    assert prune(study) == (0, 0)


def test_the_attempts_at_an_unmatched_pair_stay(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, attempts=2)
    gemini.script(None, "unmatched", "unmatched")
    study.build()
    assert prune(study) == (0, 0)


def test_a_neutral_base_goes_with_its_reply(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1, match="neutral")
    study.build()
    reword(study)
    assert prune(study) == (3, 3)
    assert study.build().calls == 0


def test_nothing_goes_from_a_damaged_or_outdated_workspace(study):
    before = stored(study)
    study.concepts[0]["subject"]["us"] = "not built yet"
    with pytest.raises(InputError, match="venire build"):
        prune(study)
    with study.workspace() as workspace:
        workspace.path(min(images(study))).write_bytes(b"damaged")
    with pytest.raises(CheckError, match="Nothing was pruned"):
        prune(study)
    assert stored(study) == before


@pytest.mark.parametrize("faults", [["unmatched"], ["unmatched", "unmatched"]])
def test_a_new_variant_keeps_the_pair_that_outlived_its_pruned_attempts(tmp_path, gemini, faults):
    study = GeneratedStudy(tmp_path, concepts=1)
    gemini.script(None, *faults)
    study.build()
    before = images(study)
    assert prune(study)[0]
    study.pairs["variants"].append("jp")
    study.concepts[0]["subject"]["jp"] = "jp thing"
    assert study.plan().cost.calls == study.build().calls == 1
    assert before < images(study)


@pytest.mark.parametrize("how", ["accepted", "half rated", "rated but unmatched"])
def test_an_undone_edit_brings_back_what_people_have_judged(tmp_path, gemini, how):
    study = GeneratedStudy(tmp_path, concepts=1, attempts=2)
    gemini.script(None, *["unmatched"] * (1 + how.endswith("unmatched")))
    study.build()
    before, wording = images(study), study.concepts[0]["subject"]
    if how == "accepted":
        study.review(("c0", review_id(before), "accept"))
    else:
        rate(study, ["c0-us"] if how == "half rated" else None)
    study.data["replace"] = ["c0"]
    reword(study)
    if how == "accepted":
        study.review(("c0", review_id(images(study)), "accept"))
        study.build()
    prune(study)
    study.concepts[0]["subject"] = wording
    assert (study.build().calls, images(study)) == (0, before)


def test_a_redone_pair_stays_whole_if_one_of_its_images_is_rated(tmp_path, gemini):
    study = GeneratedStudy(tmp_path, concepts=1)
    study.build()
    before = images(study)
    rate(study, ["c0-us"])
    study.data["replace"] = ["c0"]
    study.review(("c0", review_id(before), "redo"))
    study.build()
    study.review(("c0", review_id(images(study)), "accept"))
    study.build()
    prune(study)
    study.review(("c0", review_id(before), "accept"))
    assert (study.build().calls, images(study)) == (0, before)


def test_a_mistake_in_another_spec_stops_it(study):
    other = (study.folder / "venire.yaml").read_text() + "lisence: mit\n"
    (study.folder / "other.yaml").write_text(other)
    reword(study)
    before = stored(study)
    with pytest.raises(InputError, match=r"shares the workspace: Unknown key 'lisence'"):
        prune(study)
    assert stored(study) == before


def test_late_ratings_of_a_pruned_image_are_no_damage(study):
    study.build()
    versions = pd.read_csv(study.folder / "reports" / "versions.csv")["version"]
    reword(study)
    assert prune(study) == (3, 3)
    rate(study, versions)
    assert len(study.stored_table("ratings")) == 2
    assert prune(study) == (0, 0)


def test_an_image_stays_if_the_table_of_an_unregistered_kind_names_it(study):
    assert study.prune().kinds[IMAGES].files == 1

    images = list(study.attempts("c0")[0].images.values())
    with study.workspace(write=True) as workspace:
        table = workspace.put(pd.DataFrame({"image": images}).to_parquet())
        workspace.put_records(TABLES, {"posters": table})
    assert study.prune(delete=True).kinds[IMAGES].files == 0
    with study.workspace() as workspace:
        assert all(map(workspace.holds, images))
