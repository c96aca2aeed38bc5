"""A release as `datasets` objects, trusting nothing but its manifest's hashes."""

import glob
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import datasets
import fsspec
import pyarrow.parquet as pq

from venire._util.errors import CheckError, InputError, did_you_mean
from venire.publish.manifest import FRESH_COPY, Manifest, read_manifest
from venire.publish.reader import refuse_damage
from venire.publish.remote import find_remote, names_remote
from venire.publish.shards import read_images
from venire.tables import CONTENT, TableName


def load_release(
    source: str | os.PathLike[str], config: str | None, split: str | None, streaming: bool
) -> Any:
    remote = find_remote(source) if names_remote(source) else None
    folder = remote.folder if remote else Path(source)
    manifest = remote.manifest if remote else read_manifest(folder)
    table, shards = _choose(manifest, config, split)
    names = [name for paths in shards.values() for name in paths]
    root = str(folder)
    if remote and streaming:
        root = f"hf://datasets/{remote.repo}@{remote.commit}"
    elif remote:
        remote.fetch(names)
    else:
        refuse_damage(folder, manifest)
    if table in CONTENT and not streaming:
        # `datasets` would open whatever path a row names in place of missing bytes.
        for row, _, data in read_images(table, [folder / name for name in names]):
            if not data:
                raise CheckError(f"The image of '{row}' is missing.", os.fspath(source), FRESH_COPY)

    parts = {
        name: _split([f"{root}/{path}" for path in paths], name, table, streaming)
        for name, paths in shards.items()
    }
    if split:
        return parts[split]
    return datasets.IterableDatasetDict(parts) if streaming else datasets.DatasetDict(parts)


def _choose(
    manifest: Manifest, config: str | None, split: str | None
) -> tuple[TableName, Mapping[str, list[str]]]:
    table = next((name for name in manifest.tables if config in (name, None)), None)
    if table is None:
        what = f"This release has no config '{config}'."
        raise InputError(what, fix=did_you_mean(config or "", manifest.tables))
    splits = manifest.tables[table]
    if split is not None and split not in splits:
        raise InputError(f"'{table}' has no split '{split}'.", fix=did_you_mean(split, splits))
    return table, {split: splits[split]} if split else splits


def _split(paths: list[str], name: str, table: TableName, streaming: bool) -> Any:
    """The features come from the columns' types. A file's own could decode any path as media."""
    with fsspec.open(paths[0], expand=False) as file:
        plain = datasets.Features.from_arrow_schema(pq.read_schema(file).remove_metadata())
    images = tuple(c for c in CONTENT[table].images if c in plain) if table in CONTENT else ()
    features = datasets.Features(plain | {column: datasets.Image() for column in images})
    if streaming:
        arguments = {"paths": paths, "images": images}
        return datasets.IterableDataset.from_generator(_rows, features, arguments, split=name)
    return datasets.Dataset.from_parquet([*map(glob.escape, paths)], split=name, features=features)


def _rows(paths: list[str], images: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Rows whose images are their bytes alone, whatever path they name."""
    for path in paths:
        with fsspec.open(path, expand=False) as source, pq.ParquetFile(source) as file:
            for group in range(file.num_row_groups):
                for row in file.read_row_group(group, use_threads=False).to_pylist():
                    present = (column for column in images if row[column])
                    yield row | {
                        c: {"bytes": row[c]["bytes"] or b"", "path": None} for c in present
                    }
