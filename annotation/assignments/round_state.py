"""The state of a round: which items may go out, and who has rated each already."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.hashing import seed_from
from venire.annotation.assignments.rater_slots import listed_members
from venire.annotation.assignments.renames import apply_corrected_ids
from venire.annotation.assignments.task_text import form_hash, question_texts
from venire.specs.base import is_name
from venire.specs.loader import SpecFile
from venire.specs.spec import MAIN_ROUND, Spec, is_simulated
from venire.study.assemble import assemble_study
from venire.study.build_state import record_versions
from venire.study.item_parts import ItemPart, item_parts, only_images
from venire.study.item_versions import ItemVersion, shown_now
from venire.workspace.erased import ErasedIds
from venire.workspace.pseudonyms import Person, people_by_pseudonym, pseudonyms
from venire.workspace.records.annotation import ROUND_SAMPLES, TASKS, RatingTask
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class RoundState:
    """The state of one round.

    Attributes:
        pools: Those that get tasks now.
        items: The rows of those that may go out, by id.
        forms: By pool, the hash of the questions and answers on offer.
        done: By pool and item, who has answered every required question on its current version.
        orders: By pool, item and order, how many of those people saw a comparison so.
        only_images: Whether every item of the study is one image and nothing else.
        excluded: The raters whom the spec excludes, each with their pool.
        held_back: How many items may not go out, by reason.
    """

    spec: Spec
    round: str
    pools: list[str]
    items: dict[str, Mapping[Any, Any]]
    versions: dict[str, ItemVersion]
    forms: dict[str, str]
    done: dict[tuple[str, str], set[str]]
    excluded: set[Person]
    held_back: dict[str, int]
    orders: Counter[tuple[str, str, str]]
    only_images: bool

    @cached_property
    def item_ids(self) -> list[str]:
        return list(self.items)

    def group(self, item_id: str) -> str:
        return str(self.items[item_id]["group_id"])

    def variant(self, item_id: str) -> str:
        return str(self.items[item_id]["variant"])

    def language(self, pool: str) -> str:
        return self.spec.pools[pool].language

    def shown(self, pool: str, item_id: str) -> dict[str, str]:
        return self.versions[item_id].shown[self.language(pool)]

    def parts(self, task: RatingTask) -> list[ItemPart]:
        """The input and the outputs that a task shows, in its order."""
        return item_parts(self.items[task.item_id], task.order)

    def images(self, tasks: Iterable[RatingTask]) -> set[str]:
        """The hashes of the images that these tasks show."""
        return {part.image for task in tasks for part in self.parts(task) if part.image}

    def texts(self, task: RatingTask) -> dict[str, str]:
        """What a task asks, by question. Raises an InputError if its language lacks a text."""
        return question_texts(self.spec, task, self.items[task.item_id])

    def is_current(self, task: RatingTask) -> bool:
        """Whether a task still shows a wanted item, and as it is now."""
        return (
            task.item_id in self.items
            and task.form == self.forms[task.pool]
            and task.shown == self.shown(task.pool, task.item_id)
        )


def round_state(
    file: SpecFile,
    workspace: Workspace,
    round_name: str,
    pools: str | Sequence[str],
    sample: int | None,
) -> RoundState:
    """No `pools` means all without norms. `sample` limits the round to so many groups for good."""
    spec = file.spec
    check_round(round_name)
    pools = pools_to_rate(spec, workspace, pools)
    apply_corrected_ids(spec, workspace)
    study = assemble_study(file, workspace)
    items, held_back = study.items, Counter(excluded=len(study.spec.exclude.items))
    pending = items["group_id"].isin(items.loc[items["review"].eq("pending"), "group_id"])
    items, held_back["awaiting review"] = items[~pending], int(pending.sum())
    chosen = items["group_id"].isin(_sampled_groups(spec, workspace, items, round_name, sample))
    items, held_back["outside this round's sample"] = items[chosen], int((~chosen).sum())

    if items.empty:
        held = ", ".join(f"{count:,} {why}" for why, count in (+held_back).items())
        fix = "Build the items, accept them on the review page, or exclude fewer."
        raise InputError(f"No item can go out to raters{held and f' ({held})'}.", fix=fix)

    aliases = pseudonyms(workspace)
    people = {alias: who for alias, (_, who) in people_by_pseudonym(workspace).items()}
    ratings = study.tables["ratings"]
    ratings = ratings[
        ratings["round"].eq(round_name)
        & ratings["role"].eq("normal")
        & ratings["question"].isin(list(spec.required_questions))
        & ~ratings["status"].isin(["overwritten", "replaced"])
        & ~ratings["rater"].isin(list(study.spec.exclude.raters))
    ]
    ratings = ratings[shown_now(spec, items, ratings).eq(ratings["shown"])]
    answers = ratings.groupby(["pool", "item_id", "rater"])["question"].nunique()
    done = defaultdict(set)
    for pool, item, alias in answers.index[answers.eq(len(spec.required_questions))]:
        done[pool, item].add(people.get(alias, alias))
    sided = (
        ratings.reindex(columns=["pool", "item_id", "order", "rater"]).dropna().drop_duplicates()
    )
    orders = Counter(zip(sided["pool"], sided["item_id"], sided["order"], strict=True))
    plain = only_images(study.items)
    excluded = {person for person, alias in aliases.items() if alias in study.spec.exclude.raters}
    erased = ErasedIds(workspace)
    excluded |= {member for member in listed_members(spec) if erased(*member)}
    versions = record_versions(spec, items, workspace)
    spec.check_workload(len(items))
    return RoundState(
        spec,
        round_name,
        pools,
        {item["item_id"]: item for item in items.to_dict("records")},
        versions,
        {name: form_hash(spec, pool.language, plain) for name, pool in spec.pools.items()},
        done,
        excluded,
        dict(+held_back),
        orders,
        plain,
    )


def check_round(name: str) -> None:
    fix = "Choose another name, such as `main` or `pilot`."
    if is_simulated(name):
        raise InputError(f"The round '{name}' is kept for simulated ratings.", fix=fix)
    if not is_name(name):
        raise InputError(f"'{name}' cannot be a round's name.", fix=fix)


def round_notes(spec: Spec, name: str) -> list[str]:
    note = f"The round '{name}' is kept, but counts only once `rounds:` lists it."
    return [] if name in (spec.rounds or (MAIN_ROUND,)) else [note]


def pools_to_rate(spec: Spec, workspace: Workspace, pools: str | Sequence[str]) -> list[str]:
    named = [pools] if isinstance(pools, str) else pools
    for name in named:
        if name not in spec.pools:
            raise InputError(f"The spec has no pool '{name}'.", fix=did_you_mean(name, spec.pools))
    known_by_norms = set(workspace.table("norms")["pool"])
    return [pool for pool in spec.pools if (pool in named if named else pool not in known_by_norms)]


def _sampled_groups(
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
