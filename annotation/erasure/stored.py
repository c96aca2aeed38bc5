"""A rater's traces in the workspace: its tables, raw files and ledger."""

import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from venire._util.hashing import HASH
from venire._util.image_metadata import JPEG_SIGNATURE, PNG_SIGNATURE
from venire.annotation.assignments.rater_slots import SlotOwners
from venire.annotation.assignments.renames import rename_account
from venire.annotation.erasure.imports import unnamed
from venire.annotation.erasure.raw_files import rater_ids, without_rater
from venire.annotation.erasure.traces import RaterTraces
from venire.workspace.erased import ERASED_NOTE, salted
from venire.workspace.file_refs import referenced_files
from venire.workspace.journal import Change
from venire.workspace.pseudonyms import Person, normalize_rater_id, save_pseudonyms
from venire.workspace.records import annotation as kinds
from venire.workspace.records.annotation import ErasedRater, ImportRecord
from venire.workspace.records.kind import RecordKind
from venire.workspace.records.tables import OLD_TABLES, SPARE_FILES, TABLES, readable_table
from venire.workspace.store import Workspace

# Their keys start with a pool and an id.
_BY_PERSON = (kinds.PSEUDONYMS, kinds.CONSENTS, kinds.BACKGROUND, kinds.CORRECTED_IDS)
_BY_ID = (kinds.ADMINS, kinds.AMBIGUOUS_IDS, kinds.MATCHED_BY_ID)
_IN_TEXT = {kinds.IMPORTS.name, kinds.WITHDRAWALS.name}  # in a file's name, or in a reason
_NAMING = _IN_TEXT | {
    kind.name for kind in (*_BY_PERSON, *_BY_ID, kinds.SLOT_OWNERS, kinds.ANSWERED_TASKS)
}


@dataclass(frozen=True)
class WithdrawnRater:
    """A rater in one pool. A merge or a correction may have given them several ids."""

    pool: str
    pseudonym: str
    ids: frozenset[str]

    def traces(self, own_ratings: pd.DataFrame) -> RaterTraces:
        times = list(own_ratings["submitted"].dropna()) if "submitted" in own_ratings else []
        return RaterTraces(self.pool, self.ids, times)


def erase_old_tables(workspace: Workspace, who: WithdrawnRater, delete: bool) -> int:
    """Earlier copies of the ratings are kept for good, so each is replaced by one without them."""
    count = 0
    for name in _unclaimed_files(workspace):
        rows = _as_ratings(workspace, name)
        if rows is not None and (theirs := rows["rater"].eq(who.pseudonym)).any():
            count += 1
            if delete:
                workspace.journal.announce([workspace.put(rows[~theirs].to_parquet(index=False))])
                workspace.path(name).unlink()
    return count


def erase_raw_files(workspace: Workspace, traces: RaterTraces, delete: bool) -> int:
    """Imported files and pulled exports, and what an import that failed has left."""
    imports, exports = workspace.records(kinds.IMPORTS), workspace.records(kinds.RAW_EXPORTS)
    count = 0
    for old in _unclaimed_files(workspace):
        uses = [
            (name, one) for one in imports.values() for name in one.files if one.files[name] == old
        ]
        if not uses and _as_ratings(workspace, old) is not None:
            continue
        data = workspace.get(old)
        kept: bytes | None = data
        for name, record in uses or [("", ImportRecord({}))]:
            kept = kept and without_rater(kept, name, traces, record)
        if kept == data and not any(traces.within(one.pools).in_name(name) for name, one in uses):
            continue
        count += 1
        if not delete:
            continue
        new = None if kept is None else workspace.put(kept)
        for key, record in imports.items():
            files = {name: one for name, one in record.files.items() if one != old}
            if new and kept is not None:
                names = record.files.keys() - files.keys()
                files |= {unnamed(name, data, kept, traces): new for name in names}
            imports[key] = replace(record, files=files)
        with workspace.transaction():
            workspace.put_records(kinds.IMPORTS, imports)
            workspace.delete_records(kinds.RAW_EXPORTS, [old])
            workspace.put_records(
                kinds.RAW_EXPORTS, {new: exports[old]} if new and old in exports else {}
            )
        if new != old:
            workspace.path(old).unlink()
    return count


def raters_in_imports(workspace: Workspace) -> set[Person]:
    """Also those of whom no answer was imported, such as a rejected crowd worker."""
    return {
        (pool, normalize_rater_id(who))
        for record in workspace.records(kinds.IMPORTS).values()
        for name, file in record.files.items()
        if record.pools and workspace.path(file).exists()
        for who in rater_ids(workspace.get(file), name, record)
        for pool in record.pools[:1]
    }


