"""Triplets that a vision model writes."""

from venire.specs.base import Model


class WrittenTriplets(Model):
    """Triplets from a dataset of images, questions and answers."""
