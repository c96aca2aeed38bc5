"""Merges generated images. Where both copies drew one, the one that raters saw stays."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from venire._util.text import abbreviate_list
from venire.merge.calls import first_key, second_key
from venire.merge.state import MergeState
from venire.study.build_state import known_versions
from venire.tables import CONTENT
from venire.workspace.call_ledger import CallLedger
from venire.workspace.records.annotation import TASKS
from venire.workspace.records.building import (
    ATTEMPTS,
    FIRST_VARIANTS,
    ITEM_IMAGES,
    PHOTO_PROBES,
    AttemptRecord,
)
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class _GeneratedImages:
    """The images that one copy has for a concept or a probe."""

    recipe: str
    images: frozenset[str]
    settled: bool


def image_uses(workspace: Workspace) -> Counter[str]:
    """By image, how many real answers and tasks it has."""
    tasks = workspace.records(TASKS).values()
    shown = Counter(one for task in tasks for one in task.shown.values())
    for name in ("ratings", "norms"):
        answers = workspace.table(name)
        shown.update(answers.loc[~answers["simulated"], "shown"].tolist())
    images = {
        one: version.image
        for version in known_versions(workspace).values()
        for hashes in version.shown.values()
        for one in hashes.values()
    }
    uses = Counter[str]()
    for one in shown.keys() & images.keys():
        uses[images[one]] += shown[one]
    return uses


def choose_images(state: MergeState, our_uses: Counter[str]) -> set[str]:
    """Take their images where we have none, or theirs are to stay. Returns those concepts.

    Args:
        our_uses: `image_uses` from before their answers and tasks came in.
    """
    new_uses = image_uses(state.ours) - our_uses
    items = _items_by_concept(state)
    ours, theirs = _generated_images(state.ours, items), _generated_images(state.theirs, items)
    chosen, disputed = theirs.keys() - ours.keys(), set[tuple[str, str]]()
    for key in ours.keys() & theirs.keys():
        here, there = ours[key], theirs[key]
        # Of two wordings the build takes the spec's, from the attempts of either copy.
        if here.recipe != there.recipe or here.images == there.images:
            continue
        in_use = not our_uses.keys().isdisjoint(here.images - there.images)
        if not new_uses.keys().isdisjoint(there.images - here.images):
            (disputed if in_use else chosen).add(key)
        elif not in_use and there.settled > here.settled:
            chosen.add(key)
    _check_shared_ids(state)
    if disputed:
        names = abbreviate_list(sorted(name for _, name in disputed), 20)
        what = f"Each copy has its own images of {names}, and both have gone to raters."
        fix = (
            "Pass --prefer ours or --prefer theirs. Ratings of the other images are kept as stale."
        )
        chosen |= disputed if state.dispute(what, fix) == "theirs" else set()

    concepts = {name for kind, name in chosen if kind == "concept"}
    images, probes = state.theirs.records(ITEM_IMAGES), state.theirs.records(PHOTO_PROBES)
    taken = {item for concept in concepts for item in items[concept]} & images.keys()
    state.ours.put_records(ITEM_IMAGES, {item: images[item] for item in taken})
    state.ours.put_records(PHOTO_PROBES, {n: probes[n] for kind, n in chosen if kind == "probe"})
    firsts = state.theirs.records(FIRST_VARIANTS)
    state.ours.put_records(
        FIRST_VARIANTS, {name: firsts[name] for name in concepts & firsts.keys()}
    )
    return concepts


def _check_shared_ids(state: MergeState) -> None:
    """Each copy may have given the next free id to a concept of its own."""
    ours, theirs = (
        {
            name: {one.recipe for one in found}
            for name, found in side.records(ATTEMPTS).items()
            if found
        }
        for side in (state.ours, state.theirs)
    )
    if apart := sorted(
        name for name in ours.keys() & theirs.keys() if ours[name].isdisjoint(theirs[name])
    ):
        state.dispute(
            f"Each copy has drawn {abbreviate_list(apart, 20)} from other words.",
            "For two concepts, give one another id in its spec and build, which costs nothing. "
            "For two wordings of one, pass --prefer ours: your spec's wording counts.",
        )


def _items_by_concept(state: MergeState) -> dict[str, list[str]]:
    pairs = (file.spec.pairs for file in (state.their_file, state.file))
    return {
        concept.id: [concept.item_id(variant) for variant in one.variants]
        for one in pairs
        if one
        for concept in one.concepts
    }


def _generated_images(
    workspace: Workspace, items: Mapping[str, Sequence[str]]
) -> dict[tuple[str, str], _GeneratedImages]:
    images, found = workspace.records(ITEM_IMAGES), {}
    for concept, ids in items.items():
        if stored := [images[item] for item in ids if item in images]:
            hashes = frozenset(one.image for one in stored)
            settled = all(one.settled for one in stored)
            found["concept", concept] = _GeneratedImages(stored[0].recipe, hashes, settled)
    for name, probe in workspace.records(PHOTO_PROBES).items():
        hashes = frozenset(probe.row[c] for c in CONTENT["probes"].images if c in probe.row)
        found["probe", name] = _GeneratedImages(probe.recipe, hashes, bool(probe.row))
    return found


def call_keys(workspace: Workspace, concepts: Iterable[str]) -> set[str]:
    attempts = workspace.records(ATTEMPTS)
    return {
        key for name in concepts for one in attempts.get(name, []) for key in one.calls.values()
    }


def merge_attempts(
    state: MergeState, their_concepts: set[str], our_replies: Mapping[str, str]
) -> None:
    """Join each concept's attempts, with those of the copy whose images stay in front.

    Args:
        our_replies: By call key, from before their calls came in.
    """
    in_use = CallLedger(state.ours, None).reply_files()
    their_replies = CallLedger(state.theirs, None).reply_files()
    ours, theirs = state.ours.records(ATTEMPTS), state.theirs.records(ATTEMPTS)
    for concept, records in theirs.items():
        here = [_with_keys(one, our_replies, in_use) for one in ours.get(concept, [])]
        there = [_with_keys(one, their_replies, in_use) for one in records]
        ours[concept] = _joined(there, here) if concept in their_concepts else _joined(here, there)
    state.ours.put_records(ATTEMPTS, ours)


def _with_keys(
    attempt: AttemptRecord, own: Mapping[str, str], in_use: Mapping[str, str]
) -> AttemptRecord:
    """With the keys under which its replies are stored now."""

    def moved(key: str) -> str:
        if key not in own:
            return key
        return first_key(key) if in_use[first_key(key)] == own[key] else second_key(key, own[key])

    return replace(attempt, calls={name: moved(key) for name, key in attempt.calls.items()})


def _joined(first: list[AttemptRecord], second: list[AttemptRecord]) -> list[AttemptRecord]:
    joined, unpaired = list(first), list(range(len(first)))
    for attempt in second:
        same = next((at for at in unpaired if _identity(first[at]) == _identity(attempt)), None)
        if same is None:
            number = 1 + sum(one.recipe == attempt.recipe for one in joined)
            joined.append(replace(attempt, number=number))
        else:
            unpaired.remove(same)
            # An image that either copy still has is there again.
            pruned = {
                image: view for image, view in first[same].pruned.items() if image in attempt.pruned
            }
            joined[same] = replace(first[same], pruned=pruned)
    return joined


def _identity(attempt: AttemptRecord) -> tuple[object, ...]:
    return attempt.recipe, attempt.draw, attempt.base, attempt.images
