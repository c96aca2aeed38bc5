"""Start a workspace from a release, so that nothing in it is bought or rated again."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from venire._util.errors import CheckError, InputError
from venire._util.hashing import KEYED_PSEUDONYM
from venire._util.text import abbreviate_list
from venire.annotation.importing.duplicate_raters import repeated_raters
from venire.api.tables import as_records
from venire.builders.pairs.recipes import recipe_of
from venire.builders.pairs.renames import with_current_ids
from venire.builders.splits import keep_splits
from venire.merge.answers import JoinedTable, join_table
from venire.merge.identity import same_people
from venire.publish.manifest import FRESH_COPY
from venire.publish.reader import copy_images, open_release
from venire.publish.remote import locate
from venire.specs.loader import SpecFile
from venire.study.assemble import with_opaque_sources
from venire.study.build_state import mark_versions_built
from venire.study.comments import comments_as_ratings
from venire.study.item_versions import PROMPT
from venire.study.rating_status import FROM_IMPORT
from venire.study.study import Study
from venire.tables import CONTENT, SCHEMAS, TableName
from venire.tables.items import RATING_KEY
from venire.validation.gates.tables import schema
from venire.workspace.pseudonyms import pseudonyms, save_pseudonyms
from venire.workspace.records.annotation import OTHER_PSEUDONYMS
from venire.workspace.records.building import (
    ITEM_IMAGES,
    PHOTO_PROBES,
    PhotoProbeRecord,
    StoredImage,
)
from venire.workspace.records.tables import BASES, BaseRelease
from venire.workspace.store import ANSWER_TABLES, Workspace


def import_base(file: SpecFile, workspace: Workspace) -> None:
    """Take in the spec's base, unless that has been done."""
    name = file.spec.base
    if name is None or name in workspace.records(BASES):
        return
    release = open_release(locate(name, file.folder))
    base = release.study
    if (gate := schema(base)).blocks:
        raise CheckError(gate.summary, name, FRESH_COPY)
    copy_images(release, workspace)
    base = with_current_ids(base, workspace)
    title = f"{base.spec.name} {base.spec.version}"
    record = BaseRelease(
        title=title if (file.folder / name).exists() else f"{title} ({name.partition('@')[0]})",
        tables={
            table: workspace.put(_own_columns(table, base).to_parquet(index=False))
            for table in (*CONTENT, "outcomes")
        },
        exclude=base.spec.exclude.model_dump(),
        sources=base.spec.public()["images"],
        ratings=base.spec.public()["ratings"],
        item_tables=base.spec.public().get("items", []),
        rejected=_rejected(base),
        described={name: pool.description for name, pool in base.spec.pools.items()},
        written=(base.spec.public()["triplets"] or {}).get("written"),
    )
    with workspace.transaction():
        renamed = _import_raters(base, file, workspace)
        _import_answers(base, renamed, workspace)
        by_rater = {
            key: {renamed.get(name, name): why for name, why in record.exclude[key].items()}
            for key in ("raters", "withdrawn")
        }
        record = replace(record, exclude=record.exclude | by_rater)
        known = workspace.records(ITEM_IMAGES)
        drawn = base.items.dropna(subset="image").to_dict("records")
        items = (item for item in drawn if item["item_id"] not in known)
        images = {
            item["item_id"]: StoredImage(
                item["recipe"], item["image"], item["edited"], json.loads(item["provenance"])
            )
            for item in items
        }
        workspace.put_records(ITEM_IMAGES, images)
        _import_photo_probes(base, file, workspace)
        mark_versions_built(base.spec, base.items, workspace)
        for table in CONTENT:
            splits = dict(base.tables[table][["group_id", "split"]].to_numpy())
            keep_splits(file.spec, splits, workspace)
        workspace.put_records(BASES, {name: record})


def _own_columns(name: TableName, base: Study) -> pd.DataFrame:
    """Without the consensus, which the next release computes afresh."""
    table = base.tables[name]
    if name != "items":
        return table
    return table[[c for c in table.columns if c in SCHEMAS[name].columns or c.startswith(PROMPT)]]


def _import_photo_probes(base: Study, file: SpecFile, workspace: Workspace) -> None:
    """A release of venire 0.1.0 does not say from which recipe a probe was made."""
    photos, known = file.spec.probes and file.spec.probes.photos, workspace.records(PHOTO_PROBES)
    redo = {edit.id: edit.redo for edit in photos.edits} if photos else {}
    records = {}
    for row in as_records(base.tables["probes"].drop(columns="split")):
        if (recipe := row.pop("recipe", None)) and (name := row["probe_id"]) not in known:
            records[name] = PhotoProbeRecord(row, [], recipe, redo.get(name, 0))
    workspace.put_records(PHOTO_PROBES, records)