def _unclaimed_files(workspace: Workspace) -> Iterator[str]:
    """Those that are no image, and that no table or paid call needs."""
    needed = referenced_files(workspace, (kinds.IMPORTS, kinds.RAW_EXPORTS))
    for path in sorted((workspace.root / "files").glob("*/*")):
        if HASH.fullmatch(path.name) and path.name not in needed:
            with path.open("rb") as file:
                start = file.read(len(PNG_SIGNATURE))
            if not start.startswith((PNG_SIGNATURE, JPEG_SIGNATURE)):
                yield path.name


def _as_ratings(workspace: Workspace, name: str) -> pd.DataFrame | None:
    rows = readable_table(workspace, name) if workspace.get(name).startswith(b"PAR1") else None
    return rows if rows is not None and {"rater", "shown", "status"} <= set(rows) else None


def mark_erased(
    workspace: Workspace, who: WithdrawnRater, ratings: int, took_part: bool
) -> ErasedRater:
    """From here on no statistic or import uses them, even if the rest is cut short."""
    known = workspace.record(kinds.ERASED, who.pseudonym) or ErasedRater(
        who.pool, secrets.token_hex(16), [], 0
    )
    digests = sorted({*known.digests, *(salted(known.salt, one) for one in who.ids)})
    record = replace(known, digests=digests, ratings=max(known.ratings, ratings))
    with workspace.transaction():
        workspace.put_records(kinds.ERASED, {who.pseudonym: record})
        if took_part:
            save_pseudonyms(workspace, {(who.pool, who.pseudonym): who.pseudonym})
            note = workspace.record(kinds.WITHDRAWALS, who.pseudonym) or ERASED_NOTE
            if any(one.casefold() in note.casefold() for one in who.ids):
                note = ERASED_NOTE
            workspace.put_records(kinds.WITHDRAWALS, {who.pseudonym: note})
    return record


def erase_ratings(workspace: Workspace, who: WithdrawnRater) -> None:
    ratings, old = workspace.table("ratings"), workspace.record(TABLES, "ratings")
    if old and (theirs := ratings["rater"].eq(who.pseudonym)).any():
        with workspace.transaction():
            workspace.save_table("ratings", ratings[~theirs].reset_index(drop=True))
            workspace.put_records(SPARE_FILES, {old: OLD_TABLES})
        workspace.path(old).unlink()


def erase_identity(workspace: Workspace, who: WithdrawnRater) -> None:
    """Take their ids out of the ledger, its free pages and the journal."""

    def names_them(change: Change) -> bool:
        """What the ledger still holds is about someone else, however alike their ids are."""
        kind, key, value, _ = change
        spelled = [json.dumps(one) for one in who.ids]
        if kind in _IN_TEXT:
            spelled = [one.strip('"').casefold() for one in spelled]
            named = any(one in str(value).casefold() for one in spelled)
        else:
            named = key in who.ids or any(one in f"{key}{value}" for one in spelled)
        if kind not in _NAMING or not named:
            return False
        return value is None or json.loads(value) != workspace.record(RecordKind(kind, object), key)

    replace_ids(workspace, who)
    workspace.journal.forget(names_them)
    workspace.compact()


def replace_ids(workspace: Workspace, who: WithdrawnRater) -> None:
    """Their pseudonym takes their place wherever the ledger needs a rater."""
    owners = SlotOwners.load(workspace)
    owners |= {s: who.pseudonym for s in owners if s.pool == who.pool and owners[s] in who.ids}
    with workspace.transaction():
        owners.save(workspace)
        for one in who.ids:
            rename_account(workspace, (who.pool, one), who.pseudonym)
        for kind in (RecordKind[object](one.name, object) for one in _BY_PERSON):
            people = {key: json.loads(key) for key in workspace.records(kind)}
            workspace.delete_records(
                kind,
                [
                    key
                    for key, (pool, one, *_) in people.items()
                    if pool == who.pool and one in who.ids
                ],
            )
        for kind in (RecordKind[object](one.name, object) for one in _BY_ID):
            workspace.delete_records(kind, who.ids)
        lists = workspace.records(kinds.AMBIGUOUS_IDS).items()
        left = {
            key: [who.pseudonym if one in who.ids else one for one in ids] for key, ids in lists
        }
        workspace.put_records(kinds.AMBIGUOUS_IDS, left)
