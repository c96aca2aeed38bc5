"""Evidence from the answers that two tables hold one person, where no id can say so."""

from collections.abc import Collection

import pandas as pd

from venire.tables.items import RATING_KEY

SIGNIFICANCE = 0.001
MOST_CHANGED = 0.05  # of a rater's answers, as by a corrected file
LEAST_CHANCE = 0.5  # that two people give the same answer
LEAST_CHANCE_OF_COPY = 0.8  # likewise, before two ids are taken for one person

_CELL = ["item_id", "question", "pool", "round", "shown"]


def same_people(
    ours: pd.DataFrame, theirs: pd.DataFrame, names: Collection[str], known_origin: bool
) -> set[str]:
    """The counter pseudonyms, like `us-04`, whose answers are too alike to be two people's.

    Args:
        known_origin: Whether one table is known to stem from the other, or both from one release.
    """
    ours, theirs = (rows[~rows["simulated"]] for rows in (ours, theirs))
    both = ours.merge(theirs, on=RATING_KEY, suffixes=("", "_theirs"))
    equal = both["value"].eq(both["value_theirs"]).groupby([both[key] for key in RATING_KEY]).any()
    chance = _chance_agreement(theirs)
    fewer = min(len(rows.drop_duplicates(RATING_KEY)) for rows in (ours, theirs))
    one_within_other = equal.sum() == fewer and chance ** int(equal.sum()) <= SIGNIFICANCE
    trusted = known_origin or one_within_other
    found = set()
    by_rater = equal.groupby("rater").agg(["sum", "size"])
    for name, same, shared in by_rater.itertuples():
        changed = shared - same
        alike = changed <= min(MOST_CHANGED, (1 - chance) / 4) * shared
        if alike and (trusted or chance**same <= SIGNIFICANCE):
            found.add(name)
    # Whoever withdrew has no answers in a release.
    silent = set(names) - set(theirs["rater"])
    return (found | (silent if trusted else silent - set(ours["rater"]))) & set(names)


def repeated_people(
    ours: pd.DataFrame, theirs: pd.DataFrame, pools: pd.DataFrame
) -> list[tuple[str, str]]:
    """Each of our raters and one of theirs who gave the very same answers, beyond chance.

    Args:
        pools: Ratings that show how often two people agree.
    """
    answer = [*_CELL, "value"]
    ours, theirs = (
        rows.loc[rows["status"].eq("ok") & rows["role"].eq("normal"), [*answer, "rater"]]
        for rows in (ours, theirs)
    )
    equal = ours.merge(theirs, on=answer).groupby(["rater_x", "rater_y"]).size()
    if equal.empty:
        return []
    sizes, their_sizes = ours["rater"].value_counts(), theirs["rater"].value_counts()
    # With one rater to an item, nothing shows that the question is not simply easy.
    chance, level = max(_chance_agreement(pools), LEAST_CHANCE_OF_COPY), SIGNIFICANCE / len(equal)
    return [
        (one, other)
        for one, other, count in equal.reset_index().itertuples(index=False)
        if count == min(sizes[one], their_sizes[other]) and chance**count <= level
    ]


def _chance_agreement(ratings: pd.DataFrame) -> float:
    """How often two raters of an item give the same answer."""
    ratings = ratings[ratings["role"].eq("normal")].drop_duplicates([*_CELL, "rater"])
    alike, all_pairs = (
        int((size * (size - 1)).sum())
        for size in (ratings.groupby([*_CELL, "value"]).size(), ratings.groupby(_CELL).size())
    )
    if not all_pairs:
        shares = ratings.groupby("question")["value"].value_counts(normalize=True)
        return max(float(shares.max()) if len(shares) else 1, LEAST_CHANCE)
    return max(alike / all_pairs, LEAST_CHANCE)
