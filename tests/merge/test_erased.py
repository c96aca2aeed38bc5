"""A rater who was erased in either copy is one rater who withdrew, and never comes in."""

import json

import pandas as pd
import pytest

from tests.support.fake_servers.loopback import free_port
from tests.support.files import files_of, holders
from tests.support.label_studio_server import result_of
from tests.support.site import SiteRater, links_of
from tests.support.studies.rating import RatingStudy
from venire import CheckError, InputError
from venire.annotation.assignments.rater_slots import SlotOwners
from venire.workspace.pseudonyms import save_pseudonyms
from venire.workspace.records.annotation import RAW_EXPORTS, RawExport

pytestmark = pytest.mark.slow

ANN, BOB, CAI = "ann.lee@example.org", "bob@example.org", "cai@example.org"
TWO_POOLS = {"us": {"raters": 2}, "cn": {"raters": 2}}


@pytest.fixture
def ours(tmp_path):
    """With 4 items and 2 questions, so that a rater gives 8 ratings."""
    return RatingStudy(tmp_path / "ours", 2).with_fixed_secret()


def rate(study, *raters, worth=1, pool="us"):
    rows = [(item, who, worth, 0) for who in raters for item in study.ids]
    path = study.folder.parent / f"{study.folder.name}-{len(raters)}.csv"
    pd.DataFrame(rows, columns=["item", "rater", "worth", "place"]).to_csv(path, index=False)
    study.annotate.import_ratings(path, pool_name=pool)


def numbered(study, **aliases):
    """As venire 0.1.0 gave pseudonyms."""
    with study.workspace(write=True) as workspace:
        save_pseudonyms(workspace, {("us", who): alias for who, alias in aliases.items()})
    rate(study, *aliases)


def withdrawn(study):
    """By pseudonym, the number of ratings that a card gives for each rater who withdrew."""
    rows = study.table("outcomes").query("outcome == 'ratings_withdrawn'")
    assert set(rows["id"]) == set(study.assembled().spec.exclude.withdrawn)
    return dict(zip(rows["id"], rows["count"], strict=True))


def counting(study):
    return {who for who, _, _ in study.counted_ratings()}


def rater_key(study):
    return (study.folder / "workspace" / "raters.csv").read_text("utf-8")


def test_from_the_copy_that_erased(ours, tmp_path):
    rate(ours, ANN, BOB)
    theirs, alias, key = ours.copy(tmp_path / "theirs"), ours.pseudonym(ANN), rater_key(ours)
    theirs.annotate.erase(ANN, delete=True)
    result = ours.merge(theirs.folder)
    assert f"Withdrew in the other copy, and so here: {alias}." in result.notes
    assert any(f"{alias} was erased in another copy, but is still" in n for n in result.notes)
    assert (result.added["raters"], withdrawn(ours), rater_key(ours)) == (0, {alias: 8}, key)
    assert not any(ours.merge(theirs.folder).added.values())
    ours.annotate.erase(alias, delete=True)
    assert (holders(ours.folder, "ann.lee"), ours.merge(theirs.folder).notes) == ([], ())
    assert (withdrawn(ours), counting(ours)) == ({alias: 8}, {BOB})


def test_into_the_copy_that_erased(ours, tmp_path):
    theirs = ours.copy(tmp_path / "theirs")
    rate(ours, ANN, BOB)
    rate(theirs, ANN, BOB, CAI)
    answers = [{"completed_by": {"email": who}, "result": result_of({})} for who in (ANN, CAI)]
    export = json.dumps([{"id": 1, "data": {}, "annotations": answers}]).encode()
    with theirs.workspace(write=True) as workspace:
        workspace.put_records(RAW_EXPORTS, {workspace.put(export): RawExport("us-project-1")})
    alias, before = ours.annotate.erase(ANN, delete=True).pseudonyms[0], files_of(theirs.folder)

    result = ours.merge(theirs.folder)
    (note,) = result.notes
    assert all(part in note for part in (alias, "8 ratings", "Erase them there too"))
    assert (result.added["ratings"], result.added["raters"]) == (8, 1)
    assert (holders(ours.folder, "ann.lee"), files_of(theirs.folder)) == ([], before)
    assert alias not in set(ours.stored_table("ratings")["rater"])
    assert len([path for path in holders(ours.folder, CAI) if "files" in path.parts]) == 2
    assert (withdrawn(ours), counting(ours)) == ({alias: 8}, {BOB, CAI})
    assert ours.verify().passed
    assert not any(ours.merge(theirs.folder).added.values())


