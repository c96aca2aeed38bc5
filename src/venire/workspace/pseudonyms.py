"""Raters' pseudonyms, such as `us-4f09c2e17b`. Only the workspace knows who is behind one."""

import json
from collections.abc import Iterable, Mapping

from venire._util.hashing import PSEUDONYM_DIGITS
from venire.workspace.opaque_ids import OpaqueIds
from venire.workspace.records.annotation import PSEUDONYMS
from venire.workspace.store import Workspace

RATER_KEY = "raters.csv"  # in the workspace: who is who

# A pool, and the id or email by which a rating file knows them. For a rater who is known only from
# a release, that id is their pseudonym.
Person = tuple[str, str]


def normalize_rater_id(name: str) -> str:
    """Emails are the same in any letter case; other ids are kept as written."""
    return name.casefold() if "@" in name else name


def pseudonyms(workspace: Workspace) -> dict[Person, str]:
    records = workspace.records(PSEUDONYMS).items()
    return {(pool, who): alias for key, alias in records for pool, who in [json.loads(key)]}


def people_by_pseudonym(workspace: Workspace) -> dict[str, Person]:
    """Each under their own id, if that is known. Of several that a merge joined, an email."""
    known = sorted(pseudonyms(workspace).items(), key=lambda e: (e[0][1] != e[1], "@" in e[0][1]))
    return {alias: person for person, alias in known}


def assign_pseudonyms(workspace: Workspace, people: Iterable[Person]) -> dict[Person, str]:
    """Everyone's pseudonym, with new ones for these people where needed."""
    known = pseudonyms(workspace)
    new = keyed_pseudonyms(workspace, sorted(set(people) - set(known)))
    save_pseudonyms(workspace, new)
    return known | new


def keyed_pseudonyms(workspace: Workspace, people: Iterable[Person]) -> dict[Person, str]:
    """A counter would tell who came first, and give one number to two people in two copies."""
    opaque_id = OpaqueIds(workspace)
    return {one: f"{one[0]}-{opaque_id('rater', one)[-PSEUDONYM_DIGITS:]}" for one in people}


def save_pseudonyms(workspace: Workspace, aliases: Mapping[Person, str]) -> None:
    workspace.put_records(PSEUDONYMS, {json.dumps(one): alias for one, alias in aliases.items()})
