"""Columns of clean text. They are Categorical, so each distinct value is cleaned once."""

import datetime as dt
import json
import re
import unicodedata
from collections.abc import Iterable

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
_GUARDED = re.compile(f'\'({FORMULA_START}.*)|="([^"]*)"', re.DOTALL)
_MAY_NEED_CLEANING = r"^[ '=]| $|[^ -~]"


def clean(text: str) -> str:
    """Text without its padding, and without the guards that keep it text in a spreadsheet."""
    text = unicodedata.normalize("NFC", text.strip(_BLANKS)).replace("\r\n", "\n")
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
