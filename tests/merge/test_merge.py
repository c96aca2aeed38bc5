"""Two copies of a study, and what each kind of difference between them leads to."""

import json

import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.fake_servers.chat import PRICE
from tests.support.files import files_of
from tests.support.judging import deterministic_judge, judge
from tests.support.label_studio_server import result_of
from tests.support.studies.folder import StudyFolder
from tests.support.studies.generated import GeneratedStudy
from tests.support.studies.image_files import FileStudy
from tests.support.studies.rating import RatingStudy
from tests.support.studies.written import one_each, scripted_writer, written_study
from venire import CheckError, InputError
from venire.workspace.pseudonyms import save_pseudonyms

pytestmark = pytest.mark.slow

GOOD = {"worth": 3, "place": 0}


@pytest.fixture
def copies(tmp_path):
    """Both have the same three raters in each pool."""
    ours = FileStudy(tmp_path / "ours", groups=6).rated(raters=3)
    return ours, ours.copy(tmp_path / "theirs")


def rate(study, rater, prefix=None, items=slice(None), **columns):
    """One more rater of the pool `us`, whose answers follow from `prefix`."""
    rows = study.ratings(raters=1, noise=1.5, prefix=prefix or rater).query("pool == 'us'")
    rows = rows.iloc[items].assign(rater=rater, **columns)
    study.annotate.import_ratings(rows)
    return {(rater, row.item, "liking"): row.value for row in rows.itertuples()}


def stored(study):
    """All that a study holds, but for SQLite's own bookkeeping."""
    files = files_of(study.folder / "workspace")
    return {name: data for name, data in files.items() if name.startswith(("files", "journal"))}


def test_new_raters_of_one_pool_stay_two_people(copies):
    ours, theirs = copies
    expected = ours.counted_ratings() | rate(ours, "ann@a.org") | rate(theirs, "bo@b.org")
    result = run_cli("merge", ours.folder, theirs.folder, "--json").json
    assert (result["merged"], result["added"]["raters"], result["added"]["ratings"]) == (
        True,
        1,
        12,
    )
    assert ours.counted_ratings() == expected
    assert "bo@b.org" in (ours.folder / "workspace" / "raters.csv").read_text()
    assert venire.verify(ours.release().path).passed


def test_counters_from_0_1_0_are_not_taken_for_identities(format_1, tmp_path):
    ours = StudyFolder(format_1)
    ours.build()
    theirs, expected = ours.copy(tmp_path / "theirs"), ours.counted_ratings()
    for study, rater, value in [(ours, "ann@a.org", 1), (theirs, "bo@b.org", 5)]:
        with study.workspace(write=True) as workspace:
            save_pseudonyms(workspace, {("us", rater): "us-44"})
        items = ["g00-us", "g00-cn"]
        rows = {"item": items, "rater": rater, "pool": "us", "question": "liking", "value": value}
        study.annotate.import_ratings(pd.DataFrame(rows))
        expected |= {(rater, item, "liking"): value for item in items}
    notes = " ".join(ours.merge(theirs.folder).notes)
    assert ours.counted_ratings() == expected
    assert ours.pseudonym("ann@a.org") == "us-44"
    assert f"us-44 is {ours.pseudonym('bo@b.org')}" in notes


def test_one_person_who_rated_for_both_is_one_rater(copies):
    ours, theirs = copies
    expected = ours.counted_ratings() | rate(ours, "ann@a.org", items=slice(0, 8))
    later = rate(theirs, "ANN@a.org", "ann@a.org", items=slice(4, 12))
    ours.merge(theirs.folder)
    assert ours.counted_ratings() == expected | {("ann@a.org", *k[1:]): v for k, v in later.items()}


def test_a_dry_run_tells_what_would_come_and_changes_nothing(copies):
    ours, theirs = copies
    rate(theirs, "bo@b.org")
    before, untouched = stored(ours), files_of(theirs.folder)
    result = run_cli("merge", ours.folder, theirs.folder, "--dry-run")
    assert result.code == 0
    assert "Nothing was changed" in result.out
    assert (stored(ours), files_of(theirs.folder)) == (before, untouched)
    assert ours.merge(theirs.folder, dry_run=True).added == ours.merge(theirs.folder).added


