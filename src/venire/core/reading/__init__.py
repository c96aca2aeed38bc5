"""The one reader of users' tables, in the forms that people and their programs save them."""

from venire.core.reading.cells import as_text, categorical, clean, holds, text_column
from venire.core.reading.load import load, read_table
from venire.core.reading.numbers import parse_numbers, plain_digits
from venire.core.reading.records import Records, frame_table
from venire.core.reading.table import Table, header_key
from venire.core.reading.writing import write_csv

__all__ = [
    "Records",
    "Table",
    "as_text",
    "categorical",
    "clean",
    "frame_table",
    "header_key",
    "holds",
    "load",
    "parse_numbers",
    "plain_digits",
    "read_table",
    "text_column",
    "write_csv",
]
