"""How the rating study is run."""

from venire.specs.base import Model, Words


class Annotation(Model):
    """What raters are told and given."""

    instructions: Words = {}
    """Shown before the first item, by language."""
