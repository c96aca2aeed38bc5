"""Raters' pseudonyms, such as `us-01`. Only the ledger knows who is behind one."""

import json
import re
from collections.abc import Iterable
from itertools import count

from venire._util.hashing import fingerprint
from venire.workspace.records.annotation import PSEUDONYMS
from venire.workspace.store import Workspace

Person = tuple[str, str]  # a pool, and the id or email by which a rating file knows them


def normalize_rater_id(name: str) -> str:
    """Emails are the same in any letter case; other ids are kept as written."""
    return name.casefold() if "@" in name else name


def pseudonyms(workspace: Workspace) -> dict[Person, str]:
    records = workspace.records(PSEUDONYMS).items()
    return {(pool, who): alias for key, alias in records for pool, who in [json.loads(key)]}


def assign_pseudonyms(workspace: Workspace, people: Iterable[Person]) -> dict[Person, str]:
    """Everyone's pseudonym, such as `us-01`, with new ones for these people where needed."""
    known = pseudonyms(workspace)
    taken = set(known.values())
    # Not in alphabetical order, which would give away who is who.
    unnamed = sorted(set(people) - set(known), key=fingerprint)
    new = {
        (pool, who): who
        for pool, who in unnamed
        if re.fullmatch(rf"{re.escape(pool)}-\d{{2,4}}", who) and who not in taken
    }
    taken |= set(new.values())
    numbers = {pool: count(1) for pool, _ in unnamed}
    for pool, who in unnamed:
        while (pool, who) not in new:
            if (alias := f"{pool}-{next(numbers[pool]):02d}") not in taken:
                new[pool, who] = alias
    workspace.put_records(PSEUDONYMS, {json.dumps(person): alias for person, alias in new.items()})
    return known | new
