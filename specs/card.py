"""The spec's `card`: what only the author can know, for the dataset card and Croissant."""

from datetime import date
from typing import Annotated

from venire.specs.base import Model, Private, Text
from venire.specs.hub import Repo


class Card(Model):
    """Your own text for the dataset card, which says if a part is missing and invents nothing."""

    later_keys = ("published",)

    title: Text | None = None
    """The card's title."""
    description: Text | None = None
    """What the benchmark is, in a few sentences."""
    authors: tuple[Text, ...] = ()
    """The authors' names."""
    homepage: Text | None = None
    """The URL of the project's page."""
    repo: Repo | None = None
    """The Hub repository in which it will be published, like `org/name`. The card's loading example
    uses it."""
    published: date | None = None
    """The publication date, like 2027-01-31. Croissant metadata requires this and `repo`."""
    citation: Text | None = None
    """How to cite it, in BibTeX."""
    uses: Text | None = None
    """Its intended uses, and those that are out of scope."""
    limitations: Text | None = None
    """Its known limitations."""
    biases: Text | None = None
    """Its known biases."""
    sensitive_content: Text | None = None
    """Any personal or sensitive information in the images or texts, or a statement that there is
    none."""
    social_impact: Text | None = None
    """Its possible effects on society."""
    consent: Text | None = None
    """What the raters agreed to, and any ethics review."""
    template: Annotated[Text | None, Private] = None
    """A Jinja file, relative to the spec, that extends or replaces the card's template."""
