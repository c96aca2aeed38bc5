"""The kinds of column that the schemas are made of."""

from collections.abc import Callable
from typing import Any

import pandera.pandas as pa


def text(*checks: pa.Check, **options: Any) -> pa.Column:
    return pa.Column("str", list(checks), **options)


def sha256(**options: Any) -> pa.Column:
    return text(pa.Check.str_matches(r"^[0-9a-f]{64}$"), **options)


def number(*checks: pa.Check, **options: Any) -> pa.Column:
    return pa.Column("float64", list(checks), **options)


def if_used(column: Callable[..., pa.Column], *checks: pa.Check) -> pa.Column:
    """A column that a table has only while some row fills it."""
    return column(*checks, nullable=True, required=False, metadata={"if_used": True})


def one_of(allowed: Callable[[], list[str]], name: str) -> pa.Check:
    """Like `Check.isin`, for values that a kind of content may add to later."""
    return pa.Check(lambda column: column.isin(allowed()), name=name)
