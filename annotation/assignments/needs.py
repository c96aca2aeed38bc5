"""Which items may go out in a round, and who has rated each already."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.hashing import seed_from
from venire.annotation.assignments.task_text import form_hash
from venire.specs.base import is_name
from venire.specs.loader import SpecFile
from venire.specs.spec import MAIN_ROUND, Spec, is_simulated
from venire.study.assemble import assemble_study
from venire.study.build_state import record_versions
from venire.study.item_versions import ItemVersion, shown_now
from venire.workspace.pseudonyms import pseudonyms
from venire.workspace.records.annotation import ROUND_SAMPLES, TASKS, RatingTask
from venire.workspace.store import Workspace

Item = Mapping[Any, Any]


@dataclass(frozen=True)
class Needs:
    """The state of one round.

    Attributes:
        items: those that may go out, by id.
        done: by pool and item, who has answered every question on its current version.
        excluded: by pool, the raters whom the spec excludes.
        held_back: how many items may not go out, by reason.
    """

    spec: Spec
    round: str
    pools: list[str]
    items: dict[str, Item]
    versions: dict[str, ItemVersion]
    forms: dict[str, str]
    done: dict[tuple[str, str], set[str]]
    excluded: dict[str, set[str]]
    held_back: dict[str, int]

    @cached_property
    def item_ids(self) -> list[str]:
        return list(self.items)

    def shown(self, pool: str, item_id: str) -> dict[str, str]:
        return self.versions[item_id].shown[self.spec.pools[pool].language]

    def is_current(self, task: RatingTask) -> bool:
        return (
            task.item_id in self.items
            and task.form == self.forms[task.pool]
            and task.shown == self.shown(task.pool, task.item_id)
        )


def round_needs(
    file: SpecFile,
    workspace: Workspace,
    round_name: str,
    pools: Sequence[str] = (),
    sample: int | None = None,
) -> Needs:
    """`sample` limits the round to so many groups, from now on."""
    spec = file.spec
    check_round(round_name)
    pools = _pools(spec, workspace, pools)
    study = assemble_study(file, workspace)
    items, held_back = study.items, Counter(excluded=len(study.spec.exclude.items))
    pending = items["group_id"].isin(items.loc[items["review"].eq("pending"), "group_id"])
    items, held_back["awaiting review"] = items[~pending], int(pending.sum())
    chosen = items["group_id"].isin(_groups(spec, workspace, items, round_name, sample))
    items, held_back["outside this round's sample"] = items[chosen], int((~chosen).sum())

    if items.empty:
        held = ", ".join(f"{count:,} {why}" for why, count in (+held_back).items())
        fix = "Build the items, accept them on the review page, or exclude fewer."
        raise InputError(f"No item can go out to raters{held and f' ({held})'}.", fix=fix)

    people = {alias: who for (_, who), alias in pseudonyms(workspace).items()}
    ratings = study.tables["ratings"]
    ratings = ratings[
        ratings["round"].eq(round_name)
        & ratings["role"].eq("normal")
        & ~ratings["status"].isin(["overwritten", "replaced"])
        & ~ratings["rater"].isin(list(study.spec.exclude.raters))
    ]
    ratings = ratings[shown_now(spec, items, ratings).eq(ratings["shown"])]
    answers = ratings.groupby(["pool", "item_id", "rater"])["question"].nunique()
    done = defaultdict(set)
    for pool, item, alias in answers.index[answers.eq(len(spec.questions))]:
        done[pool, item].add(people.get(alias, alias))
    excluded: dict[str, set[str]] = {pool: set() for pool in spec.pools}
    for (pool, who), alias in pseudonyms(workspace).items():
        if pool in excluded and alias in study.spec.exclude.raters:
            excluded[pool].add(who)
    return Needs(
        spec,
        round_name,
        pools,
        {item["item_id"]: item for item in items.to_dict("records")},
        record_versions(spec, items, workspace),
        {name: form_hash(spec, pool.language) for name, pool in spec.pools.items()},
        done,
        excluded,
        dict(+held_back),
    )


def check_round(name: str) -> None:
    fix = "Choose another name, such as `main` or `pilot`."
    if is_simulated(name):
        raise InputError(f"The round '{name}' is kept for simulated ratings.", fix=fix)
    if not is_name(name):
        raise InputError(f"'{name}' cannot be a round's name.", fix=fix)


def round_notes(spec: Spec, name: str) -> list[str]:
    counts = name in (spec.rounds or (MAIN_ROUND,))
    return (
        [] if counts else [f"The round '{name}' is kept, but counts only once `rounds:` lists it."]
    )


def _pools(spec: Spec, workspace: Workspace, named: Sequence[str]) -> list[str]:
    for name in named:
        if name not in spec.pools:
            raise InputError(f"The spec has no pool '{name}'.", fix=did_you_mean(name, spec.pools))
    known_by_norms = set(workspace.table("norms")["pool"])
    return [pool for pool in spec.pools if (pool in named if named else pool not in known_by_norms)]


def _groups(
    spec: Spec, workspace: Workspace, items: pd.DataFrame, round_name: str, sample: int | None
) -> list[str]:
    groups = sorted(set(items["group_id"]), key=lambda g: seed_from(spec.seed, round_name, g))
    chosen = workspace.record(ROUND_SAMPLES, round_name)
    if sample is None:
        return groups if chosen is None else chosen
    if sample < 1:
        raise InputError(f"The sample cannot be {sample}.", fix="Make it 1 or more.")
    # What has gone out stays in, so a sample can only grow.
    sent = {t.item_id for t in workspace.records(TASKS).values() if t.round == round_name}
    kept = set(items.loc[items["item_id"].isin(sent), "group_id"]).union(chosen or ())
    room = max(sample - len(kept.intersection(groups)), 0)
    chosen = [*sorted(kept), *[group for group in groups if group not in kept][:room]]
    workspace.put_records(ROUND_SAMPLES, {round_name: chosen})
    return chosen
