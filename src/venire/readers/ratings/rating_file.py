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

from venire.readers.summary import Sources, Summary, summarize
from venire.readers.table.cells import coded, constant, pruned


@dataclass(frozen=True)
class RatingFile:
    """Ratings or norms, one to a row, labelled from 0.

    Ratings have the columns `item`, `question`, `pool` and `rater` ("" where the file does not
    say), `answer`, `value` (NaN where the answer is no number) and `label_studio` (true for rows
    of an export). `cluster`, the `by` columns, `seconds`, `order`, `text`, `flag` ("" or
    "overwritten") and `submitted` are there when a file has them. Text columns are Categorical,
    and their categories are exactly the texts in use, unsorted.

    Attributes:
        set_aside: How many answers, annotations, rows or columns are not in `rows`, by reason.
        notes: What was assumed or skipped, in words for the user.
        sources: Where each role came from.
    """

    rows: pd.DataFrame
    set_aside: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    locate: Callable[[int], str] = field(default="row {}".format, repr=False, compare=False)
    sources: Sources = field(default_factory=dict)

    @property
    def summary(self) -> Summary:
        if "mean" not in self.rows:
            return summarize(self.rows, self.sources, self.set_aside, "rating", "rater")
        rows = self.rows.assign(rater=constant("", len(self.rows)))
        return summarize(rows, self.sources, self.set_aside, "norm", "rater")

    def where(self, row_label: SupportsInt) -> str:
        """The file and the place in it that a row of `rows` came from."""
        return self.locate(int(row_label))

    def where_all(self, row_labels: "pd.Index | NDArray[np.integer]") -> str:
        """The place of the first of these rows, and how many more there are."""
        more = len(row_labels) - 1
        return self.where(row_labels[0]) + (f" (and {more:,} more)" if more else "")

    def where_first(self, column: pd.Categorical, code: int) -> str:
        """The place of the first row that has this category."""
        return self.where(np.argmax(column.codes == code))

    def take(self, positions: NDArray[np.integer]) -> Self:
        rows, locate = self.rows.take(positions).reset_index(drop=True), self.locate
        return replace(self, rows=rows, locate=lambda label: locate(int(positions[label])))

    def without(self, unwanted: NDArray[np.bool_], reason: str) -> Self:
        """These rows less the unwanted ones, which are counted under the reason."""
        if not unwanted.any():
            return self
        counts = Counter(self.set_aside) + Counter({reason: int(unwanted.sum())})
        return replace(self.take(np.flatnonzero(~unwanted)), set_aside=dict(counts))

    def without_column(self, role: str) -> Self:
        sources = {name: found for name, found in self.sources.items() if name != role}
        return replace(self, rows=self.rows.drop(columns=role), sources=sources)

    def tidy(self, first: Sequence[str]) -> Self:
        """With these columns first, and with no category that no row uses."""
        rows = self.rows[[*first, *(name for name in self.rows.columns if name not in first)]]
        texts = {name: pruned(coded(rows, name)) for name in rows.select_dtypes("category").columns}
        return replace(self, rows=rows.assign(**texts))

    def with_notes(self, *notes: str) -> Self:
        return replace(self, notes=self.notes + notes)

    def assign(self, **columns: Any) -> Self:
        return replace(self, rows=self.rows.assign(**columns))


def combine(parts: Sequence[RatingFile]) -> RatingFile:
    """Several files as one. A text column that a file lacks is "" in its rows."""
    if len(parts) == 1:
        return parts[0]
    frames = [part.rows for part in parts]
    rows = pd.concat([one.select_dtypes(exclude="category") for one in frames], ignore_index=True)
    for name in dict.fromkeys(
        name for one in frames for name in one.select_dtypes("category").columns
    ):
        pieces = [coded(one, name) if name in one else constant("", len(one)) for one in frames]
        rows[name] = union_categoricals(pieces)
    starts = list(accumulate((len(one) for one in frames), initial=0))
    locators = [part.locate for part in parts]

    def locate(label: int) -> str:
        part = bisect_right(starts, label) - 1
        return locators[part](label - starts[part])

    sources: dict[str, Sequence[str]] = {}
    for role, names in (entry for part in parts for entry in part.sources.items()):
        sources[role] = list(dict.fromkeys([*sources.get(role, ()), *names]))
    return RatingFile(
        rows[list(dict.fromkeys(name for one in frames for name in one.columns))],
        dict(sum((Counter(part.set_aside) for part in parts), Counter[str]())),
        tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        locate,
        sources,
    )
