"""The sections on probes and triplets in the card, the report and the review page."""

from typing import Any

import pandas as pd

from venire._util.frames import row_dicts
from venire.cards.html import render_html
from venire.cards.markdown import render_markdown
from venire.cards.phrases import label_counts
from venire.cards.thumbnails import ImageUrls
from venire.tables import CONTENT
from venire.validation.gates.probes.stated_values import sharing_a_fact

TEXT_GATES_NOTE = """\
The `text` gates below give how often a rule that sees no image picks the true one of two texts.
Such a gate fails when the rule beats the threshold and chance does not explain it (p ≤ 0.01). A
small set can therefore pass with a value above the threshold: read its interval."""

_IN_REPORT, _PROBES_ON_CARD = 4, 2
# Scenes of one kind are much alike, so the review page shows a few. It shows all else.
REVIEWED_SCENES = 2
UNGRADED = "ungraded"
_COUNTED_BY = ("split", "source", "kind")
_VISIBILITY = ["changed_area", "colour_distance"]

Row = dict[Any, Any]


def probes_card(probes: pd.DataFrame, urls: ImageUrls) -> str:
    shown = _varied(probes, _PROBES_ON_CARD)
    return render_markdown("probes.md", _probe_values(probes, shown, urls))


def probes_page(probes: pd.DataFrame, urls: ImageUrls, reviewing: bool) -> str:
    shown = _reviewed(probes) if reviewing else _varied(probes, _IN_REPORT)
    return render_html("probes.html", **_probe_values(probes, shown, urls))


def triplets_card(triplets: pd.DataFrame, urls: ImageUrls) -> str:
    return render_markdown("triplets.md", _triplet_values(triplets, _varied(triplets, 1), urls))


def triplets_page(triplets: pd.DataFrame, urls: ImageUrls, reviewing: bool) -> str:
    shown = _reviewed(triplets) if reviewing else _varied(triplets, _IN_REPORT)
    return render_html("triplets.html", **_triplet_values(triplets, shown, urls))


def _probe_values(probes: pd.DataFrame, shown: pd.DataFrame, urls: ImageUrls) -> dict[str, Any]:
    return {
        "probes": probes,
        "sources": sorted(set(probes["source"])),
        "edits": sorted(set(probes.loc[probes["source"].eq("dataset"), "edit"])),
        "sizes": sorted(set(probes["size"].fillna(UNGRADED))),
        "visibility": _visibility(probes),
        "makeup": label_counts(probes, _COUNTED_BY),
        "scenes": _scenes(shown),
        "urls": urls({image for column in CONTENT["probes"].images for image in shown[column]}),
    }


def _triplet_values(triplets: pd.DataFrame, shown: pd.DataFrame, urls: ImageUrls) -> dict[str, Any]:
    return {
        "triplets": triplets,
        "makeup": label_counts(triplets, _COUNTED_BY),
        "ranked": row_dicts(shown),
        "shared": len(sharing_a_fact(triplets)),
        "urls": urls(set(shown["image"])),
    }


def _visibility(probes: pd.DataFrame) -> dict[str, dict[str, str]]:
    """By kind of edit and by size, the median changed area and colour distance."""
    named = probes.fillna({"kind": probes["source"], "size": UNGRADED})
    medians = named.groupby(["kind", "edit", "size"], as_index=False)[_VISIBILITY].median()
    table: dict[str, dict[str, str]] = {}
    for kind, edit, size, area, distance in medians.itertuples(index=False):
        table.setdefault(f"{kind}, {edit}", {})[size] = f"{area:.3%} · {distance:.0f}"
    return table


def _varied(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """The rows of a few images, from as many sources, kinds and edits as can be."""
    firsts = rows.drop_duplicates("image")
    chosen: list[str] = []
    seen: set[object] = set()
    candidates = row_dicts(firsts.groupby(["source", "kind", "edit"], dropna=False).head(count))
    for _ in range(min(count, len(candidates))):
        traits = {row["image"]: {row["source"], row["kind"], row["edit"]} for row in candidates}
        fresh = [image for image in traits if image not in chosen]
        chosen.append(max(fresh, key=lambda image: len(traits[image] - seen)))
        seen |= traits[chosen[-1]]
    return rows[rows["image"].isin(chosen)]


def _reviewed(rows: pd.DataFrame) -> pd.DataFrame:
    scenes = rows[rows["source"].eq("scene")].drop_duplicates("image")
    few = scenes.groupby(["kind", "edit"]).head(REVIEWED_SCENES)["image"]
    return rows[rows["source"].ne("scene") | rows["image"].isin(few)]


def _scenes(probes: pd.DataFrame) -> list[list[Row]]:
    """The probes that differ only in the injected value, and so are shown in one row."""
    alike = probes.groupby(["image", "image_null", "question", "clean"], sort=False)
    return [row_dicts(rows) for _, rows in alike]
