"""The one reader of users' tables, in the forms that people and their programs save them."""

from venire.core.reading.load import load, read_table
from venire.core.reading.numbers import parse_numbers
from venire.core.reading.records import Records, frame_table
from venire.core.reading.table import Table, header_key
from venire.core.reading.writing import write_csv

__all__ = [
    "Records",
    "Table",
    "frame_table",
    "header_key",
    "load",
    "parse_numbers",
    "read_table",
    "write_csv",
]