@pytest.mark.parametrize("prefer", ["ours", "theirs"])
def test_two_answers_of_one_person_are_a_conflict_until_one_is_preferred(copies, prefer):
    ours, theirs = copies
    rate(theirs, "bo@b.org")
    answers = {
        "ours": rate(ours, "ann@a.org", value=1),
        "theirs": rate(theirs, "ann@a.org", value=2),
    }
    before = stored(ours)
    result = run_cli("merge", ours.folder, theirs.folder)
    assert result.code == 1
    assert "'ann@a.org' has 12 other answers" in " ".join(result.out.split())
    assert stored(ours) == before

    ours.merge(theirs.folder, prefer=prefer)
    assert answers[prefer].items() <= ours.counted_ratings().items()
    assert ours.table("ratings")["status"].eq("replaced").sum() == 12
    assert not ours.merge(theirs.folder).conflicts
    assert answers[prefer].items() <= ours.counted_ratings().items()


def test_one_id_for_two_people_is_settled_by_a_new_id(copies):
    ours, theirs = copies
    expected = ours.counted_ratings() | rate(ours, "r1", "here")
    expected |= {("berlin-r1", *key[1:]): v for key, v in rate(theirs, "r1", "there").items()}
    with pytest.raises(CheckError, match="--rater r1=NEW_ID"):
        ours.merge(theirs.folder)
    assert run_cli("merge", ours.folder, theirs.folder, "--rater", "r1=berlin-r1").code == 0
    assert ours.counted_ratings() == expected
    with pytest.raises(CheckError, match="In an earlier merge"):
        ours.merge(theirs.folder)
    assert not any(ours.merge(theirs.folder, raters={"r1": "berlin-r1"}).added.values())


def test_one_person_under_two_ids_does_not_count_twice(tmp_path):
    ours = FileStudy(tmp_path / "ours", groups=20).rated(raters=3)
    theirs = ours.copy(tmp_path / "theirs")
    expected = ours.counted_ratings() | rate(ours, "ann@a.org")
    rate(theirs, "W17", "ann@a.org")
    with pytest.raises(CheckError, match="the very answers"):
        ours.merge(theirs.folder)
    ours.merge(theirs.folder, raters={"W17": "ann@a.org"})
    assert ours.counted_ratings() == expected


def test_a_withdrawal_in_either_copy_holds(copies):
    ours, theirs = copies
    rate(theirs, "bo@b.org")
    theirs.edit(exclude={"withdrawn": {"bo@b.org": "Asked to.", "person0@us.example.org": "Left."}})
    assert any("Withdrew" in note for note in ours.merge(theirs.folder).notes)
    assert ours.table("ratings")["rater"].nunique() == 5


def test_a_sheet_from_another_copy_asks_for_a_merge(tmp_path):
    ours = RatingStudy(tmp_path / "ours", pools={"us": {"per_item": 1}})
    theirs = ours.copy(tmp_path / "theirs")
    sheet = pd.read_csv(min(theirs.annotate.export(format="csv").path.glob("*/batch-*.csv")))
    sheet.assign(rater="W1", **GOOD).to_csv(filled := tmp_path / "filled.csv", index=False)
    result = run_cli("annotate", "import", ours.folder, filled)
    assert result.code == 2
    assert "needs a merge" in " ".join(result.err.split())
    assert "Unknown item" not in result.err
    ours.merge(theirs.folder)
    assert ours.annotate.import_ratings(filled).added == 2 * len(sheet)


def answer_project(study, account, name):
    """Write the export of the first project, in which this account answered every task."""
    tasks = json.loads(min(study.annotate.export().path.glob("*/tasks.json")).read_bytes())
    answer = {"id": 1, "completed_by": {"email": account}, "result": result_of(GOOD)}
    exported = [task | {"id": n, "annotations": [answer]} for n, task in enumerate(tasks)]
    (path := study.folder / name).write_text(json.dumps(exported))
    return path


def test_one_slot_that_each_copy_gave_to_someone_else_becomes_two(tmp_path):
    ours = RatingStudy(tmp_path / "ours", pools={"us": {"raters": 2}})
    theirs = ours.copy(tmp_path / "theirs")
    ours.annotate.import_ratings(answer_project(ours, "ann@a.org", "ann.json"))
    theirs.annotate.import_ratings(late := answer_project(theirs, "bo@b.org", "bo.json"))
    expected = ours.counted_ratings() | theirs.counted_ratings()
    ours.merge(theirs.folder)
    assert ours.counted_ratings() == expected
    again = ours.annotate.import_ratings(late)
    assert (again.added, again.already_there, ours.set_aside()) == (0, 16, {})


