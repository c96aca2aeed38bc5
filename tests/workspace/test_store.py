import sqlite3

import pytest

from venire import CheckError, InputError, StoppedError
from venire.tables import Outcome, outcomes_table
from venire.workspace import store as module
from venire.workspace.pseudonyms import assign_pseudonyms
from venire.workspace.records.kind import RecordKind
from venire.workspace.records.tables import TABLES
from venire.workspace.store import open_workspace

KIND = RecordKind("kind", int)


def test_a_damaged_file_is_named_and_repaired_by_storing_it_again(tmp_path):
    with open_workspace(tmp_path) as workspace:
        stored = workspace.put(b"picture")
        workspace.path(stored).write_bytes(b"pictur3")
        with pytest.raises(CheckError, match="damaged") as raised:
            workspace.get(stored)
        assert stored in raised.value.where
        assert workspace.get(workspace.put(b"picture")) == b"picture"


def test_a_failed_transaction_changes_neither_records_nor_tables(tmp_path):
    def fail_midway(workspace):
        with workspace.transaction():
            workspace.put_records(KIND, {"key": 2})
            workspace.save_table("outcomes", outcomes_table([Outcome("build", "a", "refused")]))
            raise KeyboardInterrupt

    with open_workspace(tmp_path) as workspace:
        workspace.put_records(KIND, {"key": 1})
        with pytest.raises(KeyboardInterrupt):
            fail_midway(workspace)
    with open_workspace(tmp_path) as workspace:
        assert workspace.records(KIND) == {"key": 1}
        assert workspace.table("outcomes").empty


def test_tables_are_checked_on_write_and_on_load(tmp_path):
    wrong = outcomes_table([Outcome("build", "a", "refused")]).assign(count=-1)
    with open_workspace(tmp_path) as workspace:
        with pytest.raises(CheckError, match=r"outcomes\.count"):
            workspace.save_table("outcomes", wrong)
        workspace.put_records(TABLES, {"outcomes": workspace.put(wrong.to_parquet())})
        with pytest.raises(CheckError, match=r"outcomes\.count"):
            workspace.table("outcomes")


def test_a_second_writer_is_turned_away_and_a_reader_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "LOCK_WAIT_SECONDS", 0)
    with open_workspace(tmp_path) as first:
        first.put_records(KIND, {"key": 1})
        with pytest.raises(StoppedError, match="Another venire command"), open_workspace(tmp_path):
            pass
        with open_workspace(tmp_path, write=False) as reader:
            assert reader.record(KIND, "key") == 1


def test_a_newer_format_is_refused(tmp_path):
    ledger = sqlite3.connect(tmp_path / "ledger.sqlite")
    ledger.execute("PRAGMA user_version = 99")
    ledger.close()
    with pytest.raises(InputError, match="Upgrade"), open_workspace(tmp_path):
        pass


def test_pseudonyms_are_given_once_and_never_shared(tmp_path):
    with open_workspace(tmp_path) as workspace:
        first = assign_pseudonyms(workspace, [("us", "ann"), ("us", "us-01"), ("cn", "ann")])
        assert len({*first.values(), "us-01"}) == 4
        later = assign_pseudonyms(workspace, [("us", "bo"), ("us", "ann")])
        assert first.items() < later.items()
        assert len(set(later.values())) == 4
