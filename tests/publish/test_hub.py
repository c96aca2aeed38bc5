"""The real `huggingface_hub` and `datasets` clients, against a fake Hub on loopback."""

import os
import shutil
import uuid

import datasets
import pytest
from huggingface_hub import HfApi

import venire
from tests.support.cli import run_cli
from tests.support.fake_servers.hub import READ_TOKEN, WRITE_TOKEN
from tests.support.files import files_of
from tests.support.images import make_image
from tests.support.releases import reseal, rewrite_rows
from tests.support.studies.image_files import FileStudy
from venire import CheckError, InputError, StoppedError

pytestmark = pytest.mark.slow

REPO = "lab/tiny"
ITEMS = "items/test-00000-of-00001.parquet"


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """Version 1.0.0, a rival under the same number, and 1.1.0, which has other shards."""
    study = FileStudy(tmp_path_factory.mktemp("study"), groups=3).rated()
    rival = study.edit(license="mit").release().path.rename(study.folder / "rival")
    first = study.edit(license=None).release().path
    study.edit(version="1.1.0", splits={"train": 1}).build()
    return first, rival, study.release().path


@pytest.fixture
def first(releases):
    return releases[0]


def on_hub(hub, revision=None):
    """Its files, with our line alone of the rules for git, which must follow the Hub's own."""
    files = dict(hub.repos[REPO].files(revision))
    *theirs, ours = files[".gitattributes"].splitlines(keepends=True)
    assert theirs
    return files | {".gitattributes": ours}


def test_publishing_makes_one_private_commit_and_a_tag_and_again_is_a_no_op(hub, first, tmp_path):
    done = run_cli("publish", first, REPO, "--json").json
    repo = hub.repos[REPO]
    assert (repo.private, len(repo.commits), repo.tags) == (True, 2, {"1.0.0": done["commit"]})
    assert on_hub(hub) == files_of(first)
    assert run_cli("publish", first, REPO, "--json").json == done | {"already_there": True}
    assert len(repo.commits) == 2

    assert (
        run_cli("pull", f"{REPO}@1.0.0", tmp_path / "copy", "--json").json["commit"]
        == done["commit"]
    )
    assert files_of(tmp_path / "copy") == files_of(first)
    assert run_cli("pull", REPO, tmp_path / "copy").code == 0
    assert len(datasets.load_dataset(REPO, "items", split="test", revision="1.0.0")) == 6


def test_a_dry_run_lists_the_files_and_sends_nothing(hub, first):
    listed = run_cli("publish", first, REPO, "--dry-run", "--json").json["files"]
    assert listed == {name: len(data) for name, data in files_of(first).items() if name[0] != "."}
    assert hub.requests == []


def test_it_goes_public_last_and_only_when_asked(hub, releases):
    hub.fault = lambda number, request: 503 if "/tag/" in request else None
    assert run_cli("publish", releases[0], REPO, "--public", "--gated=manual").code == 3
    assert (hub.repos[REPO].private, hub.repos[REPO].gated) == (True, "manual")
    hub.fault = lambda number, request: None
    assert run_cli("publish", releases[0], REPO, "--public").code == 0
    assert (hub.repos[REPO].private, len(hub.repos[REPO].commits)) == (False, 2)
    with pytest.raises(InputError, match="public already"):
        venire.publish_release(releases[2], REPO)


def test_a_new_version_leaves_no_old_shard_and_the_old_version_stays(hub, releases, tmp_path):
    first, rival, second = releases
    venire.publish_release(first, REPO)
    venire.publish_release(second, REPO)
    assert on_hub(hub) == files_of(second)
    assert ITEMS not in on_hub(hub)
    assert venire.pull(REPO, tmp_path / "latest").version == "1.1.0"
    assert files_of(venire.pull(f"{REPO}@1.0.0", tmp_path / "old").path) == files_of(first)
    with pytest.raises(InputError, match="published already"):
        venire.publish_release(rival, REPO)
    assert not venire.diff(f"{REPO}@1.0.0", second).comparable


def test_an_untagged_version_is_not_replaced_either(hub, releases):
    venire.publish_release(releases[0], REPO)
    hub.repos[REPO].tags.clear()
    with pytest.raises(InputError, match="published already"):
        venire.publish_release(releases[1], REPO)


