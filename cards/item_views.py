"""Items with prompts and outputs, made ready for the report, the review page and the card."""

from dataclasses import dataclass, replace

import pandas as pd

from venire.study.item_parts import Item, ItemPart, item_parts

_HEADINGS = {
    "prompt": ("Input", ""),
    "response": ("Output", "model"),
    "response_1": ("Output a", "model_a"),
    "response_2": ("Output b", "model_b"),
}


@dataclass(frozen=True)
class ItemView:
    """An item in its own order, with the models that raters never see."""

    id: str
    parts: list[ItemPart]
    headings: dict[str, str]  # by part

    @property
    def images(self) -> set[str]:
        return {part.image for part in self.parts if part.image}


def item_view(item: Item, most_characters: int) -> ItemView:
    parts = [
        replace(part, text=part.text[:most_characters] + " […]")
        if part.text and len(part.text) > most_characters
        else part
        for part in item_parts(item)
    ]
    headings = {
        name: f"{heading}, by {item[model]}" if isinstance(item.get(model), str) else heading
        for name, (heading, model) in _HEADINGS.items()
    }
    return ItemView(item["item_id"], parts, headings)


def spread_over_groups(items: pd.DataFrame, most: int) -> pd.DataFrame:
    """Some rows: one of each group first, and of different categories where there are several."""
    turns = items.assign(turn=items.groupby("group_id").cumcount())
    turns["of_category"] = turns.groupby(["turn", "category"], dropna=False).cumcount()
    return items.loc[turns.sort_values(["turn", "of_category"], kind="stable").index[:most]]
