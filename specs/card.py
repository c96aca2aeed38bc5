"""The spec's `card`: what only the author can know, for the dataset card and Croissant."""

from datetime import date
from typing import Annotated

from venire.specs.base import Model, Private, Text
from venire.specs.hub import Repo


class Card(Model):
    """The author's own words. The card says so where one is missing, and invents nothing."""

    later_keys = ("published",)

    title: Text | None = None
    description: Text | None = None
    """What the benchmark is, in a few sentences."""
    authors: tuple[Text, ...] = ()
    homepage: Text | None = None
    repo: Repo | None = None
    """Where it will be published, like `org/name`, for the card's loading code."""
    published: date | None = None
    """The day of its publication, like 2027-01-31. Croissant asks for this, and for `repo`."""
    citation: Text | None = None
    """BibTeX."""
    uses: Text | None = None
    """What it is meant for, and what not."""
    limitations: Text | None = None
    biases: Text | None = None
    sensitive_content: Text | None = None
    """Personal or sensitive information in the images or texts, or that there is none."""
    social_impact: Text | None = None
    consent: Text | None = None
    """What the raters agreed to, and any ethics review."""
    template: Annotated[Text | None, Private] = None
    """A Jinja file, relative to the spec, that extends or replaces the card's template."""
