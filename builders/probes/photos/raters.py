"""The items on which people check a model's edits: each of a probe's three images on its own."""

from venire._util.errors import InputError, combine_errors
from venire._util.hashing import fingerprint
from venire.builders.build_result import Row
from venire.builders.probes.photos.requests import AT, IMAGES
from venire.specs.loader import SpecFile
from venire.specs.photo_probes import PhotoEdit, PhotoProbes, Translation
from venire.specs.questions import FROM_ITEM
from venire.study.item_versions import PROMPT
from venire.validation.gates.probes.verified import (
    FEWEST_RATINGS,
    check_id,
    check_questions,
    in_asked_order,
)


def check_raters(file: SpecFile, photos: PhotoProbes) -> None:
    """Check, before anything is drawn, that the spec's pools could verify these edits."""
    spec, where = file.spec, file.where(*AT, "raters")
    questions = check_questions(spec)
    if len(questions) != 1 or spec.questions[questions[0]].text != FROM_ITEM:
        raise InputError(
            "Raters need pools, and exactly one question on which they check the edits.",
            where,
            "Add `pools: {checkers: {raters: 3}}` and "
            "`questions: {shows: {text: from-item, choices: [a, b, neither]}}`.",
        )
    if spec.images or spec.pairs:
        raise InputError(
            "Raters answer every question on every item, so checks cannot go beside other items.",
            where,
            "Move the photo probes to a spec of their own, or use a `verifier`.",
        )
    ratings = sum(pool.ratings_per_item or FEWEST_RATINGS for pool in spec.pools.values())
    if ratings < FEWEST_RATINGS:
        fix = "Raise the pool's `raters` or `per_item`."
        raise InputError(f"An image needs {FEWEST_RATINGS} ratings to be checked.", where, fix)
    non_english = [name for name in spec.languages if name.casefold().partition("-")[0] != "en"]
    problems = [
        InputError(
            f"'{edit.id}' has no words in '{language}', which a pool reads.",
            file.where(*AT, "edits", index),
            f"Add `translations: {{{language}: {{question: ..., value: ..., injected: ...}}}}`.",
        )
        for index, edit in enumerate(photos.edits)
        for language in non_english
        if edit.edit == "instruction" and language not in edit.translations
    ]
    if problems:
        raise combine_errors(problems, "Some probes cannot be shown to every pool")


def items_of(edit: PhotoEdit, row: Row, languages: list[str]) -> list[Row]:
    """A probe's three items to rate. Nothing in one tells which of the images it is."""
    english = Translation(question=row["question"], value=row["value"], injected=row["injected"])
    prompts = {}
    for language in languages:
        words = edit.translations.get(language, english)
        first, second = in_asked_order(edit.id, words.value, words.injected)
        prompts[PROMPT + language] = f"{words.question} (a) {first} (b) {second}"
    items = [
        {
            "item_id": check_id(edit.id, column),
            "group_id": row["group_id"],
            "source": "probe-check",
            "image": row[column],
            "edited": column != "image",
            "recipe": fingerprint(row[column]),
            "provenance": "{}",
            **prompts,
        }
        for column in IMAGES
    ]
    return sorted(items, key=lambda item: item["item_id"])