def test_another_dataset_is_never_overwritten(hub, first):
    hub.add(REPO, {"README.md": b"Mine.", "data.csv": b"a,b"})
    with pytest.raises(InputError, match="another dataset"):
        venire.publish_release(first, REPO, public=True)
    assert len(hub.repos[REPO].commits) == 1


@pytest.mark.parametrize("fault", [429, "drop", "lose", "outage"])
def test_a_fault_at_any_request_ends_in_one_whole_commit(hub, first, fault, monkeypatch):
    verified = venire.verify(first)
    monkeypatch.setattr("venire.publish.push.verify_release", lambda folder: verified)
    for _ in range(2):  # the second time, as below, the Hub's .gitattributes is cached
        for state in (hub.repos, hub.stored, hub.requests):
            state.clear()
        venire.publish_release(first, REPO)
    for failing in range(len(hub.requests)):
        for state in (hub.repos, hub.stored, hub.requests):
            state.clear()
        if fault == "outage":
            hub.fault = lambda number, request, failing=failing: (
                "drop" if number >= failing else None
            )
            assert run_cli("publish", first, REPO).code == 3
            assert all(
                len(files) in (1, len(files_of(first)))
                for repo in hub.repos.values()
                for files in repo.commits.values()
            )
            hub.fault = lambda number, request: None
        else:
            hub.fault = lambda number, request, failing=failing: (
                fault if number == failing else None
            )
        held, seen = set(hub.stored), len(hub.requests)
        assert run_cli("publish", first, REPO).code == 0, hub.requests[failing]
        assert len(hub.repos[REPO].commits) == 2
        assert on_hub(hub, "1.0.0") == files_of(first)
        assert not {f"PUT /upload/{oid}" for oid in held} & set(hub.requests[seen:])


def test_a_stale_parent_stops_it_and_the_other_commit_is_kept(hub, releases):
    venire.publish_release(releases[0], REPO)
    repo = hub.repos[REPO]

    def someone_else(number, request):
        if "/commit/" in request and "LICENSE" not in repo.files():
            repo.commit(repo.files() | {"LICENSE": b"Theirs."})

    hub.fault = someone_else
    with pytest.raises(StoppedError, match="Someone else"):
        venire.publish_release(releases[2], REPO)
    assert list(repo.tags) == ["1.0.0"]
    venire.publish_release(releases[2], REPO)
    assert on_hub(hub, "1.1.0") == files_of(releases[2]) | {"LICENSE": b"Theirs."}


@pytest.mark.parametrize(
    ("token", "what"),
    [("", "needs a token"), (READ_TOKEN, "may not write"), ("hf_old_9", "does not accept")],
)
def test_a_missing_read_only_or_wrong_token(hub, first, monkeypatch, token, what):
    monkeypatch.setenv("HF_TOKEN", token)
    result = run_cli("publish", first, REPO)
    assert (result.code, hub.repos) == (2, {})
    assert what in result.err
    assert "hf_" not in result.err


def test_simulated_or_unsound_releases_are_refused(hub, study, first, tmp_path):
    study.build()
    study.annotate.simulate()
    simulated = study.release().path
    with pytest.raises(CheckError, match="simulated"):
        venire.publish_release(simulated, REPO)
    reseal(simulated, simulated=False)
    with pytest.raises(CheckError, match="does not verify"):
        venire.publish_release(simulated, REPO)
    assert hub.requests == []


def test_an_unknown_repo_or_version_and_a_full_folder(hub, first, tmp_path):
    venire.publish_release(first, REPO)
    hub.add("lab/other", {"README.md": b""})
    for name, what in [
        ("lab/none", "no such dataset"),
        (f"{REPO}@2.0.0", "no such version"),
        ("lab/other", "no whole venire release"),
        ("tiny", "org/name"),
    ]:
        result = run_cli("pull", name, tmp_path / "copy")
        assert (result.code, what in result.err) == (2, True), result.err
    assert not (tmp_path / "copy").exists()
    assert "holds something else" in run_cli("pull", REPO, first.parent).err


