import shutil

import pytest

import venire
from tests.support.cli import run_cli
from tests.support.fake_servers.gemini import gemini_image_server
from tests.support.images import make_image
from tests.support.judging import deterministic_judge, judge
from tests.support.studies.generated import GENERATOR
from tests.support.studies.image_files import QUESTION, FileStudy
from tests.support.studies.written import one_each, scripted_writer, written_study
from venire import InputError
from venire.workspace.pseudonyms import save_pseudonyms

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    images = {"folder": "images", "pattern": "{group}_{variant}", "credit": "The first authors."}
    study = FileStudy(
        tmp_path_factory.mktemp("base"), groups=5, images=images, splits={"a": 0.5, "b": 0.5}
    )
    exclude = {"raters": {"person1@us.example.org": "Rushed."}, "items": {"g04": "Dull."}}
    return study.rated().edit(exclude=exclude).release().path


def coauthor(folder, base, **spec):
    return FileStudy(folder, 0, **{"base": str(base), "images": None, "version": "1.1.0"} | spec)


def test_a_base_alone_gives_the_same_benchmark_and_is_needed_only_once(base, tmp_path):
    copy = shutil.copytree(base, tmp_path / "copy")
    study = coauthor(tmp_path / "study", copy)
    plan = study.plan()
    assert (plan.items, plan.cached, plan.to_make, plan.stale) == (8, 8, 0, 0)
    shutil.rmtree(copy)
    study.build()
    release = study.release().path
    found = venire.diff(base, release)
    assert (found.comparable, found.ratings, found.gates) == (True, (), ())
    card = (release / "README.md").read_text("utf-8")
    for kept in ("Builds on: tiny 1.0.0", "The first authors.", "Rushed.", "Dull."):
        assert kept in card
    assert str(tmp_path) not in (release / "spec.json").read_text("utf-8")
    assert venire.verify(release).passed


def test_a_later_version_adds_only_what_is_new_and_diff_tells_it(base, hub, tmp_path):
    venire.publish_release(base, "lab/tiny")
    images = {"folder": "images", "pattern": "{group}_{variant}"}
    study = coauthor(tmp_path / "study", "lab/tiny@1.0.0", images=images, replace=["g00-us"])
    study.edit(gates=[{"check": "coverage", "min_ratings": 1, "min": 0.5}])
    for group, variant in [("new", "us"), ("new", "cn"), ("g00", "us")]:
        make_image(group + "!", variant).save(study.file(group, variant))
    plan = study.plan()
    assert (plan.cached, plan.to_make, plan.stale) == (7, 3, 10)
    study.build()
    study.ids = ["new-us", "new-cn", "g01-us"]
    study.annotate.import_ratings(study.ratings(raters=1, prefix="newcomer"))
    assert study.table("ratings")["rater"].nunique() == 12

    release = study.release().path
    found = run_cli("diff", base, release, "--json").json
    items = found["tables"]["items"]
    assert (items["added"], items["image_changed"]) == (["new-cn", "new-us"], ["g00-us"])
    assert (items["consensus_changed"], items["split_changed"]) == (["g00-us", "g01-us"], [])
    assert [(r["pool"], r["added"], r["removed"]) for r in found["ratings"]] == [
        ("cn", 3, 5),
        ("us", 3, 4),
    ]
    assert {"gate": "coverage/us", "before": "pass 1.000", "after": "pass 0.900"} in found["gates"]
    assert "not comparable: 2 items added" in run_cli("diff", base, release).out


def test_new_words_make_the_bases_ratings_stale(base, tmp_path):
    study = coauthor(tmp_path, base, questions={"liking": QUESTION | {"text": "Nice?"}})
    assert study.plan().stale == 80


def test_the_author_may_name_their_own_release_as_base(study):
    first = study.rated().release().path
    study.edit(base="releases/tiny-1.0.0", version="1.1.0").build()
    assert venire.diff(first, study.release().path).comparable


def test_generated_pairs_in_a_base_are_not_bought_again(tmp_path, monkeypatch):
    concepts = [
        {"id": name, "subject": {"us": f"{name} pie", "cn": f"{name} bun"}}
        for name in ("apple", "pork", "bean")
    ]
    generator = {
        "model": "gemini/gemini-3-pro-image",
        "budget_usd": 10,
        "requests_per_minute": 6000,
    }
    pairs = {"generator": generator, "variants": ["us", "cn"], "concepts": concepts[:2]}
    waivers = [{"gate": "coverage", "reason": "Not rated yet."}]
    with gemini_image_server(monkeypatch):
        author = FileStudy(tmp_path / "author", 0, images=None, pairs=pairs, waivers=waivers)
        assert author.build().calls == 4
        later = coauthor(
            tmp_path / "later", author.release().path, pairs=pairs | {"concepts": concepts}
        )
        assert later.plan().to_make == 2
        built = later.build()
    assert (built.calls, built.items) == (2, 6)