def rate_first_pair(study, rater):
    rows = {"item": ["c0-us", "c0-cn"], "rater": rater, "pool": "us", "question": "fit", "value": 3}
    study.annotate.import_ratings(pd.DataFrame(rows))


@pytest.fixture
def drawn_twice(tmp_path, gemini):
    """Each copy has paid for images of its own of one concept."""
    ours = GeneratedStudy(tmp_path / "ours", 1)
    theirs = ours.copy(tmp_path / "theirs")
    ours.build()
    theirs.build()
    assert ours.column("image") != theirs.column("image")
    return ours, theirs


def test_of_two_drawings_the_rated_one_stays_and_both_are_paid_for(drawn_twice, gemini):
    ours, theirs = drawn_twice
    rate_first_pair(theirs, "bo@b.org")
    result = ours.merge(theirs.folder)
    assert result.spent_usd == pytest.approx(gemini.billed_usd) == ours.spent()
    assert ours.build().calls == 0
    assert ours.column("image") == theirs.column("image")
    assert len(ours.counted_ratings()) == 2
    assert theirs.merge(ours.folder).spent_usd == pytest.approx(gemini.billed_usd)
    assert ours.merge(theirs.folder).added_usd == pytest.approx(0)


@pytest.mark.parametrize("prefer", ["ours", "theirs"])
def test_two_rated_drawings_are_a_conflict(drawn_twice, prefer):
    ours, theirs = drawn_twice
    rate_first_pair(ours, "ann@a.org")
    rate_first_pair(theirs, "bo@b.org")
    kept = {"ours": ours, "theirs": theirs}[prefer]
    images, ratings = kept.column("image"), kept.counted_ratings()
    with pytest.raises(CheckError, match="its own images of c0"):
        ours.merge(theirs.folder)
    ours.merge(theirs.folder, prefer=prefer)
    assert ours.build().calls == 0
    assert (ours.column("image"), ours.counted_ratings()) == (images, ratings)
    assert ours.table("ratings")["status"].eq("stale").sum() == 2


def test_a_merge_needs_no_key_and_buys_nothing(tmp_path, gemini, monkeypatch):
    ours = GeneratedStudy(tmp_path / "ours", 3)
    theirs = ours.copy(tmp_path / "theirs")
    theirs.build(limit=2)
    sent = len(gemini.requests)
    monkeypatch.delenv("GEMINI_API_KEY")
    ours.merge(theirs.folder)
    assert (len(ours.table("items")), len(gemini.requests)) == (4, sent)


def test_written_triplets_come_along_unbought(tmp_path, fake_chat):
    fake_chat.respond = scripted_writer()
    ours = written_study(tmp_path / "ours", fake_chat, one_each("abc"))
    theirs = ours.copy(tmp_path / "theirs")
    theirs.build(limit=2)
    sent = len(fake_chat.requests)
    ours.merge(theirs.folder)
    assert len(fake_chat.requests) == sent
    pd.testing.assert_frame_equal(ours.table("triplets"), theirs.table("triplets"))


def test_a_judge_run_that_was_split_is_whole(copies, fake_chat):
    ours, theirs = copies
    fake_chat.respond, paid = deterministic_judge, {"price": PRICE, "budget_usd": 5}
    judge(ours, fake_chat, limit=1, **paid)
    judge(theirs, fake_chat, **paid)
    ours.merge(theirs.folder)
    sent = len(fake_chat.requests)
    assert len(ours.table("judgments")) == 12
    judge(ours, fake_chat, **paid)
    assert len(fake_chat.requests) == sent


def test_one_name_for_two_judges_is_a_conflict(copies, fake_chat):
    ours, theirs = copies
    fake_chat.respond = deterministic_judge
    judge(ours, fake_chat)
    judge(theirs, fake_chat, temperature=0.9)
    with pytest.raises(CheckError, match="another model, wording or setting"):
        ours.merge(theirs.folder)


