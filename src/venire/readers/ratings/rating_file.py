"""The result of reading ratings or norms: the rows, their places and what was set aside."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Self, SupportsInt

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from venire.readers.table.cells import coded, constant, pruned


@dataclass(frozen=True)
class RatingFile:
    """Ratings or norms, one to a row, labelled from 0.

    Ratings have the columns `item`, `question`, `pool` and `rater` ("" where the file does not
    say), `answer`, `value` (NaN where the answer is no number) and `label_studio` (true for rows
    of an export). `cluster`, the `by` columns, `seconds`, `flag` ("" or "overwritten") and
    `submitted` are there when a file has them. Text columns are Categorical, and their
    categories are exactly the texts in use, unsorted.

    Attributes:
        set_aside: How many answers or annotations are not in `rows`, by reason.
        notes: What was assumed or skipped, in words for the user.
    """

    rows: pd.DataFrame
    set_aside: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    locate: Callable[[int], str] = field(default="row {}".format, repr=False, compare=False)

    def where(self, row_label: SupportsInt) -> str:
        """The file and the place in it that a row of `rows` came from."""
        return self.locate(int(row_label))

    def without(self, unwanted: NDArray[np.bool_], reason: str) -> Self:
        """These rows less the unwanted ones, which are counted under the reason."""
        if not unwanted.any():
            return self
        kept, locate = np.flatnonzero(~unwanted), self.locate
        return replace(
            self,
            rows=self.rows.take(kept).reset_index(drop=True),
            set_aside=dict(Counter(self.set_aside) + Counter({reason: int(unwanted.sum())})),
            locate=lambda label: locate(int(kept[label])),
        )

    def tidied(self, first: Sequence[str]) -> Self:
        """With these columns first, and with no category that no row uses."""
        rows = self.rows[[*first, *(name for name in self.rows.columns if name not in first)]]
        texts = {name: pruned(coded(rows, name)) for name in rows.select_dtypes("category").columns}
        return replace(self, rows=rows.assign(**texts))

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=self.notes + notes)

    def having(self, **columns: Any) -> Self:
        return replace(self, rows=self.rows.assign(**columns))


def combine(parts: Sequence[RatingFile]) -> RatingFile:
    """Several files as one. A text column that a file lacks is "" in its rows."""
    if len(parts) == 1:
        return parts[0]
    columns: dict[str, Any] = {}
    for name, dtype in {n: t for part in parts for n, t in part.rows.dtypes.items()}.items():
        name = str(name)
        if isinstance(dtype, pd.CategoricalDtype):
            columns[name] = union_categoricals(
                [
                    coded(p.rows, name) if name in p.rows else constant("", len(p.rows))
                    for p in parts
                ]
            )
        else:
            absent = pd.Series(dtype=dtype)
            pieces = [part.rows.get(name, absent).reindex(part.rows.index) for part in parts]
            columns[name] = pd.concat(pieces, ignore_index=True)
    starts = list(accumulate((len(part.rows) for part in parts), initial=0))
    locators = [part.locate for part in parts]

    def locate(label: int) -> str:
        part = bisect_right(starts, label) - 1
        return locators[part](label - starts[part])

    return RatingFile(
        pd.DataFrame(columns),
        dict(sum((Counter(part.set_aside) for part in parts), Counter[str]())),
        tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        locate,
    )
