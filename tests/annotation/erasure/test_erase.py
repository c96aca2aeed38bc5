"""After `erase --delete` a study holds a rater's id nowhere, and nothing else is lost."""

import io
import json
import shutil

import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.files import files_of, holders
from tests.support.site import SiteRater
from tests.support.studies.folder import StudyFolder
from tests.support.studies.rating import RatingStudy
from venire import InputError
from venire.annotation.erasure.raw_files import without_rater
from venire.annotation.erasure.traces import RaterTraces
from venire.workspace.records.annotation import IMPORTS, ImportRecord

pytestmark = pytest.mark.slow

ANN, BOB = "ann.lee@example.org", "bob@example.org"
GOOD = {"q1": 4, "q2": -1}


def long_ratings(study, raters=(ANN, BOB)):
    rows = [(item, who, 1 + n % 5, 0) for who in raters for n, item in enumerate(study.ids)]
    return pd.DataFrame(rows, columns=["item", "rater", "worth", "place"])


def raw_copies(study):
    with study.workspace() as workspace:
        files = (
            one for record in workspace.records(IMPORTS).values() for one in record.files.values()
        )
        return [workspace.get(one).decode() for one in set(files)]


def raters_in(copy, column="rater"):
    return set(pd.read_csv(io.StringIO(copy), dtype=str)[column])


@pytest.fixture
def study(tmp_path):
    return RatingStudy(tmp_path / "study", 2, pools={"us": {"members": [ANN, BOB]}})


def test_a_member_of_the_running_site(study, host):
    study.edit(annotation={"background": {"town": {"text": {"en": "Town?"}}}})
    study.spec.write_text("# My study\n" + study.spec.read_text("utf-8"), "utf-8")
    links = host(study)
    ann, bob = (
        SiteRater(links[who]).send(consent="yes").send(q1=who[:3] + "ville").send(tries=0)
        for who in links
    )
    ann.rate(2, **GOOD)
    study.annotate.pull()
    bob.rate(**GOOD)
    ann.rate(1, **GOOD)
    study.annotate.pull()
    ann.rate(**GOOD)
    pseudonym, before = study.pseudonym(ANN), files_of(study.folder / "workspace" / "files")

    listed = run_cli("annotate", "erase", study.folder, ANN.upper(), "--json").json
    assert (
        listed["found"]["ratings and comments"],
        listed["found"]["tasks answered on the rating site"],
    ) == (6, 4)
    assert (listed["deleted"], files_of(study.folder / "workspace" / "files")) == (False, before)
    assert run_cli("annotate", "erase", study.folder, ANN, "--delete").code == 0
    assert holders(study.folder, "ann.lee") == holders(study.folder, "annville") == []
    assert not [path for path in holders(study.folder, pseudonym) if "files" in path.parts]
    assert study.verify().passed
    assert study.spec.read_text("utf-8").startswith("# My study\n")
    assert ann.open().page.status_code == 404
    assert [one.rater for one in study.annotate.push().links] == [BOB]
    assert {who for who, _, _ in study.counted_ratings()} == {BOB}
    outcomes = study.table("outcomes").set_index("outcome")
    assert outcomes.loc["ratings_withdrawn", ["id", "count"]].tolist() == [pseudonym, 6]
    assert study.annotate.erase(ANN, delete=True).pseudonyms == (pseudonym,)


def test_a_crowd_rater_cannot_come_back_and_their_items_go_to_others(tmp_path, host):
    study = RatingStudy(tmp_path, 1, pools={"us": {"per_item": 1}})
    link = host(study)["us"]
    SiteRater(link + "5f3a9c71").start().rate(**GOOD)
    study.annotate.erase("5f3a9c71", delete=True)
    assert SiteRater(link + "5f3a9c71").page.status_code == 403
    assert len(SiteRater(link + "other").start().rate(**GOOD)) == 2
    study.annotate.pull()
    assert holders(tmp_path, "5f3a9c71") == []


@pytest.mark.parametrize("form", ["csv", "utf-16", "xlsx", "parquet", "jsonl", "wide", "per rater"])
def test_raw_imports_keep_the_others_and_a_later_import_leaves_them_out(study, tmp_path, form):
    rows, path, options = long_ratings(study), tmp_path / f"ratings.{form}", {}
    paths = [path]
    if form == "per rater":
        paths, options = [tmp_path / f"{who}.csv" for who in (ANN, BOB)], {"rater_per_file": True}
        for one in paths:
            rows[rows["rater"].eq(one.stem)].drop(columns="rater").to_csv(one, index=False)
    elif form == "wide":
        rows.pivot(index="item", columns="rater", values="worth").to_csv(path)
        options = {"shape": "raters", "question_name": "worth"}
    elif form == "jsonl":
        rows.to_json(path, orient="records", lines=True)
    elif form in ("xlsx", "parquet"):
        {"xlsx": rows.to_excel, "parquet": rows.to_parquet}[form](path, index=False)
    else:
        rows.to_csv(path, index=False, encoding=form if form != "csv" else None)
    study.annotate.import_ratings(paths, **options)
    kept = {key: value for key, value in study.counted_ratings().items() if key[0] == BOB}
    study.annotate.erase(study.pseudonym(ANN), delete=True)
    again = study.annotate.import_ratings(paths, **options)
    assert (again.added, again.set_aside["erased rater"]) == (0, len(kept))
    assert (holders(study.folder, "ann.lee"), study.counted_ratings()) == ([], kept)
    assert raw_copies(study)
    assert all(study.ids[0] in copy for copy in raw_copies(study))
    assert study.verify().passed


