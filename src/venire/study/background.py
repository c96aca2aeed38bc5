"""Raters' answers about themselves, as counts from which nobody can be singled out."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping

import pandas as pd

from venire.specs.spec import Spec
from venire.tables import make_table
from venire.workspace.pseudonyms import Person, pseudonyms
from venire.workspace.records.annotation import BACKGROUND
from venire.workspace.store import Workspace


def record_background(workspace: Workspace, answers: Mapping[Person, Mapping[str, str]]) -> None:
    known = workspace.records(BACKGROUND)
    new = {json.dumps(person): own for person, own in answers.items() if own}
    workspace.put_records(BACKGROUND, {key: {**known.get(key, {}), **new[key]} for key in new})


def background_counts(spec: Spec, ratings: pd.DataFrame, workspace: Workspace) -> pd.DataFrame:
    """Of the raters whose ratings count."""
    if not spec.annotation.background:
        return make_table("background", [])
    records = workspace.records(BACKGROUND)
    given = {
        alias: records[key]
        for person, alias in pseudonyms(workspace).items()
        if (key := json.dumps(person)) in records
    }
    counting = ratings[ratings["status"].eq("ok") & ratings["role"].eq("normal")]
    rows = []
    for pool, raters in counting.groupby("pool")["rater"].unique().items():
        for question in spec.annotation.background:
            answers = [given.get(rater, {}).get(question) for rater in raters]
            groups = _suppressed(answers, spec.annotation.min_group) if any(answers) else ()
            rows += [
                {"pool": pool, "question": question, "answer": answer, "count": count}
                for answer, count in groups
            ]
    return make_table("background", rows)


def _suppressed(answers: list[str | None], least: int) -> Iterator[tuple[str | None, int]]:
    """Small groups go into a rest, which is never small itself: the pool's size would give it."""
    counts = Counter(answer.casefold() for answer in answers if answer)
    # The commonest spelling stands for all.
    spellings = Counter(sorted(filter(None, answers))).most_common()
    names = {answer.casefold(): answer for answer, _ in reversed(spellings)}
    shown = sorted((key for key in counts if counts[key] >= least), key=lambda k: (-counts[k], k))
    if shown and 0 < len(answers) - sum(counts[key] for key in shown) < least:
        shown.pop()
    yield from ((names[key], counts[key]) for key in shown)
    if rest := len(answers) - sum(counts[key] for key in shown):
        yield None, rest
