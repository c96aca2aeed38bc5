"""Which stored judgments are of the content as it is now."""

from collections.abc import Mapping

import pandas as pd

from venire.specs.spec import Spec
from venire.study.content_kind import content_kinds
from venire.tables import TableName
from venire.tables.judgments import TASKS


def content_hashes(
    spec: Spec, tables: Mapping[TableName, pd.DataFrame]
) -> dict[tuple[str, str], str]:
    """By table and id, the hash that a judgment of it carries as `shown`."""
    return {
        (name, row_id): shown
        for name, kind in content_kinds().items()
        for row_id, shown in kind.shown_hashes(spec, tables[name]).items()
    }


def current_judgments(
    spec: Spec, tables: Mapping[TableName, pd.DataFrame], judgments: pd.DataFrame
) -> pd.DataFrame:
    """The judgments whose content is still there, and unchanged."""
    if judgments.empty:
        return judgments
    hashes = content_hashes(spec, tables)
    keys = zip(judgments["task"].map(TASKS), judgments["item_id"], strict=True)
    now = pd.Series([hashes.get(key) for key in keys], judgments.index, dtype="str")
    return judgments[now.notna() & (judgments["shown"].isna() | judgments["shown"].eq(now))]
