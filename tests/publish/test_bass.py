"""The real job: 583 images rated in the US and China (Kawai, Lukács and Ansorge, 2021)."""

import shutil
import zipfile
from pathlib import Path

import datasets
import pytest
from PIL import Image

from tests.support.cli import run_cli
from tests.support.files import files_of

pytestmark = pytest.mark.slow

BASS_SPEC = """\
name: bass
version: 1.0.0
license: cc-by-4.0
images: {folder: images}
pools:
  us: {language: en}
  china: {language: zh}
questions:
  valence: {scale: [1, 9], level: interval, text: How negative or positive is this image?}
  arousal: {scale: [1, 9], level: interval, text: How calm or exciting is this image?}
"""
AROUSAL = """\
gates:
  - {check: reliability, question: arousal, statistic: consensus, min: 0.9}
  - {check: divergence, question: arousal}
"""
WAIVER = "waivers: [{gate: duplicates, ids: [badminton, tennis2], reason: Both were rated.}]\n"


def bass_study(data, folder):
    zipfile.ZipFile(data / "BASS_images.zip").extractall(folder)
    (folder / "venire.yaml").write_text(BASS_SPEC)
    assert run_cli("build", folder).code == 0
    for question in ("valence", "arousal"):
        for pool in ("us", "china"):
            columns = [f"--{x}={question[:3]}_{x}_{pool[:2]}" for x in ("mean", "sd", "n")]
            names = ["--item=file_name", f"--pool-name={pool}", f"--question-name={question}"]
            imported = run_cli(
                "annotate", "import", folder, data / "BASS_data.csv", *columns, *names
            )
            assert imported.code == 0, imported.err
    return folder


@pytest.fixture(scope="module")
def bass(public_data, tmp_path_factory):
    folder = bass_study(public_data("bass"), tmp_path_factory.mktemp("bass"))

    def with_spec(command, addition):
        (folder / "venire.yaml").write_text(BASS_SPEC + addition)
        return run_cli(command, folder, "--json")

    return with_spec


def blocking(result):
    return [g["gate"] for g in result.json["gates"] if g["status"] != "pass" and not g["waiver"]]


@pytest.mark.parametrize(
    ("question", "figures", "verdict"),
    [
        ("valence", [0.5876, 0.4868, 0.9929, 0.9898, 0.9362, 0.9444, 0.1788], "similar"),
        ("arousal", [0.1963, 0.1125, 0.9592, 0.9343, 0.2824, 0.2983, -0.3148], "divergent"),
    ],
)
def test_the_statistics_are_those_of_the_published_norms(bass, question, figures, verdict):
    found = bass("validate", "").json["questions"][question]
    (between,) = found["between"]
    within = [found["pools"][p][key] for key in ("alpha", "consensus") for p in ("us", "china")]
    estimates = [*within, between["r"], between["r_corrected"], between["shift"]]
    assert [round(estimate["value"], 4) for estimate in estimates] == figures
    assert between["verdict"] == verdict


def test_a_claim_of_divergence_on_valence_is_blocked(bass):
    result = bass("release", "gates: [{check: divergence, question: valence}]\n" + WAIVER)
    assert (result.code, result.json["path"]) == (1, None)
    assert blocking(result) == ["divergence/valence/us/china"]


def test_arousal_is_released_once_the_near_duplicate_is_waived(bass, tmp_path):
    blocked = bass("release", AROUSAL)
    assert (blocked.code, blocking(blocked)) == (1, ["duplicates"])
    released = bass("release", AROUSAL + WAIVER)
    assert released.code == 0

    copy = shutil.copytree(released.json["path"], tmp_path / "copy")
    items = datasets.load_dataset(str(copy), "items", split="test", cache_dir=tmp_path / "cache")
    assert len(items) == 583
    assert isinstance(items[0]["image"], Image.Image)
    assert items[0]["item_id"] == "abuse"
    assert items[0]["consensus_valence_us"] == pytest.approx(1.729166667)
    assert "Both were rated." in (copy / "README.md").read_text("utf-8")
    assert run_cli("verify", copy).code == 0

    shard = next((copy / "items").iterdir())
    data = bytearray(shard.read_bytes())
    data[len(data) // 2] ^= 1
    shard.write_bytes(data)
    failed = run_cli("verify", copy)
    assert failed.code == 1
    assert f"{shard.name} was changed" in failed.out


def test_the_release_makes_the_round_trip_byte_for_byte(bass, hub, tmp_path):
    release = Path(bass("release", AROUSAL + WAIVER).json["path"])
    assert run_cli("publish", release, "lab/bass").code == 0
    assert run_cli("pull", "lab/bass@1.0.0", tmp_path / "pulled").code == 0
    assert files_of(tmp_path / "pulled") == files_of(release)
