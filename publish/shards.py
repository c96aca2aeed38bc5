"""A release's tables as Parquet files that `datasets` opens, with the images inside."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from venire._util.images import suffix_of
from venire._util.progress import progress
from venire.tables import CONTENT, TableName
from venire.workspace.store import Workspace

SHARD_BYTES = 400_000_000
# The Hub's viewer reads whole row groups, and so does the writer: both need them small.
GROUP_BYTES, GROUP_ROWS = 16_000_000, 100
TEXT_GROUP_ROWS = 5_000
DEFAULT_SPLIT = "test"
HASH = "_hash"  # beside each image stands its hash, as in `image_hash`

Shards = dict[str, list[str]]  # by split, paths inside the release


def write_table(name: TableName, frame: pd.DataFrame, workspace: Workspace, folder: Path) -> Shards:
    (folder / name).mkdir()
    if name in CONTENT:
        return _write_content(name, frame, workspace, folder)
    path = f"{name}/{DEFAULT_SPLIT}-00000-of-00001.parquet"
    table = _arrow(frame, _schema(frame, ()), (), workspace)
    pq.write_table(table, folder / path, row_group_size=50_000, write_page_index=True)
    return {DEFAULT_SPLIT: [path]}


def read_table(name: TableName, paths: Sequence[Path]) -> pd.DataFrame:
    """A released table as a workspace holds it: with hashes in place of images."""
    images = CONTENT[name].images if name in CONTENT else ()
    frames: list[pd.DataFrame] = []
    for path in paths:
        with pq.ParquetFile(path) as file:
            columns = [column for column in file.schema_arrow.names if column not in images]
            frames.append(file.read(columns).to_pandas(ignore_metadata=True))
    rows = pd.concat(frames, ignore_index=True).rename(columns={c + HASH: c for c in images})
    if name == "items" and "image" not in rows:
        return rows.assign(image=pd.Series(None, rows.index, "str"))
    return rows


def read_schemas(folder: Path, tables: Mapping[TableName, Shards]) -> dict[str, pa.Schema]:
    paths = {name: [p for own in splits.values() for p in own] for name, splits in tables.items()}
    return {name: pq.read_schema(folder / min(own)) for name, own in paths.items()}


def read_images(name: TableName, paths: Sequence[Path]) -> Iterator[tuple[str, str, bytes]]:
    """Each image with its row's id and its stated hash, one row group in memory at a time."""
    content = CONTENT[name]
    for path in paths:
        with pq.ParquetFile(path) as file:
            present = set(file.schema_arrow.names)
            images = [name for name in content.images if {name, name + HASH} & present]
            columns = [content.id, *images, *(name + HASH for name in images)]
            for group in range(file.num_row_groups if images else 0):
                for row in file.read_row_group(group, columns).to_pylist():
                    for image, stated in ((row.get(c), row.get(c + HASH)) for c in images):
                        if image or stated:
                            yield row[content.id], stated or "", (image or {}).get("bytes") or b""


def _write_content(
    name: TableName, frame: pd.DataFrame, workspace: Workspace, folder: Path
) -> Shards:
    images = CONTENT[name].image_columns(frame)
    frame = frame.drop(columns=[c for c in CONTENT[name].images if c in frame and c not in images])
    frame = frame.assign(**{column + HASH: frame[column] for column in images})
    schema = _schema(frame, images)
    sizes = frame[images].map(workspace.size, na_action="ignore").sum(axis=1)
    # Rows of text alone are small, and a group of a hundred would be slow to write and to read.
    group_rows = GROUP_ROWS if images else TEXT_GROUP_ROWS
    for column in frame.filter(regex="^(prompt|response(_[ab])?)$"):
        sizes += 3 * frame[column].str.len().fillna(0)  # the most bytes that most scripts take
    # Images are compressed already, and a dictionary of them would only fill memory.
    plain = [column for column in schema.names if column not in images]
    options = {
        "compression": "none" if images else "snappy",
        "use_dictionary": plain,
        "write_statistics": plain,
    }
    shards: Shards = {}
    with progress(f"Packing {name}", len(frame)) as advance:
        for split, rows in frame.groupby("split"):
            parts = list(_batches(sizes[rows.index], SHARD_BYTES, len(rows)))
            for number, part in enumerate(parts):
                path = f"{name}/{split}-{number:05d}-of-{len(parts):05d}.parquet"
                shards.setdefault(str(split), []).append(path)
                with pq.ParquetWriter(
                    folder / path, schema, write_page_index=True, **options
                ) as out:
                    for batch in _batches(sizes[part], GROUP_BYTES, group_rows):
                        out.write_table(_arrow(frame.loc[batch], schema, images, workspace))
                        advance(len(batch))
    return shards


def _arrow(
    rows: pd.DataFrame, schema: pa.Schema, images: Sequence[str], workspace: Workspace
) -> pa.Table:
    def embedded(image: object) -> dict[str, bytes | str] | None:
        if not isinstance(image, str):
            return None
        data = workspace.get(image)
        return {"bytes": data, "path": image[:16] + suffix_of(data)}

    columns = {c: [*map(embedded, rows[c])] if c in images else rows[c] for c in rows}
    arrays = [pa.array(columns[field.name], field.type, from_pandas=True) for field in schema]
    return pa.Table.from_arrays(arrays, schema=schema)


def _batches(sizes: pd.Series, most_bytes: int, most_rows: int) -> Iterator[pd.Index]:
    start, total = 0, 0
    for position, size in enumerate(sizes):
        if position > start and (total + size > most_bytes or position - start >= most_rows):
            yield sizes.index[start:position]
            start, total = position, 0
        total += size
    yield sizes.index[start:]


def _schema(frame: pd.DataFrame, images: Sequence[str]) -> pa.Schema:
    """Arrow's schema, with the metadata from which `datasets` knows an image column."""
    from datasets import Features, Image, List, Value

    kinds = {"f": "float64", "i": "int64", "b": "bool"}
    features = {
        name: Value(kinds.get(dtype.kind, "string")) for name, dtype in frame.dtypes.items()
    }
    features |= {name: List(Value("int64")) for name in features if name == "box"}
    return Features(features | {name: Image() for name in images}).arrow_schema
