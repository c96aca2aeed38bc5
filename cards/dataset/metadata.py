"""The YAML at the head of a card, from which the Hub and `datasets` know a dataset."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import yaml

from venire.study.study import Study
from venire.tables import CONTENT, TableName
from venire.tables.items import ITEMS_TABLE

Tables = Mapping[TableName, Mapping[str, Sequence[str]]]  # shard paths by table and split

# The Hub refuses a card whose licence is not on its list, unless it is given as `other`.
_HUB_LICENCES = re.compile(
    r"cc0-1\.0|cc-by-(2\.0|3\.0|4\.0)|cc-by-(sa|nc|nc-sa|nc-nd)-(3\.0|4\.0)|cc-by-nd-4\.0|mit"
    r"|apache-2\.0|bsd-[23]-clause|gpl-[23]\.0|agpl-3\.0|mpl-2\.0|odc-by|odbl|pddl|openrail"
    r"|cdla-(sharing-1|permissive-[12])\.0|unlicense"
)
_SIZES = {1_000: "n<1K", 10_000: "1K<n<10K", 100_000: "10K<n<100K"}


def front_matter(study: Study, tables: Tables) -> str:
    spec = study.spec
    languages = {re.split("[-_]", language)[0].lower() for language in spec.languages or ["en"]}
    rows = sum(len(study.tables[name]) for name in CONTENT)
    metadata = {
        "pretty_name": " ".join((spec.card.title or spec.name).split()),
        **_licence(spec.license),
        "language": sorted(code for code in languages if re.fullmatch("[a-z]{2,3}", code)),
        "size_categories": [next((n for most, n in _SIZES.items() if rows < most), "100K<n<1M")],
        "task_categories": [_task(study.items)],
        "tags": ["venire", "benchmark", "llm-as-a-judge", *["simulated-ratings"] * study.simulated],
        "configs": _configs(tables),
    }
    text = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True, width=10_000)
    return f"---\n{text}---\n"


def _task(items: pd.DataFrame) -> str:
    """What a judge is given: images with text, or text alone."""
    text_only = len(items) and not ITEMS_TABLE.image_columns(items)
    return "text-generation" if text_only else "image-text-to-text"


def _configs(tables: Tables) -> list[dict[str, Any]]:
    return [
        {
            "config_name": name,
            **({} if position else {"default": True}),
            "data_files": [
                {"split": split, "path": list(paths)} for split, paths in splits.items()
            ],
        }
        for position, (name, splits) in enumerate(tables.items())
    ]


def _licence(name: str | None) -> dict[str, str]:
    if name is None:
        return {}
    slug = re.sub(r"[^a-z0-9.]+", "-", name.lower()).strip("-")
    if _HUB_LICENCES.fullmatch(slug):
        return {"license": slug}
    return {"license": "other", "license_name": slug or "custom"}
