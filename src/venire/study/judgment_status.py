"""Which stored judgments are of the content as it is now."""

from collections.abc import Mapping

import pandas as pd

from venire._util.hashing import fingerprint
from venire.specs.spec import Spec
from venire.study.item_versions import current_versions
from venire.tables import TableName
from venire.tables.judgments import TASKS

_JUDGED: dict[TableName, list[str]] = {
    "probes": ["probe_id", "question", "clean", "corrupted", "image", "image_flip", "image_null"],
    "triplets": [
        *("triplet_id", "image", "question", "correct", "misperceived", "misreasoned"),
        *("fact_question", "fact_answer"),
    ],
}


def content_hashes(
    spec: Spec, tables: Mapping[TableName, pd.DataFrame]
) -> dict[tuple[str, str], str]:
    """By table and id, the hash that a judgment of it carries as `shown`."""
    hashes: dict[tuple[str, str], str] = {
        (name, row[0]): fingerprint(*row[1:])
        for name, columns in _JUDGED.items()
        for row in tables[name][columns].itertuples(index=False)
    }
    versions = current_versions(spec, tables["items"])
    return hashes | {
        ("items", item): fingerprint(version.shown) for item, version in versions.items()
    }


def current_judgments(
    spec: Spec, tables: Mapping[TableName, pd.DataFrame], judgments: pd.DataFrame
) -> pd.DataFrame:
    """Without those whose item, probe or triplet has changed or is gone."""
    if judgments.empty:
        return judgments
    hashes = content_hashes(spec, tables)
    keys = zip(judgments["task"].map(TASKS), judgments["item_id"], strict=True)
    now = pd.Series([hashes.get(key) for key in keys], judgments.index, dtype="str")
    return judgments[now.notna() & (judgments["shown"].isna() | judgments["shown"].eq(now))]
