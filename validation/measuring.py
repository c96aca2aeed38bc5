"""The measures table. Each image and each pair is measured once, and remembered."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

import pandas as pd

from venire.core.errors import VenireError
from venire.core.parallel import in_parallel
from venire.core.tables import make_table
from venire.core.workspace import Workspace
from venire.validation.images import MEASURES_VERSION, match_scores, measure_image

Scores = dict[str, Any]


def groups_in(items: pd.DataFrame) -> dict[tuple[str, str], list[str]]:
    """The ids of the variants that belong together, by source and group."""
    members: dict[tuple[str, str], list[str]] = {}
    paired = items.dropna(subset="variant")[["source", "group_id", "item_id"]]
    for source, group, item in paired.itertuples(index=False):
        members.setdefault((source, group), []).append(item)
    return members


def pairs_in(items: pd.DataFrame) -> Iterator[tuple[str, str]]:
    for ids in groups_in(items).values():
        yield from combinations(ids, 2)


def measure_items(items: pd.DataFrame, workspace: Workspace) -> pd.DataFrame:
    """A row for every image and pair. That of a damaged image is empty."""
    images = dict(zip(items["item_id"], items["image"], strict=True))
    # A file's size and time are in its key, so that damage since the last run is noticed.
    keys = [(image, _stamp(workspace, image)) for image in images.values()]
    singles = _remembered(
        workspace, "images", keys, lambda key: asdict(measure_image(workspace.get(key[0])))
    )
    pairs = list(pairs_in(items))
    doubles = pair_scores([(images[first], images[second]) for first, second in pairs], workspace)
    rows = [{"item_id": item, **scores} for item, scores in zip(images, singles, strict=True)]
    rows += [
        {"item_id": first, "other_id": second, **scores}
        for (first, second), scores in zip(pairs, doubles, strict=True)
    ]
    return make_table("measures", rows)


def pair_scores(pairs: Sequence[tuple[str, str]], workspace: Workspace) -> list[Scores]:
    """The match scores of each two stored images, given by their hashes."""
    keys = [(min(pair), max(pair)) for pair in pairs]
    return _remembered(workspace, "pairs", keys, lambda key: match_scores(*map(workspace.get, key)))


def _stamp(workspace: Workspace, image: str) -> str:
    try:
        status = workspace.path(image).stat()
    except FileNotFoundError:
        return ""
    return f"{status.st_size}-{status.st_mtime_ns}"


def _remembered(
    workspace: Workspace,
    what: str,
    keys: Sequence[tuple[str, str]],
    measure: Callable[[tuple[str, str]], Scores],
) -> list[Scores]:
    def attempt(key: tuple[str, str]) -> Scores:
        try:
            return measure(key)
        except VenireError:
            return {}

    kind = f"measured {what} {MEASURES_VERSION}"
    known = {key: workspace.record(kind, " ".join(key)) for key in keys}
    new = [key for key, scores in known.items() if scores is None]
    known.update(zip(new, in_parallel(attempt, new, f"Measuring {what}"), strict=True))
    workspace.remember(kind, {" ".join(key): known[key] for key in new if known[key]})
    return [known[key] for key in keys]
