"""The claims that a release must bear out, and the waivers of those that it does not."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from venire.specs.base import Mistake, Model, Name, Share, Text, as_list


class PoolGate(Model):
    question: Name
    pool: Name | None = None
    """Default: every pool, each on its own."""


class Reliability(PoolGate):
    """A pool's raters agree."""

    check: Literal["reliability"]
    statistic: Literal["alpha", "consensus"] = "alpha"
    """`alpha` for single raters, `consensus` for the pool's mean."""
    min: Annotated[float, Field(ge=-1, le=1)] = 0.667
    lower_bound: bool = False
    """Hold the interval's lower end to `min`, in place of the value."""
    new_raters: bool = False
    """Hold the lower end of alpha's interval for new raters to `min`."""

    @model_validator(mode="after")
    def _only_alpha_has_new_raters(self) -> Self:
        if self.new_raters and self.statistic != "alpha":
            raise Mistake(
                "Only alpha has an interval for new raters.",
                "Write `statistic: alpha`, or use `lower_bound` in place of `new_raters`.",
            )
        return self


class Divergence(Model):
    """Two pools really differ."""

    check: Literal["divergence"]
    question: Name
    between: tuple[Name, Name] | None = None
    """Default: every two pools."""
    expect: Annotated[
        tuple[Literal["divergent", "shifted", "similar"], ...], BeforeValidator(as_list)
    ] = ("divergent",)
    """The verdicts that pass. Where `order` or `level` is given, it has no default."""
    order: Annotated[
        tuple[Literal["divergent", "partly different", "alike"], ...], BeforeValidator(as_list)
    ] = ()
    """The verdicts on the order of the items that pass."""
    level: Annotated[tuple[Literal["shifted", "equivalent"], ...], BeforeValidator(as_list)] = ()
    """The verdicts on the level that pass."""
    max_r: Annotated[float, Field(ge=-1, le=1)] = 0.8
    """The corrected r's upper bound must be under this for `divergent`."""
    min_reliability: Share = 0.5
    """Under this reliability of a pool's mean, the verdict is `unreliable`."""
    min_shift: Share = 0.05
    """The least share of the scale's span that counts as `shifted`."""
    new_raters: bool = False
    """Hold the corrected r's interval for new raters to `max_r`."""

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
    """A pool sees which variant is which. On a question with choices, they are the variants."""

    check: Literal["recognition"]
    low: Name | None = None
    """On a scale, the variant at the low end."""
    high: Name | None = None
    """On a scale, the variant at the high end."""
    min: Share = 0.9
    """The share of items that the pool must place as intended."""


class Subjectivity(PoolGate):
    """A pool finds the prompts a matter of opinion."""

    check: Literal["subjectivity"]
    subjective: Literal["low", "high"] = "low"
    """The end of the scale that means subjective."""
    min: Share = 0.5
    """The share of items whose mean must lie on that side of the midpoint."""


class Coverage(Model):
    """Every item has its ratings. Always runs."""

    check: Literal["coverage"]
    min_ratings: Annotated[int, Field(ge=1)] | None = None
    """For each item, question and pool. Default: the pool's `per_item` or `raters`, or else 2."""
    min: Share = 1.0
    """The share of items that must have that many."""


class Duplicates(Model):
    """No two groups hold the same picture, and no group lies in two splits. Always runs."""

    check: Literal["duplicates"]
    max_distance: Annotated[int, Field(ge=0, le=16)] = 4
    """Images this many bits apart in pHash, or fewer, are duplicates."""


class Matching(Model):
    """The images of each pair differ in little but the cue. Always runs on generated pairs.

    A threshold left out takes the default of `venire match`.
    """

    check: Literal["match"]
    layout: float | None = None
    lighting: float | None = None
    distinct: float | None = None


class Balance(Model):
    """No variant is brighter, sharper or more saturated throughout. Runs wherever `match` does."""

    check: Literal["balance"]
    max_difference: Share = 0.1
    """The largest mean difference between two variants, as a share of their common mean."""


class PositionBias(Model):
    """A pool's votes do not follow the side. Runs wherever both orders were shown."""

    check: Literal["position_bias"]
    max: Annotated[float, Field(ge=0.5, le=1)] = 0.65
    """The largest share of the decided votes that either position may win."""


class LengthBias(Model):
    """Length alone does not decide a pool's votes. Runs wherever two texts are compared."""

    check: Literal["length_bias"]
    max: Annotated[float, Field(ge=0.5, le=1)] = 0.8
    """The largest share of the decided votes that the longer response, or the shorter, may win."""


class Documentation(Model):
    """The spec says all that only the author can know."""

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
    """Lets a gate that does not pass through, with a reason that the card prints."""

    gate: Text
    """A gate's id as `validate` prints it, or its first parts: `reliability/evaluation`."""
    reason: Text
    ids: tuple[Text, ...] = ()
    """Waive only these offenders, so that a new one still blocks the release."""