def test_a_damaged_file_in_the_other_copy_stops_the_merge(drawn_twice):
    ours, theirs = drawn_twice
    rate_first_pair(theirs, "bo@b.org")
    with theirs.workspace() as workspace:
        workspace.path(theirs.column("image")["c0-us"]).write_bytes(b"cut")
    images = ours.column("image")
    with pytest.raises(CheckError, match="damaged"):
        ours.merge(theirs.folder)
    assert (ours.column("image"), ours.verify().passed) == (images, True)


def test_only_another_copy_of_the_study_is_merged(copies, tmp_path):
    ours, theirs = copies
    refusals = {
        "one and the same": ours.folder,
        "This is a release": theirs.release().path,
        "not a copy of 'tiny'": theirs.edit(name="other").folder,
        "has no workspace": FileStudy(tmp_path / "cloned", 0).folder,
    }
    for message, other in refusals.items():
        with pytest.raises(InputError, match=message):
            ours.merge(other)


def test_an_id_that_was_matched_in_error_is_put_right_by_merging_again(copies):
    ours, theirs = copies
    expected = ours.counted_ratings() | rate(ours, "r1", "here", slice(0, 4))
    expected |= {("b-r1", *k[1:]): v for k, v in rate(theirs, "r1", "there", slice(4, 8)).items()}
    assert any("by their ids alone: r1" in note for note in ours.merge(theirs.folder).notes)
    ours.merge(theirs.folder, raters={"r1": "b-r1"})
    assert ours.counted_ratings() == expected


def test_an_id_that_was_joined_to_another_still_names_its_rater(copies):
    ours, theirs = copies
    rate(ours, "ann@a.org", items=slice(0, 4))
    rate(theirs, "A3KX9WQ2", items=slice(4, 8))
    ours.merge(theirs.folder, raters={"A3KX9WQ2": "ann@a.org"})
    merged = ours.counted_ratings()
    rate(ours, "A3KX9WQ2", items=slice(4, 8))
    assert ours.counted_ratings() == merged
    with pytest.raises(InputError, match="names the rater"):
        ours.edit(card={"limitations": "A3KX9WQ2 was slow."}).waive_blocking().release()


def test_two_of_their_ids_can_be_joined_unless_they_rated_the_same(copies):
    ours, theirs = copies
    rate(theirs, "bo@b.org", items=slice(0, 4))
    rate(theirs, "W17", items=slice(4, 8))
    rate(theirs, "W18", items=slice(3, 5))
    with pytest.raises(CheckError, match="would count twice"):
        ours.merge(theirs.folder, raters={"W18": "bo@b.org"})
    ours.merge(theirs.folder, raters={"W17": "bo@b.org"})
    assert ours.table("ratings")["rater"].eq(ours.pseudonym("bo@b.org")).sum() == 8


def test_ratings_that_were_taken_off_our_list_do_not_come_back(study, tmp_path):
    rows, listed = study.ratings(raters=3), study.folder / "listed.csv"
    rows.to_csv(listed, index=False)
    study.edit(ratings=[{"file": listed.name}]).build()
    theirs = study.copy(tmp_path / "theirs")
    rows[rows["rater"].ne("person0@us.example.org")].to_csv(listed, index=False)
    study.build()
    expected = study.counted_ratings()
    with study.workspace(write=True) as workspace:  # as venire 0.1.0 left it
        unmarked = theirs.stored_table("ratings").drop(columns="declared")
        workspace.put(unmarked[::-1].to_parquet(index=False))
    assert study.verify().passed
    study.merge(theirs.folder)
    assert study.counted_ratings() == expected


def test_one_id_for_two_concepts_is_settled_by_a_rename(tmp_path, gemini):
    ours = GeneratedStudy(tmp_path / "ours", 1)
    theirs = ours.copy(tmp_path / "theirs")
    theirs.concepts[0]["subject"] = {"us": "chowder", "cn": "congee"}
    for study in (ours, theirs):
        study.build()
    with pytest.raises(CheckError, match="drawn c0 from other words"):
        ours.merge(theirs.folder)
    theirs.concepts[0]["id"] = "soup"
    theirs.build()
    ours.merge(theirs.folder)
    ours.concepts.append(theirs.concepts[0])
    assert (ours.build().calls, len(ours.column("image"))) == (0, 4)
