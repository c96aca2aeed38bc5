"""A release's tables as Parquet files that `datasets` opens, with the images inside."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from venire.core.images import suffix_of
from venire.core.progress import progress
from venire.core.workspace import Workspace

SHARD_BYTES = 400_000_000
# The Hub's viewer reads whole row groups, and so does the writer: both need them small.
GROUP_BYTES, GROUP_ROWS = 16_000_000, 100
DEFAULT_SPLIT = "test"

Shards = dict[str, list[str]]  # by split, paths inside the release


def write_table(name: str, frame: pd.DataFrame, folder: Path) -> Shards:
    table = pa.Table.from_pandas(frame, _schema(frame), preserve_index=False)
    path = f"{name}/{DEFAULT_SPLIT}-00000-of-00001.parquet"
    (folder / name).mkdir()
    pq.write_table(table.cast(_schema(frame)), folder / path, 50_000, write_page_index=True)
    return {DEFAULT_SPLIT: [path]}


def write_items(items: pd.DataFrame, workspace: Workspace, folder: Path) -> Shards:
    """Write the items split by split. `image` becomes the picture, and `image_hash` its hash."""
    items = items.assign(image_hash=items["image"])
    schema = _schema(items, image="image")
    (folder / "items").mkdir()
    shards: Shards = {}
    with progress("Packing images", len(items)) as advance:
        for split, rows in items.groupby("split"):
            parts = list(_batches(rows, workspace, SHARD_BYTES, len(rows)))
            for number, part in enumerate(parts):
                path = f"items/{split}-{number:05d}-of-{len(parts):05d}.parquet"
                shards.setdefault(str(split), []).append(path)
                _write_shard(folder / path, part, schema, workspace, advance)
    return shards


def read_table(paths: Sequence[Path]) -> pd.DataFrame:
    """A released table as the workspace holds it: with image hashes in place of images."""
    frames: list[pd.DataFrame] = []
    for path in paths:
        with pq.ParquetFile(path) as file:
            columns = [name for name in file.schema_arrow.names if name != "image"]
            frames.append(file.read(columns).to_pandas(ignore_metadata=True))
    return pd.concat(frames, ignore_index=True).rename(columns={"image_hash": "image"})


def read_images(paths: Sequence[Path]) -> Iterator[tuple[str, bytes]]:
    """Each item's id and image, one row group in memory at a time."""
    for path in paths:
        with pq.ParquetFile(path) as file:
            for group in range(file.num_row_groups):
                for row in file.read_row_group(group, ["item_id", "image"]).to_pylist():
                    yield row["item_id"], (row["image"] or {}).get("bytes") or b""


def _write_shard(
    path: Path,
    rows: pd.DataFrame,
    schema: pa.Schema,
    workspace: Workspace,
    advance: Callable[[int], None],
) -> None:
    # Images are compressed already, and no two are the same.
    plain = [name for name in schema.names if name != "image"]
    options = {"use_dictionary": plain, "write_statistics": plain, "write_page_index": True}
    with pq.ParquetWriter(path, schema, compression="none", **options) as writer:
        for batch in _batches(rows, workspace, GROUP_BYTES, GROUP_ROWS):
            images = [_embedded(image, workspace) for image in batch["image"]]
            columns = [
                pa.array(
                    images if field.name == "image" else batch[field.name],
                    field.type,
                    from_pandas=True,
                )
                for field in schema
            ]
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))
            advance(len(batch))


def _embedded(image: str, workspace: Workspace) -> dict[str, bytes | str]:
    data = workspace.get(image)
    return {"bytes": data, "path": image[:16] + suffix_of(data)}


def _batches(
    rows: pd.DataFrame, workspace: Workspace, most_bytes: int, most_rows: int
) -> Iterator[pd.DataFrame]:
    start, size = 0, 0
    for position, image in enumerate(rows["image"]):
        added = workspace.path(image).stat().st_size
        if position > start and (size + added > most_bytes or position - start >= most_rows):
            yield rows.iloc[start:position]
            start, size = position, 0
        size += added
    yield rows.iloc[start:]


def _schema(frame: pd.DataFrame, image: str | None = None) -> pa.Schema:
    """Arrow's schema, with the metadata from which `datasets` knows an image column."""
    from datasets import Features, Image, Value

    kinds = {"f": "float64", "i": "int64", "b": "bool"}
    features = {
        name: Image() if name == image else Value(kinds.get(dtype.kind, "string"))
        for name, dtype in frame.dtypes.items()
    }
    return Features(features).arrow_schema
