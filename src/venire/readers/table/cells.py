"""Columns of clean text. They are Categorical, so work is done once for each distinct value."""

import datetime as dt
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

FORMULA_START = r"'*[=+\-@＝＋－＠]"

_BLANKS = (
    " \t\r\n\v\f\x1a\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009"
    "\u200a\u200b\u200e\u200f\u2028\u2029\u202a\u202c\u202f\u205f\u2060\u3000\ufeff"
)
_INDENTED = re.compile(r"[\r\n]*+([ \t]++)\S[^\n]*+\n[\r\n]*+[ \t]++\S")
_FIRST_LINE_INDENTED = re.compile(r"[\r\n]*+(\t[ \t]*+| [ \t]++)\S")
_GUARDED = re.compile(f'\'({FORMULA_START}.*)|="([^"]*)"', re.DOTALL)
_MAY_NEED_CLEANING = r"^[ '=]| $|[^ -~]"


def trim(text: str) -> str:
    """Text without its padding. Code whose first two lines are indented stays so."""
    indent = found[1] if (found := _INDENTED.match(text)) else ""
    return indent + unicodedata.normalize("NFC", text.strip(_BLANKS)).replace("\r\n", "\n")


def trim_shown(text: str) -> str:
    """For a prompt or a response, which keeps even a lone first line's indent of over one space.

    `trim` cannot: in any other cell, that is padding. What both return goes into the `shown` hash.
    """
    found = _FIRST_LINE_INDENTED.match(text)
    return found[1] + trim(text).lstrip(" \t") if found else trim(text)


def clean(text: str) -> str:
    """Text without its padding, and without the guards that keep it text in a spreadsheet."""
    text = trim(text)
    if guarded := _GUARDED.fullmatch(text):
        return guarded[1] or guarded[2].strip(_BLANKS)
    return text


def as_text(value: object) -> str:
    """A typed cell as a person would have typed it: 7.0 is "7", and nothing is ""."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value + 0).removesuffix(".0")
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple | dict):
        return as_text(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, dt.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def text_column(values: Iterable[object]) -> pd.Categorical:
    return arrow_column(pa.array(map(as_text, values), pa.large_string()).dictionary_encode())


def arrow_column(array: pa.DictionaryArray) -> pd.Categorical:
    return coded_column(array.indices.to_numpy(), array.dictionary)


def series_column(series: "pd.Series[str]") -> pd.Categorical:
    if series.dtype == object:  # may hold lists, and factorize takes 1 and True for one value
        return text_column(series)
    codes, distinct = pd.factorize(series, use_na_sentinel=False)
    if isinstance(distinct.dtype, pd.StringDtype):
        return coded_column(codes, pa.array(distinct.fillna("").to_numpy(), pa.large_string()))
    return coded_column(codes, pa.array(map(as_text, distinct.array), pa.large_string()))


def coded_column(codes: NDArray[np.integer], texts: pa.Array) -> pd.Categorical:
    """The column `texts[codes]`, cleaned. Texts that become equal become one category."""
    suspect = pc.match_substring_regex(texts, _MAY_NEED_CLEANING)
    if suspect.true_count:
        cleaned = pa.array(map(clean, texts.filter(suspect).to_pylist()), texts.type)
        texts = pc.replace_with_mask(texts, suspect, cleaned)
    merged = texts.dictionary_encode()
    if len(merged.dictionary) < len(texts):
        codes = merged.indices.to_numpy()[codes]
    return categorical(codes, pd.Index(pd.array(merged.dictionary, dtype="str")))


def categorical(codes: NDArray[np.integer], distinct: "pd.Index[str]") -> pd.Categorical:
    """The column `distinct[codes]`."""
    categories: pd.Index = distinct
    return pd.Categorical.from_codes(codes, categories, validate=False)


def holds(column: pd.Categorical, text: str) -> NDArray[np.bool_]:
    """Where a column holds this text."""
    found = np.flatnonzero(column.categories == text)
    return np.asarray(column.codes == int(found[0] if len(found) else -1))


def coded(frame: pd.DataFrame, name: str) -> pd.Categorical:
    """A column of the frame as the Categorical that it is."""
    column = frame[name].array
    assert isinstance(column, pd.Categorical)
    return column


def constant(text: str, length: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(length, np.int8), pd.Index([text], dtype="str"))


def renamed(column: pd.Categorical, texts: "list[str] | pd.Series[str]") -> pd.Categorical:
    """The column with a new text for each category. Equal texts become one category."""
    codes, distinct = pd.factorize(pd.Index(texts, dtype="str"))
    unmerged = len(distinct) == len(codes)
    return categorical(column.codes if unmerged else codes[column.codes], distinct)


def pruned(column: pd.Categorical) -> pd.Categorical:
    """The column without unused categories. Pandas' own method sorts every row to find them."""
    codes, size = column.codes, len(column.categories)
    used = np.zeros(size, bool)
    # A sample finds most of a few categories, and a comparison is far quicker than a scatter.
    used[codes[:: 97 if size < 100 else 1]] = True
    unseen = np.flatnonzero(~used).tolist()
    if size < 100:
        used[unseen] = [(codes == code).any() for code in unseen]
    if used.all():
        return column
    if used[1:].all():  # only the header
        return categorical(codes - 1, column.categories[1:])
    return categorical((np.cumsum(used) - 1)[codes], column.categories[used])


def in_use(column: pd.Categorical) -> list[str]:
    """The distinct texts of a column."""
    return list(pruned(column).categories.tolist())


def row_keys(columns: Sequence[pd.Categorical]) -> NDArray[np.int64]:
    """One integer for each row, equal where the rows are equal in all these columns."""
    keys, span = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        size = len(column.categories)
        if span * size >= 2**62:
            keys, span = pd.factorize(keys)[0].astype(np.int64), len(keys)
        keys *= size
        keys += column.codes
        span *= size
    return keys


def joined(columns: Sequence[pd.Categorical]) -> pd.Categorical:
    """Each row's texts, joined by " / "."""
    if len(columns) == 1:
        return columns[0]
    _, first, codes = np.unique(row_keys(columns), return_index=True, return_inverse=True)
    parts = zip(*(column[first].tolist() for column in columns), strict=True)
    return text_column(" / ".join(texts) if any(texts) else "" for texts in parts).take(codes)
