"""Guards against one person counting as two, or two as one."""

import pandas as pd

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.workspace.pseudonyms import keyed_pseudonyms, pseudonyms
from venire.workspace.store import Workspace

_ANSWER = ["pool", "item_id", "question", "round", "value"]
_BEYOND_CHANCE = 30  # so many equal answers, and no other, are not two people's


def check_new_raters(rows: pd.DataFrame, workspace: Workspace, has_base: bool) -> None:
    """Refuse new raters who are known ones under another id. `rows` hold no pseudonyms yet."""
    known = pseudonyms(workspace)
    people = pd.MultiIndex.from_frame(rows[["pool", "rater"]])
    new_raters = rows[~people.isin(list(known))] if known else rows
    if clashing := sorted(set(new_raters["rater"]) & set(known.values())):
        raise InputError(
            "Nothing was imported. These ids are other raters' pseudonyms: "
            f"{abbreviate_list(clashing)}.",
            fix="For a returning rater, use their own id from workspace/raters.csv. Give a new "
            "one another id.",
        )
    if has_base:
        # A copy of the study that made the base gives a person the same pseudonym as it did.
        people = pd.MultiIndex.from_frame(new_raters[["pool", "rater"]])
        would_be = keyed_pseudonyms(workspace, people.unique())
        taken = set(known.values())
        new_raters = new_raters[~people.isin([one for one in would_be if would_be[one] in taken])]
        stored = workspace.table("ratings")
        stored = stored[stored["item_id"].isin(rows["item_id"])]
        nameless = [alias for (_, who), alias in known.items() if who == alias]
        if copied := repeated_raters(stored[stored["rater"].isin(nameless)], new_raters):
            raise InputError(
                "Nothing was imported. New raters here give the very answers of the base's "
                f"{abbreviate_list(copied)}, who would count twice.",
                fix="The base has these ratings already: leave them out, also under `ratings:`. "
                "Call a returning rater by their pseudonym.",
            )


def repeated_raters(inherited: pd.DataFrame, new_raters: pd.DataFrame) -> list[str]:
    """A base's raters whose every answer one of the others gives. It knows them by no id."""
    inherited = inherited[inherited["status"].eq("ok") & inherited["role"].eq("normal")]
    given = inherited.groupby(["pool", "rater"]).size()
    equal = inherited.merge(new_raters[[*_ANSWER, "rater"]], on=_ANSWER, suffixes=("", "_new"))
    most = equal.groupby(["pool", "rater", "rater_new"]).size().groupby(["pool", "rater"]).max()
    copied = most.reindex(given.index).ge(given)
    # In a crowd each rater gives too few answers to tell, but nearly all of a pool's do tell.
    in_all = given.where(copied, 0).groupby("pool").transform("sum")
    whole_pool = copied.groupby("pool").transform("mean").gt(0.9) & in_all.ge(_BEYOND_CHANCE)
    certain = copied & (given.ge(_BEYOND_CHANCE) | whole_pool)
    return list(given.index[certain].unique("rater"))


def notes_on_public_ids(rows: pd.DataFrame, workspace: Workspace) -> list[str]:
    """A note on the ids in a file that are pseudonyms already, and so are released as they are."""
    known = pseudonyms(workspace)
    people = (
        rows[["pool", "rater"]].drop_duplicates().to_numpy().tolist() if "rater" in rows else []
    )
    if not (public := sorted(who for pool, who in people if known.get((pool, who)) == who)):
        return []
    return [
        f"These ids are pseudonyms in this study already, so their answers go to those raters, and "
        f"a release shows the ids as they are: {abbreviate_list(public)}."
    ]


def notes_on_shared_raters(workspace: Workspace) -> list[str]:
    """A note on each email in two pools. Other ids, like 1 or A, often start again in each."""
    aliases: dict[str, list[str]] = {}
    for (_, who), alias in pseudonyms(workspace).items():
        aliases.setdefault(who, []).append(alias)
    return [
        f"{' and '.join(sorted(both))} are one person, so those pools are not independent."
        for who, both in aliases.items()
        if "@" in who and len(both) > 1
    ]