def _rejected(base: Study) -> dict[str, str]:
    """By item id, the recipe of each generated image that the base's review rejected."""
    pairs, outcomes = base.spec.pairs, base.tables["outcomes"]
    if not pairs or pairs.generator.draws_scenes:
        return {}
    rejected = set(outcomes.loc[outcomes["outcome"].eq("rejected"), "id"])
    return {
        item: recipe_of(base.spec, concept)
        for concept in pairs.concepts
        for item in map(concept.item_id, pairs.variants)
        if item in rejected
    }


def _import_raters(base: Study, file: SpecFile, workspace: Workspace) -> dict[str, str]:
    """Take over the base's pseudonyms. Returns those that a merge has given another name here."""
    others, taken = workspace.records(OTHER_PSEUDONYMS), set(pseudonyms(workspace).values())
    ours, theirs = workspace.table("ratings"), base.tables["ratings"]
    theirs = theirs[~theirs["simulated"]]
    # Whoever withdrew has no ratings in the base, and still keeps their pseudonym.
    pools = {name: name.rpartition("-")[0] for name in base.spec.exclude.withdrawn}
    pools |= dict(zip(theirs["rater"], theirs["pool"], strict=True))
    counters = {name for name in pools.keys() & taken if not KEYED_PSEUDONYM.fullmatch(name)}
    own_release = (file.folder / "releases" / f"{base.spec.name}-{base.spec.version}").is_dir()
    own_release &= len(theirs.merge(ours, on=[*RATING_KEY, "value"])) >= len(theirs)
    fix = "Bring in the study that made the base with `venire merge`, which knows who they are."
    if unproven := sorted(counters - same_people(ours, theirs, counters, own_release)):
        raise InputError(
            f"The base's raters {abbreviate_list(unproven)} may be other people in this workspace: "
            "their answers do not show them to be the same.",
            where=file.where("base"),
            fix=f"{fix} Or start from the base in a new folder, and import your own ratings there.",
        )
    new = {name: pool for name, pool in pools.items() if name not in taken and name not in others}
    only_ours = ours[~ours["rater"].isin(list(pools)) & ~ours["simulated"]]
    if twice := repeated_raters(theirs[theirs["rater"].isin(list(new))], only_ours):
        what = f"The base's raters {abbreviate_list(twice)} would count twice"
        raise InputError(f"{what}: others here gave their very answers.", file.where("base"), fix)
    save_pseudonyms(workspace, {(pool, name): name for name, pool in new.items()})
    return {name: others[name] for name in pools.keys() & others.keys()}


def _import_answers(base: Study, renamed: Mapping[str, str], workspace: Workspace) -> None:
    """Add what the workspace lacks. Where both have an answer, its own counts."""
    for name in ANSWER_TABLES:
        theirs, ours = base.tables[name], workspace.table(name)
        if name == "ratings" and len(comments := base.tables["comments"]):
            theirs = pd.concat([theirs, comments_as_ratings(comments)], ignore_index=True)
        if "status" in theirs:
            # Only with its item could it be found stale again.
            gone = theirs["status"].eq("stale") & ~theirs["item_id"].isin(base.items["item_id"])
            kept = theirs["status"].isin(FROM_IMPORT) | gone
            theirs = theirs.assign(status=theirs["status"].where(kept, "ok"))
        if "rater" in theirs:
            theirs = theirs.assign(rater=theirs["rater"].replace(dict(renamed)))
        joined = join_table(name, ours, theirs, "ours")
        if name == "judgments" and len(joined.disputed):
            joined = join_table(name, _without_short_runs(ours, joined), theirs, "ours")
        if joined.rows is not ours:
            workspace.save_table(name, joined.rows)
    theirs, ours = base.tables["outcomes"], workspace.table("outcomes")
    known = [*ours["id"], *with_opaque_sources(ours, workspace)["id"]]
    new = theirs[theirs["stage"].eq("annotate") & ~theirs["id"].isin(known)]
    workspace.save_table("outcomes", pd.concat([ours, new], ignore_index=True))


def _without_short_runs(ours: pd.DataFrame, joined: JoinedTable) -> pd.DataFrame:
    """Our judgments, less those of a short run in another set-up, which would mix with the base's.

    Their replies stay in the call cache.
    """
    sizes = Counter(joined.rows["judge"])
    disputed = Counter(joined.disputed["judge"])
    own = Counter(ours["judge"])
    short = [judge for judge, count in disputed.items() if count == own[judge] < sizes[judge]]
    return ours[~ours["judge"].isin(short)].reset_index(drop=True)
