"""Grounding probes."""

from venire.specs.base import Model


class Probes(Model):
    """Images with an edit that makes a stated value true."""
