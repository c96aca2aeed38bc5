"""The keyword arguments with which the Python API is told about rating files."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, get_args

import pandas as pd

from venire._util.errors import InputError, check_keywords, did_you_mean
from venire.readers.ratings import Layout, RatingInput, Shape
from venire.readers.ratings.layout import Repeats

Data = str | PathLike[str] | pd.DataFrame


class Columns(TypedDict, total=False):
    """Each is named like its flag, and docs/rating-files.md explains it."""

    item: str | None
    rater: str | None
    pool: str | None
    question: str | None
    value: str | Sequence[str] | None
    cluster: str | None
    by: str | Sequence[str] | None
    missing: str | float | Sequence[str | float] | None
    order: Sequence[str] | None
    repeats: str | None
    shape: str | None
    sheet: str | None
    pool_name: str | None
    question_name: str | None
    mean: str | None
    sd: str | None
    n: str | None


def layout_from(columns: Columns) -> Layout:
    given: dict[str, Any] = {key: value for key, value in columns.items() if value is not None}
    check_keywords(given, Columns)
    for key, choices in {"shape": get_args(Shape), "repeats": get_args(Repeats)}.items():
        if key in given and given[key] not in choices:
            raise InputError(
                f"Unknown {key} '{given[key]}'.", fix=did_you_mean(given[key], choices)
            )
    lists = {"values": "value", "by": "by", "missing": "missing", "order": "order"}
    several = {field: _texts(given.pop(key, ())) for field, key in lists.items()}
    given.update(several)
    return Layout(**given)


def sources_from(data: Data | Sequence[Data]) -> list[RatingInput]:
    listed = [data] if isinstance(data, str | PathLike | pd.DataFrame) else data
    return [
        RatingInput(one)
        if isinstance(one, pd.DataFrame)
        else RatingInput.parse(one if isinstance(one, str) else Path(one))
        for one in listed
    ]


def _texts(given: object) -> tuple[str, ...]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(str, given))
    return (str(given),)
