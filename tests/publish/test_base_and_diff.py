import shutil

import pytest

import venire
from tests.support.cli import run_cli
from tests.support.fake_servers.gemini import gemini_image_server
from tests.support.images import make_image
from tests.support.studies.image_files import QUESTION, FileStudy
from venire import InputError


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    images = {"folder": "images", "pattern": "{group}_{variant}", "credit": "The first authors."}
    study = FileStudy(
        tmp_path_factory.mktemp("base"), groups=5, images=images, splits={"a": 0.5, "b": 0.5}
    )
    exclude = {"raters": {"us-02": "Rushed."}, "items": {"g04": "Dull."}}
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
    assert {"us-06", "cn-06"} <= set(study.assembled().ratings["rater"])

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


def test_other_people_under_the_same_pseudonyms_are_never_merged(base, tmp_path):
    study = FileStudy(tmp_path, 0)
    make_image("mine").save(study.file("mine", "us"))
    study.ids = ["mine-us"]
    with pytest.raises(InputError, match="other people"):
        study.rated().edit(base=str(base)).build()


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
