"""What a study takes over from the release that its spec names as `base`."""

import pandas as pd

from venire.specs.hub import RatingSource
from venire.specs.images import ImageSource
from venire.specs.items import ItemTable
from venire.specs.spec import Exclusions, Spec
from venire.tables import TableName, checked, make_table
from venire.workspace.records.tables import BASES, BaseRelease
from venire.workspace.store import Workspace


def base_release_of(spec: Spec, workspace: Workspace) -> BaseRelease:
    """An empty one if the spec has no base, or it has not been imported yet."""
    return (workspace.record(BASES, spec.base) if spec.base else None) or BaseRelease()


def base_table(spec: Spec, name: TableName, workspace: Workspace) -> pd.DataFrame:
    """One of the base's tables, or an empty one."""
    file_hash = base_release_of(spec, workspace).tables.get(name)
    return checked(name, workspace.frame(file_hash)) if file_hash else make_table(name, [])


def spec_with_base(spec: Spec, workspace: Workspace) -> Spec:
    """The spec with the base's title, credits and exclusions, and not its location."""
    base = base_release_of(spec, workspace)
    own = {source.name for source in spec.images}
    sources = [ImageSource.model_validate(source) for source in base.sources]
    kept = Exclusions.model_validate(base.exclude)
    # `replace` lets an item back in. Its id is its group's and its variant's.
    items = {
        item: why
        for item, why in kept.items.items()
        if not {item, item.rpartition("-")[0]} & {*spec.replace}
    }
    exclude = Exclusions(items=items | spec.exclude.items, raters=kept.raters | spec.exclude.raters)
    images = (*spec.images, *(source for source in sources if source.name not in own))
    credited = [source.credit for source in spec.ratings]
    theirs = (RatingSource.model_validate(source) for source in base.ratings)
    ratings = (*spec.ratings, *(s for s in theirs if s.credit and s.credit not in credited))
    named = {table.source for table in spec.items}
    tables = (
        ItemTable.model_validate(one) for one in base.item_tables if one["source"] not in named
    )
    changes = {"base": base.title, "images": images, "ratings": ratings, "exclude": exclude}
    return spec.model_copy(update=changes | {"items": (*spec.items, *tables)})
