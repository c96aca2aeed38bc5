"""Probes on the user's photographs. See docs/photo-probes.md."""

from venire.builders.probes.photos.run import build, plan

__all__ = ["build", "plan"]
