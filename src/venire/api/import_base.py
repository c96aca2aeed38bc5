"""Start a workspace from a release, so that nothing in it is bought or rated again."""

import json

import pandas as pd

from venire._util.errors import CheckError, InputError
from venire._util.text import abbreviate_list
from venire.builders.pairs.recipes import recipe_of
from venire.builders.splits import keep_splits
from venire.publish.manifest import FRESH_COPY
from venire.publish.reader import copy_images, open_release
from venire.publish.remote import locate
from venire.specs.loader import SpecFile
from venire.study.build_state import mark_versions_built
from venire.study.item_versions import PROMPT
from venire.study.rating_status import FROM_IMPORT
from venire.study.study import Study
from venire.tables import CONTENT, SCHEMAS, TableName
from venire.tables.items import RATING_KEY
from venire.validation.gates.tables import schema
from venire.workspace.pseudonyms import assign_pseudonyms, pseudonyms
from venire.workspace.records.building import ITEM_IMAGES, StoredImage
from venire.workspace.records.tables import BASES, BaseRelease
from venire.workspace.store import Workspace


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
        rejected=_rejected(base),
    )
    with workspace.transaction():
        _import_raters(base, workspace, file.where("base"))
        _import_answers(base, workspace)
        known = workspace.records(ITEM_IMAGES)
        items = (item for item in base.items.to_dict("records") if item["item_id"] not in known)
        images = {
            item["item_id"]: StoredImage(
                item["recipe"], item["image"], item["edited"], json.loads(item["provenance"])
            )
            for item in items
        }
        workspace.put_records(ITEM_IMAGES, images)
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


def _import_raters(base: Study, workspace: Workspace, where: str) -> None:
    """Take over the base's pseudonyms. One that both have needs an answer in common as proof."""
    theirs, taken = base.tables["ratings"], set(pseudonyms(workspace).values())
    theirs = theirs[~theirs["simulated"]]
    same = set(theirs.merge(workspace.table("ratings"), on=[*RATING_KEY, "value"])["rater"])
    if others := sorted((set(theirs["rater"]) & taken) - same):
        raise InputError(
            f"The base's raters {abbreviate_list(others)} are other people in this workspace.",
            where=where,
            fix="Start from the base in a new folder, then import your own ratings there.",
        )
    people = theirs.loc[~theirs["rater"].isin(taken), ["pool", "rater"]].drop_duplicates()
    # Whoever withdrew has no ratings in the base, and no new rater may get their pseudonym.
    gone = [(name.rpartition("-")[0], name) for name in base.spec.exclude.withdrawn.keys() - taken]
    assign_pseudonyms(workspace, [*people.itertuples(index=False, name=None), *gone])


def _import_answers(base: Study, workspace: Workspace) -> None:
    """Add what the workspace lacks. Where both have an answer, its own is the newer."""
    for name in ("ratings", "norms", "judgments"):
        theirs, ours = base.tables[name], workspace.table(name)
        if "status" in theirs:
            status = theirs["status"]
            theirs = theirs.assign(status=status.where(status.isin(FROM_IMPORT), "ok"))
        keys = ["judge"] if name == "judgments" else [key for key in RATING_KEY if key in theirs]
        known = pd.MultiIndex.from_frame(theirs[keys]).isin(pd.MultiIndex.from_frame(ours[keys]))
        if not known.all():
            workspace.save_table(name, pd.concat([ours, theirs[~known]], ignore_index=True))
    theirs, ours = base.tables["outcomes"], workspace.table("outcomes")
    new = theirs[theirs["stage"].eq("annotate") & ~theirs["id"].isin(ours["id"])]
    workspace.save_table("outcomes", pd.concat([ours, new], ignore_index=True))
