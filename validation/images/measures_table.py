"""The measures table. Each image and each pair is measured once, and cached in the ledger."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import pandas as pd

from venire._util.errors import CheckError, InputError
from venire._util.parallel import parallel_map
from venire._util.processes import Run, process_pool
from venire.study.study import Study
from venire.tables import make_table
from venire.validation.images import MEASURES_VERSION
from venire.validation.images.match import match_scores
from venire.validation.images.measures import measure_images
from venire.workspace.records.building import MEASURES
from venire.workspace.records.kind import RecordKind
from venire.workspace.store import Workspace

SAVE_EVERY = 250  # the most that a killed command has to measure again
# Threads contend for the GIL on small arrays, but fewer pairs do not pay for starting processes.
WORTH_PROCESSES = 100

Key = tuple[str, str]
Scores = dict[str, Any]


def groups_in(items: pd.DataFrame) -> dict[tuple[str, str], list[str]]:
    """The ids of the variants that belong together, by source and group."""
    members: dict[tuple[str, str], list[str]] = {}
    paired = items.dropna(subset=["variant", "image"])[["source", "group_id", "item_id"]]
    for source, group, item in paired.itertuples(index=False):
        members.setdefault((source, group), []).append(item)
    return members


def pairs_in(items: pd.DataFrame) -> Iterator[tuple[str, str]]:
    for ids in groups_in(items).values():
        yield from combinations(ids, 2)


def with_measures(study: Study, workspace: Workspace) -> Study:
    """The study with its `measures` table filled in."""
    measures = measure_items(study.items, workspace)
    return replace(study, tables={**study.tables, "measures": measures})


def measure_items(items: pd.DataFrame, workspace: Workspace) -> pd.DataFrame:
    """A row for every image and pair. That of a damaged image is empty."""
    items = items.dropna(subset="image")
    images = dict(zip(items["item_id"], items["image"], strict=True))
    # A file's size and time are in its key, so that damage since the last run is noticed.
    keys = [(image, _size_and_mtime(workspace, image)) for image in images.values()]
    pairs = list(pairs_in(items))
    with process_pool(len(pairs) >= WORTH_PROCESSES) as run:
        singles = _cached(workspace, "images", keys, partial(_image_scores, workspace, run))
        doubles = _pair_scores([(images[a], images[b]) for a, b in pairs], workspace, run)
    rows = [{"item_id": item, **scores} for item, scores in zip(images, singles, strict=True)]
    rows += [
        {"item_id": first, "other_id": second, **scores}
        for (first, second), scores in zip(pairs, doubles, strict=True)
    ]
    return make_table("measures", rows)


def pair_scores(pairs: Sequence[tuple[str, str]], workspace: Workspace) -> list[Scores]:
    """The match scores of each two stored images, given by their hashes."""
    with process_pool(len(pairs) >= WORTH_PROCESSES) as run:
        return _pair_scores(pairs, workspace, run)


def _pair_scores(pairs: Sequence[tuple[str, str]], workspace: Workspace, run: Run) -> list[Scores]:
    def measure(key: Key) -> Scores:
        try:
            return dict(run(match_scores, *map(workspace.get, key)))
        except (CheckError, InputError):
            return {}

    keys = [(min(pair), max(pair)) for pair in pairs]
    return _cached(
        workspace, "pairs", keys, lambda new: parallel_map(measure, new, "Measuring pairs")
    )


def cache_pair_scores(pair: tuple[str, str], scores: Scores, workspace: Workspace) -> None:
    """Keep the scores that a build has just found, so that `pair_scores` need not."""
    workspace.put_records(_record_kind("pairs"), {" ".join(sorted(pair)): scores})


def _image_scores(
    workspace: Workspace, run: Run, keys: Sequence[Key]
) -> Generator[Scores, None, None]:
    with closing(measure_images(workspace.get, [image for image, _ in keys], run)) as found:
        for measures in found:
            yield vars(measures) if measures else {}


def _record_kind(what: str) -> RecordKind[Scores]:
    return MEASURES.of(f"{what} {MEASURES_VERSION}")


def _size_and_mtime(workspace: Workspace, image: str) -> str:
    try:
        status = workspace.path(image).stat()
    except FileNotFoundError:
        return ""
    return f"{status.st_size}-{status.st_mtime_ns}"


def _cached(
    workspace: Workspace,
    what: str,
    keys: Sequence[Key],
    measure: Callable[[Sequence[Key]], Generator[Scores, None, None]],
) -> list[Scores]:
    """The scores of each key. Those that the ledger lacks are measured, and saved in chunks."""
    kind = _record_kind(what)
    known = {key: workspace.record(kind, " ".join(key)) or {} for key in keys}
    new = [key for key, scores in known.items() if not scores]
    # Closing waits for the tasks in flight, which must end before its processes do.
    with closing(measure(new)) as results:
        for start in range(0, len(new), SAVE_EVERY):
            found = dict(zip(new[start : start + SAVE_EVERY], results, strict=False))
            workspace.put_records(kind, {" ".join(key): found[key] for key in found if found[key]})
            known |= found
    return [known[key] for key in keys]