def test_the_bases_own_rating_file_does_not_count_again(base, tmp_path):
    study = coauthor(tmp_path, base)
    study.build()
    study.ids = [f"g0{n}-{variant}" for n in range(5) for variant in ("us", "cn")]
    theirs = study.ratings()
    with pytest.raises(InputError, match="would count twice"):
        study.annotate.import_ratings(theirs[~theirs["item"].str.startswith("g04")])


def test_replace_lets_an_item_that_the_base_excluded_back_in(base, tmp_path):
    images = {"folder": "images", "pattern": "{group}_{variant}"}
    study = coauthor(tmp_path, base, images=images, replace=["g04"])
    for variant in ("us", "cn"):
        make_image("better", variant).save(study.file("g04", variant))
    study.build()
    assert "g04-us" in set(study.table("items")["item_id"])


def add_rater(study, who, items=None):
    rows = study.ratings(raters=1, noise=1.5, prefix=who).query("pool == 'us'").assign(rater=who)
    study.annotate.import_ratings(rows[rows["item"].isin(items or study.ids)])


def test_the_release_of_a_copy_brings_its_new_rater_as_another_person(study, tmp_path):
    theirs = study.rated(raters=3).copy(tmp_path / "theirs")
    add_rater(study, "ann@a.org")
    add_rater(theirs, "bo@b.org")
    study.edit(base=str(theirs.release().path), version="1.1.0").build()
    ratings = study.assembled().ratings
    assert (len(ratings), ratings["rater"].nunique()) == (8 * 24, 8)


@pytest.mark.parametrize(
    "shared", [slice(None), slice(0, 1), slice(0, 0)], ids=["all", "one", "no"]
)
def test_a_counter_from_0_1_0_is_no_proof_of_identity(study, tmp_path, shared):
    theirs = study.rated(raters=3).copy(tmp_path / "theirs")
    for copy, who in [(study, "ann@a.org"), (theirs, "bo@b.org")]:
        with copy.workspace(write=True) as workspace:
            save_pseudonyms(workspace, {("us", who): "us-04"})
    add_rater(study, "ann@a.org", study.ids[:12])
    rows = study.ratings(raters=1, noise=1.5, prefix="ann@a.org").query("pool == 'us'")
    # The first of the shared answers is the same, and the others differ.
    rows["value"] = [rows["value"].iloc[0], *(rows["value"].iloc[1:] % 5 + 1)]
    rows = rows[rows["item"].isin([*study.ids[:12][shared], *study.ids[12:]])]
    theirs.annotate.import_ratings(rows.assign(rater="bo@b.org"))
    before = study.counted_ratings()
    with pytest.raises(InputError, match="us-04 may be other people"):
        study.edit(base=str(theirs.release().path), version="1.1.0").build()
    assert study.edit(base=None).counted_ratings() == before


@pytest.mark.parametrize("trial", [None, {}, {"temperature": 0.9}], ids=["fresh", "same", "other"])
def test_the_judgments_of_a_base_are_all_released_and_not_bought_again(tmp_path, fake_chat, trial):
    fake_chat.respond = deterministic_judge
    author = FileStudy(tmp_path / "author", groups=6, baselines=["seer"]).rated()
    judge(author, fake_chat, name="seer")
    study = FileStudy(tmp_path / "study", groups=6, baselines=["seer"], version="1.1.0")
    if trial is not None:
        study.build()
        judge(study, fake_chat, name="seer", limit=1, **trial)
    study.edit(base=str(author.release().path)).build()
    sent = len(fake_chat.requests)
    assert len(venire.Benchmark(study.release().path).table("judgments")) == 12
    judge(study, fake_chat, name="seer")
    assert len(fake_chat.requests) == sent


def test_written_triplets_in_a_base_are_not_bought_again(tmp_path, fake_chat):
    fake_chat.respond = scripted_writer()
    author = written_study(tmp_path / "author", fake_chat, one_each("ab"))
    author.build()
    base, sent = author.waive_blocking().release().path, len(fake_chat.requests)
    study = written_study(tmp_path / "study", fake_chat, one_each("abc"))
    study.edit(base=str(base), version="1.1.0").build()
    assert len(study.table("triplets")) == 3
    assert len(fake_chat.requests) - sent == sent / 2


def test_a_models_edits_of_photographs_in_a_base_are_not_bought_again(tmp_path, gemini):
    edit = {"id": "swap", "edit": "instruction", "file": "wall.png", "box": [20, 20, 60, 60]}
    edit |= {"subject": "the wall", "value": "red", "injected": "blue", "question": "Which colour?"}
    probes = {"photos": {"folder": "images", "edits": [edit], "editor": GENERATOR}}
    spec = {"images": None, "pools": None, "questions": None, "probes": probes}
    author, study = (FileStudy(tmp_path / name, 0, **spec) for name in ("author", "study"))
    for one in (author, study):
        make_image("wall").resize((160, 120)).save(one.folder / "images" / "wall.png")
    assert author.build().calls > 0
    base = author.waive_blocking().release().path
    assert study.edit(base=str(base), version="1.1.0").build().calls == 0
    release = study.waive_blocking().release().path
    assert venire.diff(base, release).comparable
    assert venire.verify(release).passed
