"""DataFrames as plain Python data."""

from typing import Any

import pandas as pd


def row_dicts(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """Each row by column, with None for a missing value."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
