"""The options of `audit` alone, each a flag and a keyword. `--help` imports this module."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from venire._util.flags import Flag
from venire.readers.options import OptionGroup, check_scale


@dataclass(frozen=True, kw_only=True)
class AuditOptions(OptionGroup):
    """What to audit. From Python, `judgments` and `ratings` are one or more paths or DataFrames."""

    judgments: Annotated[
        Sequence[Any] | None, Flag("Your own scores: item, judge, value. May be repeated.", "FILE")
    ] = None
    ratings: Annotated[
        Sequence[Any] | None,
        Flag("People's ratings, as `agree` reads them. May be repeated.", "FILE"),
    ] = None
    scale: Annotated[
        tuple[float, float] | None,
        Flag("The raters' scale. Default: told from their answers.", "LOW HIGH"),
    ] = None
    versions: Annotated[
        tuple[str, str] | None,
        Flag("Compare two versions: JUDGE or JUDGE@CONDITION.", "BEFORE AFTER"),
    ] = None

    def __post_init__(self) -> None:
        check_scale(self.scale, "scale")
