"""Plans and builds the items: their images, their cost, and the ratings that would go stale."""

import json
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from venire._util.errors import LISTED_PROBLEMS, InputError
from venire._util.parallel import parallel_map
from venire.builders.build_result import BuildResult, Row, TablePlan, first_groups, join_results
from venire.builders.from_base import rows_from_base
from venire.builders.items.build_diff import BuildDiff, diff_build, shown_row
from venire.builders.items.rated import stored_answers
from venire.builders.items.requests import ItemRequest
from venire.builders.items.table_items import table_items
from venire.builders.pairs.builder import coming_images, estimate_cost, generate_pairs
from venire.builders.pairs.cue import with_cues
from venire.builders.pairs.review_status import failed_attempts, review_status_of
from venire.inference.chat_client import ChatClient
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.specs.spec import Spec
from venire.study.build_state import last_built_versions
from venire.study.item_versions import shown_now
from venire.tables import Outcome
from venire.workspace.records.building import ITEM_IMAGES, StoredImage
from venire.workspace.records.tables import last_stored
from venire.workspace.store import Workspace


def build_items(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    # First, so that nothing is paid for while a table has a faulty row.
    tabled = _from_tables(file, workspace, limit)
    return join_results("items", tabled, _with_images(file, workspace, limit, cluster))


def _from_tables(file: SpecFile, workspace: Workspace, limit: int | None) -> BuildResult:
    tabled, before = table_items(file, workspace, store_images=True), _recipes(workspace)
    new = [row for row in tabled.rows if row["item_id"] not in before]
    groups = first_groups((row["group_id"] for row in new), limit)
    waiting = {row["item_id"] for row in new if row["group_id"] not in groups}
    rows = [row for row in tabled.rows if row["item_id"] not in waiting]
    cached = sum(before.get(row["item_id"]) == row["recipe"] for row in rows)
    return BuildResult(
        rows=rows,
        made=len(rows) - cached,
        cached=cached,
        outcomes=tuple(Outcome("build", item, "not_built") for item in sorted(waiting)),
        groups={row["item_id"]: row["group_id"] for row in tabled.rows},
        notes=tuple(tabled.notes),
    )


def _recipes(workspace: Workspace) -> dict[str, str]:
    """By item id, as last built. A build restores a damaged table, so that counts as none."""
    items = last_stored(workspace, "items")
    return {} if items is None else dict(zip(items["item_id"], items["recipe"], strict=True))


def _with_images(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    diff = diff_build(file, workspace)
    made, unreadable, notes = _make_free(diff.to_make, workspace, limit)
    generated, result = generate_pairs(file, diff.concepts_to_generate(), workspace, limit, cluster)
    made |= generated
    images = diff.kept | made
    before = {item: stored.image for item, stored in workspace.records(ITEM_IMAGES).items()}
    new = [item for item, stored in made.items() if stored.image != before.get(item)]
    workspace.put_records(ITEM_IMAGES, images)

    reviews, rejected = review_status_of(file.spec, images)
    in_base = [Outcome("build", item, "rejected", "In the base.") for item in diff.rejected]
    failed = {one.id: one for one in (*unreadable, *result.outcomes, *rejected, *in_base)}
    rows, outcomes = [], list(failed_attempts(file.spec, images, workspace))
    for item in diff.requests:
        if item.item_id in images and item.item_id not in failed:
            rows.append(_row(item, images[item.item_id], reviews.get(item.item_id)))
        else:
            outcomes.append(failed.get(item.item_id, Outcome("build", item.item_id, "not_built")))
    if (pairs := file.spec.pairs) and pairs.cue_check:
        with ChatClient(pairs.cue_check, workspace, file.folder) as checker:
            rows, stopped = with_cues(rows, pairs, checker)
        checks = BuildResult(stopped=stopped).with_spending(checker)
        result = join_results("items", checks, result)
    return replace(
        result,
        rows=rows,
        made=len(new),
        cached=len(images) - len(new),
        outcomes=(*outcomes, *(Outcome("held", item, "held") for item in diff.held)),
        groups={item.item_id: item.group_id for item in diff.requests},
        held=tuple(diff.held),
        notes=(*notes, *diff.notes, *result.notes),
    )


def _make_free(
    requests: list[ItemRequest], workspace: Workspace, limit: int | None
) -> tuple[dict[str, StoredImage], list[Outcome], list[str]]:
    """Store files and scenes. Returns the images, and outcomes and notes for unreadable files."""

    def make(item: ItemRequest) -> StoredImage | InputError:
        assert item.make
        try:
            return StoredImage(item.recipe, workspace.put(item.make()))
        except InputError as error:
            if item.concept:
                raise
            return InputError(error.what, error.where, error.fix)  # its traceback holds the file

    groups = first_groups((item.group_id for item in requests if item.make), limit)
    work = [item for item in requests if item.make and item.group_id in groups]
    images, unreadable, notes = {}, [], []
    for item, result in zip(work, parallel_map(make, work, "Making images"), strict=True):
        if isinstance(result, StoredImage):
            images[item.item_id] = result
        else:
            # An outcome is released, so only the note gives the path.
            unreadable.append(Outcome("build", item.item_id, "unreadable", result.what))
            notes.append(f"Cannot use {result.where}. {result.fix or ''}".strip())
    return images, unreadable, notes[:LISTED_PROBLEMS]


def _row(item: ItemRequest, stored: StoredImage, review: str | None) -> Row:
    return shown_row(item, stored.image) | {
        "group_id": item.group_id,
        "variant": item.variant,
        "category": item.category,
        "source": item.source,
        "split": item.split,
        "twin_of": item.twin_of,
        "edited": stored.edited,
        "review": review,
        "recipe": stored.recipe,
        "provenance": json.dumps(stored.provenance, sort_keys=True, ensure_ascii=False),
    }


def plan_items(file: SpecFile, workspace: Workspace) -> TablePlan:
    spec, diff = file.spec, diff_build(file, workspace)
    answers = _live_answers(workspace)
    tabled, recipes = table_items(file, workspace, store_images=False), _recipes(workspace)
    unchanged = sum(recipes.get(row["item_id"]) == row["recipe"] for row in tabled.rows)
    defined = {*(item.item_id for item in diff.requests), *(row["item_id"] for row in tabled.rows)}
    from_base = rows_from_base(spec, "items", defined, workspace)
    checks = workspace.table("items").query("source == 'probe-check'").to_dict("records")
    others = list({row["item_id"]: row for row in (*from_base, *checks, *tabled.rows)}.values())
    before = {item: stored.image for item, stored in workspace.records(ITEM_IMAGES).items()}
    coming = {item: stored.image for item, stored in diff.kept.items()}
    coming |= coming_images(file, diff.concepts_to_generate(), workspace)
    changing = {item.item_id for item in diff.to_make if item.make} | coming.keys()
    stale, if_replaced = (
        _going_stale(spec, [*_future(diff, coming | redrawn), *others], answers)
        for redrawn in ({}, dict.fromkeys(diff.held, ""))
    )
    return TablePlan(
        total=len(diff.requests) + len(from_base) + len(tabled.rows),
        cached=len(diff.kept) + len(from_base) + unchanged,
        to_make=len(diff.to_make) + len(tabled.rows) - unchanged,
        cost=estimate_cost(file, diff.concepts_to_generate(), workspace),
        notes=(*tabled.notes, *diff.notes),
        stale=stale,
        held=tuple(diff.held),
        stale_if_replaced=if_replaced - stale,
        changing=tuple(i for i in sorted(changing & before.keys()) if coming.get(i) != before[i]),
    )


def _live_answers(workspace: Workspace) -> pd.DataFrame:
    """The answers that belong to the items as they were last built."""
    built = {
        shown
        for version in last_built_versions(workspace)
        for hashes in version.shown.values()
        for shown in hashes.values()
    }
    answers = stored_answers(workspace)
    return answers[answers["status"].eq("ok") & answers["shown"].isin(built)]


def _going_stale(spec: Spec, future: list[Row], answers: pd.DataFrame) -> int:
    if answers.empty:
        return 0
    now = shown_now(spec, pd.DataFrame(future), answers)
    return int(answers.loc[now != answers["shown"], "n"].sum())


def _future(diff: BuildDiff, images: Mapping[str, str]) -> list[Row]:
    """What raters would see after the build. An image that is yet to be made has no hash."""
    return [shown_row(item, images.get(item.item_id, "")) for item in diff.requests]
