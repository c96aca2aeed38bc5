"""Parses numbers with decimal commas, thousands separators or full-width digits."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from venire._util.errors import InputError

_PLAIN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?"
_AMBIGUOUS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([ ',.])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_MINUS = str.maketrans("−–‒‐’", "----'")


def plain_digits(text: str) -> str:
    """Text with full-width digits and typographic minus signs in their ASCII forms."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_MINUS)


def parse_numbers(
    texts: Sequence[str] | pd.Index, where: Callable[[int], str], *, whole: bool = False
) -> NDArray[np.float64]:
    """The number in each text of one column, or NaN.

    `1,234` is read as the column's other numbers are written, or as a thousand if the column
    holds `whole` numbers. If nothing tells, it is an error at `where(position)`.
    """
    column = pd.Series(texts, dtype="str")
    wide = ~column.str.isascii()
    column[wide] = column[wide].map(plain_digits)
    ambiguous = column.str.fullmatch(_AMBIGUOUS).to_numpy(bool)
    plain = column.str.fullmatch(_PLAIN).to_numpy(bool) & ~ambiguous
    values = np.full(len(column), np.nan)
    values[plain] = _floats(column[plain])
    marks = {"."} if column[plain].str.contains(".", regex=False).any() else set()
    others = column[~plain & ~ambiguous]
    for position, text in zip(others.index, others.tolist(), strict=True):
        if _COMMA.fullmatch(text):
            values[position] = float(text.replace(",", "."))
            marks.add(",")
        elif grouped := _GROUPED.fullmatch(text):
            values[position] = float(text.replace(grouped[1], "").replace(",", "."))
            marks.update(grouped[2] or {",": ".", ".": ","}.get(grouped[1], ""))
    for mark in ".,":
        found = column[ambiguous & column.str.contains(mark, regex=False)]
        small, large = (_floats(found.str.replace(mark, new)) for new in (".", ""))
        if not whole and (marks == {mark} or (mark == "." and marks != {","})):
            values[found.index] = small
        elif whole or not len(found) or (len(marks) == 1 and _same_magnitude(large, values)):
            values[found.index] = large
        else:
            raise InputError(
                f"'{found.iloc[0]}' could mean {small[0]:.3f} or {large[0]:.0f}.",
                where(found.index[0]),
                "Write this column's numbers with a decimal point and no thousands separator.",
            )
    return np.where(np.isfinite(values), values, np.nan)


def _floats(texts: "pd.Series[str]") -> NDArray[np.float64]:
    return np.asarray(texts.astype("float64[pyarrow]"), dtype=np.float64)


def _same_magnitude(numbers: NDArray[np.float64], others: NDArray[np.float64]) -> bool:
    """Whether numbers are of the others' size, so that 1,234 among ratings is never a thousand."""
    return bool(np.abs(numbers).min() <= 10 * np.nanmax(np.abs(others)))
