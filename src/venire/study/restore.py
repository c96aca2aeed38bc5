"""A study as it was first rated: with the raters and items that were dropped afterwards."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import pandas as pd

from venire.study.rating_status import FROM_IMPORT
from venire.study.study import Study

# Ratings that chose the items are a pilot, if the items were then rated afresh.
PILOT_SHARE = 0.5  # of the items that count, which a round that does not count also rated
RATED_AGAIN_SHARE = 0.9  # of the items that count, which have earlier answers
SAME_ANSWERS_SHARE = 0.95  # of the answers that count, which their raters had given already

_EARLIER = ["other_round", "stale", "superseded"]
_QUESTION = ["question", "pool"]
_ITEM = [*_QUESTION, "item_id"]


@dataclass(frozen=True)
class RestoredStudy:
    """A study in which dropped answers count, and which answers those are.

    Attributes:
        study: Fit for statistics only: the items that are put back have no image.
        added: `question`, `pool`, `item_id`, `rater` and the `status` that each answer had.
    """

    study: Study
    added: pd.DataFrame


def restore_dropped(study: Study, without: Collection[str] = ()) -> RestoredStudy:
    """Put back excluded raters, and the answers on items that were dropped or rated again.

    Args:
        study: It is returned as it is, if nothing is to be put back.
        without: Raters who stay out. Those who withdrew always do.
    """
    ratings, norms = study.tables["ratings"], study.tables["norms"].assign(rater="")
    absent = [*without, *study.spec.exclude.withdrawn]
    ratings = ratings[ratings["role"].eq("normal") & ~ratings["rater"].isin(absent)]
    ratings, norms = _first_answers(study, ratings, "value"), _first_answers(study, norms, "mean")
    added = pd.concat(
        t.loc[t["status"].ne("ok"), [*_ITEM, "rater", "status"]] for t in (ratings, norms)
    )
    if added.empty:
        return RestoredStudy(study, added)
    tables = {
        "items": _with_items(study.items, added["item_id"]),
        "ratings": ratings.assign(status="ok"),
        "norms": norms.drop(columns="rater").assign(status="ok"),
    }
    return RestoredStudy(replace(study, tables={**study.tables, **tables}), added)


def _first_answers(study: Study, answers: pd.DataFrame, value: str) -> pd.DataFrame:
    """One answer for each rater, item and question that the spec still has."""
    if answers["status"].eq("ok").all():
        return answers
    spec = study.spec
    low, high = (
        answers["question"].map(
            {name: one.span[end] for name, one in spec.closed_questions.items()}
        )
        for end in (0, 1)
    )
    usable = answers["pool"].isin(list(spec.pools)) & answers[value].between(low, high)
    usable &= answers["simulated"].eq(study.simulated) & ~answers["status"].isin(FROM_IMPORT)
    answers = answers[usable]
    # A pilot is one whether or not its items have changed since.
    elsewhere = ~answers["round"].isin(spec.rounds)
    answers = answers.assign(status=answers["status"].mask(elsewhere, "other_round"))
    answers = answers.drop([row for pilot in _pilots(answers, value) for row in pilot.index])
    if not answers.duplicated([*_ITEM, "rater"]).any() and answers["status"].ne("stale").all():
        return answers
    answers = _one_version(answers)
    order = answers["round"].map({name: n for n, name in enumerate(spec.rounds)})
    by_round = answers.loc[order.sort_values(kind="stable").index]
    return by_round.drop_duplicates([*_ITEM, "rater"]).sort_index()


def _pilots(answers: pd.DataFrame, value: str) -> Iterator[pd.DataFrame]:
    """The answers that were followed by a fresh rating, and so selected nothing that counts."""
    for _, own in answers.groupby(_QUESTION):
        counting = own[own["status"].eq("ok")]
        items = counting["item_id"].unique()
        earlier = own[own["status"].isin(_EARLIER)]
        rounds = earlier["round"].where(earlier["status"].eq("other_round"), "")
        for (status, _), batch in earlier.groupby(["status", rounds]):
            if _imported_twice(batch, counting, value):
                continue
            rated_again = batch[batch["item_id"].isin(items)]
            share = rated_again["item_id"].nunique() / max(len(items), 1)
            if status == "other_round":
                yield batch if share >= PILOT_SHARE else rated_again
            elif share >= RATED_AGAIN_SHARE:
                yield batch


def _imported_twice(batch: pd.DataFrame, counting: pd.DataFrame, value: str) -> bool:
    """Whether the answers that count are this batch's own, and no fresh ones."""
    both = batch.merge(counting, on=["item_id", "rater"])
    equal = both[f"{value}_x"].eq(both[f"{value}_y"])
    return bool(equal.sum() >= SAME_ANSWERS_SHARE * max(len(counting), 1))


def _one_version(answers: pd.DataFrame) -> pd.DataFrame:
    """Of an item that was rated in several versions, the most rated; of equals, an earlier one."""
    rows = answers[[*_ITEM, "shown", "rater"]].assign(stale=answers["status"].eq("stale"))
    versions = rows.groupby([*_ITEM, "shown"]).agg(n=("rater", "nunique"), stale=("stale", "any"))
    chosen = versions.sort_values(["n", "stale"], kind="stable").reset_index()
    chosen = chosen.drop_duplicates(_ITEM, keep="last")[[*_ITEM, "shown"]]
    version = pd.MultiIndex.from_frame(rows[chosen.columns])
    return answers[version.isin(pd.MultiIndex.from_frame(chosen))]


def _with_items(items: pd.DataFrame, rated: pd.Series) -> pd.DataFrame:
    """A release has no row for a dropped item, so its group comes from its id, `group-variant`."""
    ids = pd.Series(sorted(set(rated) - set(items["item_id"])), dtype="str")
    groups = ids
    for variant in sorted(set(items["variant"].dropna()), key=lambda name: (len(name), name)):
        groups = groups.mask(ids.str.endswith(f"-{variant}"), ids.str.removesuffix(f"-{variant}"))
    return pd.concat([items, pd.DataFrame({"item_id": ids, "group_id": groups})], ignore_index=True)
