"""Damage in a workspace is found and named, and a full disk is an error of our own."""

import errno
import os
import shutil
import sqlite3
from collections import namedtuple
from contextlib import closing
from threading import Event

import pytest

import venire
from tests.support.cli import run_cli
from tests.support.faults.processes import leftovers
from tests.support.files import files_of
from tests.support.studies.folder import StudyFolder
from tests.support.studies.mixed import MixedStudy
from venire import CheckError, StoppedError
from venire._util.files import atomic_file, atomic_write
from venire.inference.runner import Call, Service, run_calls
from venire.workspace.call_ledger import CallLedger
from venire.workspace.errors import storage_errors
from venire.workspace.records.calls import CALLS, CallRecord
from venire.workspace.store import open_workspace

pytestmark = pytest.mark.slow

PAGE = 4096


def stored(folder):
    return sorted(folder.glob("workspace/files/*/*"))


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def test_each_damaged_file_is_named_with_what_it_is(format_1):
    assert run_cli("verify", format_1).code == run_cli("verify", format_1 / "venire.yaml").code == 0
    named = []
    for path in stored(format_1):
        whole = path.read_bytes()
        flip_a_bit(path)
        (problem,) = venire.Benchmark(format_1).verify().problems
        assert (problem.path, problem.fault) == (path, "damaged")
        named.append(problem.what)
        path.write_bytes(whole)
    for what in (
        "the image of item soup-cn",
        "the image_flip of probe gauge",
        "an earlier image of item g01-cn, which raters saw",
        "the ratings table",
        "the judgments table",
        "/us-project-1.json",
        "the model's reply for us in attempt 1 at cake",
        "the model's reply to call",
        "a preview of attempt 1 at soup",
    ):
        assert any(what in one for one in named), (what, named)


def test_a_missing_file_is_named_and_nothing_is_changed(format_1):
    image = StudyFolder(format_1).stored_table("items").set_index("item_id").loc["g00-us", "image"]
    (path := format_1 / "workspace" / "files" / image[:2] / image).unlink()
    (format_1 / "venire.yaml").write_text("not: [a spec")
    before, result = files_of(format_1), run_cli("verify", format_1)
    assert result.code == 1
    assert f"Missing: the image of item g00-us\n  where: {path}\n  fix: Run" in result.out
    assert run_cli("verify", format_1, "--json").json["problems"][0]["path"] == str(path)
    assert files_of(format_1) == before


def test_the_advice_repairs_what_it_says_it_can(tmp_path, gemini):
    study = MixedStudy(tmp_path)
    study.build()
    study.annotate.import_ratings(study.rating_file())
    repairable, sent = set(), len(gemini.requests)
    for path in stored(tmp_path):
        whole = path.read_bytes()
        flip_a_bit(path)
        (problem,) = study.verify().problems
        path.write_bytes(whole)
        if not problem.fix.startswith("Restore"):
            repairable.add(path)
    for path in repairable:
        flip_a_bit(path)
    assert len(repairable) >= 8 + 3 + 3 + 1  # items, the probe's images, tables, the imported file
    study.build()
    study.annotate.import_ratings(tmp_path / "ratings.csv")
    assert (study.verify().problems, len(gemini.requests)) == ((), sent)


def test_a_damaged_page_of_the_ledger_is_found_and_never_gives_a_traceback(format_1):
    ledger = format_1 / "workspace" / "ledger.sqlite"
    whole, met = ledger.read_bytes(), 0
    with closing(sqlite3.connect(ledger)) as connection:
        (free,) = connection.execute("PRAGMA freelist_count").fetchone()
    codes = []
    for number, start in enumerate(range(0, len(whole), PAGE)):
        ledger.write_bytes(whole[:start] + b"\xa5" * PAGE + whole[start + PAGE :])
        codes.append(run_cli("verify", format_1).code)
        if number % 3 == 1 and (result := run_cli("plan", format_1)).code:
            assert (result.code, "The ledger is damaged" in result.err) == (1, True), result.err
            met += 1
    assert met
    assert codes.count(1) >= len(codes) - free


@pytest.mark.parametrize(
    "garbled", [b'"charges"\xff [', b'"charges"; [', b'"charged": [', b'"charges":[9']
)
def test_a_garbled_record_is_found(format_1, garbled):
    ledger = format_1 / "workspace" / "ledger.sqlite"
    ledger.write_bytes(ledger.read_bytes().replace(b'"charges": [', garbled))
    with pytest.raises(CheckError, match="ledger is damaged"):
        venire.Benchmark(format_1).verify()


