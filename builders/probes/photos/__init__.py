"""Probes on the user's photographs. See docs/photo-probes.md."""

from venire.builders.probes.photos.builder import build, plan

__all__ = ["build", "plan"]
