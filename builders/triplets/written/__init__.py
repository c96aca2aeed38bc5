"""Triplets that a vision model writes. See docs/written-triplets.md."""

from venire.builders.triplets.written.builder import build, plan

__all__ = ["build", "plan"]
