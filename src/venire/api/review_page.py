"""Gather and measure what the review page shows."""

from collections.abc import Mapping
from itertools import chain, combinations
from pathlib import Path
from typing import Any

import pandas as pd

from venire.builders.pairs.review_status import attempts_of
from venire.cards.report.review import ImageSet, write_review_page
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept, Pairs
from venire.specs.spec import Spec
from venire.tables import CONTENT
from venire.validation.gates.images import match_thresholds
from venire.validation.images.match import Match, check_match, cue_failures
from venire.validation.images.measures_table import pair_scores
from venire.workspace.records.building import ITEM_IMAGES, Attempt, review_id
from venire.workspace.store import Workspace


def write_review(file: SpecFile, workspace: Workspace) -> Path:
    spec, tables = file.spec, {name: workspace.table(name) for name in CONTENT}
    concepts = _concepts(spec, spec.pairs, tables["items"], workspace) if spec.pairs else []
    return write_review_page(file.reports, spec, concepts, tables, workspace.get)


def _concepts(
    spec: Spec, pairs: Pairs, items: pd.DataFrame, workspace: Workspace
) -> list[tuple[Concept, list[ImageSet]]]:
    """Each concept with its sets of images, the one in use first. Those with a problem lead."""
    images = dict(zip(items["item_id"], items["image"], strict=True))
    attempts = attempts_of(spec, workspace)
    # Rejected images are in no table, and must still lead, so that one can take the decision back.
    stored, outcomes = workspace.records(ITEM_IMAGES), workspace.table("outcomes")
    rejected = outcomes.loc[outcomes["outcome"].eq("rejected"), "id"]
    images |= {item: stored[item].image for item in rejected if item in stored}
    candidates: dict[str, list[tuple[dict[str, str], Attempt | None]]] = {}
    for concept in pairs.concepts:
        ids = {variant: concept.item_id(variant) for variant in pairs.variants}
        used = {variant: images[item] for variant, item in ids.items() if item in images}
        tried = [one for one in attempts.get(concept.id, []) if one.images != used or not used]
        candidates[concept.id] = [(used, None)] if used else []
        candidates[concept.id] += [(one.images, one) for one in reversed(tried)]

    every = chain.from_iterable(candidates.values())
    image_pairs = [pair for hashes, _ in every for pair in combinations(hashes.values(), 2)]
    scored = zip(image_pairs, pair_scores(image_pairs, workspace), strict=True)
    thresholds, variants = match_thresholds(spec), len(pairs.variants)
    matches = {pair: check_match(scores, thresholds) for pair, scores in scored if scores}
    # By image. Those in use have theirs in the table, also if they were drawn before the check.
    records = (one for own in attempts.values() for one in own if pairs.cue_check)
    cues = {one.images[name]: score for one in records for name, score in one.cue.items()}
    in_use = items.reindex(columns=["image", "cue"]).dropna()
    cues |= dict(zip(in_use["image"], in_use["cue"], strict=True))
    found = [
        (concept, [_image_set(hashes, attempt, variants, matches, cues) for hashes, attempt in own])
        for concept in pairs.concepts
        if (own := candidates[concept.id])
    ]
    return sorted(found, key=lambda entry: not entry[1][0].problems)


def _image_set(
    images: dict[str, str],
    attempt: Attempt | None,
    variants: int,
    scored: Mapping[tuple[str, str], Match],
    cues: Mapping[Any, float],
) -> ImageSet:
    matches = [scored[pair] for pair in combinations(images.values(), 2) if pair in scored]
    problems = [reason for match in matches for reason in match.failures]
    cue = min((cues[image] for image in images.values() if image in cues), default=None)
    problems += [] if cue is None else cue_failures(cue)
    if attempt and not problems and attempt.detail:
        problems = [attempt.detail]
    heading = f"Attempt {attempt.number}: {attempt.outcome.replace('_', ' ')}" if attempt else ""
    complete = len(images) == variants
    return ImageSet(images, review_id(images.values()), heading, problems, matches, complete, cue)
