"""The parts of an item that raters and judges see, in their order. A model's name is none."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from venire._util.votes import FORWARD
from venire.tables.items import INPUT_COLUMNS, MODEL_COLUMNS, OUTPUT_COLUMNS, SHOWN_COLUMNS

Item = Mapping[Any, Any]  # a row of the items table
PartName = Literal["prompt", "response", "response_1", "response_2"]


@dataclass(frozen=True)
class ItemPart:
    """The input or one output. `image` is a hash."""

    name: PartName  # by its position, so that it does not tell which output this is
    image: str | None
    text: str | None


def shown_content(item: Item) -> dict[str, str]:
    """By column, the texts and images that an item has."""
    return {name: item[name] for name in SHOWN_COLUMNS if isinstance(item.get(name), str)}


def is_comparison(item: Item) -> bool:
    return any(isinstance(item.get(name), str) for name in OUTPUT_COLUMNS["a"])


def only_images(items: pd.DataFrame) -> bool:
    """Whether every item is one image and nothing else."""
    return not any(name in items and items[name].notna().any() for name in SHOWN_COLUMNS[1:])


def models_named(items: pd.DataFrame) -> list[str]:
    return sorted(set(items.filter(MODEL_COLUMNS).melt()["value"].dropna()))


def part_columns(order: str | None = None) -> dict[PartName, tuple[str, str]]:
    """The columns that hold each part's image and text."""
    first, second = (order or FORWARD).split(",")
    return {
        "prompt": INPUT_COLUMNS,
        "response": OUTPUT_COLUMNS[""],
        "response_1": OUTPUT_COLUMNS[first],
        "response_2": OUTPUT_COLUMNS[second],
    }


def item_parts(item: Item, order: str | None = None) -> list[ItemPart]:
    content = shown_content(item)
    parts = (ItemPart(name, *map(content.get, own)) for name, own in part_columns(order).items())
    return [part for part in parts if part.image or part.text]