def test_a_plain_id_leaves_the_names_of_their_files_but_not_of_anothers(tmp_path):
    study = RatingStudy(tmp_path / "study", 1, pools={"us": {"raters": 2}})
    paths = {who: tmp_path / f"{who}-batch-001.csv" for who in ("carla.s", "bo", "bo-yi")}
    for who, path in paths.items():
        long_ratings(study, [who]).to_csv(path, index=False)
    study.annotate.import_ratings(list(paths.values()))
    for who in ("carla.s", "bo"):
        study.annotate.erase(who, delete=True)
    study.annotate.import_ratings([paths["carla.s"], paths["bo-yi"]])
    assert holders(study.folder, "carla") == holders(study.folder, "bo-batch") == []
    assert holders(study.folder, "bo-yi-batch")


def test_a_batch_numbered_like_their_id_keeps_its_raters(tmp_path):
    study = RatingStudy(tmp_path / "study", 1, pools={"us": {"raters": 3}})
    for name, raters in {"1.csv": ("1", "2"), "2.csv": ("carla",)}.items():
        long_ratings(study, raters).to_csv(tmp_path / name, index=False)
        study.annotate.import_ratings(tmp_path / name)
    study.annotate.erase("2", delete=True)
    assert [path for path in holders(study.folder, "carla") if "files" in path.parts]


def test_an_export_of_another_email_is_kept_though_it_shares_a_time():
    when = "2026-01-01T00:00:00Z"
    answer = {"completed_by": {"id": 3, "email": BOB}, "updated_at": when, "result": []}
    data = json.dumps([{"id": 1, "data": {}, "annotations": [answer]}]).encode()
    traces = RaterTraces("us", [ANN], [pd.Timestamp(when)])
    assert without_rater(data, "bob.json", traces, ImportRecord({})) == data


def test_a_short_id_takes_no_other_raters_row_with_it(tmp_path):
    study = RatingStudy(tmp_path / "study", 2, pools={"us": {"raters": 2}, "cn": {"raters": 2}})
    long_ratings(study, (1, 2)).to_csv(tmp_path / "us.csv", index=False)
    study.annotate.import_ratings(tmp_path / "us.csv", pool_name="us")
    study.annotate.erase("1", delete=True)
    (copy,) = raw_copies(study)
    assert raters_in(copy) == {"2"}
    study.annotate.import_ratings(long_ratings(study, (1, 2)), pool_name="cn")
    with pytest.raises(InputError, match="Several pools"):
        study.annotate.erase("2")
    with pytest.raises(InputError, match="Unknown rater"):
        study.annotate.erase("3")


def test_an_own_parquet_file_is_named_wherever_the_study_lies(study, tmp_path):
    moved = study.copy(tmp_path / "releases" / "study")
    long_ratings(moved).to_parquet(moved.folder / "mine.parquet")
    moved.annotate.import_ratings(moved.folder / "mine.parquet")
    assert moved.annotate.erase(ANN).own_files == (moved.folder / "mine.parquet",)


def test_releases_and_the_users_own_files_are_named_and_left(study):
    long_ratings(study).to_csv(study.folder / "mine.csv", index=False)
    study.edit(ratings={"file": "mine.csv"}).build()
    release = study.waive_blocking().release().path
    result = study.edit(exclude={"withdrawn": {ANN: "Asked on 3 May."}}).annotate.erase(
        ANN, delete=True
    )
    assert (result.releases, result.own_files) == ((release,), (study.folder / "mine.csv",))
    assert venire.verify(release).passed
    with (study.folder / "mine.csv").open("a") as file:
        file.write("\n")
    study = StudyFolder(study.folder).edit(version="1.0.1", waivers=None)
    study.build()
    assert holders(study.folder, "ann.lee") == [study.folder / "mine.csv"]
    later = study.waive_blocking().release().path
    assert "Asked on 3 May" in (later / "README.md").read_text("utf-8")
    assert venire.verify(later).passed
    assert study.annotate.erase(ANN).releases == (release,)


def test_a_ledger_from_a_backup_still_catches_up(study, tmp_path):
    ledger = study.folder / "workspace" / "ledger.sqlite"
    shutil.copy(ledger, tmp_path / "backup")
    study.annotate.import_ratings(long_ratings(study))
    study.annotate.erase(ANN, delete=True)
    shutil.copy(tmp_path / "backup", ledger)
    study.build()
    assert ({who for who, _, _ in study.counted_ratings()}, study.verify().passed) == ({BOB}, True)
    assert holders(study.folder, "ann.lee") == []