@pytest.mark.parametrize("erased_here", [True, False])
def test_a_member_of_the_site_keeps_one_slot(ours, tmp_path, erased_here):
    town = {"background": {"town": {"text": {"en": "Town?"}}}}
    ours.edit(pools={"us": {"members": [ANN, BOB]}}, annotation=town)
    with ours.annotate.host(port=free_port()) as site:
        for who, link in links_of(site).items():
            rater = SiteRater(link).send(consent="yes").send(q1=who[:3] + "ville").send(tries=0)
            rater.rate(q1=4, q2=-1)
    ours.annotate.pull()
    theirs, alias = ours.copy(tmp_path / "theirs"), ours.pseudonym(ANN)
    (ours if erased_here else theirs).annotate.erase(ANN, delete=True)
    ours.merge(theirs.folder)
    with ours.workspace() as workspace:
        assert list(SlotOwners.load(workspace).values()) == [alias if erased_here else ANN, BOB]
    assert withdrawn(ours) == {alias: 8}
    for text in ("ann.lee", "annville"):
        assert bool(holders(ours.folder, text)) != erased_here


def test_a_third_copy_gets_the_erasure_and_not_the_rater(ours, tmp_path):
    first = ours.copy(tmp_path / "first")
    rate(first, ANN, BOB)
    second, alias = first.copy(tmp_path / "second"), first.pseudonym(ANN)
    first.annotate.erase(ANN, delete=True)
    second.merge(first.folder)
    ours.merge(second.folder)
    rate(ours, ANN)
    assert (holders(ours.folder, "ann.lee"), withdrawn(ours)) == ([], {alias: 8})
    assert counting(ours) == {BOB}


def test_both_copies_erased(ours, tmp_path):
    rate(ours, ANN, BOB)
    theirs, alias = ours.copy(tmp_path / "theirs"), ours.pseudonym(ANN)
    for one in (ours, theirs):
        one.annotate.erase(ANN, delete=True)
    assert (ours.merge(theirs.folder).notes, withdrawn(ours)) == ((), {alias: 8})


@pytest.mark.parametrize("erased_here", [True, False])
def test_the_id_decides_where_the_copies_number_their_raters_differently(
    ours, tmp_path, erased_here
):
    theirs = ours.copy(tmp_path / "theirs")
    numbered(ours, ann="us-01", bob="us-02")
    numbered(theirs, bob="us-01", ann="us-02")
    (ours if erased_here else theirs).annotate.erase("ann", delete=True)
    with pytest.raises(CheckError, match="--rater us-02=us-01 if they are one person"):
        ours.merge(theirs.folder)
    for _ in range(2):
        ours.merge(theirs.folder, raters={"us-02": "us-01"})
        assert (withdrawn(ours), counting(ours)) == ({"us-01": 8}, {"bob"})


def test_an_erased_rater_with_the_number_of_one_of_ours_is_someone_else(ours, tmp_path):
    theirs = ours.copy(tmp_path / "theirs")
    numbered(ours, bob="us-01")
    numbered(theirs, ann="us-01")
    theirs.annotate.erase("ann", delete=True)
    for _ in range(2):
        ours.merge(theirs.folder)
        ((alias, count),) = withdrawn(ours).items()
        assert (alias != "us-01", count, counting(ours)) == (True, 8, {"bob"})


def test_another_person_with_the_erased_id_comes_in_under_a_new_one(ours, tmp_path):
    theirs = ours.copy(tmp_path / "theirs")
    rate(ours, "r1", "r2")
    rate(theirs, "r1", worth=5)
    (alias,) = ours.annotate.erase("r1", delete=True).pseudonyms
    with pytest.raises(CheckError, match="whom you erased"):
        ours.merge(theirs.folder)
    ours.merge(theirs.folder, raters={"r1": "berlin-r1"})
    assert (withdrawn(ours), counting(ours)) == ({alias: 8}, {"r2", "berlin-r1"})
    with pytest.raises(CheckError, match="earlier merge"):
        ours.merge(theirs.folder)


