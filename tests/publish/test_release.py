import json
import shutil

import datasets
import pandas as pd
import pytest
from PIL import Image

import venire
from tests.support.cli import run_cli
from tests.support.files import files_of
from tests.support.images import make_image
from tests.support.releases import reseal, rewrite_rows
from tests.support.studies.image_files import QUESTION, FileStudy
from venire import CheckError, InputError
from venire.publish import shards

pytestmark = pytest.mark.slow

RATINGS = "ratings/test-00000-of-00001.parquet"
ITEMS = "items/test-00000-of-00001.parquet"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    gates = [{"check": "divergence", "question": "liking"}]
    return (
        FileStudy(tmp_path_factory.mktemp("original"), gates=gates)
        .with_fixed_secret()
        .rated()
        .release()
        .path
    )


@pytest.fixture
def release(original, tmp_path):
    return shutil.copytree(original, tmp_path / "release")


def test_three_variants_and_three_pools_run_the_same_path(tmp_path):
    names = ("us", "cn", "no")
    study = FileStudy(
        tmp_path,
        variants=names,
        pools={name: {"raters": 5} for name in names},
        questions={"liking": QUESTION, "origin": {"choices": list(names), "text": "Where?"}},
        gates=[
            {"check": "reliability", "question": "liking"},
            {"check": "divergence", "question": "liking"},
            {"check": "recognition", "question": "origin"},
        ],
    )
    origin = study.ratings(question="origin").assign(value=lambda frame: frame["item"].str[-2:])
    pd.concat([study.ratings(), origin]).to_csv(tmp_path / "ratings.csv", index=False)
    for command in (["plan"], ["build"], ["annotate", "import"], ["validate"], ["release"]):
        files = [tmp_path / "ratings.csv"] if "import" in command else []
        result = run_cli(*command, tmp_path, *files, "--json")
        assert result.code == 0, result
    verified = run_cli("verify", result.json["path"], "--json").json
    assert verified["passed"]
    assert [gate["gate"] for gate in verified["gates"] if "divergence" in gate["gate"]] == [
        "divergence/liking/us/cn",
        "divergence/liking/us/no",
        "divergence/liking/cn/no",
    ]
    items = pd.read_parquet(f"{result.json['path']}/{ITEMS}")
    assert list(items["consensus_origin_no"]) == list(items["variant"])


def test_the_same_inputs_give_the_same_bytes_in_any_order(original, tmp_path):
    study = FileStudy(tmp_path, gates=[{"check": "divergence", "question": "liking"}])
    study.with_fixed_secret().build(limit=3)
    study.build()
    study.annotate.simulate()
    shuffled = study.ratings().sample(frac=1, random_state=0)
    for _, pool in shuffled.groupby("pool"):
        study.annotate.import_ratings(pool)
    assert files_of(study.release().path) == files_of(original)


def test_a_released_version_never_changes(study):
    path = study.rated().release().path
    before = files_of(path)
    assert study.release().path == path
    with pytest.raises(InputError, match="Raise `version`"):
        study.edit(license="mit").release()
    assert files_of(path) == before
    assert study.edit(version="1.0.1").release().path.name == "tiny-1.0.1"
    assert len(list(path.parent.iterdir())) == 2


def test_a_release_holds_no_name_email_path_or_photo_metadata(study):
    exif = Image.Exif()
    exif[0x013B] = "Secret Photographer"
    study.file("g00", "us").unlink()
    make_image("g00", "us").save(study.file("g00", "us").with_suffix(".jpg"), exif=exif)
    members = sorted(set(study.ratings().query("pool == 'us'")["rater"]))
    study.edit(
        images={"folder": str(study.folder / "images"), "pattern": "{group}_{variant}"},
        pools={"us": {"members": members}, "cn": {"language": "zh"}},
    )
    path = study.rated().release().path
    tables = [pd.read_parquet(shard).to_csv().encode() for shard in path.rglob("*.parquet")]
    everything = b"".join([*files_of(path).values(), *tables])
    for secret in ("person0", "example.org", "Secret Photographer", str(study.folder)):
        assert secret.encode() not in everything
    assert set(pd.read_parquet(path / RATINGS)["rater"]) == {
        study.pseudonym(who) for who in study.ratings()["rater"].unique()
    }


def test_a_reason_that_names_a_rater_is_refused(study):
    study.rated().edit(
        exclude={"raters": {"person0@us.example.org": "Person3@us.example.org rushed."}}
    )
    with pytest.raises(InputError, match="names the rater"):
        study.release()
    with pytest.raises(InputError, match="names the rater"):
        study.edit(exclude=None, card={"biases": "Ask person1@cn.example.org."}).release()


