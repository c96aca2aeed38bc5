"""Concepts whose id has changed in the spec. Each keeps its images, ratings and judgments."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from venire.builders.items.sources import concept_items
from venire.builders.pairs.recipes import wording_of
from venire.specs.loader import SpecFile
from venire.specs.spec import Spec
from venire.study.item_versions import PROMPT
from venire.study.study import Study
from venire.workspace.records.annotation import ROUND_SAMPLES, TASKS
from venire.workspace.records.building import (
    ATTEMPTS,
    BUILT_GROUPS,
    FIRST_IDS,
    FIRST_VARIANTS,
    ITEM_IMAGES,
    SPLITS,
)
from venire.workspace.records.kind import RecordKind
from venire.workspace.records.tables import BASES
from venire.workspace.records.versions import VERSIONS
from venire.workspace.store import ANSWER_TABLES, Workspace

Value = TypeVar("Value")


def pending_renames(file: SpecFile, workspace: Workspace) -> dict[str, str]:
    """By old id, the new one: an unknown concept that asks for the images of one that has gone."""
    if not (pairs := file.spec.pairs):
        return {}
    images, attempts = workspace.records(ITEM_IMAGES), workspace.records(ATTEMPTS)
    ending = f"-{pairs.variants[0]}"
    known = {*attempts, *(item.removesuffix(ending) for item in images if item.endswith(ending))}
    new = [concept for concept in pairs.concepts if concept.id not in known]
    gone = sorted(known - pairs.concepts_by_id.keys())
    if not (new and gone):
        return {}
    wanted = {item.item_id: item.recipe for item in concept_items(file, pairs)}

    by_recipe: dict[object, list[str]] = defaultdict(list)
    for old in gone:
        stored = [images.get(f"{old}-{variant}") for variant in pairs.variants]
        by_recipe[tuple(one and one.recipe for one in stored)].append(old)
        for record in attempts.get(old, [])[-1:]:
            by_recipe[record.recipe].append(old)
    built = {row["item_id"]: row for row in workspace.table("items").to_dict("records")}
    renames: dict[str, str] = {}
    for concept in new:
        found = by_recipe[tuple(wanted[concept.item_id(variant)] for variant in pairs.variants)]
        if not pairs.generator.draws_scenes:
            found = found + by_recipe[wording_of(pairs, concept)]
        prompts = {(PROMPT + language, text) for language, text in concept.prompt.items()}
        # Of several with the same images, the one that was built last with the same prompt.
        fits = {
            old: (old + ending in built, prompts <= set(built.get(old + ending, {}).items()))
            for old in found
            if old not in renames
        }
        if fits:
            renames[max(fits, key=fits.__getitem__)] = concept.id
    return renames


def with_current_ids(base: Study, workspace: Workspace) -> Study:
    """A release, under the ids that its concepts have been given here since."""
    versions = workspace.records(VERSIONS).items()
    now = {(key.rpartition("@")[0], one.image): one.item_id for key, one in versions}
    shown = base.items[["item_id", "image", "group_id", "variant"]].itertuples(index=False)
    items, groups = {}, {}
    for item, image, group, variant in shown:
        if (new := now.get((item, image), item)) != item:
            items[item], groups[group] = new, new.removesuffix(f"-{variant}")
    if not items:
        return base
    tables = {name: _renamed(rows, groups, items) for name, rows in base.tables.items()}
    return replace(base, tables=tables)


def apply_renames(spec: Spec, renames: Mapping[str, str], workspace: Workspace) -> None:
    """Put the new ids wherever the workspace has the old."""
    if not (renames and spec.pairs):
        return
    items = {
        f"{old}-{variant}": f"{new}-{variant}"
        for old, new in renames.items()
        for variant in spec.pairs.variants
    }
    ids = {**renames, **items}
    with workspace.transaction():
        first_ids = workspace.records(FIRST_IDS)
        workspace.put_records(FIRST_IDS, {old: first_ids.get(old, old) for old in renames})
        splits = [RecordKind(name, str) for name in workspace.kind_names() if SPLITS.covers(name)]
        for kind in (FIRST_IDS, FIRST_VARIANTS, *splits):
            _rename_keys(kind, renames, workspace)
        _rename_keys(ATTEMPTS, renames, workspace)
        _rename_keys(ITEM_IMAGES, items, workspace)
        _rename_in_records(renames, items, workspace)
        for name in ("items", *ANSWER_TABLES):
            rows = workspace.table(name)
            if rows["item_id"].isin(list(items)).any():
                workspace.save_table(name, _renamed(rows, renames, items))
        for location, base in workspace.records(BASES).items():
            tables = {
                name: workspace.put(_renamed(rows, renames, items).to_parquet(index=False))
                for name in base.tables.keys() & {"items", "outcomes"}
                for rows in [workspace.frame(base.tables[name])]
            }
            renamed = replace(
                base,
                tables=base.tables | tables,
                exclude=base.exclude | {"items": _with_keys(base.exclude.get("items", {}), ids)},
                rejected=_with_keys(base.rejected, items),
            )
            workspace.put_records(BASES, {location: renamed})


def _rename_in_records(
    groups: Mapping[str, str], items: Mapping[str, str], workspace: Workspace
) -> None:
    """Versions and tasks keep their keys, which have gone out to raters."""
    versions, tasks = workspace.records(VERSIONS).items(), workspace.records(TASKS).items()
    workspace.put_records(
        VERSIONS,
        {k: replace(v, item_id=items[v.item_id]) for k, v in versions if v.item_id in items},
    )
    workspace.put_records(
        TASKS, {k: replace(t, item_id=items[t.item_id]) for k, t in tasks if t.item_id in items}
    )
    samples = workspace.records(ROUND_SAMPLES).items()
    workspace.put_records(ROUND_SAMPLES, {k: [groups.get(g, g) for g in v] for k, v in samples})
    built = _with_keys(workspace.single(BUILT_GROUPS) or {}, items)
    workspace.put_single(BUILT_GROUPS, {item: groups.get(g, g) for item, g in built.items()})


def _rename_keys(kind: RecordKind[Value], ids: Mapping[str, str], workspace: Workspace) -> None:
    records = {key: value for key, value in workspace.records(kind).items() if key in ids}
    workspace.delete_records(kind, records)
    workspace.put_records(kind, _with_keys(records, ids))


def _with_keys(records: Mapping[str, Value], ids: Mapping[str, str]) -> dict[str, Value]:
    return {ids.get(key, key): value for key, value in records.items()}


def _renamed(
    rows: pd.DataFrame, groups: Mapping[str, str], items: Mapping[str, str]
) -> pd.DataFrame:
    by_column = {"item_id": items, "twin_of": items, "group_id": groups, "id": {**groups, **items}}
    return rows.assign(
        **{
            name: rows[name].map(ids).astype("str").fillna(rows[name])
            for name, ids in by_column.items()
            if name in rows
        }
    )
