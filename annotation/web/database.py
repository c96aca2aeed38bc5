"""The site's SQLite file, which a running site, `push`, `pull` and `erase` share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from venire._util.errors import InputError
from venire.workspace.errors import storage_errors

Database = sqlite3.Connection
Row = sqlite3.Row

_FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS settings (key TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS pools (
    id INTEGER PRIMARY KEY, round TEXT NOT NULL, name TEXT NOT NULL,
    token TEXT NOT NULL UNIQUE,  -- in a crowd's link
    content TEXT NOT NULL,
    UNIQUE (round, name)
);
CREATE TABLE IF NOT EXISTS forms (id TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS tasks (
    id TEXT PRIMARY KEY, pool INTEGER NOT NULL, role TEXT NOT NULL,
    item TEXT NOT NULL,  -- the same for both orders of one version of an item
    item_group TEXT NOT NULL, variant TEXT NOT NULL, sides TEXT,
    wanted INTEGER,  -- ratings of the item from a crowd; NULL unless it may be leased
    form TEXT NOT NULL, content TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS tasks_by_item ON tasks (
    pool, role, item, wanted, id, item_group, variant
);
CREATE TABLE IF NOT EXISTS raters (
    id INTEGER PRIMARY KEY AUTOINCREMENT, pool INTEGER NOT NULL, name TEXT NOT NULL,
    slot INTEGER NOT NULL,  -- 0 in a crowd
    token TEXT NOT NULL UNIQUE,
    closed INTEGER NOT NULL DEFAULT 0,  -- excluded, or no longer in the pool
    consent TEXT, consented REAL, background TEXT,
    tries INTEGER NOT NULL DEFAULT 0, instructed INTEGER NOT NULL DEFAULT 0,
    expires REAL  -- the end of a crowd rater's lease
);
CREATE INDEX IF NOT EXISTS raters_by_name ON raters (name);
CREATE TABLE IF NOT EXISTS queue (
    rater INTEGER NOT NULL, task TEXT NOT NULL, position INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('open', 'rated', 'skipped', 'withdrawn')),
    answers TEXT, reason TEXT, saved REAL, seconds REAL,
    PRIMARY KEY (rater, task)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS queue_by_task ON queue (task, state);
CREATE INDEX IF NOT EXISTS queue_in_order ON queue (rater, state, position);
-- Every answer that a correction has replaced.
CREATE TABLE IF NOT EXISTS corrected (rater INTEGER, task TEXT, answers TEXT, saved REAL);
CREATE TABLE IF NOT EXISTS erased (salt TEXT NOT NULL, digest TEXT PRIMARY KEY);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


def database_path(workspace: Path) -> Path:
    return workspace / "site" / "site.sqlite"


@contextmanager
def open_database(workspace: Path) -> Iterator[Database]:
    """Creates it where there is none."""
    path = database_path(workspace)
    with storage_errors(path):
        path.parent.mkdir(mode=0o700, exist_ok=True)  # it holds everyone's link
        with closing(
            sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        ) as db:
            db.row_factory = Row
            (stored,) = db.execute("PRAGMA user_version").fetchone()
            if stored > _FORMAT:
                raise InputError(
                    "A later venire made this rating site.", str(path), "Upgrade venire."
                )
            # An answer is on disk before the next item shows.
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA secure_delete = ON")
            if not stored:
                db.execute("PRAGMA journal_mode = WAL")  # so that a pull never holds up a rater
                db.executescript(_SCHEMA)
            yield db


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def setting(db: Database, key: str) -> str | None:
    row = db.execute("SELECT value FROM settings WHERE key = ?", (key,)).fetchone()
    return str(row["value"]) if row else None


def base_url(db: Database) -> str:
    return setting(db, "public_url") or f"http://127.0.0.1:{setting(db, 'port')}"


def rater_url(db: Database, token: str) -> str:
    return f"{base_url(db)}/r/{token}/start"


def crowd_url(db: Database, token: str) -> str:
    return f"{base_url(db)}/join/{token}/start"
