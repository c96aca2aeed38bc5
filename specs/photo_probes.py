"""Probes on the user's photographs."""

from venire.specs.base import Model


class PhotoProbes(Model):
    """Photographs, each with a region to edit."""
