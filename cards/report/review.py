"""The review page: every picture side by side, to be looked at before raters are paid."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import pandas as pd

from venire._util.files import atomic_write
from venire.builders.pairs import Attempt, attempts_of, review_id
from venire.cards.html import render_html
from venire.cards.probes import probe_sheet
from venire.cards.thumbnails import write_thumbnails
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept, Pairs
from venire.specs.spec import Spec
from venire.validation.gates import match_thresholds
from venire.validation.images import Match, judge_match
from venire.validation.images.measures_table import pair_scores
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class Take:
    """One set of pictures for a concept."""

    images: dict[str, str]  # hashes by variant
    shown: str
    heading: str
    problems: list[str]
    matches: list[Match]
    complete: bool


def write_review(file: SpecFile, workspace: Workspace) -> Path:
    """Write the page, with its pictures in a folder beside it so that they load as one scrolls."""
    spec, items = file.spec, workspace.table("items")
    concepts = _concepts(spec, spec.pairs, items, workspace) if spec.pairs else []
    made = {image for _, takes in concepts for take in takes for image in take.images.values()}
    write_thumbnails(made | set(items["image"]), workspace, file.reports / "pictures")
    review = spec.pairs.review if spec.pairs else None
    page = render_html(
        "review.html",
        title=f"Pictures of {spec.name}",
        concepts=concepts,
        others=items[~items["image"].isin(made)].to_dict("records"),
        probes=probe_sheet(file, workspace),
        reviewing=review is not None,
        decisions=[decision.model_dump() for decision in review or ()],
        generated=bool(spec.pairs and not spec.pairs.generator.draws_scenes),
    )
    return atomic_write(file.reports / "review.html", page)


def _concepts(
    spec: Spec, pairs: Pairs, items: pd.DataFrame, workspace: Workspace
) -> list[tuple[Concept, list[Take]]]:
    """Each concept with its takes, the one in use first. Those with a problem lead."""
    images = dict(zip(items["item_id"], items["image"], strict=True))
    attempts = attempts_of(spec, workspace)
    shown: list[tuple[Concept, dict[str, str], Attempt | None]] = []
    for concept in pairs.concepts:
        ids = {variant: concept.item_id(variant) for variant in pairs.variants}
        used = {variant: images[item] for variant, item in ids.items() if item in images}
        tried = [
            attempt
            for attempt in attempts.get(concept.id, [])
            if attempt.images != used or not used
        ]
        shown += [(concept, used, None)] if used else []
        shown += [(concept, one.images, one) for one in reversed(tried)]

    twos = [two for _, pictures, _ in shown for two in combinations(pictures.values(), 2)]
    thresholds, scored = (
        match_thresholds(spec),
        zip(twos, pair_scores(twos, workspace), strict=True),
    )
    judged = {two: judge_match(scores, thresholds) for two, scores in scored if scores}
    found: dict[str, tuple[Concept, list[Take]]] = {}
    for concept, pictures, attempt in shown:
        take = _take(pictures, attempt, len(pairs.variants), judged)
        found.setdefault(concept.id, (concept, []))[1].append(take)
    return sorted(found.values(), key=lambda entry: not entry[1][0].problems)


def _take(
    images: dict[str, str],
    attempt: Attempt | None,
    variants: int,
    judged: Mapping[tuple[str, str], Match],
) -> Take:
    matches = [judged[two] for two in combinations(images.values(), 2) if two in judged]
    problems = [reason for match in matches for reason in match.failures]
    if attempt and not problems and attempt.detail:
        problems = [attempt.detail]
    heading = f"Attempt {attempt.number}: {attempt.outcome.replace('_', ' ')}" if attempt else ""
    return Take(
        images, review_id(images.values()), heading, problems, matches, len(images) == variants
    )
