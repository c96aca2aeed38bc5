"""What changed between two releases, and whether scores on them can be compared."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from venire._util.display import displayed
from venire._util.text import pluralize
from venire.publish.reader import open_release, stated_gates
from venire.publish.statistics import consensus_columns
from venire.study.judgment_status import content_hashes
from venire.study.study import Study
from venire.tables import CONTENT, TableName
from venire.tables.items import MODEL_COLUMNS


@dataclass(frozen=True)
class TableChanges:
    """The ids of one table's rows, by what became of them."""

    added: list[str]
    removed: list[str]
    image_changed: list[str]
    words_changed: list[str]
    split_changed: list[str]
    consensus_changed: list[str]
    unchanged: int  # scores on these can be compared in any case
    model_changed: list[str] = field(default_factory=list)  # which is said to have made an output


@dataclass(frozen=True)
class RatingChanges:
    """How many ratings that count, or rows of norms, changed in one pool on one question."""

    question: str
    pool: str
    added: int
    removed: int
    changed: int


@dataclass(frozen=True)
class GateChange:
    """A gate whose result differs. None stands where a release does not have it."""

    gate: str
    before: str | None
    after: str | None


@displayed
@dataclass(frozen=True)
class ReleaseDiff:
    """How the second release differs from the first."""

    first: str
    second: str
    comparable: bool  # whether a judge would get the same scores on both
    reasons: tuple[str, ...]  # why not
    tables: dict[str, TableChanges]
    ratings: tuple[RatingChanges, ...]
    gates: tuple[GateChange, ...]


def diff_releases(first: Path, second: Path) -> ReleaseDiff:
    old, new = open_release(first), open_release(second)
    tables = {
        name: _changes(_content(name, old.study), _content(name, new.study))
        for name in CONTENT
        if len(old.study.tables[name]) or len(new.study.tables[name])
    }
    ratings = tuple(_rating_changes(old.study, new.study))
    reasons = [reason for name, changes in tables.items() for reason in _reasons(name, changes)]
    if ratings and not reasons:
        reasons.append("the ratings changed, and with them the human baselines")
    before, after = stated_gates(old), stated_gates(new)
    gates = [GateChange(gate, before.get(gate), after.get(gate)) for gate in before | after]
    changed = tuple(change for change in gates if change.before != change.after)
    titles = [f"{one.manifest.name} {one.manifest.version}" for one in (old, new)]
    return ReleaseDiff(titles[0], titles[1], not reasons, tuple(reasons), tables, ratings, changed)


def _content(name: TableName, study: Study) -> pd.DataFrame:
    """By id: what a score on each row depends on."""
    rows = study.tables[name].set_index(CONTENT[name].id)
    hashes = content_hashes(study.spec, study.tables)
    consensus = consensus_columns(study).round(9) if name == "items" else rows[[]]
    pixels = rows.reindex(columns=list(CONTENT[name].images)).astype("str")
    models = rows.reindex(columns=list(MODEL_COLUMNS)).astype("str").fillna("")
    columns = {
        "model": list(map(str, models.to_numpy().tolist())),
        "image": [" ".join(images) for images in pixels.fillna("").to_numpy()],
        "shown": [hashes[name, row] for row in rows.index],
        "split": rows["split"],
        "consensus": list(map(str, consensus.sort_index(axis=1).to_dict("index").values())),
    }
    return pd.DataFrame(columns, index=rows.index)


def _changes(old: pd.DataFrame, new: pd.DataFrame) -> TableChanges:
    shared = old.index.intersection(new.index).sort_values()
    differs = old.loc[shared] != new.loc[shared]
    return TableChanges(
        added=list(new.index.difference(old.index)),
        removed=list(old.index.difference(new.index)),
        image_changed=list(shared[differs["image"]]),
        words_changed=list(shared[differs["shown"] & ~differs["image"]]),
        split_changed=list(shared[differs["split"]]),
        consensus_changed=list(shared[differs["consensus"]]),
        unchanged=int((~differs.any(axis=1)).sum()),
        model_changed=list(shared[differs["model"]]),
    )


def _reasons(table: str, changes: TableChanges) -> list[str]:
    kinds = {
        "added": changes.added,
        "removed": changes.removed,
        "with a new image": changes.image_changed,
        "with other words or questions": changes.words_changed,
        "credited to another model": changes.model_changed,
        "in another split": changes.split_changed,
        "with a new consensus": changes.consensus_changed,
    }
    noun = CONTENT[table].noun
    return [f"{pluralize(len(ids), noun)} {kind}" for kind, ids in kinds.items() if ids]


def _rating_changes(old: Study, new: Study) -> Iterator[RatingChanges]:
    keys = ["question", "pool", "item_id", "shown", "rater"]
    both = _answers(old, keys).merge(_answers(new, keys), "outer", keys, indicator="side")
    for (question, pool), rows in both.groupby(["question", "pool"]):
        sides = rows["side"].value_counts()
        changed = (rows["side"].eq("both") & rows["answer_x"].ne(rows["answer_y"])).sum()
        counts = [int(sides["right_only"]), int(sides["left_only"]), int(changed)]
        if any(counts):
            yield RatingChanges(str(question), str(pool), *counts)


def _answers(study: Study, keys: list[str]) -> pd.DataFrame:
    ratings = study.ratings.assign(answer=study.ratings["value"].astype("str"))
    summaries = [str(row) for row in study.norms[["mean", "sd", "n"]].to_numpy().tolist()]
    norms = study.norms.assign(rater="", answer=summaries)
    return pd.concat([table[[*keys, "answer"]].astype("str") for table in (ratings, norms)])
