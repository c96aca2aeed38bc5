"""The whole spec, and the checks that span its sections."""

import re
from datetime import date
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from venire._util.limits import MAX_ROWS, check_limit
from venire.specs.annotation import Annotation
from venire.specs.base import (
    Mistake,
    Model,
    Name,
    Private,
    Share,
    Split,
    Text,
    as_list,
    check_known,
    check_unique,
)
from venire.specs.card import Card
from venire.specs.gates import (
    Divergence,
    GateSpec,
    LengthBias,
    PoolGate,
    PositionBias,
    Recognition,
    Subjectivity,
    Waiver,
)
from venire.specs.hub import HubDataset, RatingSource
from venire.specs.images import ImageSource
from venire.specs.items import ItemTable
from venire.specs.pairs import Pairs
from venire.specs.probes import Probes
from venire.specs.questions import FROM_ITEM, Pool, Question
from venire.specs.triplets import Triplets

MAIN_ROUND = "main"
SIMULATED_ROUND = "simulated"

_NEEDED_TO_RATE = {
    "pools": "{us: {language: en}}",
    "questions": "{liking: {scale: [1, 5], text: How good is this?}}",
}


def is_simulated(round_name: str) -> bool:
    return round_name == SIMULATED_ROUND or round_name.startswith(f"{SIMULATED_ROUND}-")


class Content:
    """Marks a key of the spec that asks for content, so that editing it calls for a build."""


class Exclusions(Model):
    """Items and raters to leave out. Each id maps to a reason, which the release records."""

    items: dict[Text, Text] = {}
    """The id of an item, probe or triplet. A group's id excludes a whole pair."""
    raters: dict[Text, Text] = {}
    """A rater's pseudonym, such as `us-4f09c2e17b`, or their id in the rating file."""
    withdrawn: dict[Text, Text] = {}
    """Raters who withdrew their consent, named in the same way, each with a note such as the date.
    No statistic uses their answers, and no release holds them."""


