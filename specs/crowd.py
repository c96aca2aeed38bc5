"""How a pool without `members` comes to the rating site, and goes back to its panel."""

from typing import Annotated

from pydantic import Field, field_validator

from venire.specs.base import Mistake, Model, Text


class Crowd(Model):
    """Settings for a pool whose raters come to the rating site from a panel such as Prolific."""

    id_parameter: Text | None = None
    """The URL parameter that holds a rater's id. Default: those of the common panels, or `id`."""
    batch_size: Annotated[int, Field(ge=1)] | None = None
    """The number of items for each rater. Default: the ratings needed divided by the pool's
    `raters`, or else 30."""
    lease_minutes: Annotated[float, Field(gt=0)] = 30
    """After this many minutes without an answer, a rater's unanswered items go to others."""
    completion_code: Text | None = None
    """The code shown after the last answer. Default: a random one, which `annotate host` prints."""
    declined_code: Text | None = None
    """The code shown to someone who does not consent."""
    screened_out_code: Text | None = None
    """The code shown to someone who fails the comprehension check twice."""
    return_url: Text | None = None
    """The URL to which raters are sent with their code. It may contain `{code}` and `{id}`."""
    ids_per_address: Annotated[int, Field(ge=1)] = 30
    """The maximum number of new raters from one IP address in an hour."""

    @field_validator("return_url")
    @classmethod
    def _is_a_web_address(cls, url: str | None) -> str | None:
        if url and not url.startswith(("https://", "http://")):
            raise Mistake("This is no web address.", "Start it with https://.")
        return url
