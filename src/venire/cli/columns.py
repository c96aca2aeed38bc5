"""The flags that say which column of a rating file holds what."""

from typing import Annotated

from typer import Argument, Option

Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help="CSV, TSV, Excel, JSON Lines, Parquet or Label Studio exports. Write POOL=FILE to "
        "put a whole file in a pool.",
    ),
]
Item = Annotated[str | None, Option(metavar="COL", help="The items' column.")]
Rater = Annotated[str | None, Option(metavar="COL", help="The raters' column.")]
Pool = Annotated[str | None, Option(metavar="COL", help="The pools' column.")]
Question = Annotated[str | None, Option(metavar="COL", help="The column that names the question.")]
Value = Annotated[
    list[str] | None, Option(metavar="COL", help="A column of answers. Repeat it for several.")
]
Missing = Annotated[
    list[str] | None, Option(metavar="VALUE", help="An answer that means none. May be repeated.")
]
Shape = Annotated[
    str | None,
    Option(
        metavar="long|raters|items|counts",
        help="What the columns of answers stand for: questions (long), raters, items, or counts "
        "of each answer.",
    ),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Level = Annotated[
    str | None,
    Option(metavar="nominal|ordinal|interval|ratio", help="For alpha. Default: ordinal."),
]
Cluster = Annotated[
    str | None, Option(metavar="COL", help="Items that belong together, resampled as one.")
]
By = Annotated[
    list[str] | None, Option(metavar="COL", help="Split the results by this column too.")
]
Order = Annotated[
    list[str] | None,
    Option(metavar="WORD", help="Ordered answers in words: repeat it, lowest first."),
]
Repeats = Annotated[
    str | None, Option(metavar="first|last", help="Which of a rater's repeated answers counts.")
]
