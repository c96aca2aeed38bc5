"""What a failure of the disk or of the ledger means for the user."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from venire._util.errors import CheckError, StoppedError, VenireError

FREE_SPACE = "Free some space, and run the same command again."
FROM_BACKUP = "Restore it from a backup of the workspace."
WRONG_SHAPE = "a record is not as it was written"

# `tempfile` and `datasets` try the disk themselves, and leave the error's number out.
_NO_ROOM = ("No usable temporary directory", "Not enough disk space")


@contextmanager
def storage_errors(ledger: Path | None = None) -> Iterator[None]:
    """Explain a full disk, in whichever library's wrapping, and the failures of this ledger."""
    try:
        yield
    except VenireError:
        raise
    except Exception as error:
        if full := _full_disk(error):
            where = full.filename or (ledger and ledger.parent)
            raise _no_room(where) from error
        if ledger and isinstance(error, sqlite3.Error) and (known := _of_ledger(error, ledger)):
            raise known from error
        raise


def damaged_ledger(reason: object, ledger: Path) -> CheckError:
    return CheckError(f"The ledger is damaged: {reason}.", str(ledger), FROM_BACKUP)


def _no_room(where: object) -> StoppedError:
    return StoppedError("The disk is full.", str(where) if where else None, FREE_SPACE)


def _full_disk(error: BaseException | None) -> OSError | None:
    while error:
        if isinstance(error, OSError) and (
            error.errno in (errno.ENOSPC, errno.EDQUOT) or any(s in str(error) for s in _NO_ROOM)
        ):
            return error
        error = error.__cause__ or error.__context__
    return None


def _of_ledger(error: sqlite3.Error, ledger: Path) -> VenireError | None:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_FULL:
            return _no_room(ledger)
        case sqlite3.SQLITE_BUSY:
            fix = "Wait for it to end, then run the same command again."
            return StoppedError("Another program has locked the ledger.", str(ledger), fix)
        # The statements never vary, so a plain error means that the schema is not ours any more.
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_ERROR:
            return damaged_ledger(error, ledger)
    if isinstance(error, sqlite3.OperationalError):
        fix = "Check the disk's free space and permissions, then run the same command again."
        return StoppedError(f"The ledger cannot be used: {error}.", str(ledger), fix)
    return None
