"""The site's raters by name, for a withdrawal."""

import json
from collections.abc import Collection
from pathlib import Path

from venire.annotation.web.database import database_path, open_database, transaction
from venire.workspace.pseudonyms import Person
from venire.workspace.records.annotation import ErasedRater

_RATERS = "FROM raters r JOIN pools p ON p.id = pool"
_THEIRS = f"SELECT r.id {_RATERS} WHERE p.name = ? AND r.name IN (SELECT value FROM json_each(?))"


def site_raters(workspace: Path) -> list[Person]:
    if not database_path(workspace).exists():
        return []
    with open_database(workspace) as db:
        return [(pool, who) for pool, who in db.execute(f"SELECT p.name, r.name {_RATERS}")]


def site_answers(workspace: Path, pool: str, ids: Collection[str]) -> int:
    if not database_path(workspace).exists():
        return 0
    with open_database(workspace) as db:
        query = f"SELECT count(*) FROM queue WHERE state = 'rated' AND rater IN ({_THEIRS})"
        return int(db.execute(query, (pool, json.dumps([*ids]))).fetchone()[0])


def erase_from_site(workspace: Path, ids: Collection[str], erased: ErasedRater) -> None:
    """Their link stops working, and their items go to others. The site may be running."""
    if not database_path(workspace).exists():
        return
    with open_database(workspace) as db:
        with transaction(db):
            for table, column in (("queue", "rater"), ("corrected", "rater"), ("raters", "id")):
                query = f"DELETE FROM {table} WHERE {column} IN ({_THEIRS})"
                db.execute(query, (erased.pool, json.dumps([*ids])))
            digests = [(erased.salt, digest) for digest in erased.digests]
            db.executemany("INSERT OR IGNORE INTO erased VALUES (?, ?)", digests)
        # Else old pages would stay in the file, or in its log.
        db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
