"""The flags that say which column of a rating file holds what."""

from typing import Annotated

from typer import Option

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
Level = Annotated[
    str | None,
    Option(metavar="nominal|ordinal|interval|ratio", help="For alpha. Default: ordinal."),
]
