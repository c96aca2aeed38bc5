"""What a workspace took over from the release that its spec names as `base`."""

import io
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from venire.core.tables import TableName, checked, make_table
from venire.core.workspace import Workspace
from venire.specs.hub import RatingSource
from venire.specs.images import ImageSource
from venire.specs.spec import Exclusions, Spec


@dataclass(frozen=True)
class Inherited:
    """Kept in the ledger, so that the base itself is needed only once."""

    title: str | None = None
    tables: dict[str, str] = field(default_factory=dict)  # stored files by table
    exclude: dict[str, dict[str, str]] = field(default_factory=dict)
    sources: list[dict[str, Any]] = field(default_factory=list)  # for their credits
    ratings: list[dict[str, Any]] = field(default_factory=list)  # likewise
    rejected: dict[str, str] = field(default_factory=dict)  # by item, the recipe that was rejected

    def table(self, name: TableName, workspace: Workspace) -> pd.DataFrame:
        if name not in self.tables:
            return make_table(name, [])
        return checked(name, pd.read_parquet(io.BytesIO(workspace.get(self.tables[name]))))

    def resolve(self, spec: Spec) -> Spec:
        """The spec with the base's title, credits and exclusions, and not its location."""
        own = {source.name for source in spec.images}
        sources = [ImageSource.model_validate(source) for source in self.sources]
        kept = Exclusions.model_validate(self.exclude)
        # `replace` lets an item back in. Its id is its group's and its variant's.
        items = {
            i: why
            for i, why in kept.items.items()
            if not {i, i.rpartition("-")[0]} & {*spec.replace}
        }
        exclude = Exclusions(
            items=items | spec.exclude.items, raters=kept.raters | spec.exclude.raters
        )
        images = (*spec.images, *(source for source in sources if source.name not in own))
        credited = [source.credit for source in spec.ratings]
        theirs = (RatingSource.model_validate(source) for source in self.ratings)
        ratings = (*spec.ratings, *(s for s in theirs if s.credit and s.credit not in credited))
        changes = {"base": self.title, "images": images, "ratings": ratings, "exclude": exclude}
        return spec.model_copy(update=changes)


def inherited_by(spec: Spec, workspace: Workspace) -> Inherited:
    return Inherited(**(workspace.record("base", spec.base) or {})) if spec.base else Inherited()
