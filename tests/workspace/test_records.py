"""The declared kinds of ledger record, against the workspaces that venire 0.1.0 wrote."""

import json
import shutil
from dataclasses import asdict

import pytest

from tests.support.paths import FORMAT_1
from venire import CheckError
from venire._util.images import decode
from venire.workspace.file_refs import DECLARED_KINDS, referenced_files
from venire.workspace.records.calls import CALLS
from venire.workspace.records.kind import RecordKind
from venire.workspace.records.tables import SPARE_FILES
from venire.workspace.store import open_workspace


@pytest.fixture(params=["study.zip", "paid-study.zip", "site-study.zip"])
def workspace(request, tmp_path):
    shutil.unpack_archive(FORMAT_1 / request.param, tmp_path)
    with open_workspace(next(tmp_path.rglob("ledger.sqlite")).parent) as opened:
        yield opened


def written_again(kind, data):
    try:
        again = json.loads(json.dumps(kind.parse(data), default=asdict))
    except ValueError as error:  # keys of one name, such as `build`, may differ in type
        return error
    return without_later_fields(again, data)


def without_later_fields(again, data):
    """Such a field is empty here."""
    if isinstance(again, list) and isinstance(data, list) and len(again) == len(data):
        return list(map(without_later_fields, again, data))
    if isinstance(again, dict) and isinstance(data, dict):
        return {key: value for key, value in again.items() if key in data or value}
    return again


def test_every_stored_record_has_a_declared_type_that_loses_nothing(workspace):
    names = workspace.kind_names()
    assert len(names) > 12
    for name in names:
        kinds = [kind for kind in DECLARED_KINDS if kind.covers(name)]
        for key, data in workspace.records(RecordKind(name, object)).items():
            assert data in [written_again(kind, data) for kind in kinds], (name, key)


def test_every_stored_image_reply_and_export_is_referred_to(workspace):
    stored = {path.name: path.read_bytes() for path in (workspace.root / "files").glob("*/*")}
    unreferenced = (
        stored.keys() - referenced_files(workspace, ()) - {*workspace.records(SPARE_FILES)}
    )
    # No record names the earlier copies of ratings and judgments, or the image of `--blank`.
    others = [stored[name] for name in unreferenced if not stored[name].startswith(b"PAR1")]
    assert [set(decode(data).tobytes()) for data in others] in ([], [{128}])


def test_a_record_of_the_wrong_shape_is_damage(tmp_path):
    with open_workspace(tmp_path) as workspace:
        workspace.put_records(RecordKind(CALLS.name, object), {"key": {"charges": "many"}})
        with pytest.raises(CheckError, match="not as it was written"):
            workspace.records(CALLS)
