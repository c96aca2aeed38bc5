"""The claims that a release must bear out, and the waivers of those that it does not."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from venire.specs.base import Mistake, Model, Name, Share, Text, as_list


class PoolGate(Model):
    question: Name
    """The name of the question to test."""
    pool: Name | None = None
    """The pool to test. Default: every pool, each separately."""


class Reliability(PoolGate):
    """A gate on inter-rater reliability: a pool's raters must agree with each other."""

    check: Literal["reliability"]
    statistic: Literal["alpha", "consensus"] = "alpha"
    """`alpha` is Krippendorff's alpha, for single raters. `consensus` is the reliability of the
    pool's mean, ICC(k)."""
    min: Annotated[float, Field(ge=-1, le=1)] = 0.667
    """The lowest value that passes."""
    lower_bound: bool = False
    """Whether the lower end of the confidence interval must reach `min`, and not just the
    estimate."""
    new_raters: bool = False
    """Whether the lower end of alpha's wider confidence interval, for new raters, must reach
    `min`."""

    @model_validator(mode="after")
    def _only_alpha_has_new_raters(self) -> Self:
        if self.new_raters and self.statistic != "alpha":
            raise Mistake(
                "Only alpha has an interval for new raters.",
                "Write `statistic: alpha`, or use `lower_bound` in place of `new_raters`.",
            )
        return self


class Divergence(Model):
    """A gate on how two pools compare. By default, they must really rank the items differently."""

    check: Literal["divergence"]
    question: Name
    """The name of the question to test."""
    between: tuple[Name, Name] | None = None
    """The two pools to compare. Default: every pair of pools."""
    expect: Annotated[
        tuple[Literal["divergent", "shifted", "similar"], ...], BeforeValidator(as_list)
    ] = ("divergent",)
    """The overall verdicts that pass. The default does not apply if `order` or `level` is given."""
    order: Annotated[
        tuple[Literal["divergent", "partly different", "alike"], ...], BeforeValidator(as_list)
    ] = ()
    """The verdicts that pass on whether the pools rank the items alike."""
    level: Annotated[tuple[Literal["shifted", "equivalent"], ...], BeforeValidator(as_list)] = ()
    """The verdicts that pass on whether one pool rates higher on average."""
    max_r: Annotated[float, Field(ge=-1, le=1)] = 0.8
    """For `divergent`, the upper confidence bound of the disattenuated correlation (`r_corrected`)
    must be below this."""
    min_reliability: Share = 0.5
    """If the reliability of a pool's mean is below this, the verdict is `unreliable`."""
    min_shift: Share = 0.05
    """The smallest difference between the pools' means that counts as `shifted`, as a share of the
    scale's range."""
    new_raters: bool = False
    """Whether to compare `max_r` with the wider confidence interval, for new raters."""

    @model_validator(mode="before")
    @classmethod
    def _expect_only_what_is_asked(cls, given: Any) -> Any:
        if isinstance(given, dict) and (given.get("order") or given.get("level")):
            return {"expect": (), **given}
        return given

    @model_validator(mode="after")
    def _claims_something(self) -> Self:
        if not (self.expect or self.order or self.level):
            raise Mistake(
                "This gate lets no verdict pass.", "List one under `expect`, `order` or `level`."
            )
        return self


class Recognition(PoolGate):
    """A gate that acts as a manipulation check: a pool must recognise each item's variant.

    If the question has choices, they are the variants.
    """

    check: Literal["recognition"]
    low: Name | None = None
    """For a scale: the variant at its low end."""
    high: Name | None = None
    """For a scale: the variant at its high end."""
    min: Share = 0.9
    """The share of items that the pool must assign to the intended variant."""


class Subjectivity(PoolGate):
    """A gate that checks that a pool considers the prompts a matter of opinion."""

    check: Literal["subjectivity"]
    subjective: Literal["low", "high"] = "low"
    """The end of the scale that means subjective."""
    min: Share = 0.5
    """The share of items whose mean rating must be on that side of the midpoint."""


class Coverage(Model):
    """A gate that checks that every item has enough ratings. It always runs."""

    check: Literal["coverage"]
    min_ratings: Annotated[int, Field(ge=1)] | None = None
    """The number of ratings needed for each item, question and pool. Default: the pool's `per_item`
    or `raters`, or else 2."""
    min: Share = 1.0
    """The share of items that must have that many."""


class Duplicates(Model):
    """A gate against duplicates and leakage. It always runs.

    No two groups may hold the same image, and no group may be in two splits.
    """

    check: Literal["duplicates"]
    max_distance: Annotated[int, Field(ge=0, le=16)] = 4
    """Two images are duplicates if their perceptual hashes (pHash) differ in at most this many
    bits."""


class Matching(Model):
    """A gate that checks that the images of each pair differ in little but the cue.

    It always runs on generated pairs. A threshold that is left out takes the default of `venire
    match`.
    """

    check: Literal["match"]
    layout: float | None = None
    """The lowest passing score for having the same composition."""
    lighting: float | None = None
    """The lowest passing score for having the same lighting."""
    distinct: float | None = None
    """The lowest passing score for being visibly different images."""


class Balance(Model):
    """A gate against confounds: no variant may be brighter, sharper or more saturated overall.

    It runs wherever `match` does.
    """

    check: Literal["balance"]
    max_difference: Share = 0.1
    """The largest mean difference allowed between two variants, as a share of their common mean."""


class PositionBias(Model):
    """A gate against position bias in a pool's votes. It runs wherever both orders were shown."""

    check: Literal["position_bias"]
    max: Annotated[float, Field(ge=0.5, le=1)] = 0.65
    """The largest share of the votes for a or b that either position may win."""


class LengthBias(Model):
    """A gate against length bias in a pool's votes. It runs wherever two texts are compared."""

    check: Literal["length_bias"]
    max: Annotated[float, Field(ge=0.5, le=1)] = 0.8
    """The largest share of the votes for a or b that the longer response, or the shorter, may
    win."""


class Documentation(Model):
    """A gate that checks that the licence, credits, pools and dataset card are all documented."""

    check: Literal["documentation"]


GateSpec = Annotated[
    Reliability
    | Divergence
    | Recognition
    | Subjectivity
    | Coverage
    | Duplicates
    | Matching
    | Balance
    | PositionBias
    | LengthBias
    | Documentation,
    Field(discriminator="check"),
]


class Waiver(Model):
    """Allows a release although a gate does not pass. The dataset card prints the reason."""

    gate: Text
    """A gate's id as `validate` prints it, or its first parts, like `reliability/evaluation`."""
    reason: Text
    """Why the release should go ahead. It is published word for word."""
    ids: tuple[Text, ...] = ()
    """Limits the waiver to these failing ids, so that a new failure still blocks the release."""
