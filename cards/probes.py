"""Probes and triplets, as the report, the review page and the card show them."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from markupsafe import Markup

from venire._util.images import thumbnail, thumbnail_name
from venire._util.parallel import parallel_map
from venire.cards.html import render_html
from venire.cards.markdown import Verbatim, render_markdown
from venire.cards.phrases import makeup
from venire.cards.thumbnails import embedded, write_thumbnails
from venire.specs.loader import SpecFile
from venire.study.study import Study
from venire.tables import CONTENT
from venire.workspace.store import Workspace

REPORTED, CARDED, CARD_PIXELS = 4, 2, 320
# Scenes of one kind are much alike, so the review page shows a few. It shows all else.
REVIEWED_SCENES = 2
UNGRADED = "ungraded"
_MAKEUP = ("split", "source", "kind")
_VISIBILITY = ["changed_area", "colour_distance"]

Row = dict[Any, Any]


def probe_section(study: Study, read_image: Callable[[str], bytes]) -> Markup:
    """For the report, with a few pictures embedded."""
    probes, triplets = study.tables["probes"], study.tables["triplets"]
    scenes, ranked = _scenes(_varied(probes, REPORTED)), _rows(_varied(triplets, REPORTED))
    images = sorted(_images(scenes, ranked))
    data = parallel_map(lambda image: embedded(image, read_image), images, "Writing the report")
    return _html(probes, triplets, scenes, ranked, dict(zip(images, data, strict=True)))


def probe_sheet(file: SpecFile, workspace: Workspace) -> Markup:
    """For the review page, with its pictures in `reports/pictures`."""
    probes, triplets = workspace.table("probes"), workspace.table("triplets")
    scenes, ranked = _scenes(_reviewed(probes)), _rows(_reviewed(triplets))
    images = _images(scenes, ranked)
    write_thumbnails(images, workspace, file.reports / "pictures")
    paths = {image: f"pictures/{thumbnail_name(image)}" for image in images}
    return _html(probes, triplets, scenes, ranked, paths)


def probe_card(
    study: Study, read_image: Callable[[str], bytes]
) -> tuple[Verbatim, dict[str, bytes]]:
    """Sections of the card, and their example pictures by path, such as `examples/a.jpg`."""
    probes, triplets = study.tables["probes"], study.tables["triplets"]
    scenes, ranked = _scenes(_varied(probes, CARDED)), _rows(_varied(triplets, 1))
    paths = {
        image: f"examples/{thumbnail_name(image)}" for image in sorted(_images(scenes, ranked))
    }
    text = render_markdown("probes.md", _values(probes, triplets, scenes, ranked, paths))
    pictures = {path: thumbnail(read_image(image), CARD_PIXELS) for image, path in paths.items()}
    return Verbatim(text), pictures


def _html(
    probes: pd.DataFrame,
    triplets: pd.DataFrame,
    scenes: list[list[Row]],
    ranked: list[Row],
    pictures: dict[str, str],
) -> Markup:
    return Markup(render_html("probes.html", **_values(probes, triplets, scenes, ranked, pictures)))


def _values(
    probes: pd.DataFrame,
    triplets: pd.DataFrame,
    scenes: list[list[Row]],
    ranked: list[Row],
    pictures: dict[str, str],
) -> dict[str, Any]:
    return {
        "probes": probes,
        "triplets": triplets,
        "sizes": sorted(set(probes["size"].fillna(UNGRADED))),
        "visibility": _visibility(probes),
        "probe_makeup": makeup(probes, _MAKEUP),
        "triplet_makeup": makeup(triplets, _MAKEUP),
        "scenes": scenes,
        "ranked": ranked,
        "pictures": pictures,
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
    candidates = _rows(firsts.groupby(["source", "kind", "edit"], dropna=False).head(count))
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
    return [_rows(rows) for _, rows in alike]


def _rows(frame: pd.DataFrame) -> list[Row]:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _images(scenes: list[list[Row]], ranked: list[Row]) -> set[str]:
    columns = CONTENT["probes"].images
    shown = {probe[column] for scene in scenes for probe in scene for column in columns}
    return shown | {triplet["image"] for triplet in ranked}
