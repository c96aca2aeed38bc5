"""Few-shot examples: rated items that share nothing with any judged item."""

import random
from collections.abc import Mapping
from heapq import nsmallest
from math import floor
from operator import itemgetter
from typing import Any

import pandas as pd

from venire._util.errors import InputError
from venire._util.hashing import seed_from
from venire.specs.questions import Question
from venire.study.study import Study

MAX_LEVELS = 5  # a finer scale is cut into this many bands
MAX_CANDIDATES = 200  # of each level, so that a pick costs the same in a study of any size
_PRIME = 2**61 - 1

Item = Mapping[Any, Any]
Example = tuple[Item, float]


def unrelated_items(items: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """The items whose group shares no id, input or photographed twin with a judged item."""
    links = ["item_id", "group_id", "twin_of", "image"]
    taken = {name for column in links for name in judged[column].dropna()}
    shared = items[links].isin(taken).any(axis=1)
    if "prompt" in items:  # beside an image, a prompt like "Describe this." gives nothing away
        shared |= items["image"].isna() & items["prompt"].isin(judged["prompt"].dropna())
    related = items.loc[shared, "group_id"]
    return items[~items["group_id"].isin(related)]


class FewShotExamples:
    """The candidate examples for one question and design, by level of their pool's consensus."""

    def __init__(self, study: Study, candidates: pd.DataFrame, question: str, design: str) -> None:
        pool, _, variant = design.partition(":")
        asked = study.spec.questions[question]
        self._seed = (study.spec.seed, question, design)
        self._levels: list[list[tuple[int, Example]]] = [[] for _ in range(_level_count(asked))]
        consensus = _consensus(study, question, pool)
        for item in candidates.to_dict("records"):
            if item["item_id"] in consensus and variant in ("", item["variant"]):
                label = _rounded(consensus[item["item_id"]], asked)
                item_hash = seed_from(item["item_id"])
                self._levels[_level(label, asked)].append((item_hash, (item, label)))
        self._levels = [nsmallest(MAX_CANDIDATES, own, itemgetter(0)) for own in self._levels]
        if empty := [str(n) for n, level in enumerate(self._levels, 1) if not level]:
            raise InputError(
                f"The design '{design}' has no example for level {', '.join(empty)} of "
                f"{len(self._levels)} of '{question}'.",
                "--examples",
                "Examples are rated items outside the judged split, and here there are "
                f"{sum(map(len, self._levels))}. Add some, as with `splits: {{test: 0.8, demo: "
                "0.2}`, until the pool's consensus falls on every level.",
            )

    def pick(self, item_id: str, condition: str) -> list[Example]:
        """One example for each level, shuffled. They are the same for every judge, and mostly the
        same after candidates are added."""
        seed = seed_from(*self._seed, condition, item_id)
        picks = [min(level, key=lambda one: one[0] * seed % _PRIME)[1] for level in self._levels]
        random.Random(seed).shuffle(picks)
        return picks


def _consensus(study: Study, question: str, pool: str) -> dict[Any, float]:
    """By item, the pool's mean rating, or for choices its mode."""
    ratings, norms = (
        table[table["question"].eq(question) & table["pool"].eq(pool)]
        for table in (study.ratings, study.norms)
    )
    values = ratings.groupby("item_id")["value"]
    if study.spec.questions[question].names:
        modes = {item: given.mode() for item, given in values}
        return {item: mode.iloc[0] for item, mode in modes.items() if len(mode) == 1}
    return norms.groupby("item_id")["mean"].mean().to_dict() | values.mean().to_dict()


def _rounded(mean: float, question: Question) -> float:
    """Round to the nearest allowed answer, with halves up."""
    if question.names:
        return mean
    low, high = question.span
    step = question.step or (high - low) / 100
    return round(low + floor((mean - low) / step + 0.5) * step, 9)


def _level_count(question: Question) -> int:
    return len(question.points(MAX_LEVELS)) or MAX_LEVELS


def _level(label: float, question: Question) -> int:
    (low, high), count = question.span, _level_count(question)
    if question.compare:
        return list(question.names).index(label)
    return min(floor((label - low) / (high - low) * count), count - 1)