def test_the_erased_rater_under_another_id_is_left_out_when_named(ours, tmp_path):
    theirs = ours.copy(tmp_path / "theirs")
    rate(ours, ANN, BOB)
    rate(theirs, "a.lee@home.org")
    (alias,) = ours.annotate.erase(ANN, delete=True).pseudonyms
    for raters in ({"a.lee@home.org": ANN}, {}):
        ours.merge(theirs.folder, raters=raters)
        assert holders(ours.folder, "ann.lee") == holders(ours.folder, "a.lee@") == []
        assert (withdrawn(ours), counting(ours)) == ({alias: 8}, {BOB})


@pytest.mark.parametrize("merged_before", [True, False])
def test_their_erasure_of_an_id_that_two_people_have_spares_ours(ours, tmp_path, merged_before):
    theirs = ours.copy(tmp_path / "theirs")
    rate(ours, "r1")
    rate(theirs, "r1", worth=5)
    if merged_before:
        ours.merge(theirs.folder, raters={"r1": "berlin-r1"})
    (alias,) = theirs.annotate.erase("r1", delete=True).pseudonyms
    with pytest.raises(CheckError, match="had the id of your 'r1'"):
        ours.merge(theirs.folder)
    for raters in ({alias: "berlin-r1"}, {}):
        ours.merge(theirs.folder, raters=raters)
        assert (list(withdrawn(ours).values()), counting(ours)) == ([8], {"r1"})


def test_a_new_id_is_for_one_pools_rater(tmp_path):
    ours = RatingStudy(tmp_path / "ours", 2, pools=TWO_POOLS).with_fixed_secret()
    rate(ours, "r1", pool="cn")
    theirs = ours.copy(tmp_path / "theirs")
    rate(ours, "r1")
    rate(theirs, "r1", worth=5)
    with pytest.raises(InputError, match="Several pools") as raised:
        ours.merge(theirs.folder, raters={"r1": "berlin-r1"})
    ours.merge(theirs.folder, raters={raised.value.fix.split()[-1].rstrip("."): "berlin-r1"})
    raters = ours.assembled().ratings.groupby("pool")["rater"].nunique()
    assert raters.to_dict() == {"cn": 1, "us": 2}


def test_an_erased_email_comes_back_through_no_other_pool_or_reason(tmp_path):
    ours = RatingStudy(tmp_path / "ours", 2, pools=TWO_POOLS).with_fixed_secret()
    rate(ours, ANN, BOB)
    theirs = ours.copy(tmp_path / "theirs")
    rate(theirs, ANN, CAI, pool="cn")
    theirs.edit(exclude={"withdrawn": {ours.pseudonym(ANN): f"{ANN} asked for it."}})
    ours.annotate.erase(ANN, delete=True)
    rate(ours, ANN, CAI, pool="cn")
    assert any("Copy no erased rater's id" in note for note in ours.merge(theirs.folder).notes)
    assert (holders(ours.folder, "ann.lee"), counting(ours)) == ([], {BOB, CAI})


def test_erasing_takes_the_id_out_of_a_reason_that_a_merge_brought(ours, tmp_path):
    rate(ours, ANN, BOB)
    theirs = ours.copy(tmp_path / "theirs")
    ours.merge(theirs.edit(exclude={"withdrawn": {ANN: f"{ANN} asked for it."}}).folder)
    ours.annotate.erase(ANN, delete=True)
    assert (holders(ours.folder, "ann.lee"), list(withdrawn(ours).values())) == ([], [8])


def test_a_match_by_id_is_undone_one_pool_at_a_time(tmp_path):
    ours = RatingStudy(tmp_path / "ours", 2, pools=TWO_POOLS).with_fixed_secret()
    theirs = ours.copy(tmp_path / "theirs")
    for study, items in ((ours, ours.ids[:2]), (theirs, ours.ids[2:])):
        rows = [(item, pool, "r1", 1, 0) for item in items for pool in TWO_POOLS]
        columns = ["item", "pool", "rater", "worth", "place"]
        study.annotate.import_ratings(pd.DataFrame(rows, columns=columns))
    ours.merge(theirs.folder)
    alias = theirs.stored_table("ratings").groupby("pool")["rater"].first()
    for stated, raters in (("r1", {"cn": 1, "us": 2}), ("berlin-cn", {"cn": 2, "us": 2})):
        result = ours.merge(theirs.folder, raters={alias["us"]: "berlin-us", alias["cn"]: stated})
        assert any(note.startswith("4 ratings from an earlier merge") for note in result.notes)
        ratings = ours.assembled().ratings
        assert (len(ratings), ratings.groupby("pool")["rater"].nunique().to_dict()) == (16, raters)
