"""Triplets of ranked responses."""

from venire.specs.base import Model


class Triplets(Model):
    """Three responses to one question about an image, from best to worst."""
