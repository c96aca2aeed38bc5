"""The data behind the report's table of items: what each shows, and every answer to it."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from venire._util.votes import VOTES
from venire.cards.item_views import item_view
from venire.cards.thumbnails import ImageUrls
from venire.study.item_versions import prompt_of
from venire.study.study import Study
from venire.validation.agreement.question_agreement import QuestionAgreement

MOST_ITEMS = 10_000
# A text is cut to its share of this, so that the page stays quick.
_CHARACTERS, _SHORTEST, _LONGEST = 20_000_000, 300, 20_000
_MOST_MEANS = 6  # columns


def item_data(
    study: Study,
    agreements: Mapping[str, QuestionAgreement],
    judgments: pd.DataFrame,
    urls: ImageUrls,
) -> dict[str, Any]:
    items = study.items.head(MOST_ITEMS)
    ids, ratings = items["item_id"], study.tables["ratings"]
    judgments = judgments[judgments["task"].eq("rating") & judgments["item_id"].isin(ids)]
    most = min(max(_CHARACTERS // (3 * len(items) + len(judgments)), _SHORTEST), _LONGEST)
    means = [
        (name, pool, own) for name, one in agreements.items() for pool, own in one.means.items()
    ]
    table = items.filter(
        ["item_id", "group_id", "variant", "category", "model", "model_a", "model_b"]
    )
    table = table.dropna(axis=1, how="all").drop(
        columns="group_id" if items["group_id"].is_unique else []
    )
    for name, pool, own in means[:_MOST_MEANS]:
        table[f"{name}, {pool}"] = ids.map(own.map("{:.2f}".format, na_action="ignore"))

    comments = study.tables["comments"].assign(status="ok", role="normal")
    ratings = pd.concat([ratings.assign(text=_answers(study, ratings)), comments])
    uncounted = ratings["status"].where(ratings["status"].ne("ok"), ratings["role"])
    ratings["uncounted"] = uncounted.replace("normal", "").str.replace("_", " ")
    judgments = judgments.reindex(columns=[*dict.fromkeys([*judgments, "reply"])])
    replies = judgments["reply"].astype("str")
    judgments = judgments.assign(
        answer=_answers(study, judgments).fillna(judgments["outcome"]),
        reply=replies.mask(replies.str.len() > most, replies.str[:most] + " […]"),
    )
    rated = _by_item(ratings, ["pool", "rater", "question", "text", "order", "uncounted"])
    judged = _by_item(judgments, ["judge", "condition", "question", "answer", "order", "reply"])

    rows = items.to_dict("records")
    views = [item_view(row, most) for row in rows]
    addresses, shown = urls({image for view in views for image in view.images}), []
    for row, view, cells in zip(
        rows, views, table.astype("str").fillna("").to_numpy().tolist(), strict=True
    ):
        parts = [
            [p.name, view.headings[p.name], addresses.get(p.image or ""), p.text]
            for p in view.parts
        ]
        prompts = ((language, prompt_of(row, language)) for language in study.spec.languages)
        parts += [
            ["prompt", f"Prompt ({language})", None, text] for language, text in prompts if text
        ]
        shown.append(
            {
                "cells": cells,
                "parts": parts,
                "ratings": rated[view.id],
                "judgments": judged[view.id],
            }
        )
    columns = [name.removesuffix("_id") for name in table.columns]
    return {"total": len(study.items), "columns": columns, "items": shown}


def _answers(study: Study, rows: pd.DataFrame) -> pd.Series:
    """In words, where the question has any."""
    answers = rows["value"].map("{:g}".format, na_action="ignore").astype("str")
    # A stale choice may stand at another place today.
    current = rows["status"].ne("stale") if "status" in rows else True
    for name, question in study.spec.questions.items():
        if names := VOTES if question.compare else question.names:
            answers = answers.mask(rows["question"].eq(name) & current, rows["value"].map(names))
    return answers.mask(rows["choice"].notna(), rows["choice"]) if "choice" in rows else answers


def _by_item(rows: pd.DataFrame, columns: list[str]) -> dict[str, list[list[str]]]:
    found = defaultdict(list)
    for item, *cells in (
        rows.reindex(columns=["item_id", *columns]).astype("str").fillna("").to_numpy().tolist()
    ):
        found[item].append(cells)
    return found
