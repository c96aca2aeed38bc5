"""Correction for multiple comparisons. A family is one test on all the rows of an audit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from venire.validation.audits.schema import Row, adjusted_column
from venire.validation.stats.significance import benjamini_hochberg, holm

SIGNIFICANCE = 0.05
# Most judges do beat chance, so that test limits the false discovery rate. All others use Holm.
_METHODS = {"chance": benjamini_hochberg}


def adjust_p_values(rows: Sequence[Row]) -> list[Row]:
    """The rows with each test's adjusted p-value filled in."""
    families: dict[tuple[str, str], dict[int, float]] = {}
    for place, row in enumerate(rows):
        for test, p in row.tests.items():
            families.setdefault((row.table, test), {})[place] = p
    adjusted = list(rows)
    for (_, test), family in families.items():
        values = _METHODS.get(test, holm)(np.array(list(family.values())))
        for place, p in zip(family, values.tolist(), strict=True):
            row = adjusted[place]
            adjusted[place] = replace(row, extras={**row.extras, adjusted_column(test): p})
    return adjusted


def significant(row: Row, test: str) -> bool:
    """Whether the row passes this test after the correction."""
    p = row.extras[adjusted_column(test)]
    return isinstance(p, float) and p <= SIGNIFICANCE