class Spec(Model):
    """The top level of a spec, which describes one benchmark."""

    later_keys = ("items",)

    name: Name
    """The benchmark's name."""
    version: Text
    """Three numbers, like 1.0.0. A version never changes once it is released."""
    license: Text | None = None
    """The benchmark's licence, as an id of the Hugging Face Hub, like `cc-by-4.0`."""
    seed: Annotated[int, Field(ge=0)] = 0
    """The random seed for splits, presentation orders and resampling."""
    base: Annotated[Text | None, Content] = None
    """A release to start from: its folder, or `org/name@version` on the Hub."""
    images: Annotated[tuple[ImageSource, ...], BeforeValidator(as_list), Content] = ()
    """Items made from images that you already have."""
    items: Annotated[tuple[ItemTable, ...], BeforeValidator(as_list), Content] = ()
    """Items made from a table of prompts and models' outputs."""
    pairs: Annotated[Pairs | None, Content] = None
    """Items that are generated as matched pairs of images."""
    probes: Annotated[Probes | None, Content] = None
    """Grounding probes, which test whether a judge looks at the image."""
    triplets: Annotated[Triplets | None, Content] = None
    """Triplets of ranked responses, for testing or training a judge."""
    splits: dict[Split, Share] = {"test": 1.0}
    """The share of groups in each split. A group stays in the split that it was first given."""
    pools: dict[Name, Pool] = {}
    """The pools of raters, by name."""
    questions: dict[Name, Question] = {}
    """The questions that are asked about every item, by name."""
    ratings: Annotated[tuple[RatingSource, ...], BeforeValidator(as_list)] = ()
    """Existing ratings for `build` to import."""
    annotation: Annotation = Annotation()
    """What raters are told and asked, apart from the questions about the items."""
    rounds: Annotated[tuple[Name, ...], BeforeValidator(as_list)] = ()
    """The rounds whose ratings count. Default: `main`, or `simulated` while there are no real
    ratings."""
    gates: tuple[GateSpec, ...] = ()
    """The claims that must hold for a release, and other settings for the gates that always run.
    Each entry's `check` says which gate it is."""
    waivers: tuple[Waiver, ...] = ()
    """Gates that may fail without blocking the release, each with a published reason."""
    exclude: Exclusions = Exclusions()
    """Items and raters to leave out."""
    replace: Annotated[tuple[Text, ...], BeforeValidator(as_list)] = ()
    """Items or groups whose images `build` may replace although they are rated. Their ratings then
    go stale, and no longer count."""
    baselines: Annotated[tuple[Text, ...], BeforeValidator(as_list)] = ()
    """The names of the judges whose judgments are included in the release."""
    card: Card = Card()
    """Your own text for the dataset card."""

    @property
    def content_keys(self) -> set[str]:
        """The keys with which it asks for content."""
        fields = type(self).model_fields.items()
        return {key for key, field in fields if Content in field.metadata and getattr(self, key)}

    @property
    def languages(self) -> list[str]:
        return sorted({pool.language for pool in self.pools.values()})

    @property
    def closed_questions(self) -> dict[str, Question]:
        """Those whose answers are stored as numbers: all but the ones in free text."""
        return {name: one for name, one in self.questions.items() if not one.free_text}

    @property
    def required_questions(self) -> dict[str, Question]:
        """The closed questions that a rater must answer for an item to be rated."""
        return {name: one for name, one in self.closed_questions.items() if not one.optional}

    @property
    def follow_up_questions(self) -> list[str]:
        """Those with a fixed text beside one from the item, to which they may refer."""
        fixed = [name for name, one in self.questions.items() if one.text != FROM_ITEM]
        return fixed if len(fixed) < len(self.questions) else []

    @property
    def vote_questions(self) -> list[str]:
        return [name for name, one in self.questions.items() if one.compare]

    @property
    def downloads(self) -> bool:
        """Whether it starts from a release or a dataset that must be fetched."""
        return self.base is not None or _holds_dataset(self)

    @field_validator("version")
    @classmethod
    def _three_numbers(cls, version: str) -> str:
        if not re.fullmatch(r"\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?", version):
            raise Mistake(f"'{version}' is not a version.", "Write three numbers, like 1.0.0.")
        return version

    @model_validator(mode="after")
    def _sections_fit(self) -> Self:
        rated = self.images or self.items or self.pairs or self.pools or self.questions
        for key, example in _NEEDED_TO_RATE.items():
            if rated and not getattr(self, key):
                fix = f"Add, say, `{key}: {example}`."
                raise Mistake(f"Items to be rated need `{key}`.", fix, key)
        check_unique("pool", self.pools, "pools")
        check_unique("question", self.questions, "questions")
        if abs(sum(self.splits.values()) - 1) > 1e-6:
            fix = "Write, for example, `splits: {test: 0.9, demo: 0.1}`."
            raise Mistake("The shares of the splits do not add up to 1.", fix, "splits")
        if len({is_simulated(name) for name in self.rounds}) > 1:
            fix = "List either the real rounds or the simulated ones."
            raise Mistake("Simulated ratings never count beside real ones.", fix, "rounds")
        if not (self.pairs or self.base) and any(source.twins for source in self.images):
            raise Mistake("Twins need generated pairs.", "Add `pairs`, or drop `twins`.", "images")
        self._check_questions()
        self._check_languages()
        for name in self.annotation.background:
            if name.casefold() in map(str.casefold, self.questions):
                what, fix = f"'{name}' is a question on the items too.", "Rename one of the two."
                raise Mistake(what, fix, "annotation", "background", name)
        self._check_simulated_means()
        for index, gate in enumerate(self.gates):
            if isinstance(gate, PoolGate | Divergence):
                self._check_gate(gate, "gates", index)
            elif isinstance(gate, PositionBias | LengthBias) and not self.vote_questions:
                fix = "Add a question with `compare`, or drop this gate."
                raise Mistake("This gate is about votes on two outputs.", fix, "gates", index)
        return self

    def _check_questions(self) -> None:
        if self.questions and not self.required_questions:
            what = (
                "Every question is optional or in free text, so nothing says when an item is rated."
            )
            raise Mistake(what, "Add a question that raters must answer.", "questions")
        for name in self.vote_questions:
            if self.images or self.pairs or not (self.items or self.base):
                what = f"'{name}' compares two outputs, and only rows under `items` have those."
                fix = "Every question is asked of every item, so take all of them from `items`."
                raise Mistake(what, fix, "questions", name, "compare")
        for name in self.questions if self.items else ():
            if re.fullmatch(r"prompt|(response|image)([_-]?([12]|image))?", name, re.IGNORECASE):
                what = f"A crowd sheet has a column '{name}' for the item itself."
                raise Mistake(what, "Give the question another name.", "questions", name)

    def _check_languages(self) -> None:
        for name, question in self.questions.items():
            for language in self.languages:
                if isinstance(question.text, dict) and language not in question.text:
                    raise Mistake(
                        f"The question '{name}' has no text in '{language}', which a pool reads.",
                        f"Add `{language}: ...` under its `text`.",
                        *("questions", name, "text"),
                    )

    def _check_simulated_means(self) -> None:
        for index, concept in enumerate(self.pairs.concepts if self.pairs else ()):
            for variant, means in concept.simulated.items():
                for pool in means:
                    at = ("pairs", "concepts", index, "simulated", variant)
                    check_known("pool", pool, self.pools, *at)

    def _check_gate(self, gate: PoolGate | Divergence, *at: str | int) -> None:
        check_known("question", gate.question, self.questions, *at, "question")
        if self.questions[gate.question].free_text:
            raise Mistake("Free text has no statistics.", "Gate on another question.", *at)
        if isinstance(gate, Divergence):
            for pool in gate.between or ():
                check_known("pool", pool, self.pools, *at, "between")
            if len(set(gate.between or self.pools)) < 2:
                raise Mistake("Divergence needs two pools.", "Add a pool, or drop this gate.", *at)
        elif gate.pool:
            check_known("pool", gate.pool, self.pools, *at, "pool")
        on_scale = self.questions[gate.question].scale is not None
        if isinstance(gate, Subjectivity) and not on_scale:
            raise Mistake("Subjectivity needs a scale.", "Give the question a `scale`.", *at)
        if isinstance(gate, Recognition) and gate.question in self.vote_questions:
            raise Mistake("A vote names no variant.", "Gate on another question.", *at)
        if isinstance(gate, Recognition) and on_scale:
            if not gate.low or not gate.high or gate.low == gate.high:
                fix = "Name two variants, like `low: cn, high: us`."
                raise Mistake("Which variant lies at which end of the scale?", fix, *at)
            if self.pairs and not self.images:
                check_known("variant", gate.low, self.pairs.variants, *at, "low")
                check_known("variant", gate.high, self.pairs.variants, *at, "high")

    def check_workload(self, items: int) -> None:
        """Before tasks or simulated ratings are made for so many items."""
        each = sum(pool.ratings_per_item or 1 for pool in self.pools.values()) * len(self.questions)
        fix = "Give each pool a `per_item`, so that not every rater meets every item."
        check_limit(MAX_ROWS, items * each, "ratings to collect", "the spec's pools", fix)

    def public(self) -> dict[str, Any]:
        """The spec as JSON data, defaults written out, without people or local paths."""
        data: dict[str, Any] = _without_private(self)
        return data


def _without_private(value: Any) -> Any:
    if isinstance(value, Model):
        fields = type(value).model_fields.items()
        unset = [n for n, f in fields if n in value.later_keys and getattr(value, n) == f.default]
        kept = [n for n, field in fields if Private not in field.metadata and n not in unset]
        return value.released({name: _without_private(getattr(value, name)) for name in kept})
    if isinstance(value, dict):
        return {key: _without_private(entry) for key, entry in value.items()}
    if isinstance(value, tuple | list):
        return [_without_private(entry) for entry in value]
    return value.isoformat() if isinstance(value, date) else value


def _holds_dataset(value: object) -> bool:
    if not isinstance(value, Model | tuple):
        return False
    inner = vars(value).values() if isinstance(value, Model) else value
    return isinstance(value, HubDataset) or any(map(_holds_dataset, inner))
