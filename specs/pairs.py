"""The spec's `pairs`: generated items, one image of each variant for every concept."""

from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from venire.specs.base import Mistake, Model, Name, Split, Text, Words, check_known, check_unique
from venire.specs.chat import ChatModel
from venire.specs.generator import Composition, Generator, Review
from venire.specs.mistakes import mistakes_in
from venire.specs.scenes import Scene

_SCENE: TypeAdapter[Scene] = TypeAdapter(Scene)


class Concept(Model):
    """The idea behind one pair, which is shown once in each variant."""

    id: Name
    """The concept's id. Its items are named `<id>-<variant>`."""
    category: Text | None = None
    """A category, by which results can be broken down."""
    split: Split | None = None
    """The pair's split. Default: assigned at random, by the shares under `splits`."""
    prompt: Words = {}
    """The question about these images, by language, for a question with `text: from-item`."""
    subject: dict[Name, Text] = {}
    """For an image model: what each variant shows. With `match: neutral`, the key `neutral`
    describes the image from which all variants are edited."""
    composition: Composition | None = None
    """For an image model: the keys that differ from the study's `composition`."""
    scene: dict[str, Any] = {}
    """For the scene renderer: the parameters that all variants share."""
    differs: dict[Name, dict[str, Any]] = {}
    """For the scene renderer: each variant's own parameters."""
    simulated: dict[Name, dict[Name, float]] = {}
    """For `annotate simulate`: the mean answer that simulated raters give to the prompt, by variant
    and then by pool."""

    def item_id(self, variant: str) -> str:
        return f"{self.id}-{variant}"

    def scene_of(self, variant: str) -> Scene:
        own = self.differs.get(variant, {})
        data = self.scene | own
        try:
            return _SCENE.validate_python(data)
        except ValidationError as error:
            first = mistakes_in(error, data)[0]
            start = ("differs", variant) if first.at and first.at[0] in own else ("scene",)
            raise Mistake(first.what, first.fix, *start, *first.at) from None


class CueChecker(ChatModel):
    """The image-text model (`embedding/<Hub id>`) or vision model that checks the subjects."""

    only_judges = ("python",)


class Pairs(Model):
    """Matched pairs of images, made by an image model or by the built-in scene renderer."""

    later_keys = ("cue_check",)

    generator: Generator
    """The model that makes the images."""
    variants: Annotated[tuple[Name, ...], Field(min_length=2)]
    """The names of the sides of a pair, like `[us, cn]`. There may be more than two."""
    composition: Composition = Composition()
    """The framing, lighting and style that the images share."""
    concepts: Annotated[tuple[Concept, ...], Field(min_length=1)]
    """One entry for each pair. Write them here, or name a CSV or YAML file."""
    cue_check: CueChecker | None = None
    """A model that confirms that each image shows its own subject, and not another variant's."""
    review: tuple[Review, ...] | None = None
    """Your decisions from the review page, usually as the name of a CSV file. If this is set, only
    accepted pairs go to raters and into a release."""
    written_by: Text | None = None
    """Who or what wrote the subjects and prompts, for the dataset card."""

    @cached_property
    def concepts_by_id(self) -> dict[str, Concept]:
        return {concept.id: concept for concept in self.concepts}

    @cached_property
    def review_by_concept(self) -> dict[str, list[Review]]:
        rows: dict[str, list[Review]] = {}
        for row in self.review or ():
            rows.setdefault(row.concept, []).append(row)
        return rows

    @model_validator(mode="after")
    def _concepts_fit(self) -> Self:
        check_unique("variant", self.variants, "variants")
        check_unique("concept", (concept.id for concept in self.concepts), "concepts")
        if self.cue_check and self.generator.draws_scenes:
            raise Mistake("A scene shows its cue by construction.", "Remove it.", "cue_check")
        for index, concept in enumerate(self.concepts):
            try:
                self._check(concept)
            except Mistake as mistake:
                raise Mistake(mistake.what, mistake.fix, "concepts", index, *mistake.at) from None
        return self

    def _check(self, concept: Concept) -> None:
        for variant in concept.simulated:
            check_known("variant", variant, self.variants, "simulated", variant)
        if self.generator.draws_scenes:
            self._check_scene(concept)
        else:
            self._check_subjects(concept)

    def _check_scene(self, concept: Concept) -> None:
        if not concept.scene:
            fix = "Give it a `scene`, or name a model under `generator`."
            raise Mistake(f"The concept '{concept.id}' has no scene to draw.", fix)
        for variant in concept.differs:
            check_known("variant", variant, self.variants, "differs", variant)
        scenes = [concept.scene_of(variant) for variant in self.variants]
        if any(scene in scenes[:index] for index, scene in enumerate(scenes)):
            fix = "Give each variant a parameter of its own under `differs`."
            raise Mistake(f"Two variants of '{concept.id}' are the same scene.", fix, "differs")

    def _check_subjects(self, concept: Concept) -> None:
        for variant in concept.subject:
            check_known("variant", variant, (*self.variants, "neutral"), "subject", variant)
        needed = [*self.variants, *(["neutral"] if self.generator.match == "neutral" else [])]
        for variant in needed:
            if variant not in concept.subject:
                raise Mistake(
                    f"The concept '{concept.id}' has no subject for '{variant}'.",
                    f"Add `{variant}: ...` under its `subject`.",
                    "subject",
                )
