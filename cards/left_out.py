"""Everything that was refused, rejected, skipped or excluded, counted by reason."""

from dataclasses import dataclass

from venire.study.study import Study
from venire.tables import CONTENT

_STATUSES = {
    "stale": "the image or words changed afterwards",
    "replaced": "the rater changed the answer",
    "superseded": "the rater answered again in a later round",
    "overwritten": "someone else changed the answer",
    "other_round": "the round does not count",
    "excluded": "the rater or item is excluded",
    "removed": "the item, question or pool is no longer in the study",
}


@dataclass(frozen=True)
class LeftOut:
    """How many of something were left out, for one reason."""

    what: str
    reason: str
    count: int


def count_left_out(study: Study) -> list[LeftOut]:
    stages = {
        "attempt": "Attempts at a pair",
        "build": "Asked for, but not built",
        **{name: f"{name.capitalize()} dropped" for name in CONTENT},
        "annotate": "Set aside on import" if study.uses(2) else "Answers set aside on import",
    }
    found, outcomes = [], study.tables["outcomes"]
    for stage, what in stages.items():
        counts = outcomes[outcomes["stage"].eq(stage)].groupby("outcome")["count"].sum()
        found += [LeftOut(what, str(why).replace("_", " "), int(n)) for why, n in counts.items()]
    if withdrawn := outcomes.loc[outcomes["outcome"].eq("ratings_withdrawn"), "count"].sum():
        found.append(LeftOut("Ratings not released", "the rater withdrew", int(withdrawn)))
    for table in ("ratings", "norms"):
        counts = study.tables[table]["status"].value_counts()
        what = f"{table.capitalize()} kept but not counted"
        found += [LeftOut(what, why, int(counts[s])) for s, why in _STATUSES.items() if s in counts]
    return found
