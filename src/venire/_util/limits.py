"""Size limits on inputs. docs/limits.md states each one, and a test keeps the two equal."""

from pathlib import Path

from venire._util.errors import InputError

MAX_FILE_BYTES = 1_000_000_000  # of a table or an image, packed or unpacked
MAX_PIXELS = 80_000_000
MAX_SIDE = 65_500  # as in a JPEG; a thin strip takes far more memory to resize than its pixels

MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 50_000_000
MAX_WORKBOOK_CELLS = 20_000_000  # its reader takes as much memory for an empty cell as for a number
MAX_DEPTH = 30

MAX_SPEC_BYTES = 20_000_000
MAX_SPEC_VALUES = 1_000_000
MAX_NUMBER = 1_000_000_000
MAX_RATERS = 100_000
MAX_COMPARISONS = 1_000_000
MAX_SCENES = 100_000

# On the rating site.
MAX_REQUEST_BYTES = 250_000
MAX_COMMENT = 5_000
MAX_SHORT_TEXT = 100
MAX_ARRIVALS = 300

SPLIT_ADVICE = "Delete the rows and columns that are not needed, or split it into several files."


def check_limit(most: int, count: float, things: str, where: str, fix: str = SPLIT_ADVICE) -> None:
    if count > most:
        raise InputError(f"This is too large: it has more than {most:,} {things}.", where, fix)


def check_shape(rows: int, columns: int, where: str, fix: str = SPLIT_ADVICE) -> None:
    """Refuse a table that is too large. Call it before allocating: empty cells take memory too."""
    check_limit(MAX_COLUMNS, columns, "columns", where, fix)
    check_limit(MAX_ROWS, rows, "rows", where, fix)
    cells = f"cells ({rows:,} rows by {columns:,} columns)"
    check_limit(MAX_CELLS, rows * columns, cells, where, fix)


def read_within(path: Path, most: int = MAX_FILE_BYTES) -> bytes:
    """The bytes of a file or a pipe. One that is too large is not read."""
    fix = "Check that it is the right file. If it is, make it smaller or split it."
    check_limit(most, path.stat().st_size, "bytes", str(path), fix)
    if path.is_file():
        return path.read_bytes()
    data = bytearray()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            data += block
            check_limit(most, len(data), "bytes", str(path), fix)
    return bytes(data)
