"""Operations on Categorical columns of text that work on the codes, and so scale to millions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from venire.readers.table.cells import categorical, text_column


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
