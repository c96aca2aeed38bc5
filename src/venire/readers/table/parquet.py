"""Reads Parquet, checking its size first: a few bytes can stand for millions of cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from venire._util.arrow import arrow_reader
from venire._util.errors import InputError
from venire._util.limits import MAX_CELLS, MAX_FILE_BYTES, check_limit, check_shape
from venire.readers.table.records import frame_table
from venire.readers.table.size_limits import UNPACKED
from venire.readers.table.table import Table


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1\x15") or data[:4] == data[-4:] == b"PAR1"


def read_parquet(data: bytes, name: str) -> Table:
    with _damage_refused(name):
        table = _read_within_limits(data, name)
        while any(pa.types.is_struct(field.type) for field in table.schema):
            table = table.flatten()
        # Embedded images are no cells, and nullable types keep long integer ids exact.
        kept = [n for n, field in enumerate(table.schema) if not field.name.endswith(".bytes")]
        frame = table.select(kept).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame_table(frame, name)


def parquet_rows(data: bytes, name: str) -> list[dict[Any, Any]]:
    """Each row as it is stored, embedded images included."""
    with _damage_refused(name):
        return list(_read_within_limits(data, name).to_pylist())


@contextmanager
def _damage_refused(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"This Parquet file is damaged or was cut short ({error}).", name, "Export it again."
        ) from None


def _read_within_limits(data: bytes, name: str) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    source = arrow_reader(data)
    metadata = ParquetFile(source).metadata
    check_shape(metadata.num_rows, metadata.num_columns, name)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
    check_limit(MAX_CELLS, sum(chunk.num_values for chunk in chunks), "cells", name)
    check_limit(MAX_FILE_BYTES, sum(c.total_uncompressed_size for c in chunks), UNPACKED, name)
    # A text that is stored once may stand in every row.
    shared = {c.path_in_schema for c in chunks if c.has_dictionary_page}
    # Arrow cannot read the delta encodings as dictionaries.
    shared -= {c.path_in_schema for c in chunks if any("DELTA" in e for e in c.encodings)}
    coded = ParquetFile(source, read_dictionary=sorted(shared))
    parts = map(coded.read_row_group, range(metadata.num_row_groups))
    texts = sum(_text_bytes(a) for part in parts for column in part.columns for a in column.chunks)
    check_limit(MAX_FILE_BYTES, texts, UNPACKED, name)
    table = ParquetFile(source).read()
    table.validate(full=True)
    return table


def _text_bytes(array: Any) -> int:
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    if pa.types.is_nested(array.type):
        return _text_bytes(array.values)
    if pa.types.is_dictionary(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    return 0