def test_a_study_of_format_1(format_1):
    study = StudyFolder(format_1)
    key = pd.read_csv(format_1 / "workspace" / "raters.csv")
    pseudonym, before = key["pseudonym"][0], study.stored_table("ratings")
    assert study.annotate.erase(pseudonym, delete=True).releases
    assert len(study.stored_table("ratings")) == before["rater"].ne(pseudonym).sum()
    assert study.verify().passed


def test_raters_and_items_with_like_names_stay(tmp_path):
    gone = ["ann", "lee@x.org", "李明", "test"]
    stay = {"Ann", "ann-marie", "ann.lee", "mary ann", "ann_lee@x.org", "lee@x.org.uk", "李明华"}
    study = RatingStudy(tmp_path / "study", names=["test", "test_2"], pools={"us": {"raters": 2}})
    ledger = study.folder / "workspace" / "ledger.sqlite"
    shutil.copy(ledger, tmp_path / "backup")
    rows = long_ratings(study, [*gone, *stay]).rename(columns={"rater": "姓名"})
    rows.to_csv(study.folder / "mine.csv", index=False, encoding="gbk")
    study.annotate.import_ratings(study.folder / "mine.csv", rater="姓名", encoding="gbk")
    for who in gone:
        study.annotate.erase(who, delete=True)
    (copy,) = raw_copies(study)
    assert (raters_in(copy, "姓名"), raters_in(copy, "item")) == (stay, {"test", "test_2"})
    shutil.copy(tmp_path / "backup", ledger)
    study.build()
    assert {who for who, _, _ in study.counted_ratings()} == stay


@pytest.mark.parametrize("together", [True, False])
def test_another_pools_rater_of_the_same_id_stays(tmp_path, together):
    study = RatingStudy(tmp_path / "study", 1, pools={"us": {"raters": 2}, "cn": {"raters": 2}})
    tables = [long_ratings(study, (1, 2)).assign(pool=pool) for pool in ("us", "cn")]
    for number, table in enumerate([pd.concat(tables)] if together else tables):
        table.to_csv(tmp_path / f"{number}.csv", index=False)
        study.annotate.import_ratings(tmp_path / f"{number}.csv")
    key = pd.read_csv(study.folder / "workspace" / "raters.csv")
    study.annotate.erase(key.query("pool == 'us' and rater == 1")["pseudonym"].item(), delete=True)
    left = pd.concat(pd.read_csv(io.StringIO(copy)) for copy in raw_copies(study))
    assert set(left.groupby(["pool", "rater"]).groups) == {("cn", 1), ("cn", 2), ("us", 2)}


def test_an_entry_leaves_joined_lists(tmp_path):
    study = RatingStudy(tmp_path / "study", 1, pools={"us": {"raters": 3}})
    lists = pd.DataFrame({"item": study.ids, "worth": "1;2;3", "rater": "A;B;C"})
    lists.to_csv(tmp_path / "lists.csv", index=False)
    study.annotate.import_ratings(tmp_path / "lists.csv", list_separator=";")
    study.annotate.erase("B", delete=True)
    (copy,) = raw_copies(study)
    assert (raters_in(copy), raters_in(copy, "worth")) == ({"A;C"}, {"1;3"})


def test_a_rater_of_whom_nothing_was_imported(tmp_path):
    study = RatingStudy(tmp_path / "study", 1, pools={"us": {"raters": 2}})
    long_ratings(study, ("kept", "gone")).to_csv(tmp_path / "all.csv", index=False)
    study.annotate.import_ratings(tmp_path / "all.csv", where="rater=kept")
    study.annotate.erase("gone", delete=True)
    study.annotate.import_ratings(tmp_path / "all.csv", where="rater=kept")
    assert [raters_in(copy) for copy in raw_copies(study)] == [{"kept"}]


def test_an_id_that_was_corrected_goes_too_and_the_spec_keeps_its_form(study, host):
    typo = "ann.lee@exmaple.org"
    SiteRater(host(study.edit(pools={"us": {"members": [typo, BOB]}}))[typo]).start().rate(**GOOD)
    study.annotate.pull()
    study.edit(pools={"us": {"members": [ANN, BOB], "renamed": {typo: ANN}}}).annotate.push()
    study.edit(pools={"us": {"members": [ANN, BOB]}})
    start = "\ufeff# 研究\r\nannotation: {background: {town: {text: {en: Town?}}}}\r\n"
    before = start + study.spec.read_text("utf-8")
    study.spec.write_bytes(before.encode())
    (pseudonym,) = study.annotate.erase(ANN, delete=True).pseudonyms
    assert study.spec.read_bytes().decode() == before.replace(ANN, f'"{pseudonym}"')
    assert holders(study.folder, "ann.lee") == []
