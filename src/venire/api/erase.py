"""A withdrawal: what the workspace holds of a rater, and which releases hold their answers."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from venire.annotation.erasure.erase import EraseResult, erase_rater
from venire.publish.manifest import MANIFEST, read_manifest
from venire.publish.shards import read_table
from venire.specs.loader import load_spec
from venire.workspace.store import open_workspace


def erase(spec: Path, rater: str, delete: bool) -> EraseResult:
    file = load_spec(spec)
    with open_workspace(file.workspace, write=delete) as workspace:
        result = erase_rater(file, workspace, rater)
    folders = sorted(path.parent for path in (file.folder / "releases").glob(f"*/{MANIFEST}"))
    releases = tuple(folder for folder in folders if _holds(folder, result.pseudonyms))
    hub = f"the Hub ({file.spec.card.repo})" if file.spec.card.repo else "the Hub"
    published = [f"{hub}, if you published such a release"] * bool(releases)
    base = [f"the base, {file.spec.base}, if they rated for it"] * bool(file.spec.base)
    return replace(result, releases=releases, servers=(*result.servers, *published, *base))


def _holds(release: Path, pseudonyms: Collection[str]) -> bool:
    paths = read_manifest(release).paths("ratings", release)
    return bool(paths) and bool(read_table("ratings", paths)["rater"].isin(list(pseudonyms)).any())