def test_a_tampered_shard_a_moved_tag_and_a_newer_format(hub, releases, tmp_path):
    venire.publish_release(releases[0], REPO)
    repo = hub.repos[REPO]
    repo.tags["1.0.0"] = repo.commit(repo.files() | {ITEMS: b"other"})
    result = run_cli("pull", REPO, tmp_path / "copy")
    assert (result.code, ITEMS in result.err) == (1, True)
    repo.tags["1.0.0"] = repo.commit(files_of(releases[2]))
    assert "holds version 1.1.0" in run_cli("pull", f"{REPO}@1.0.0", tmp_path / "copy").err
    repo.commit({"manifest.json": b'{"format": 2}'})
    assert "Upgrade venire" in run_cli("pull", REPO, tmp_path / "copy").err
    assert not (tmp_path / "copy").exists()


def test_a_damaged_cache_is_repaired_and_an_edited_card_is_passed_over(hub, first, tmp_path):
    venire.publish_release(first, REPO)
    hub.repos[REPO].commit(hub.repos[REPO].files() | {"README.md": b"Edited on the web."})
    venire.pull(REPO, tmp_path / "a")
    next((tmp_path / "hub-cache").rglob("items/*.parquet")).write_bytes(b"rot")
    assert files_of(venire.pull(REPO, tmp_path / "b").path) == files_of(first)


def test_offline_the_cache_serves_the_version_asked_for_and_no_other(hub, releases, tmp_path):
    venire.publish_release(releases[0], REPO)
    venire.pull(REPO, tmp_path / "online")
    venire.publish_release(releases[2], REPO)
    hub.fault = lambda number, request: "drop"
    assert files_of(venire.pull(f"{REPO}@1.0.0", tmp_path / "offline").path) == files_of(
        releases[0]
    )
    assert len(venire.load(f"{REPO}@1.0.0", split="test")) == 6
    result = run_cli("pull", f"{REPO}@1.1.0", tmp_path / "newer")
    assert (result.code, "not in the cache" in result.err) == (3, True)


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("remote", [False, True])
def test_load_gives_datasets_objects(hub, first, remote, streaming):
    venire.publish_release(first, REPO)
    source = f"{REPO}@1.0.0" if remote else first
    items = venire.load(source, streaming=streaming)["test"]
    assert isinstance(items, datasets.IterableDataset if streaming else datasets.Dataset)
    rows = list(items)
    assert len(rows) == 6
    assert rows[0]["image"].tobytes() == make_image("g00", "cn").tobytes()
    assert len(list(venire.load(source, "ratings", split="test", streaming=streaming))) == 60
    with pytest.raises(InputError, match="'ratings'"):
        venire.load(source, "rating")


@pytest.mark.parametrize("streaming", [False, True])
def test_a_row_cannot_point_at_a_file_outside_the_release(hub, first, tmp_path, streaming):
    make_image("private").save(tmp_path / "private.png")
    release = shutil.copytree(first, tmp_path / "release")
    outside = {"bytes": None, "path": str(tmp_path / "private.png")}
    rewrite_rows(release / ITEMS, lambda rows: rows[0].update(image=outside))
    reseal(release)
    with pytest.raises((CheckError, OSError), match=r"is missing|cannot identify image"):
        next(iter(venire.load(release, split="test", streaming=streaming)))


def test_a_link_out_of_the_folder_is_not_followed(first, tmp_path):
    release = shutil.copytree(first, tmp_path / "release")
    (release / ITEMS).unlink()
    (release / ITEMS).symlink_to(first / ITEMS)
    assert venire.verify(release).problems == (f"{ITEMS} is missing",)


@pytest.mark.skipif(
    not (os.environ.get("HF_TOKEN") and os.environ.get("VENIRE_LIVE_HUB")),
    reason="needs HF_TOKEN, and VENIRE_LIVE_HUB set to a namespace that it may write to",
)
def test_the_real_hub(first, tmp_path, monkeypatch):
    assert os.environ["HF_TOKEN"] != WRITE_TOKEN
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
    repo = f"{os.environ['VENIRE_LIVE_HUB']}/venire-test-{uuid.uuid4().hex[:8]}"
    try:
        venire.publish_release(first, repo)
        assert venire.publish_release(first, repo).already_there
        assert files_of(venire.pull(repo, tmp_path / "copy").path) == files_of(first)
    finally:
        HfApi().delete_repo(repo, repo_type="dataset", missing_ok=True)
