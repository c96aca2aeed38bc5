"""The one reader of users' tables, in the forms that people and their programs save them."""

from venire.readers.table.csv_writer import write_csv
from venire.readers.table.load import read_table

__all__ = ["read_table", "write_csv"]