def test_datasets_opens_every_config_split_and_shard(study, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 40_000)
    monkeypatch.setattr(shards, "GROUP_ROWS", 2)
    study.edit(splits={"test": 0.75, "demo": 0.25}, exclude={"items": {"g03": "Dull."}})
    path = study.rated().release().path
    assert len(list((path / "items").iterdir())) > 2
    loaded = {
        config: datasets.load_dataset(str(path), config, cache_dir=tmp_path / "cache")
        for config in ("items", "ratings", "measures", "outcomes")
    }
    assert sum(loaded["items"].num_rows.values()) == 22
    for row in loaded["items"]["demo"]:
        assert row["image"].tobytes() == make_image(row["group_id"], row["variant"]).tobytes()
    assert list(loaded["outcomes"]["test"]["detail"]) == ["Dull.", "Dull."]
    assert venire.verify(path).passed


def test_any_changed_missing_or_added_file_fails(release):
    for name, content in files_of(release).items():
        if name not in ("manifest.json", ".gitattributes"):
            (release / name).write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
            assert venire.verify(release).problems == (f"{name} was changed",)
            (release / name).write_bytes(content)
    (release / "gates.json").rename(release / "loader.py")
    assert venire.verify(release).problems == (
        "gates.json is missing",
        "loader.py is not in the manifest",
    )


def test_any_changed_byte_of_the_manifest_fails(release):
    content = (release / "manifest.json").read_bytes()
    for position in range(0, len(content), 23):
        for byte in {content[position] ^ 1, ord("\t")}:
            changed = content[:position] + bytes([byte]) + content[position + 1 :]
            (release / "manifest.json").write_bytes(changed)
            assert run_cli("verify", release).code in (1, 2), changed


def forge_ratings(release):
    rewrite_rows(release / RATINGS, lambda rows: rows[0].update(value=rows[0]["value"] % 5 + 1))


def forge_image(release):
    rewrite_rows(release / ITEMS, lambda rows: rows[0].update(image=rows[5]["image"]))


def forge_consensus(release):
    rewrite_rows(release / ITEMS, lambda rows: rows[0].update(consensus_liking_us=0.0))


def forge_measures(release):
    path = release / "measures/test-00000-of-00001.parquet"
    rewrite_rows(path, lambda rows: rows[0].update(phash="0123456789abcdef"))


def forge_card(release):
    alpha = json.loads((release / "statistics.json").read_text())["questions"]["liking"]["pools"][
        "us"
    ]["alpha"]
    card = (release / "README.md").read_text("utf-8")
    (release / "README.md").write_text(card.replace(f"{alpha['value']:.3f}", "0.999"), "utf-8")


def forge_claim(release):
    spec = json.loads((release / "spec.json").read_text("utf-8"))
    spec["gates"][0]["expect"] = ["similar"]
    (release / "spec.json").write_text(json.dumps(spec))


@pytest.mark.parametrize(
    ("forge", "found"),
    [
        (forge_ratings, "statistics.json does not follow"),
        (forge_image, "not the images"),
        (forge_consensus, "consensus_liking_us"),
        (forge_measures, "measures do not follow"),
        (forge_card, "the card's figures"),
        (forge_claim, "divergence/liking/us/cn does not pass"),
    ],
)
def test_a_forgery_with_fresh_hashes_is_caught_by_recomputing(release, forge, found):
    reseal(release)
    assert venire.verify(release).passed
    forge(release)
    reseal(release)
    assert found in " ".join(venire.verify(release).problems)


@pytest.mark.parametrize("path", ["../outside", "/etc/hostname", "items/../../x", "C:\\x", "a/.."])
def test_no_path_in_a_manifest_leaves_the_folder(release, path):
    reseal(release, files={path: "0" * 64})
    with pytest.raises(CheckError, match="manifest is damaged"):
        venire.verify(release)


def test_a_newer_format_asks_for_an_upgrade(release):
    reseal(release, format=2)
    with pytest.raises(InputError, match="Upgrade venire"):
        venire.verify(release)


def test_a_roster_sets_the_same_thresholds_in_the_release(study):
    ratings = study.ratings()
    pools = {pool: {"members": sorted(set(own["rater"]))} for pool, own in ratings.groupby("pool")}
    study.edit(pools=pools, gates=[{"check": "coverage", "min": 0.8}]).build()
    study.annotate.import_ratings(ratings.drop(index=0))
    assert venire.verify(study.release().path).passed


def test_emptied_statistics_and_an_unknown_measure_do_not_pass(release):
    forge_measures(release)
    reseal(release, measures=0)
    assert not venire.verify(release).passed
    (release / "statistics.json").write_text("{}")
    reseal(release)
    assert "statistics.json" in venire.verify(release).problems[0]
