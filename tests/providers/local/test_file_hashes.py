import hashlib
import os
import time

import pytest

from venire._util.hashing import file_digest
from venire.providers.local import file_hashes
from venire.providers.local.file_hashes import model_file_hashes

OLD, NEW = b"old weights", b"new weights"
AGE = 0.03


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VENIRE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(file_hashes, "MIN_CACHED_BYTES", len(OLD))
    monkeypatch.setattr(file_hashes, "MIN_AGE_SECONDS", AGE)
    return tmp_path / "cache"


@pytest.fixture
def weights(tmp_path, cache):
    path = tmp_path / "model.safetensors"
    path.write_bytes(OLD)
    time.sleep(2 * AGE)
    return path


@pytest.fixture
def read(monkeypatch):
    """The names of the files that are read to be hashed."""
    names = []

    def recorded(path):
        names.append(path.name)
        return file_digest(path)

    monkeypatch.setattr(file_hashes, "file_digest", recorded)
    return names


def test_a_large_file_is_read_once_and_a_small_one_every_time(weights, read):
    config = weights.with_name("config.json")
    config.write_bytes(b"{}")
    time.sleep(2 * AGE)
    for _ in range(2):
        assert model_file_hashes([weights, config]) == [sha256(OLD), sha256(b"{}")]
    assert sorted(read) == ["config.json", "config.json", "model.safetensors"]


@pytest.mark.parametrize("how", ["in place", "renamed over", "linked"])
def test_new_weights_of_the_same_size_and_modification_time_get_their_own_hash(weights, how):
    assert model_file_hashes([weights]) == [sha256(OLD)]
    before, written = weights.stat(), weights if how == "in place" else weights.with_name("new")
    written.write_bytes(NEW)
    os.utime(written, ns=(before.st_atime_ns, before.st_mtime_ns))
    if how == "renamed over":
        written.replace(weights)
    elif how == "linked":
        weights.unlink()
        weights.symlink_to(written)
    time.sleep(2 * AGE)
    assert model_file_hashes([weights]) == [sha256(NEW)]


def test_a_file_that_changes_while_it_is_hashed_is_hashed_again(weights, monkeypatch):
    def overtaken(path):
        found = file_digest(path)
        path.write_bytes(NEW)
        return found

    with monkeypatch.context() as patch:
        patch.setattr(file_hashes, "file_digest", overtaken)
        model_file_hashes([weights])
    time.sleep(2 * AGE)
    assert model_file_hashes([weights]) == [sha256(NEW)]


def test_a_file_that_was_just_written_is_not_cached(weights, cache, monkeypatch):
    monkeypatch.setattr(file_hashes, "MIN_AGE_SECONDS", 3600)
    assert model_file_hashes([weights]) == [sha256(OLD)]
    assert not cache.exists()


@pytest.mark.parametrize("damage", [lambda _: b"", lambda text: text[:-1], lambda _: b"\xff \xfe"])
def test_a_damaged_entry_is_replaced(weights, cache, read, damage):
    model_file_hashes([weights])
    [entry] = (cache / "model-hashes").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert model_file_hashes([weights]) == model_file_hashes([weights]) == [sha256(OLD)]
    assert len(read) == 2


def test_a_cache_that_cannot_be_written_only_costs_time(weights, cache):
    cache.write_text("not a folder")
    assert model_file_hashes([weights]) == [sha256(OLD)]


@pytest.mark.parametrize("error", [PermissionError, RuntimeError])
def test_a_user_without_a_home_folder_gets_the_hash(weights, monkeypatch, error):
    def no_home():
        raise error

    monkeypatch.setattr(file_hashes, "cache_folder", no_home)
    assert model_file_hashes([weights]) == [sha256(OLD)]
