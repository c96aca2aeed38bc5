"""The one reader of users' tables, in the forms that people and their programs save them."""

from venire.readers.table.cells import as_text, categorical, clean, holds, text_column
from venire.readers.table.csv_writer import write_csv
from venire.readers.table.load import load, read_table
from venire.readers.table.numbers import parse_numbers, plain_digits
from venire.readers.table.records import Records, frame_table
from venire.readers.table.table import Table, header_key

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
