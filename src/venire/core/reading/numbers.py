"""Numbers as people type them."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from venire.core.errors import InputError

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_COMMA = re.compile(r"[+-]?\d*,\d+(e[+-]?\d{1,2})?", re.IGNORECASE)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([ ',.])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_MINUS = str.maketrans("−–‒‐’", "----'")


def plain_digits(text: str) -> str:
    """Text with full-width digits and typographic minus signs in their ASCII forms."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_MINUS)


def parse_numbers(texts: Sequence[str], where: Callable[[int], str]) -> NDArray[np.float64]:
    """The number in each text of one column, or NaN.

    `1,234` is read as the column's other numbers are written. If none of them tells, it is an
    error at `where(position)`.
    """
    values = np.full(len(texts), np.nan)
    marks: set[str] = set()
    doubtful: dict[int, str] = {}
    for position, text in enumerate(map(plain_digits, texts)):
        if _EITHER.fullmatch(text):
            doubtful[position] = text
        elif _PLAIN.fullmatch(text):
            values[position] = float(text)
            marks.update("." if "." in text else "")
        elif _COMMA.fullmatch(text):
            values[position] = float(text.replace(",", "."))
            marks.add(",")
        elif grouped := _GROUPED.fullmatch(text):
            values[position] = float(text.replace(grouped[1], "").replace(",", "."))
            marks.update(grouped[2] or {",": ".", ".": ","}.get(grouped[1], ""))
    for position, text in doubtful.items():
        mark = text[-4]
        if marks == {mark} or (mark == "." and marks != {","}):
            values[position] = float(text.replace(",", "."))
        else:
            whole, decimal = text.replace(mark, ""), text.replace(",", ".")
            if len(marks) == 1 and _in_reach(float(whole), values):
                values[position] = float(whole)
                continue
            raise InputError(
                f"'{texts[position]}' could mean {decimal} or {whole}.",
                where(position),
                "Write this column's numbers with a decimal point and no thousands separator.",
            )
    return values


def _in_reach(value: float, others: NDArray[np.float64]) -> bool:
    """Whether a number is of the others' size, so that 1,234 among ratings is never a thousand."""
    return bool(abs(value) <= 10 * np.nanmax(np.abs(others)))
