"""Knows the id of an erased rater when it comes again, without holding it."""

from venire._util.hashing import fingerprint
from venire.workspace.pseudonyms import normalize_rater_id, pseudonyms
from venire.workspace.records.annotation import ERASED
from venire.workspace.store import Workspace

ERASED_NOTE = "Their answers were erased."


def salted(salt: str, who: str) -> str:
    return fingerprint(salt, normalize_rater_id(who))


class ErasedIds:
    def __init__(self, workspace: Workspace) -> None:
        self.records = workspace.records(ERASED)
        self._stored = pseudonyms(workspace) if self.records else {}

    def __call__(self, pool: str, who: str) -> bool:
        """An email is one person, so it does not come back through a pool that is new to it."""
        if "@" in who and (pool, normalize_rater_id(who)) not in self._stored:
            return bool(self.pseudonyms(who))
        return self.pseudonym(pool, who) is not None

    def pseudonym(self, pool: str, who: str) -> str | None:
        return next((one for one in self.pseudonyms(who) if self.records[one].pool == pool), None)

    def pseudonyms(self, who: str) -> list[str]:
        """Of the erased raters, in any pool, who had this id or pseudonym."""
        found = self.records.items()
        return [
            alias for alias, one in found if who == alias or salted(one.salt, who) in one.digests
        ]


def erased_but_known(workspace: Workspace) -> list[str]:
    """The pseudonyms of raters who are stored here, though a merged copy has erased them."""
    erased = ErasedIds(workspace)
    people = pseudonyms(workspace).items() if erased.records else ()
    return [alias for (pool, who), alias in people if who != alias and erased(pool, who)]