@pytest.mark.parametrize("lose", [os.remove, lambda path: os.truncate(path, 0)])
def test_a_lost_ledger_is_not_taken_for_a_new_workspace(format_1, gemini, lose):
    lose(format_1 / "workspace" / "ledger.sqlite")
    for command in ("verify", "plan", "build"):
        result = run_cli(command, format_1)
        assert (result.code, "ledger is missing or empty" in result.err) == (1, True)
    assert not gemini.requests


def no_room(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_stops_the_python_api_too(format_1, tmp_path, monkeypatch):
    study, release = venire.Benchmark(format_1), format_1 / "releases" / "tiny-1.0.0"
    monkeypatch.setattr("os.fsync", no_room)
    for call in (
        study.build,
        study.annotate.simulate,
        lambda: venire.agree(format_1 / "ratings.csv", report=tmp_path / "report.html"),
        lambda: venire.export_training(release, tmp_path / "training"),
    ):
        with pytest.raises(StoppedError, match="disk is full"):
            call()


def test_a_full_disk_is_seen_through_another_library_s_error():
    def load():
        try:
            no_room()
        except OSError as error:
            raise RuntimeError("An error occurred while generating the dataset") from error

    with pytest.raises(StoppedError, match="disk is full"), storage_errors():
        load()
    with pytest.raises(PermissionError), storage_errors():
        raise PermissionError(errno.EACCES, "Permission denied")


def test_no_call_is_sent_once_a_reply_could_not_be_stored(tmp_path, monkeypatch):
    """Not even for an answer that came in before it, and is dealt with first."""
    sent, booked, failed = [], Event(), Event()

    def send(task):
        sent.append(task)
        if task == "b":
            booked.wait(60)
            monkeypatch.setattr("os.fsync", no_room)
        return task.encode()

    def follow_up(call):
        booked.set()
        failed.wait(60)
        return []

    class Watched(CallLedger):
        def store(self, key, raw):
            try:
                return super().store(key, raw)
            except OSError:
                failed.set()
                raise

    calls, service = [Call(k, k, 1.0, k) for k in "abcdef"], Service(send, lambda raw: 0.5, 2)
    with pytest.raises(StoppedError, match="disk is full"), open_workspace(tmp_path) as workspace:
        run_calls(calls, follow_up, service, Watched(workspace, 100))
    assert sorted(sent) == ["a", "b"]
    with open_workspace(tmp_path) as workspace:
        assert CallLedger(workspace, None).spent_usd == 1.5


def test_the_last_reply_before_a_kill_is_entered_though_nothing_more_is_asked(tmp_path):
    with open_workspace(tmp_path) as workspace:
        killed = CallLedger(workspace, 5)
        killed.reserve("a", 1.0)
        reply = killed.store("a", b"answer")
    for write, entered in ((False, None), (True, reply)):
        with open_workspace(tmp_path, write=write) as workspace:
            assert CallLedger(workspace, 5).answered("a")
            assert workspace.record(CALLS, "a") == CallRecord([1.0], entered)
    assert not leftovers(tmp_path)


def test_nothing_is_bought_on_a_nearly_full_disk(tmp_path, gemini, monkeypatch):
    usage = namedtuple("Usage", "total used free")(10**12, 10**12, 3_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(StoppedError, match="nearly full: 3 MB"):
        MixedStudy(tmp_path).build()
    assert not gemini.requests


def test_two_writers_of_one_file_do_not_mix(tmp_path):
    def first_writer():
        with atomic_file(tmp_path / "report") as file:
            file.write(b"first")
            atomic_write(tmp_path / "report", "second")

    with pytest.raises(StoppedError, match="Another venire command"):
        first_writer()
    assert files_of(tmp_path) == {"report": b"second"}


def test_a_locked_ledger_is_not_blamed_on_the_disk(tmp_path):
    ledger = tmp_path / "ledger.sqlite"
    with closing(sqlite3.connect(ledger)) as first, closing(sqlite3.connect(ledger, 0)) as second:
        first.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoppedError, match="has locked"), storage_errors(ledger):
            second.execute("BEGIN EXCLUSIVE")
